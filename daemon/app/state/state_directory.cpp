#include "app/state/state_directory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <charconv>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "crypto/hash/hash.hpp"
#include "io/log.hpp"

namespace v2xauth::app {
namespace {

namespace fs = std::filesystem;
using Content = FileWriter::Content;

constexpr std::string_view version_words = "v2xauth state, version ";
constexpr unsigned state_version = 1;
/// The saved copy of a trust file can hold the file's earlier lists as well as its current content.
constexpr size_t most_file_bytes = 4 * limits::trust_file_bytes;

/// Absent if the file is missing or damaged. Throws Error for a later version.
std::optional<unsigned> read_version(const fs::path& directory) {
  Bytes bytes;
  try {
    bytes = read_file(directory / "version", limits::config_file_bytes);
  } catch (const Error&) {
    return std::nullopt;
  }
  const std::string_view text = as_text(bytes);
  unsigned version = 0;
  if (!text.starts_with(version_words) ||
      std::from_chars(text.begin() + version_words.size(), text.end(), version).ec != std::errc())
    return std::nullopt;
  if (version <= state_version) return version;
  throw Error(
      fmt::format("the state directory {} is of version {}, and this release knows only version {}; "
                  "upgrade, or give another state.directory",
                  directory.string(), version, state_version));
}

Content with_checksum(ByteView content) {
  auto file = std::make_shared<Bytes>(content.begin(), content.end());
  append(*file, crypto::sha256(content));
  return file;
}

/// Null if the file is damaged or cannot be read.
Content read_checked(const fs::path& path) {
  auto content = std::make_shared<Bytes>();
  try {
    *content = read_file(path, most_file_bytes);
  } catch (const Error&) {
    return nullptr;
  }
  const size_t size = content->size() - std::min(content->size(), sizeof(Bytes32));
  if (!same_bytes(crypto::sha256(ByteView(*content).first(size)), ByteView(*content).subspan(size)))
    return nullptr;
  content->resize(size);
  return content;
}

}  // namespace

std::map<std::string, Content> read_state(const fs::path& directory, std::string_view kind,
                                          std::vector<std::string>& warnings) {
  read_version(directory);
  std::map<std::string, Content> files;
  std::error_code error;
  for (fs::directory_iterator entry(directory, error); !error && entry != fs::end(entry);
       entry.increment(error)) {
    // An intact draft is newer than its file: the daemon was killed before it could rename the draft.
    const std::string name = entry->path().stem();
    const bool is_draft = entry->path() == draft_of(directory / name);
    if (!name.starts_with(std::string(kind) + '-') || (!is_draft && entry->path().has_extension())) continue;
    const Content content = read_checked(entry->path());
    if (is_draft && !content) continue;
    Content& found = files[name.substr(kind.size() + 1)];
    if (is_draft || !found) found = content;
  }
  for (const auto& [name, content] : files) {
    if (!content)
      warnings.push_back(
          fmt::format("{}-{} is damaged, and what it held is lost", (directory / kind).string(), name));
  }
  return files;
}

StateDirectory::StateDirectory(fs::path path) : path_(std::move(path)) {
  const bool has_version = read_version(path_).has_value();
  if (const std::error_code error = create_and_lock()) {
    io::log::error(
        fmt::format("cannot use the state directory {}: {}; set state.directory to one that can be written",
                    path_.string(), error.message()));
    return;
  }
  std::error_code unreadable;
  may_have_a_past_ =
      exists(path_ / "version", unreadable) || exists(path_ / "duplicates", unreadable) || unreadable;
  if (!has_version) repair();
}

std::error_code StateDirectory::create_and_lock() {
  std::error_code error;
  // The directory is private, because its files show which senders were received.
  if (fs::create_directories(path_, error)) fs::permissions(path_, fs::perms::owner_all, error);
  if (error) return error;
  lock_ = {};
  lock_ = FileDescriptor(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock_) return {errno, std::generic_category()};
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw Error(fmt::format("another daemon uses the state directory {}; give each its own state.directory",
                            path_.string()));
  return {};
}

void StateDirectory::repair() {
  std::error_code missing;
  if (!lock_ || !exists(path_, missing)) {
    if (create_and_lock()) return;
  } else if (read_version(path_)) {
    return;
  }
  const std::string version = fmt::format("{}{}\n", version_words, state_version);
  writer_.put(path_ / "version", std::make_shared<Bytes>(version.begin(), version.end()));
  for (const auto& [kind, files] : kept_) {
    for (const auto& [name, content] : files) {
      if (content) writer_.put(file_of(kind, name), with_checksum(*content));
    }
  }
}

fs::path StateDirectory::file_of(const std::string& kind, const std::string& name) const {
  return path_ / (kind + '-' + name);
}

void StateDirectory::keep_exactly(const std::string& kind, const std::map<std::string, Content>& files) {
  if (std::vector<std::string> reported_at_start; !kept_.contains(kind))
    kept_[kind] = read_state(path_, kind, reported_at_start);
  std::map<std::string, Content>& kept = kept_[kind];
  // New files are written before old ones are removed, so a list that moves between files is never lost.
  for (const auto& [name, content] : files) {
    const auto old = kept.find(name);
    if (old == kept.end() || !old->second || *old->second != *content)
      writer_.put(file_of(kind, name), with_checksum(*content));
  }
  for (const auto& [name, content] : kept) {
    if (!files.contains(name)) writer_.put(file_of(kind, name), nullptr);
  }
  kept = files;
}

void StateDirectory::keep_elsewhere(const fs::path& path, ByteView content, const std::string& kind,
                                    const std::string& name) {
  writer_.put(file_of(kind, name), with_checksum(content));
  if (!path.empty())
    writer_.put(path, std::make_shared<Bytes>(content.begin(), content.end()), file_of(kind, name));
}

}  // namespace v2xauth::app
