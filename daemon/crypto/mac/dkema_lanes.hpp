#pragma once

#include "crypto/mac/dkema.hpp"
#include "crypto/target.hpp"

namespace v2xauth::crypto::dkema {

template <class Vector>
V2XAUTH_INLINE Vector mix_lanes(Vector z) {
  z += mix_constants[0];
  z = (z ^ z >> 30) * mix_constants[1];
  z = (z ^ z >> 27) * mix_constants[2];
  return z ^ z >> 31;
}

/// absorb_block() for whole strides of the message, with one word in each lane. `index` is the number of the
/// first word, and must start a stride. The instruction set `I` is made from the tables, and gives:
///
///   Vector             64-bit lanes
///   substitute(a)      every byte through the substitution table
///   rotated(a, turns)  each lane rotated left by its byte of `turns`, mod 64
///   block_sums(y)      the XOR of each four neighbouring lanes of four vectors, in any order
template <class I>
V2XAUTH_INLINE void absorb_on_lanes(const Tables& tables, uint64_t index, ByteView strides, Sum& sum) {
  using Vector = typename I::Vector;
  constexpr size_t width = sizeof(Vector) / 8;
  const I lanes(tables);
  const auto load = [&](const void* place) __attribute__((always_inline)) {
    Vector vector;
    std::memcpy(&vector, place, sizeof vector);
    return vector;
  };
  Vector indices{};
  for (size_t lane = 0; lane < width; ++lane) indices[lane] = index + lane;

  // XOR commutes, so each block's shared word is gathered apart, and added to all four words at the end.
  Vector own{};
  Vector shared{};
  for (size_t done = 0; done < strides.size();) {
    std::array<Vector, 4> y;
    V2XAUTH_UNROLL for (Vector& words : y) {
      const Vector masked = load(&strides[done]) ^ mix_lanes(load(&tables.key_words[index % 64]) ^ indices);
      words = mix_lanes(lanes.substitute(I::rotated(masked, &tables.substitution[index % 256])));
      own ^= words;
      done += sizeof(Vector);
      index += width;
      indices += width;
    }
    shared ^= mix_lanes(lanes.substitute(I::block_sums(y)));
  }
  for (size_t lane = 0; lane < width; ++lane) {
    sum[lane % sum.size()] ^= own[lane];
    for (uint64_t& word : sum) word ^= shared[lane];
  }
}

}  // namespace v2xauth::crypto::dkema
