#pragma once

#include <bit>

#include "pipeline/duplicates/past_runs.hpp"

/// The words of the file that keeps the duplicate memories: a header, and then slots of two words each.
namespace v2xauth::app::trace_format {

static_assert(std::endian::native == std::endian::little, "the file's words are little-endian");

/// "v2xdup" and version 2.
constexpr uint64_t magic_value = 0x0002'7075'6478'3276;

/// Times are microseconds since 1970, and 0 stands for none.
enum Word : size_t {
  magic,
  /// The checksum of all later words, from before and after the store that is under way. A kill at any moment
  /// leaves one of the two right.
  sum_before,
  sum_after,
  seed,
  /// A hash of the freshness windows under which the traces were stored.
  windows_hash,
  /// A hash of the kernel's boot id while a daemon runs, and 0 once all is on the disk.
  boot,
  lost_before,
  other_windows_until,
  latest_generation,
  stale_before,
  /// Pairs of first and last times, as in PastRuns::dropped.
  first_dropped = 16,
  first_slot = 64,
};

/// Returns what one word adds to the checksum. A zero adds nothing, so the file can grow.
inline uint64_t summand(size_t place, uint64_t word) {
  const __uint128_t product = static_cast<__uint128_t>(word) * ((2 * place + 1) * 0x9e3779b97f4a7c15);
  return static_cast<uint64_t>(product) + std::rotl(static_cast<uint64_t>(product >> 64), 29);
}

inline uint64_t checksum_of(std::span<const uint64_t> words) {
  uint64_t sum = 0;
  for (size_t place = seed; place < words.size(); ++place) sum += summand(place, words[place]);
  return sum;
}

inline uint64_t word_of(WallTime time) { return static_cast<uint64_t>(time.time_since_epoch().count()); }
inline WallTime time_of(uint64_t word) { return WallTime(Microseconds(static_cast<int64_t>(word))); }

/// A slot is a trace's key and then this word, which is never 0. From the top, it has 1 bit for a bar, 5 for
/// the memory, 6 for the logarithm of the span's width, 5 for the share, and 47 for its start in steps of the
/// least width.
inline uint64_t label_of(const pipeline::KeptTrace& kept) {
  using Span = pipeline::DuplicateMemory::Span;
  const Span span = kept.trace.span;
  const auto width_bits = static_cast<uint64_t>(std::bit_width(word_of(span.last) - word_of(span.first)));
  return uint64_t{kept.trace.is_bar} << 63 | uint64_t{kept.memory} << 58 | width_bits << 52 |
         uint64_t{kept.share} << 47 | word_of(span.first) >> Span::least_width_bits;
}

inline pipeline::KeptTrace trace_in(uint64_t key, uint64_t label) {
  using Span = pipeline::DuplicateMemory::Span;
  const uint64_t first = (label & ((uint64_t{1} << 47) - 1)) << Span::least_width_bits;
  const uint64_t width = uint64_t{1} << (label >> 52 & 63);
  return {static_cast<uint8_t>(label >> 58 & 31),
          {key, {time_of(first + width - 1), time_of(first)}, label >> 63 != 0},
          static_cast<uint8_t>(label >> 47 & 31)};
}

}  // namespace v2xauth::app::trace_format
