#include "crypto/hash/sha256/blocks.hpp"

#include <endian.h>

#include <bit>
#include <cstring>

#include "crypto/hash/sha256/schedule.hpp"
#include "crypto/processor.hpp"

namespace v2xauth::crypto::sha {

#if defined(__x86_64__) || defined(__aarch64__)

namespace {

/// With more streams, x86-64 runs out of registers.
constexpr size_t streams_at_once = 2;

/// The state of one message that is being hashed.
class Stream {
 public:
  State state;

  void start(ByteView message, Bytes32& digest) {
    state = to_working_order(std::bit_cast<State>(initial_hash));
    digest_ = &digest;
    message_ = message.data();
    size_ = message.size();
    position_ = 0;
    tail_start_ = message.size() / block_bytes * block_bytes;

    const size_t rest = message.size() - tail_start_;
    const uint64_t bit_count = htobe64(8 * message.size());
    const size_t tail_bytes = rest + sizeof bit_count < block_bytes ? block_bytes : 2 * block_bytes;
    end_ = tail_start_ + tail_bytes;
    // A block at a time, because GCC clears anything longer with a slow string instruction.
    std::memset(tail_.data(), 0, block_bytes);
    if (tail_bytes > block_bytes) std::memset(&tail_[block_bytes], 0, block_bytes);
    if (rest > 0) std::memcpy(tail_.data(), &message[tail_start_], rest);
    tail_[rest] = 0x80;
    std::memcpy(&tail_[tail_bytes - sizeof bit_count], &bit_count, sizeof bit_count);
  }

  const uint8_t* take_block() {
    const uint8_t* block = position_ < tail_start_ ? message_ + position_ : &tail_[position_ - tail_start_];
    position_ += block_bytes;
    return block;
  }

  bool is_past_a_lone_block() const { return position_ == block_bytes && size_ == block_bytes; }
  bool has_ended() const { return position_ == end_; }

  void write_digest() const {
    const State hash = to_standard_order(state);
    *digest_ = std::bit_cast<Bytes32>(State{byte_swapped(hash.first), byte_swapped(hash.second)});
  }

 private:
  Bytes32* digest_;
  const uint8_t* message_;
  size_t size_;
  size_t position_;
  size_t tail_start_;
  size_t end_;
  /// What follows the message's whole blocks, with the padding.
  alignas(Words) std::array<uint8_t, 2 * block_bytes> tail_;
};

/// The Schedule for the padding of a 64-byte message, such as the two digests that IEEE 1609.2 signs. It is
/// always the same block, and on Intel's cores a schedule takes longer than its rounds.
struct PaddingSchedule {
  [[gnu::always_inline]] static Words inputs(const uint8_t* /*block*/, size_t step) {
    return words_at(&inputs_after_one_block[4 * step]);
  }
};

/// Takes one block of each of the first `Count` streams.
template <size_t Count, class BlockSchedule>
void compress_with(Stream* streams) {
  std::array<State, Count> states;
  std::array<const uint8_t*, Count> blocks;
#pragma GCC unroll 4
  for (size_t i = 0; i < Count; ++i) {
    states[i] = streams[i].state;
    blocks[i] = streams[i].take_block();
  }
  run_rounds<BlockSchedule>(states, blocks);
#pragma GCC unroll 4
  for (size_t i = 0; i < Count; ++i) {
    streams[i].state.first += states[i].first;
    streams[i].state.second += states[i].second;
  }
}

template <size_t Count>
void compress(Stream* streams) {
  if (std::all_of(streams, streams + Count,
                  [](const Stream& stream) { return stream.is_past_a_lone_block(); })) {
    compress_with<Count, PaddingSchedule>(streams);
  } else {
    compress_with<Count, Schedule>(streams);
  }
}

void hash_each(std::span<const ByteView> messages, std::span<Bytes32> digests) {
  std::array<Stream, streams_at_once> streams;
  size_t started = 0;
  const auto start_next = [&](Stream& stream) {
    stream.start(messages[started], digests[started]);
    ++started;
  };
  while (started < std::min(streams.size(), messages.size())) start_next(streams[started]);

  for (size_t running = started; running > 0;) {
    if (running == streams.size()) {
      compress<streams_at_once>(streams.data());
    } else {
      for (size_t i = 0; i < running; ++i) compress<1>(&streams[i]);
    }
    for (size_t i = running; i-- > 0;) {
      if (!streams[i].has_ended()) continue;
      streams[i].write_digest();
      if (started < messages.size()) {
        start_next(streams[i]);
      } else if (i < --running) {
        streams[i] = streams[running];
      }
    }
  }
}

}  // namespace

bool try_hash_interleaved(std::span<const ByteView> messages, std::span<Bytes32> digests) {
  if (!this_processor().has_sha256) return false;
  hash_each(messages, digests);
  return true;
}

#else

bool try_hash_interleaved(std::span<const ByteView> /*messages*/, std::span<Bytes32> /*digests*/) {
  return false;
}

#endif

}  // namespace v2xauth::crypto::sha
