#include "crypto/search/plan.hpp"

#include "crypto/ec/lanes/target.hpp"
#include "crypto/hash/sha2.hpp"
#include "crypto/hash/sha256/constants.hpp"
#include "crypto/hash/sha512.hpp"
// This header must come last: see its first comment.
#include "crypto/search/rounds.hpp"

namespace v2xauth::crypto::search {
namespace {

template <class Rounds, class Word = typename Rounds::Word>
Plan<Word> completed(Plan<Word> plan, const Puzzle& puzzle, const Modifier& modifier) {
  plan.mask = Word{puzzle.mask()} << (8 * sizeof(Word) - 32);
  const Bytes message = padded_message(puzzle, modifier);
  for (size_t start = 0; start < message.size(); start += sizeof plan.first_block) {
    std::array<Word, 16> w{};
    for (size_t t = 0; t < w.size(); ++t)
      w[t] = static_cast<Word>(big_endian(ByteView(message).subspan(start + t * sizeof(Word), sizeof(Word))));
    if (start == 0) plan.first_block = w;
    for (size_t t = 0; start > 0 && t < Rounds::rounds; ++t) {
      if (t >= w.size()) w[t % 16] = Rounds::next_word(w.data(), t);
      plan.later_inputs.push_back(w[t % 16] + plan.constants[t]);
    }
  }
  return plan;
}

}  // namespace

Bytes padded_message(const Puzzle& puzzle, const Modifier& modifier) {
  const size_t block_bytes = puzzle.algorithm == HashAlgorithm::sha512 ? 128 : 64;
  Bytes message(modifier.begin(), modifier.end());
  append(message, puzzle.rest);
  const size_t bits = 8 * message.size();
  message.push_back(0x80);
  message.resize((message.size() + block_bytes / 8 + block_bytes - 1) / block_bytes * block_bytes);
  for (size_t i = 0; i < sizeof bits; ++i)
    message[message.size() - 1 - i] = static_cast<uint8_t>(bits >> 8 * i);
  return message;
}

Plan<uint32_t> narrow_plan(const Puzzle& puzzle, const Modifier& modifier) {
  Plan<uint32_t> plan;
  if (puzzle.algorithm == HashAlgorithm::sha256) {
    plan.initial_state = sha::initial_hash;
    std::ranges::copy(sha::round_constants, plan.constants.begin());
    return completed<Sha2Rounds<uint32_t>>(plan, puzzle, modifier);
  }
  constexpr std::array<uint32_t, 4> by_stage = {0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6};
  plan.initial_state = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
  for (size_t t = 0; t < Sha1Rounds::rounds; ++t) plan.constants[t] = by_stage[t / 20];
  return completed<Sha1Rounds>(plan, puzzle, modifier);
}

Plan<uint64_t> wide_plan(const Puzzle& puzzle, const Modifier& modifier) {
  return completed<Sha2Rounds<uint64_t>>(
      Plan<uint64_t>{.initial_state = sha512::initial_hash(), .constants = sha512::round_constants()}, puzzle,
      modifier);
}

}  // namespace v2xauth::crypto::search
