#pragma once

// Only lanes.hpp includes this.

#include "crypto/search/rounds.hpp"

namespace v2xauth::crypto::search {

/// The message schedule of the first block, for a group of consecutive modifiers that starts at a multiple of
/// its size. Each has one lane of `Streams` vectors.
template <class Rounds, size_t VectorBytes, size_t Streams>
class FirstSchedule {
  using Word = typename Rounds::Word;
  using Vector [[gnu::vector_size(VectorBytes)]] = Word;

 public:
  static constexpr size_t lanes = VectorBytes / sizeof(Word);
  /// The word that the modifier ends in.
  static constexpr size_t counter_place = sizeof(Modifier) / sizeof(Word) - 1;

  explicit FirstSchedule(const std::array<Word, 16>& block) : block_(block) {
    for (size_t lane = 0; lane < lanes; ++lane) lane_numbers_[lane] = static_cast<Word>(lane);
  }

  /// The schedule's word for round `t`. Rounds must be asked for in order.
  [[gnu::always_inline]] Vector word(size_t stream, size_t t) {
    Vector* const w = words_[stream];
    w[t % 16] = t < 16 ? Vector{} + block_[t] : Rounds::next_word(w, t);
    if (t == counter_place) w[t] += lane_numbers_ + static_cast<Word>(stream * lanes);
    return w[t % 16];
  }

  void next_group() { block_[counter_place] += Streams * lanes; }

 private:
  std::array<Word, 16> block_;
  Vector lane_numbers_{};
  Vector words_[Streams][16];
};

/// SHA-1's schedule is linear: a modifier's schedule is its group's XOR its lane's, and the next group's
/// differs by the schedule of the counter bits that flip. So a round costs one operation instead of six.
template <size_t VectorBytes, size_t Streams>
class FirstSchedule<Sha1Rounds, VectorBytes, Streams> {
  using Vector [[gnu::vector_size(VectorBytes)]] = uint32_t;
  using Schedule = std::array<uint32_t, Sha1Rounds::rounds>;

 public:
  static constexpr size_t lanes = VectorBytes / sizeof(uint32_t);
  static constexpr size_t counter_place = 3;

  explicit FirstSchedule(const std::array<uint32_t, 16>& block) : of_group_(expanded(block)) {}

  [[gnu::always_inline]] Vector word(size_t stream, size_t t) const {
    return tables_.of_lanes[t][stream] ^ of_group_[t];
  }

  void next_group() {
    const Schedule& change =
        tables_.of_carries[__builtin_ctzll(~uint64_t{of_group_[counter_place] | (group - 1)})];
    for (size_t t = 0; t < change.size(); t += lanes) {
      Vector words, changes;
      __builtin_memcpy(&words, &of_group_[t], sizeof words);
      __builtin_memcpy(&changes, &change[t], sizeof changes);
      words ^= changes;
      __builtin_memcpy(&of_group_[t], &words, sizeof words);
    }
  }

 private:
  static constexpr uint32_t group = Streams * lanes;

  static Schedule expanded(std::array<uint32_t, 16> w) {
    Schedule schedule;
    for (size_t t = 0; t < schedule.size(); ++t)
      schedule[t] = t < 16 ? w[t] : w[t % 16] = Sha1Rounds::next_word(w.data(), t);
    return schedule;
  }

  struct alignas(VectorBytes) Tables {
    Vector of_lanes[Sha1Rounds::rounds][Streams];
    /// The change to the schedule, indexed by the counter bit at which the carry stops.
    Schedule of_carries[33];
  };

  static const Tables& tables() {
    static Tables filled;
    [[maybe_unused]] static const bool is_filled = fill(filled);
    return filled;
  }

  static bool fill(Tables& tables) {
    for (uint32_t lane = 0; lane < group; ++lane) {
      const Schedule schedule = expanded({0, 0, 0, lane});
      for (size_t t = 0; t < schedule.size(); ++t)
        tables.of_lanes[t][lane / lanes][lane % lanes] = schedule[t];
    }
    for (size_t bit = 0; bit < std::size(tables.of_carries); ++bit)
      tables.of_carries[bit] =
          expanded({0, 0, 0, static_cast<uint32_t>((uint64_t{2} << bit) - 1) & ~(group - 1)});
    return true;
  }

  const Tables& tables_ = tables();
  Schedule of_group_;
};

}  // namespace v2xauth::crypto::search
