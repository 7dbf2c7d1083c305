#include "app/config/toml_file.hpp"

#include "app/config/config_file.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace v2xauth::app {
namespace {

/// Dots in strings and comments count too, as only a parser can tell them apart. A run of dots counts once.
std::optional<toml::source_region> place_of_excess_dot(std::string_view text) {
  toml::source_position position{.line = 1, .column = 1};
  size_t dots = 0;
  char previous = 0;
  for (const char character : text) {
    if (character == '\n') ++position.line;
    if (character == '.' && previous != '.' && ++dots > limits::config_file_dots) {
      return toml::source_region{.begin = position, .end = position, .path = nullptr};
    }
    previous = character;
  }
  return std::nullopt;
}

}  // namespace

std::string read_text(const toml::node& node) {
  if (!node.is_string()) throw Error("must be text in quotes");
  return node.as_string()->get();
}

bool read_flag(const toml::node& node) {
  if (!node.is_boolean()) throw Error("must be true or false, without quotes");
  return node.as_boolean()->get();
}

size_t read_count(const toml::node& node, int64_t least, int64_t most) {
  const toml::value<int64_t>* value = node.as_integer();
  if (value == nullptr || value->get() < least || value->get() > most) {
    throw Error(fmt::format("must be a whole number from {} to {}", least, most));
  }
  return static_cast<size_t>(value->get());
}

uint64_t read_psid(const toml::node& node) {
  return checked_psid(node.is_string() ? read_text(node) : std::to_string(read_count(node, 0, UINT32_MAX)));
}

std::vector<uint64_t> read_psids(const toml::node& node) {
  std::vector<uint64_t> psids;
  for_each_item(node, [&](const toml::node& item) { psids.push_back(read_psid(item)); });
  return psids;
}

std::vector<uint64_t> read_some_psids(const toml::node& node) {
  std::vector<uint64_t> psids = read_psids(node);
  if (psids.empty()) throw Error("must list at least one PSID");
  return psids;
}

const toml::array& entries_of(const toml::node& node, std::string_view name) {
  if (!node.is_array_of_tables())
    throw Error(fmt::format("each entry must be a section, written [[{}]]", name));
  return *node.as_array();
}

void for_each_item(const toml::node& node, const std::function<void(const toml::node&)>& read) {
  if (!node.is_array()) return read(node);
  ItemErrors::Mistakes mistakes;
  for (const toml::node& item : *node.as_array()) {
    try {
      read(item);
    } catch (const Error& error) {
      mistakes.emplace_back(item.source(), error.what());
    }
  }
  if (!mistakes.empty()) throw ItemErrors(std::move(mistakes));
}

toml::table TomlFile::parse(std::string_view text) {
  if (const auto place = place_of_excess_dot(text)) {
    note(*place, fmt::format("the file has more than {} dots", limits::config_file_dots));
    return {};
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    note(error.source(), error.description());
    return {};
  }
}

void TomlFile::read_all(const Keys& keys) {
  read_table(parse(decode_text(read_file(path_, limits::config_file_bytes))), "", keys);
  if (mistakes_.empty()) return;
  std::vector<std::string> by_line;
  for (const auto& [line, mistake] : mistakes_) by_line.push_back(mistake);
  throw ConfigErrors(std::move(by_line));
}

void TomlFile::read_table(const toml::table& table, const std::string& prefix, const Keys& keys) {
  for (const auto& [key, node] : table) {
    const std::string name(key.str());
    try {
      const auto reader = keys.find(name);
      if (reader == keys.end()) throw Error("unknown key; " + advice_on_unknown(name, keys));
      reader->second(node);
    } catch (const ItemErrors& errors) {
      for (const auto& [place, mistake] : errors.mistakes)
        note(place, fmt::format("{}{}: {}", prefix, name, mistake));
    } catch (const Error& error) {
      note(node.source(), fmt::format("{}{}: {}", prefix, name, error.what()));
    }
  }
}

std::string TomlFile::advice_on_unknown(const std::string& name, const Keys& keys) const {
  std::vector<std::string_view> homes;
  for (auto [entry, end] = sections_by_key_.equal_range(name); entry != end; ++entry)
    homes.emplace_back(entry->second);
  std::vector<std::string_view> names;
  for (const auto& [known, reader] : keys) names.emplace_back(known);
  const std::optional<std::string_view> nearest = nearest_name(name, names);
  const std::string home =
      homes.empty() ? "" : fmt::format("it belongs under [{}]", fmt::join(homes, "] or ["));
  if (nearest) return fmt::format("did you mean {}?{}{}", *nearest, homes.empty() ? "" : " Otherwise ", home);
  return homes.empty() ? fmt::format("here there can be {}", fmt::join(names, ", ")) : home;
}

std::filesystem::path TomlFile::read_path(Node node) const {
  const std::string text = read_text(node);
  if (text.empty()) throw Error("must not be empty");
  return path_.parent_path() / text;
}

TomlFile::Keys::mapped_type TomlFile::section(const std::string& name, const Keys& keys) {
  for (const auto& [key, reader] : keys) sections_by_key_.emplace(key, name);
  return [this, name, keys](Node node) {
    if (!node.is_table()) throw Error(fmt::format("must be a section, written [{}]", name));
    read_table(*node.as_table(), name + ".", keys);
  };
}

TomlFile::Keys::value_type TomlFile::version_key(int version) {
  return {"version", [version](Node node) {
            if (node.value_exact<int64_t>() != version)
              throw Error(fmt::format("this release reads only version {}", version));
          }};
}

void TomlFile::read_entry(Node entry, const std::string& section,
                          std::initializer_list<std::string_view> required, const Keys& keys) {
  read_table(*entry.as_table(), section + ".", keys);
  for (const std::string_view key : required) {
    if (!entry.as_table()->contains(key))
      note(entry.source(), fmt::format("{}: the entry has no {}", section, key));
  }
}

void TomlFile::note(const toml::source_region& place, std::string_view mistake) {
  mistakes_.emplace(place.begin.line, place_of(place).append(mistake));
}

std::string TomlFile::place_of(const toml::source_region& place) const {
  return fmt::format("{}, line {}: ", path_.string(), place.begin.line);
}

}  // namespace v2xauth::app
