#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace v2xauth::crypto {

/// The instruction sets that the CPU back end can use. Each also needs those before it of its own family.
enum class Instructions : uint8_t { portable, mulx, avx2, ifma, aarch64, neon };

struct InstructionNames {
  /// For people.
  std::string_view name;
  /// For V2XAUTH_INSTRUCTIONS and the benchmarks' JSON.
  std::string_view key;
};

constexpr std::array<InstructionNames, 6> instruction_names = {{{"portable", "portable"},
                                                                {"mulx/adx", "mulx"},
                                                                {"AVX2", "avx2"},
                                                                {"AVX-512 IFMA", "ifma"},
                                                                {"AArch64", "aarch64"},
                                                                {"NEON", "neon"}}};

constexpr std::string_view name_of(Instructions instructions) {
  return instruction_names.at(static_cast<size_t>(instructions)).name;
}
constexpr std::string_view key_of(Instructions instructions) {
  return instruction_names.at(static_cast<size_t>(instructions)).key;
}

struct Processor {
  /// From the plainest to the widest.
  std::vector<Instructions> instructions = {Instructions::portable};
  bool has_sha256 = false;
  /// AVX-512F, which some processors have without IFMA.
  bool has_avx512 = false;

  bool has(Instructions wanted) const {
    return std::ranges::find(instructions, wanted) != instructions.end();
  }
};

/// If the environment's V2XAUTH_INSTRUCTIONS is the key of a set that the processor has, the wider ones are
/// left out.
const Processor& this_processor();

}  // namespace v2xauth::crypto
