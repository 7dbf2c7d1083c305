#include <chrono>

#include "base/memory/page_buffer.hpp"
#include "crypto/cpu_backend.hpp"
#include "crypto/curve_facts.hpp"
#include "crypto/ec/engine.hpp"

namespace v2xauth::crypto {
namespace {

/// Building a table's rows is the same work as verifying under known keys: affine additions that share
/// inversions. The shortest of a few runs is the one that no other thread and no page fault disturbed.
std::chrono::nanoseconds time_of(Instructions instructions) {
  constexpr ec::TableShape shape{11};
  const PageBuffer memory(shape.row_bytes(), false);
  const PublicKey key = generator_key(Curve::nist_p256);
  const auto engine = ec::make_engine(Curve::nist_p256, instructions);
  auto shortest = std::chrono::nanoseconds::max();
  for (int run = 0; run < 3; ++run) {
    const auto start = std::chrono::steady_clock::now();
    engine->build_rows(key, {memory.as<uint8_t>().data(), shape}, 0, 1);
    shortest = std::min(shortest, std::chrono::nanoseconds(std::chrono::steady_clock::now() - start));
  }
  return shortest;
}

}  // namespace

Instructions fastest_instructions() {
  static const Instructions fastest = [] {
    const Instructions last = this_processor().instructions.back();
    const bool scalar_wins = last == Instructions::neon && time_of(Instructions::aarch64) <= time_of(last);
    return scalar_wins ? Instructions::aarch64 : last;
  }();
  return fastest;
}

}  // namespace v2xauth::crypto
