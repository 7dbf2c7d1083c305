#pragma once

#include <algorithm>

#include "base/bytes.hpp"

namespace v2xauth::crypto {

enum class HashAlgorithm : uint8_t { sha1, sha256, sha384, sha512 };

inline constexpr std::array all_hash_algorithms = {HashAlgorithm::sha1, HashAlgorithm::sha256,
                                                   HashAlgorithm::sha384, HashAlgorithm::sha512};

/// OpenSSL knows them by these names too.
constexpr std::string_view name_of(HashAlgorithm algorithm) {
  constexpr std::array<std::string_view, 4> names = {"sha1", "sha256", "sha384", "sha512"};
  return names.at(static_cast<size_t>(algorithm));
}

/// Requires that an algorithm has this name.
inline HashAlgorithm hash_algorithm_named(std::string_view name) {
  return *std::ranges::find(all_hash_algorithms, name, [](HashAlgorithm each) { return name_of(each); });
}

struct Digest {
  HashAlgorithm algorithm = HashAlgorithm::sha1;
  /// The bytes beyond the algorithm's digest length are zero.
  std::array<uint8_t, 64> bytes{};

  ByteView view() const {
    constexpr std::array<size_t, 4> lengths = {20, 32, 48, 64};
    return {bytes.data(), lengths.at(static_cast<size_t>(algorithm))};
  }
};

}  // namespace v2xauth::crypto
