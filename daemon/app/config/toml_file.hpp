#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <filesystem>
#include <functional>
#include <map>
#include <span>

#include "base/error.hpp"
#include "base/text.hpp"

namespace v2xauth::app {

// Each reader returns the value, or throws an Error that says what the value should have been.

std::string read_text(const toml::node& node);
bool read_flag(const toml::node& node);
size_t read_count(const toml::node& node, int64_t least, int64_t most);
/// Takes a number, or a service's name.
uint64_t read_psid(const toml::node& node);
std::vector<uint64_t> read_psids(const toml::node& node);
/// Like read_psids(), but refuses an empty list.
std::vector<uint64_t> read_some_psids(const toml::node& node);
const toml::array& entries_of(const toml::node& node, std::string_view name);

inline std::string read_choice(const toml::node& node, std::span<const std::string_view> choices) {
  const std::string text = read_text(node);
  for (const std::string_view choice : choices) {
    if (lower_case(choice) == lower_case(text)) return std::string(choice);
  }
  throw Error(fmt::format("\"{}\" is not one of {}", text, fmt::join(choices, ", ")));
}

/// The mistakes in the items of one list.
struct ItemErrors : Error {
  using Mistakes = std::vector<std::pair<toml::source_region, std::string>>;

  explicit ItemErrors(Mistakes all) : Error(all.at(0).second), mistakes(std::move(all)) {}
  Mistakes mistakes;
};

/// Calls `read` for each item, or for a lone value without brackets. Throws ItemErrors after trying them all.
void for_each_item(const toml::node& node, const std::function<void(const toml::node&)>& read);

/// Reads a file key by key, and collects every mistake in it with its line.
class TomlFile {
 public:
  using Node = const toml::node&;
  /// Maps each key to the function that reads its value, and that throws Error for a bad one.
  using Keys = std::map<std::string, std::function<void(Node)>>;

  explicit TomlFile(std::filesystem::path path) : path_(std::move(path)) {}

  /// Throws ConfigErrors if there was any mistake.
  void read_all(const Keys& keys);
  /// Reads one entry of a list such as [[key]], and notes each key in `required` that it lacks.
  void read_entry(Node entry, const std::string& section, std::initializer_list<std::string_view> required,
                  const Keys& keys);
  /// A relative path starts from the file's directory.
  std::filesystem::path read_path(Node node) const;

  /// Returns the reader of a section that has these keys.
  Keys::mapped_type section(const std::string& name, const Keys& keys);
  static Keys::value_type version_key(int version);

  void note(const toml::source_region& place, std::string_view mistake);
  /// Returns "FILE, line N: ".
  std::string place_of(const toml::source_region& place) const;

 private:
  /// Notes a syntax error as a mistake, and then returns an empty table.
  toml::table parse(std::string_view text);
  void read_table(const toml::table& table, const std::string& prefix, const Keys& keys);
  std::string advice_on_unknown(const std::string& name, const Keys& keys) const;

  std::filesystem::path path_;
  std::multimap<std::string, std::string> sections_by_key_;
  std::multimap<size_t, std::string> mistakes_;
};

}  // namespace v2xauth::app
