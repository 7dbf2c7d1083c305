#pragma once

// Include this after ec/lanes/target.hpp, plan.hpp and sha2.hpp, and after switching the instruction set.

#include "crypto/search/first_schedule.hpp"

namespace v2xauth::crypto::search {

/// Tries one modifier in each lane. Each round depends on the last, so a second stream hides the latency.
template <class Rounds, size_t VectorBytes, size_t Streams>
class SearchLanes {
  using Word = typename Rounds::Word;
  using Vector [[gnu::vector_size(VectorBytes)]] = Word;
  using Schedule = FirstSchedule<Rounds, VectorBytes, Streams>;
  static constexpr size_t lanes = Schedule::lanes;

  struct State {
    Vector words[Streams][Rounds::state_words];
  };

 public:
  /// Has the contract of Searcher::find().
  static std::optional<uint32_t> find(Plan<Word> plan, uint32_t count) {
    // The first group can start before the first modifier, and the last end after the last.
    Word& counter = plan.first_block[Schedule::counter_place];
    const Word lead = counter % (Streams * lanes);
    counter -= lead;
    Schedule schedule(plan.first_block);
    for (uint64_t done = 0; done < uint64_t{lead} + count; done += Streams * lanes, schedule.next_group()) {
      State state = after_first_block(plan, schedule);
      for (size_t at = 0; at < plan.later_inputs.size(); at += Rounds::rounds)
        add_block(state, &plan.later_inputs[at]);
      for (size_t stream = 0; stream < Streams; ++stream) {
        const auto fits = (state.words[stream][0] & plan.mask) == 0;
        if (!any(fits)) continue;
        for (size_t lane = 0; lane < lanes; ++lane) {
          const uint64_t steps = done + stream * lanes + lane - lead;
          if (fits[lane] != 0 && steps < count) return static_cast<uint32_t>(steps);
        }
      }
    }
    return std::nullopt;
  }

 private:
  template <class Mask>
  V2XAUTH_INLINE bool any(Mask mask) {
    uint64_t words[VectorBytes / 8];
    __builtin_memcpy(words, &mask, sizeof words);
    uint64_t all = 0;
    V2XAUTH_UNROLL for (const uint64_t word : words) all |= word;
    return all != 0;
  }

  V2XAUTH_INLINE State after_first_block(const Plan<Word>& plan, Schedule& schedule) {
    State initial;
    V2XAUTH_UNROLL for (auto& words : initial.words) {
      V2XAUTH_UNROLL for (size_t i = 0; i < Rounds::state_words; ++i) words[i] =
          Vector{} + plan.initial_state[i];
    }
    State state = initial;
#pragma GCC unroll 80
    for (size_t t = 0; t < Rounds::rounds; ++t) {
      V2XAUTH_UNROLL for (size_t stream = 0; stream < Streams; ++stream) {
        Rounds::round(state.words[stream], t, schedule.word(stream, t) + plan.constants[t]);
      }
    }
    add(state, initial);
    return state;
  }

  V2XAUTH_INLINE void add_block(State& state, const Word* inputs) {
    const State before = state;
#pragma GCC unroll 80
    for (size_t t = 0; t < Rounds::rounds; ++t) {
      V2XAUTH_UNROLL for (auto& words : state.words) Rounds::round(words, t, inputs[t]);
    }
    add(state, before);
  }

  V2XAUTH_INLINE void add(State& state, const State& other) {
    V2XAUTH_UNROLL for (size_t stream = 0; stream < Streams; ++stream) {
      V2XAUTH_UNROLL for (size_t i = 0; i < Rounds::state_words; ++i) state.words[stream][i] +=
          other.words[stream][i];
    }
  }
};

template <size_t VectorBytes>
std::optional<uint32_t> find_on_lanes(const Puzzle& puzzle, const Modifier& first, uint32_t count) {
  switch (puzzle.algorithm) {
    case HashAlgorithm::sha1:
      return SearchLanes<Sha1Rounds, VectorBytes, 2>::find(narrow_plan(puzzle, first), count);
    case HashAlgorithm::sha256:
      return SearchLanes<Sha2Rounds<uint32_t>, VectorBytes, 1>::find(narrow_plan(puzzle, first), count);
    default: return SearchLanes<Sha2Rounds<uint64_t>, VectorBytes, 1>::find(wide_plan(puzzle, first), count);
  }
}

}  // namespace v2xauth::crypto::search
