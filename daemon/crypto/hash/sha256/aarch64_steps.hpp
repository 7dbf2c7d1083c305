#pragma once

#if defined(__aarch64__)

#include "crypto/hash/sha256/constants.hpp"

/// The steps of SHA-256 with the SHA2 extension. Unlike intrinsics, asm needs no target options on its
/// callers.
namespace v2xauth::crypto::sha {

inline State to_working_order(const State& state) { return state; }
inline State to_standard_order(const State& state) { return state; }

inline Words byte_swapped(Words words) {
  asm("rev32 %0.16b, %0.16b" : "+w"(words));
  return words;
}

/// The four words of the schedule that follow these sixteen.
inline Words next_words(Words w0, Words w4, Words w8, Words w12) {
  asm(".arch_extension sha2\n"
      "sha256su0 %[w0].4s, %[w4].4s; sha256su1 %[w0].4s, %[w8].4s, %[w12].4s"
      : [w0] "+&w"(w0)
      : [w4] "w"(w4), [w8] "w"(w8), [w12] "w"(w12));
  return w0;
}

/// `inputs` are words of the schedule plus their round constants.
inline void four_rounds(State& state, Words inputs) {
  const Words old_abcd = state.first;
  asm(".arch_extension sha2\n"
      "sha256h %q[abcd], %q[efgh], %[inputs].4s; sha256h2 %q[efgh], %q[old_abcd], %[inputs].4s"
      : [abcd] "+&w"(state.first), [efgh] "+w"(state.second)
      : [old_abcd] "w"(old_abcd), [inputs] "w"(inputs));
}

}  // namespace v2xauth::crypto::sha

#endif
