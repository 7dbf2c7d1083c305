#pragma once

#if defined(__x86_64__)

#include "crypto/hash/sha256/constants.hpp"

/// The steps of SHA-256 with SHA-NI. Unlike intrinsics, asm needs no target options on its callers.
namespace v2xauth::crypto::sha {

/// From (a, b, c, d) and (e, f, g, h) to the order of the instructions, and back.
inline State to_working_order(const State& s) {
  return {Words{s.second[1], s.second[0], s.first[1], s.first[0]},
          Words{s.second[3], s.second[2], s.first[3], s.first[2]}};
}

inline State to_standard_order(const State& s) {
  return {Words{s.first[3], s.first[2], s.second[3], s.second[2]},
          Words{s.first[1], s.first[0], s.second[1], s.second[0]}};
}

inline Words byte_swapped(Words words) {
  asm("pshufb %1, %0" : "+x"(words) : "x"(Words{0x00010203, 0x04050607, 0x08090a0b, 0x0c0d0e0f}));
  return words;
}

/// The four words of the schedule that follow these sixteen.
inline Words next_words(Words w0, Words w4, Words w8, Words w12) {
  Words w9 = w12;
  asm("palignr $4, %1, %0" : "+x"(w9) : "x"(w8));
  asm("sha256msg1 %1, %0" : "+x"(w0) : "x"(w4));
  w0 += w9;
  asm("sha256msg2 %1, %0" : "+x"(w0) : "x"(w12));
  return w0;
}

/// `inputs` are words of the schedule plus their round constants.
inline void four_rounds(State& state, Words inputs) {
  asm("sha256rnds2 %[inputs], %[abef], %[cdgh]; punpckhqdq %[inputs], %[inputs];"
      "sha256rnds2 %[inputs], %[cdgh], %[abef]"
      : [abef] "+x"(state.first), [cdgh] "+x"(state.second), [inputs] "+Yz"(inputs));
}

}  // namespace v2xauth::crypto::sha

#endif
