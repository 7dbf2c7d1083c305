#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace v2xauth::io {

struct ForwardSetting {
  std::string address;
  /// Empty for all.
  std::vector<uint64_t> psids;
  /// The signed packet as it was received, in place of its payload.
  bool sends_original = false;

  bool operator==(const ForwardSetting&) const = default;
};

}  // namespace v2xauth::io
