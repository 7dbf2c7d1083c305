#pragma once

#include <array>
#include <string>
#include <string_view>

namespace v2xauth::app {

struct JournalSettings {
  static constexpr auto frame_choices = std::to_array<std::string_view>({"none", "refused", "all"});

  bool is_enabled = true;
  size_t max_mib = 256;
  size_t max_days = 90;
  /// One of frame_choices.
  std::string keep_frames = "none";

  bool operator==(const JournalSettings&) const = default;
};

}  // namespace v2xauth::app
