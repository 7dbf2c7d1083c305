#pragma once

#include "io/output/filter.hpp"

namespace v2xauth::io {

struct ForwardSetting {
  enum class Form : uint8_t { payload, original, btp, frame };
  /// In the order of Form.
  static constexpr auto form_names = std::to_array<std::string_view>({"payload", "original", "btp", "frame"});

  std::string address;
  Filter filter;
  Form form = Form::payload;
  /// Send each datagram from the address of the unit that has heard it.
  bool keeps_sender_address = false;

  bool operator==(const ForwardSetting&) const = default;
};

}  // namespace v2xauth::io
