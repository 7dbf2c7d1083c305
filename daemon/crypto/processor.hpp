#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace v2xauth::crypto {

/// The instruction sets that the CPU back end can use. Each x86-64 set also needs those before it.
enum class Instructions : uint8_t { portable, mulx, avx2, ifma, aarch64 };

constexpr std::string_view name_of(Instructions instructions) {
  constexpr std::array<std::string_view, 5> names = {"portable", "mulx/adx", "AVX2", "AVX-512 IFMA",
                                                     "AArch64"};
  return names.at(static_cast<size_t>(instructions));
}

struct Processor {
  /// From the slowest to the fastest.
  std::vector<Instructions> instructions = {Instructions::portable};
  bool has_sha256 = false;
  /// AVX-512F, which some processors have without IFMA.
  bool has_avx512 = false;

  bool has(Instructions wanted) const {
    return std::ranges::find(instructions, wanted) != instructions.end();
  }
};

const Processor& this_processor();

}  // namespace v2xauth::crypto
