#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace v2xauth::io {

struct ForwardSetting {
  std::string address;
  /// Empty to forward every PSID.
  std::vector<uint64_t> psids;
  /// True to send the signed packet as it was received, instead of its payload.
  bool sends_original = false;

  bool operator==(const ForwardSetting&) const = default;
};

}  // namespace v2xauth::io
