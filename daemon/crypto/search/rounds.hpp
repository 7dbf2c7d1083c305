#pragma once

// The rounds of FIPS 180-4, on words or vectors. Include this after ec/lanes/target.hpp and sha2.hpp. All its
// functions are inlined, so a file can switch the instruction set between those headers and this one.

namespace v2xauth::crypto::search {

template <class Word, class Value>
V2XAUTH_INLINE Value rotate_right(Value x, int bits) {
  return x >> bits | x << (8 * static_cast<int>(sizeof(Word)) - bits);
}

struct Sha1Rounds {
  using Word = uint32_t;
  static constexpr size_t state_words = 5;
  static constexpr size_t rounds = 80;

  /// `w` holds the last sixteen words of the schedule.
  template <class Value>
  V2XAUTH_INLINE Value next_word(const Value* w, size_t t) {
    return rotate_right<Word>(w[(t + 13) % 16] ^ w[(t + 8) % 16] ^ w[(t + 2) % 16] ^ w[t % 16], 31);
  }

  template <class Value, class Input>
  V2XAUTH_INLINE void round(Value* s, size_t t, Input input) {
    const Value b = s[1], c = s[2], d = s[3];
    const Value mixed = t < 20 ? d ^ (b & (c ^ d)) : t >= 40 && t < 60 ? (b & c) | (d & (b | c)) : b ^ c ^ d;
    const Value sum = s[4] + input + mixed + rotate_right<Word>(s[0], 27);
    s[4] = d, s[3] = c, s[2] = rotate_right<Word>(b, 2), s[1] = s[0], s[0] = sum;
  }
};

template <class WordType>
struct Sha2Rounds {
  using Word = WordType;
  static constexpr bool is_wide = sizeof(Word) == 8;
  static constexpr size_t state_words = 8;
  static constexpr size_t rounds = is_wide ? 80 : 64;
  static constexpr const sha2::Sigmas& sigmas = is_wide ? sha2::sha512_sigmas : sha2::sha256_sigmas;

  template <class Value>
  V2XAUTH_INLINE Value next_word(const Value* w, size_t t) {
    return w[t % 16] + small_sigma(w[(t + 1) % 16], sigmas.small_0) + w[(t + 9) % 16] +
           small_sigma(w[(t + 14) % 16], sigmas.small_1);
  }

  template <class Value, class Input>
  V2XAUTH_INLINE void round(Value* s, size_t /*t*/, Input input) {
    const Value first = s[7] + input + (s[6] ^ (s[4] & (s[5] ^ s[6]))) + big_sigma(s[4], sigmas.big_1);
    const Value second = big_sigma(s[0], sigmas.big_0) + ((s[0] & s[1]) | (s[2] & (s[0] | s[1])));
    V2XAUTH_UNROLL for (size_t i = 7; i > 0; --i) s[i] = s[i - 1];
    s[4] += first;
    s[0] = first + second;
  }

 private:
  template <class Value>
  V2XAUTH_INLINE Value big_sigma(Value x, const std::array<int, 3>& by) {
    return rotate_right<Word>(x, by[0]) ^ rotate_right<Word>(x, by[1]) ^ rotate_right<Word>(x, by[2]);
  }
  template <class Value>
  V2XAUTH_INLINE Value small_sigma(Value x, const std::array<int, 3>& by) {
    return rotate_right<Word>(x, by[0]) ^ rotate_right<Word>(x, by[1]) ^ x >> by[2];
  }
};

}  // namespace v2xauth::crypto::search
