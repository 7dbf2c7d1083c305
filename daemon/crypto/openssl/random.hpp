#pragma once

#include <openssl/rand.h>

#include "crypto/openssl/curves.hpp"

namespace v2xauth::crypto {

/// Fills `bytes` from OpenSSL's generator, which reseeds after a fork.
inline void randomise(std::span<uint8_t> bytes) {
  openssl::require(RAND_priv_bytes(bytes.data(), static_cast<int>(bytes.size())) == 1, "give random bytes");
}

template <class Array>
Array random_array() {
  Array array;
  randomise(array);
  return array;
}

}  // namespace v2xauth::crypto
