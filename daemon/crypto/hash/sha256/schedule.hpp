#pragma once

#if defined(__x86_64__) || defined(__aarch64__)

#include <cstring>

#include "crypto/hash/sha256/aarch64_steps.hpp"
#include "crypto/hash/sha256/constants.hpp"
#include "crypto/hash/sha256/x86_steps.hpp"

namespace v2xauth::crypto::sha {

inline Words words_at(const void* place) {
  Words words;
  std::memcpy(&words, place, sizeof words);
  return words;
}

/// Gives the inputs of each four rounds of a block, in order.
class Schedule {
 public:
  [[gnu::always_inline]] Words inputs(const uint8_t* block, size_t step) {
    const auto at = [&](size_t offset) -> Words& { return words_[(step + offset) % words_.size()]; };
    at(0) = step < words_.size() ? byte_swapped(words_at(block + step * sizeof(Words)))
                                 : next_words(at(0), at(1), at(2), at(3));
    return at(0) + words_at(&round_constants[4 * step]);
  }

 private:
  std::array<Words, 4> words_;
};

/// Runs the rounds of one block for each state, interleaved to hide the latency of the instructions.
template <class BlockSchedule, size_t Count>
[[gnu::always_inline]] inline void run_rounds(std::array<State, Count>& states,
                                              const std::array<const uint8_t*, Count>& blocks) {
  std::array<BlockSchedule, Count> schedules;
#pragma GCC unroll 16
  for (size_t step = 0; step < 16; ++step) {
#pragma GCC unroll 4
    for (size_t i = 0; i < Count; ++i) four_rounds(states[i], schedules[i].inputs(blocks[i], step));
  }
}

}  // namespace v2xauth::crypto::sha

#endif
