#include <deque>
#include <fstream>
#include <random>

#include "crypto/hash/hash.hpp"
#include "tests/support/corpus.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/keyed_backends.hpp"

namespace v2xauth::test {
namespace {

namespace dkema = crypto::dkema;
using crypto::DkemaJob;
using crypto::HmacJob;
using crypto::Verdict;

Bytes random_bytes(size_t size, std::mt19937_64& random) {
  Bytes bytes(size);
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random());
  return bytes;
}

TEST_CASE("SHA-256 in plain C++ matches OpenSSL") {
  namespace sha = crypto::sha;
  std::mt19937_64 random(9);
  for (size_t size = 0; size < 200; ++size) {
    const Bytes message = random_bytes(size, random);
    Bytes padded(sha::padded_size(size));
    sha::write_padded(padded.data(), {}, message, 0);
    sha::Midstate state = sha::initial_hash;
    sha::compress_portably(state, padded.data(), padded.size() / sha::block_bytes);
    Bytes32 digest;
    sha::write_digest(state, digest.data());
    REQUIRE(digest == crypto::sha256(message));
  }
}

TEST_CASE_METHOD(KeyedBackends, "every back end passes the HMAC vectors of NIST") {
  std::ifstream file(corpus_file("vectors/hmac-sha256.rsp"));
  if (!file) SKIP_TEST("the corpus is absent");
  std::deque<Bytes> messages;
  std::vector<HmacJob> jobs;
  HmacJob job;
  for (std::string word, equals, value; file >> word;) {
    if (word != "Key" && word != "Msg" && word != "Mac") continue;
    file >> equals >> value;
    if (word == "Key") job.key = std::make_shared<crypto::HmacKey>(hex(value));
    if (word == "Msg") job.data = messages.emplace_back(hex(value));
    if (word != "Mac") continue;
    job.tag_size = static_cast<uint8_t>(value.size() / 2);
    std::ranges::copy(hex(value), job.tag.begin());
    jobs.push_back(job);
  }
  REQUIRE(jobs.size() == 225);
  expect_all(jobs, Verdict::valid);
  for (size_t i = 0; i < jobs.size(); ++i)
    jobs[i].tag.at(i % jobs[i].tag_size) ^= static_cast<uint8_t>(1U << i % 8);
  expect_all(jobs, Verdict::invalid);
}

TEST_CASE_METHOD(KeyedBackends, "all back ends agree on tags of every length") {
  std::mt19937_64 random(5);
  const Bytes data = random_bytes(20000, random);
  std::vector<HmacJob> hmacs;
  std::vector<DkemaJob> dkemas;
  std::vector<Verdict> expected;
  for (size_t i = 0; i < 400; ++i) {
    const auto key = std::make_shared<dkema::Key>(to_bytes32(random_bytes(32, random)));
    const ByteView message = ByteView(data).subspan(i, i < 300 ? i : random() % 19000);
    HmacJob hmac{.key = {key, &key->sha256},
                 .head = {1, 2, 3},
                 .head_size = static_cast<uint8_t>(random() % 49),
                 .tag_size = static_cast<uint8_t>(1 + random() % 32),
                 .data = message};
    hmac.tag = hmac.key->tag(hmac.head_bytes(), message);
    if (hmac.tag_size < 32) hmac.tag.at(hmac.tag_size) ^= 0x80;  // It is not part of the tag.
    DkemaJob job{.key = key, .nonce = {static_cast<uint8_t>(i)}, .data = message};
    job.tag = tag_of(*key, job.nonce, message);
    expected.push_back(crypto::verdict_of(random() % 3 != 0));
    if (expected.back() == Verdict::invalid) {
      hmac.tag.at(hmac.tag_size - 1) ^= 1;
      job.tag.at(i % 32) ^= 1;
    }
    hmacs.push_back(hmac);
    dkemas.push_back(job);
  }
  expect(hmacs, expected);
  expect(dkemas, expected);
}

TEST_CASE("DKEMA's vector code gives the sum of the plain code from any block on") {
  std::mt19937_64 random(6);
  const Bytes data = random_bytes(9000, random);
  const auto tables = dkema::tables_for(dkema::Key(to_bytes32(random_bytes(32, random))), {});
  for (size_t block = 0; block < 100; ++block) {
    const uint64_t offset = (block % 2 == 0 ? block : random() >> 8) * dkema::block_bytes;
    const ByteView part = ByteView(data).subspan(block, random() % 8900);
    dkema::Sum expected = {1, 2, 3, 4};
    absorb(tables, offset, part, expected, crypto::Instructions::portable);
    for (const crypto::Instructions instructions : crypto::this_processor().instructions) {
      CAPTURE(offset, part.size(), name_of(instructions));
      dkema::Sum sum = {1, 2, 3, 4};
      absorb(tables, offset, part, sum, instructions);
      REQUIRE(sum == expected);
    }
  }
}

/// Algorithm 4 of the paper, with zeros for padding.
Bytes printed_tag(const dkema::Tables& tables, Bytes message) {
  message.resize((message.size() + 31) / 32 * 32);
  dkema::Sum sum{};
  for (size_t done = 0; done < message.size(); done += 32)
    absorb_block(
        tables, &message[done], done / 8, [](uint64_t word) { return word; }, sum);
  const uint64_t shared = substitute_and_mix(tables, sum[0] ^ sum[1] ^ sum[2] ^ sum[3]);
  Bytes tag;
  for (size_t i = 0; i < 32; ++i) tag.push_back(static_cast<uint8_t>((sum[i / 8] ^ shared) >> i % 8 * 8));
  return tag;
}

TEST_CASE("the inner function of DKEMA gives its authors' answers") {
  crypto::sha512::Digest derived_key{};
  std::iota(derived_key.begin(), derived_key.begin() + 16, 0);
  dkema::Tables tables = dkema::tables_from(derived_key, 0);
  Bytes key_bytes(512);
  for (size_t k = 0; k < key_bytes.size(); ++k) key_bytes[k] = static_cast<uint8_t>(7 * k + 1);
  for (size_t i = 0; i < 64; ++i)
    tables.key_words.at(i) = little_endian(ByteView(key_bytes).subspan(8 * i, 8));
  Bytes message(4096);
  for (size_t k = 0; k < message.size(); ++k) message[k] = static_cast<uint8_t>(k % 251);
  CHECK(to_hex(printed_tag(tables, message)) ==
        "b1e62e96f2ffc4a6ca8f12e8ca6181b08b4b9661ecb8f717e309bab37a045121");
  message.resize(32);
  CHECK(to_hex(printed_tag(tables, message)) ==
        "b6c97c81a3fc2c92033a820383fac1ecc7e233b2ad4a0ea7af8eb9c7871ad148");
}

/// Each test shows that its forgery works on the paper's form, and then that it fails on ours.
struct DkemaForger : KeyedBackends {
  static Bytes32 counting_key() {
    Bytes32 secret;
    std::iota(secret.begin(), secret.end(), 0);
    return secret;
  }

  Bytes tag(const Bytes& message) const {
    const Secret32 ours = tag_of(*key, {}, message);
    return {ours.begin(), ours.end()};
  }
  void expect_verdict(const Bytes& message, const Bytes& claimed, Verdict verdict) {
    expect_all(std::vector{DkemaJob{key, {}, to_bytes32(claimed), message}}, verdict);
  }
  void try_with_the_same_tag(const Bytes& honest, const Bytes& forged) {
    REQUIRE(honest != forged);
    CHECK(printed_tag(tables, honest) == printed_tag(tables, forged));
    expect_verdict(honest, tag(honest), Verdict::valid);
    expect_verdict(forged, tag(honest), Verdict::invalid);
  }

  /// What has the same effect 2 KiB further on, or back, as `part` has at `offset`.
  static Bytes twin_of(ByteView part, size_t offset) {
    Bytes twin(part.begin(), part.end());
    for (size_t i = 0; i < twin.size(); ++i) {
      const uint64_t word = (offset + i) / 8;
      twin[i] ^= static_cast<uint8_t>((word ^ (word + 256)) >> i % 8 * 8);
    }
    return twin;
  }

  std::mt19937_64 random{1};
  std::shared_ptr<const dkema::Key> key = std::make_shared<dkema::Key>(counting_key());
  dkema::Tables tables = tables_for(*key, {});
};

TEST_CASE_METHOD(DkemaForger, "DKEMA as fixed gives the known answer") {
  expect_verdict({'a', 'b', 'c'}, hex("c6ea4932f841b6f946874f200e074f97fda0a8668094fac018bedcd01f39283c"),
                 Verdict::valid);
}

TEST_CASE_METHOD(DkemaForger, "DKEMA refuses two blocks that are swapped") {
  const Bytes first = random_bytes(32, random);
  const Bytes between = random_bytes(2016, random);
  const Bytes second = random_bytes(32, random);
  try_with_the_same_tag(joined({first, between, second}),
                        joined({twin_of(second, 0), between, twin_of(first, 0)}));
}

TEST_CASE_METHOD(DkemaForger, "DKEMA refuses data that is added with its twin") {
  const Bytes message = random_bytes(64, random);
  const Bytes added = random_bytes(2048, random);
  try_with_the_same_tag(message, joined({message, added, twin_of(added, message.size())}));
}

TEST_CASE_METHOD(DkemaForger, "DKEMA refuses added zeros") { try_with_the_same_tag({1, 2, 3}, {1, 2, 3, 0}); }

TEST_CASE_METHOD(DkemaForger, "DKEMA refuses all 256 guesses at the tag of a message that cancels itself") {
  const Bytes half = random_bytes(2048, random);
  const Bytes message = GENERATE(true, false) ? Bytes() : joined({half, twin_of(half, 0)});
  std::vector<DkemaJob> guesses;
  for (uint64_t first_entry = 0; first_entry < 256; ++first_entry) {
    const uint64_t word = dkema::mix(first_entry * 0x0101010101010101);
    DkemaJob& guess = guesses.emplace_back(DkemaJob{.key = key, .data = message});
    for (size_t i = 0; i < 32; ++i) guess.tag.at(i) = static_cast<uint8_t>(word >> i % 8 * 8);
  }
  CHECK(std::ranges::count(guesses, to_bytes32(printed_tag(tables, message)), &DkemaJob::tag) == 1);
  expect_all(guesses, Verdict::invalid);
}

TEST_CASE_METHOD(DkemaForger, "three DKEMA tags under one nonce tell nothing of a fourth") {
  const Bytes a = random_bytes(32, random);
  const Bytes b = random_bytes(32, random);
  const std::array messages = {joined({a, a}), joined({a, b}), joined({b, a}), joined({b, b})};
  Bytes printed(32);
  Bytes ours(32);
  for (const Bytes& message : messages) {
    std::ranges::transform(printed, printed_tag(tables, message), printed.begin(), std::bit_xor());
    std::ranges::transform(ours, tag(message), ours.begin(), std::bit_xor());
  }
  const auto has_equal_words = [](const Bytes& sum) {
    return std::equal(sum.begin() + 8, sum.end(), sum.begin());
  };
  CHECK(has_equal_words(printed));
  CHECK_FALSE(has_equal_words(ours));
  std::ranges::transform(ours, tag(messages[3]), ours.begin(), std::bit_xor());
  expect_verdict(messages[3], ours, Verdict::invalid);
}

}  // namespace
}  // namespace v2xauth::test
