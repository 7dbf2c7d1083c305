#include "crypto/hash/hash.hpp"

#include <random>

#include "crypto/hash/sha256/blocks.hpp"
#include "crypto/processor.hpp"
#include "tests/support/catch.hpp"

namespace v2xauth::test {
namespace {

/// Each message has an allocation of its own, so that a sanitizer sees any read past its end.
bool gives_digests_of_openssl(const std::vector<size_t>& lengths, std::mt19937& random) {
  std::vector<Bytes> messages;
  std::vector<Bytes32> expected;
  for (const size_t length : lengths) {
    for (uint8_t& byte : messages.emplace_back(length)) byte = static_cast<uint8_t>(random());
    expected.push_back(crypto::sha256(messages.back()));
  }
  std::vector<Bytes32> digests(messages.size());
  crypto::sha256_each(std::vector<ByteView>(messages.begin(), messages.end()), digests);
  return digests == expected;
}

TEST_CASE("two messages hashed together get OpenSSL's digests at all lengths around the ends of blocks") {
  std::vector<size_t> lengths;
  for (size_t length = 0; length <= 322; ++length) {
    if (length % 64 <= 2 || length % 64 >= 53) lengths.push_back(length);
  }
  std::mt19937 random(1);
  for (const size_t first : lengths) {
    for (const size_t second : lengths) {
      CAPTURE(first, second);
      REQUIRE(gives_digests_of_openssl({first, second}, random));
    }
  }
}

TEST_CASE("any number of messages of mixed lengths get OpenSSL's digests") {
  std::mt19937 random(2);
  for (size_t round = 0; round < 600; ++round) {
    std::vector<size_t> lengths(round % 12);
    for (size_t& length : lengths)
      length = std::array<size_t, 3>{64, round, random() % 9000}.at(random() % 3);
    CAPTURE(lengths);
    REQUIRE(gives_digests_of_openssl(lengths, random));
  }
}

TEST_CASE("the SHA instructions are used exactly where the processor has them") {
  const std::array messages = {as_bytes("abc")};
  std::array<Bytes32, 1> digests{};
  const bool used = crypto::sha::try_hash_interleaved(messages, digests);
  CHECK(used == crypto::this_processor().has_sha256);
  CHECK(digests[0] == (used ? crypto::sha256(messages[0]) : Bytes32{}));
}

}  // namespace
}  // namespace v2xauth::test
