#include "tools/cli/cga/cga_file.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "tools/cli/common/output.hpp"

namespace v2xauth::cli {
namespace {

Bytes read_small_file(const std::string& path) {
  return read_file(path == "-" ? "/dev/stdin" : path, limits::config_file_bytes);
}

Ipv6Address address_in(std::string_view where, const std::string& text) {
  if (const auto with_length = parse_ipv6_prefix(text)) return with_length->address;
  throw Error(fmt::format("{}: \"{}\" is not an IPv6 address", where, text));
}

/// Other tools keep parameters in a binary file.
Bytes parameters_flag(const std::string& text) {
  std::error_code missing;
  if (text == "-" || std::filesystem::exists(text, missing)) {
    const Bytes content = read_small_file(text);
    return from_hex(decode_text(content)).value_or(content);
  }
  if (const std::optional<Bytes> bytes = from_hex(text)) return *bytes;
  throw Error("--parameters is neither hex nor the name of a file");
}

Cga read_cga_file(const std::string& path) {
  const nlohmann::json json = read_json_file(path, "what cga generate writes with --out or --json");
  const auto text_of = [&](const char* field) {
    if (json.contains(field) && json[field].is_string()) return json[field].get<std::string>();
    throw Error(fmt::format("{} has no text for \"{}\"", input_name(path), field));
  };
  const std::optional<Bytes> parameters = from_hex(text_of("parameters"));
  if (!parameters) throw Error(input_name(path) + ": the parameters are not hex");
  const std::string hash = json.contains("hash") ? text_of("hash") : "sha1";
  if (std::ranges::count(send::cga::hash_names, hash) == 0)
    throw Error(fmt::format("{}: \"{}\" is not sha1, sha256 or sha512", input_name(path), hash));
  return {address_in(input_name(path), text_of("address")), *parameters, crypto::hash_algorithm_named(hash)};
}

std::string as_words(const nlohmann::ordered_json& value) {
  if (!value.is_array()) return printable(value.is_string() ? value.get<std::string>() : value.dump());
  std::string words;
  for (const auto& item : value) words += (words.empty() ? "" : ", ") + as_words(item);
  return words;
}

}  // namespace

send::CgaParameters Cga::fields() const {
  Reader in(parameters);
  const send::CgaParameters read = send::read_cga_parameters(in);
  if (const std::optional<Refusal> refusal = in.refusal())
    throw Error("the parameters cannot be read: " + std::string(refusal->detail));
  return read;
}

Cga Cga::moved_to(ByteView prefix, uint8_t collisions) const {
  const send::CgaParameters old = fields();
  const Bytes moved = send::write_cga_parameters(old.modifier, prefix, collisions, old.key_and_extensions);
  return {send::cga::address_of(moved, send::cga::sec_of(address), hash), moved, hash};
}

nlohmann::json read_json_file(const std::string& path, std::string_view what) {
  nlohmann::json json = nlohmann::json::parse(decode_text(read_small_file(path)), nullptr, false);
  if (!json.is_object()) throw Error(fmt::format("{} is not {}", input_name(path), what));
  if (json.contains("version") && json["version"] != file_version)
    throw Error(fmt::format("{}: this release reads only version {}", input_name(path), file_version));
  return json;
}

Cga read_cga(const CgaInput& input) {
  if (input.file.empty() && (input.address.empty() || input.parameters.empty()))
    throw Error("give the FILE from cga generate, or --address and --parameters");
  Cga cga = input.file.empty()
                ? Cga{address_in("--address", input.address), parameters_flag(input.parameters)}
                : read_cga_file(input.file);
  if (input.hash) cga.hash = crypto::hash_algorithm_named(*input.hash);
  cga.fields();
  return cga;
}

void report_cga(const Cga& cga, const CgaOutput& output, const nlohmann::ordered_json& more) {
  nlohmann::ordered_json json = {{"version", file_version},
                                 {"address", to_text(cga.address)},
                                 {"sec", send::cga::sec_of(cga.address)},
                                 {"hash", name_of(cga.hash)},
                                 {"modifier", to_hex(cga.fields().modifier)},
                                 {"collision_count", cga.fields().collisions},
                                 {"parameters", to_hex(cga.parameters)}};
  const std::string saved = json.dump(2) + '\n';
  if (more.is_object()) json.update(more);
  std::string lines;
  for (const auto& [name, value] : json.items()) {
    if (name != "version") lines += fmt::format("{:<16} {}\n", name, as_words(value));
  }
  print(output.json ? json.dump() + '\n' : lines);
  if (!output.file.empty()) replace_file(output.file, as_bytes(saved));
}

}  // namespace v2xauth::cli
