#pragma once

#include "crypto/search/searcher.hpp"

/// Only the first block of a puzzle changes from one try to the next, so the message schedule of all the
/// others is worked out once.
namespace v2xauth::crypto::search {

/// The puzzle's whole message with its padding.
Bytes padded_message(const Puzzle& puzzle, const Modifier& modifier);

template <class Word>
struct Plan {
  std::array<Word, 16> first_block{};
  /// For each round of the other blocks, its word plus its constant.
  std::vector<Word> later_inputs;
  /// The bits of the state's first word that must be zero.
  Word mask = 0;
  std::array<Word, 8> initial_state{};
  std::array<Word, 80> constants{};
};

/// narrow_plan() is for SHA-1 and SHA-256, and wide_plan() for SHA-512.
Plan<uint32_t> narrow_plan(const Puzzle& puzzle, const Modifier& modifier);
Plan<uint64_t> wide_plan(const Puzzle& puzzle, const Modifier& modifier);

}  // namespace v2xauth::crypto::search
