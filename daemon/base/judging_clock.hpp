#pragma once

#include "base/text.hpp"
#include "base/time.hpp"

namespace v2xauth {

/// The "present" against which a message's age is judged: the value of --clock.
struct JudgingClock {
  enum class Kind : uint8_t { capture, message, now, fixed };

  Kind kind = Kind::capture;
  WallTime fixed_time{};

  bool operator==(const JudgingClock&) const = default;

  /// "capture", "message", "now" or an ISO 8601 time.
  static std::optional<JudgingClock> parse(std::string_view text) {
    for (const Kind named : {Kind::capture, Kind::message, Kind::now}) {
      if (lower_case(text) == JudgingClock{named}.name()) return JudgingClock{named};
    }
    if (const auto time = from_iso8601(text)) return JudgingClock{Kind::fixed, *time};
    return std::nullopt;
  }

  std::string name() const {
    if (kind == Kind::fixed) return to_iso8601(fixed_time);
    return kind == Kind::capture ? "capture" : kind == Kind::message ? "message" : "now";
  }

  /// Whether a recording can pass for fresh traffic, so that records must say which clock judged them.
  bool admits_recordings() const { return kind == Kind::message || kind == Kind::fixed; }

  /// `offset` is the source's clock offset. The `message` clock ignores it.
  WallTime present(std::optional<WallTime> received, WallTime generated, Microseconds offset = {}) const {
    if (kind == Kind::message) return generated;
    if (kind == Kind::fixed) return fixed_time + offset;
    return (kind == Kind::capture && received ? *received : wall_now()) + offset;
  }
};

}  // namespace v2xauth
