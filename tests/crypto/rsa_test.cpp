#include <deque>
#include <fstream>
#include <random>

#include "base/text.hpp"
#include "crypto/hash/hash.hpp"
#include "gpu/known_answers.hpp"
#include "tests/support/big_number.hpp"
#include "tests/support/corpus.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/keyed_backends.hpp"

namespace v2xauth::test {
namespace {

using crypto::HashAlgorithm;
using crypto::RsaJob;
using crypto::Verdict;

/// Every back end, with jobs that own their numbers.
class RsaChecks : public KeyedBackends {
 public:
  void add(const crypto::Digest& digest, uint32_t exponent, const Big& modulus, const Big& signature,
           bool is_valid) {
    const int bytes = BN_num_bytes(modulus.get());
    Bytes& numbers = data_.emplace_back(2 * bytes);
    REQUIRE(BN_bn2binpad(modulus.get(), numbers.data(), bytes) == bytes);
    REQUIRE(BN_bn2binpad(signature.get(), &numbers[bytes], bytes) == bytes);
    jobs.push_back({digest, exponent, numbers});
    expected.push_back(crypto::verdict_of(is_valid));
  }

  std::vector<RsaJob> jobs;
  std::vector<Verdict> expected;

 private:
  std::deque<Bytes> data_;
};

/// A product of small primes. Its roots are quick to take, and a verifier cannot tell.
struct SmoothKey {
  SmoothKey(int bits, uint32_t public_exponent, std::mt19937_64& random) : exponent(public_exponent) {
    const auto add_prime = [&](uint64_t from) {
      for (from |= 1; std::gcd(from - 1, uint64_t{exponent}) != 1 ||
                      BN_check_prime(Big(from).get(), nullptr, nullptr) != 1;)
        from += 2;
      primes.emplace_back(from);
      modulus = modulus * Big(from);
    };
    while (bits - BN_num_bits(modulus.get()) > 62) add_prime(random() >> 34 | 1 << 29);
    // It ends three quarters of the way to the next size.
    Big last;
    BN_div(last.get(), nullptr, (Big::power_of_two(bits - 2) * 3).get(), modulus.get(), Big::context());
    add_prime(BN_get_word(last.get()));
  }

  Big root_of(const Big& number) const {
    Big root;
    for (const Big& prime : primes) {
      Big others;
      Big part;
      BN_div(others.get(), nullptr, modulus.get(), prime.get(), Big::context());
      BN_mod_exp(part.get(), number.get(), Big(exponent).inverse(prime - 1).get(), prime.get(),
                 Big::context());
      root = root + part * others.inverse(prime) * others;
    }
    return root % modulus;
  }

  Bytes padded(const crypto::Digest& digest) const {
    const Bytes info =
        joined({hex(digest.algorithm == HashAlgorithm::sha1 ? "00 3021300906052b0e03021a05000414"
                                                            : "00 3031300d060960864801650304020105000420"),
                digest.view()});
    return joined({hex("0001"), Bytes(BN_num_bytes(modulus.get()) - 2 - info.size(), 0xff), info});
  }

  uint32_t exponent;
  std::vector<Big> primes;
  Big modulus = 1;
};

TEST_CASE_METHOD(RsaChecks, "every back end passes the RSA vectors of NIST") {
  std::ifstream file(corpus_file("vectors/rsa-pkcs1v15-sigver.rsp"));
  if (!file) SKIP_TEST("the corpus is absent");
  std::map<std::string, std::string> record;
  for (std::string line; std::getline(file, line);) {
    const std::vector<std::string_view> parts = split(line, '=');
    if (parts.size() == 2) record[std::string(parts[0])] = parts[1];
    if (parts[0] != "Result") continue;
    const Bytes exponent = hex(record["e"]);
    add(digest_of(record["SHAAlg"] == "SHA1" ? HashAlgorithm::sha1 : HashAlgorithm::sha256,
                  hex(record["Msg"])),
        static_cast<uint32_t>(big_endian(ByteView(exponent).last(4))), Big(hex(record["n"])),
        Big(hex(record["S"])), record["Result"][0] == 'P');
  }
  REQUIRE(jobs.size() == 180);
  REQUIRE(std::ranges::count(expected, Verdict::valid) == 30);
  expect(jobs, expected);
}

TEST_CASE_METHOD(RsaChecks,
                 "RSA keys of any size and exponent get OpenSSL's verdicts, alone and in batches") {
  std::mt19937_64 random(6);
  // Around the ends of bytes, limbs and widths.
  for (const int bits :
       {505, 512, 513, 960, 1023, 1024, 1025, 1536, 2040, 2047, 2048, 2049, 3072, 3073, 4095, 4096}) {
    const SmoothKey key(
        bits, std::array<uint32_t, 5>{3, 65537, 17, 0x8000'0003, 0xab}.at(jobs.size() / 6 % 5), random);
    REQUIRE(BN_num_bits(key.modulus.get()) == bits);
    const crypto::Digest digest = digest_of(bits % 2 == 0 ? HashAlgorithm::sha1 : HashAlgorithm::sha256,
                                            as_bytes(std::to_string(bits)));
    const Big signature = key.root_of(Big(key.padded(digest)));
    add(digest, key.exponent, key.modulus, signature, true);
    add(digest, key.exponent, key.modulus, key.modulus - signature, false);
    add(digest, key.exponent, key.modulus, key.modulus - 1, false);
    add(digest, key.exponent, key.modulus, key.modulus, false);
    add(digest, key.exponent, key.modulus, 0, false);
    // The same number modulo the key, where its length has room for that.
    add(digest, key.exponent, key.modulus, bits % 8 == 0 ? Big(1) : signature + key.modulus, false);
  }
  expect(jobs, expected);
  for (size_t i = 0; i < jobs.size(); i += 6) expect_all(std::vector{jobs[i]}, Verdict::valid);
}

TEST_CASE_METHOD(RsaChecks, "every byte of the RSA padding counts") {
  std::mt19937_64 random(7);
  const SmoothKey key(1024, 3, random);
  const crypto::Digest digest = digest_of(HashAlgorithm::sha256, {});
  for (size_t place = 0; place < key.padded(digest).size(); ++place) {
    Bytes padded = key.padded(digest);
    padded[place] ^= 1;
    add(digest, key.exponent, key.modulus, key.root_of(Big(padded)), false);
  }
  add(digest, key.exponent, key.modulus, key.root_of(Big(key.padded(digest))), true);
  expect(jobs, expected);
}

TEST_CASE_METHOD(RsaChecks,
                 "the RSA signatures that devices are tested with are good, though their limbs are extreme") {
  // Their moduli are nearly all ones or zeros, which makes the division guess too high.
  for (size_t copies = 0; copies < 3; ++copies)
    jobs.insert(jobs.end(), gpu::good_rsa_jobs().begin(), gpu::good_rsa_jobs().end());
  expect_all(jobs, Verdict::valid);
  expect_all(gpu::good_rsa_jobs(), Verdict::valid);
}

}  // namespace
}  // namespace v2xauth::test
