#include "crypto/hash/sha256/blocks.hpp"

#include "crypto/hash/sha2.hpp"
#include "crypto/hash/sha256/schedule.hpp"
#include "crypto/processor.hpp"

namespace v2xauth::crypto::sha {
namespace {

#if defined(__x86_64__) || defined(__aarch64__)

template <size_t Count>
void compress_with_instructions(Midstate* midstates, std::array<const uint8_t*, Count> blocks, size_t count) {
  std::array<State, Count> states;
#pragma GCC unroll 2
  for (size_t i = 0; i < Count; ++i) states[i] = to_working_order(std::bit_cast<State>(midstates[i]));
  for (; count > 0; --count) {
    const std::array<State, Count> before = states;
    run_rounds<Schedule>(states, blocks);
#pragma GCC unroll 2
    for (size_t i = 0; i < Count; ++i) {
      states[i].first += before[i].first;
      states[i].second += before[i].second;
      blocks[i] += block_bytes;
    }
  }
#pragma GCC unroll 2
  for (size_t i = 0; i < Count; ++i) midstates[i] = std::bit_cast<Midstate>(to_standard_order(states[i]));
}

#endif

template <size_t Count>
void compress_each(Midstate* states, std::array<const uint8_t*, Count> blocks, size_t count) {
#if defined(__x86_64__) || defined(__aarch64__)
  static const bool has_instructions = this_processor().has_sha256;
  if (has_instructions) return compress_with_instructions(states, blocks, count);
#endif
  for (size_t i = 0; i < Count; ++i) compress_portably(states[i], blocks[i], count);
}

}  // namespace

void compress(Midstate& state, const uint8_t* blocks, size_t count) {
  compress_each<1>(&state, {blocks}, count);
}

void compress_two(std::array<Midstate, 2>& states, std::array<const uint8_t*, 2> blocks, size_t count) {
  compress_each(states.data(), blocks, count);
}

void compress_portably(Midstate& state, const uint8_t* blocks, size_t count) {
  sha2::compress<sha2::sha256_sigmas>(state, round_constants, blocks, count);
}

Hasher& Hasher::add(ByteView piece) {
  while (!piece.empty()) {
    const size_t whole_blocks = pending_size_ == 0 ? piece.size() / block_bytes : 0;
    if (whole_blocks > 0) {
      compress(state_, piece.data(), whole_blocks);
      blocks_ += whole_blocks;
      piece = piece.subspan(whole_blocks * block_bytes);
      continue;
    }
    const size_t taken = std::min(piece.size(), block_bytes - pending_size_);
    std::memcpy(&pending_[pending_size_], piece.data(), taken);
    piece = piece.subspan(taken);
    pending_size_ = (pending_size_ + taken) % block_bytes;
    if (pending_size_ > 0) break;
    compress(state_, pending_.data(), 1);
    ++blocks_;
  }
  return *this;
}

Secret32 Hasher::digest() const {
  Secret<std::array<uint8_t, 2 * block_bytes>> tail;
  write_padded(tail.data(), {}, {pending_.data(), pending_size_}, blocks_);
  Secret<Midstate> state = state_;
  compress(state, tail.data(), padded_size(pending_size_) / block_bytes);
  Secret32 digest;
  write_digest(state, digest.data());
  return digest;
}

}  // namespace v2xauth::crypto::sha
