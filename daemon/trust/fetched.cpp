#include "trust/fetched.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace v2xauth::trust {
namespace {

constexpr std::string_view record_title = "v2xauth update record, version ";
constexpr std::string_view record_version = "1";

std::pair<std::string_view, std::string_view> first_word_and_rest(std::string_view line) {
  const size_t space = std::min(line.find(' '), line.size());
  return {line.substr(0, space), trimmed(line.substr(space))};
}

}  // namespace

UpdateRecord UpdateRecord::read(const std::filesystem::path& trust_directory) {
  const std::filesystem::path path = trust_directory / fetched_folder / update_record_name;
  UpdateRecord record;
  if (std::error_code missing; !exists(path, missing)) return record;
  const std::string text = decode_text(read_file(path, limits::trust_file_bytes));
  for (const std::string_view line : split_lines(text)) {
    if (line.starts_with(record_title) && line.substr(record_title.size()) != record_version)
      throw Error(path.string() + " was written by a later version of v2xauth");
    const auto [key, value] = first_word_and_rest(line);
    if (key == "ran") record.ran = from_iso8601(value);
    if (key == "succeeded") record.succeeded = from_iso8601(value);
    if (key == "failure") record.failures.emplace_back(value);
    if (key == "address") record.addresses.emplace_back(value);
    if (key == "source") record.sources.emplace(first_word_and_rest(value));
  }
  return record;
}

std::string UpdateRecord::text() const {
  std::string lines = fmt::format("{}{}\n", record_title, record_version);
  const auto add = [&](std::string_view key, std::string_view value) {
    lines += fmt::format("{} {}\n", key, printable(value));
  };
  if (ran) add("ran", to_iso8601(*ran));
  if (succeeded) add("succeeded", to_iso8601(*succeeded));
  for (const std::string& failure : failures) add("failure", failure);
  for (const std::string& address : addresses) add("address", address);
  for (const auto& [file, url] : sources) add("source", fmt::format("{} {}", file, url));
  return lines;
}

}  // namespace v2xauth::trust
