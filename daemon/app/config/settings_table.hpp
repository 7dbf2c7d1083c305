#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/config/config.hpp"

/// The reference for settings, made from the same rows that read and reload them.
namespace v2xauth::app {

inline std::string allowed(value::Count range) { return fmt::format("{} to {}", range.least, range.most); }
inline std::string allowed(value::Milliseconds range) {
  return fmt::format("{} to {}", range.least, range.most);
}
inline std::string allowed(value::Choice choice) {
  return fmt::format("`{}`", fmt::join(choice.names, "`, `"));
}
inline std::string allowed(const io::InputKind& kind) { return "a list, as for `" + kind.flag + '`'; }
inline std::string allowed(value::Text text) {
  switch (text.kind) {
    case value::Text::plain: return "a name";
    case value::Text::path:
    case value::Text::socket_path: return "a path";
    case value::Text::metrics_address: return "an address and port, or `off`";
    case value::Text::web_address: return "URLs";
    case value::Text::list_series: break;
  }
  return "16 hex digits";
}

// A row with value::Any is described by the type of its field.
inline std::string allowed(bool /*flag*/) { return "`true`, `false`"; }
inline std::string allowed(double /*share*/) { return "0 to 1"; }
inline std::string allowed(const std::vector<uint64_t>& /*psids*/) { return "PSIDs"; }
inline std::string allowed(const std::optional<WallTime>& /*time*/) { return "a time"; }
inline std::string allowed(const std::optional<link::Position>& /*position*/) {
  return "latitude and longitude";
}
inline std::string allowed(const std::vector<link::NamedRegion>& /*countries*/) { return "countries"; }
inline std::string allowed(const std::optional<JudgingClock>& /*clock*/) { return "as for `--clock`"; }

/// Has a line for each setting: its name, its allowed values and when a change takes effect, between tabs.
inline std::string settings_table() {
  std::string table;
  const auto add = [&]<class Values>(const std::string& name, const Values& values, Takes takes,
                                     const auto& field) {
    table += name + '\t';
    if constexpr (std::is_same_v<Values, value::Any>) {
      table += allowed(field);
    } else {
      table += allowed(values);
    }
    table += takes == Takes::reload ? "\treload\n" : "\trestart\n";
  };
  const Config defaults;
  for_each_setting(add, defaults);
  return table;
}

}  // namespace v2xauth::app
