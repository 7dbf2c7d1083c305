#include "gpu/known_answers.hpp"

#include "base/error.hpp"
#include "crypto/table_directory.hpp"

namespace v2xauth::gpu {
namespace {

using crypto::EcdsaJob;
using crypto::PublicKey;
using crypto::Verdict;

Bytes32 number(std::string_view hex) { return to_bytes32(from_hex(hex).value()); }

PublicKey key(std::string_view x, std::string_view y) { return {number(x), number(y)}; }

EcdsaJob job(const PublicKey& signer, std::string_view digest, std::string_view r, std::string_view s) {
  return {signer, number(digest), number(r), number(s)};
}

EcdsaJob with(EcdsaJob changed, Bytes32 EcdsaJob::*field, const Bytes32& value) {
  changed.*field = value;
  return changed;
}

Bytes32 last_bit_flipped(Bytes32 bytes) {
  bytes.back() ^= 1;
  return bytes;
}

}  // namespace

PublicKey generator_key() {
  return key("6b17d1f2e12c4247f8bce6e563a440f277037d812deb33a0f4a13945d898c296",
             "4fe342e2fe1a7f9b8ee7eb4a7c0f9e162bce33576b315ececbb6406837bf51f5");
}

// The tests have OpenSSL confirm every one of these.
std::vector<KnownAnswer> known_answers() {
  const PublicKey ordinary_key = key("9b65bda80a446230b33cf9d2a579335f15aa7ed805554ddefeeced7f6e668c0f",
                                     "4dea12aa96bdece471ff6f645847f5fe65dadd6d8167b0eed7b0fa73365bd56c");
  const EcdsaJob ordinary =
      job(ordinary_key, "3b2bfbd8a461c91fc13b9b5e030156c6afc8b701e53117e024543b8cbf5e7c3b",
          "c814906a64236dce08e1e4ebd776cb131078933f1e2baf706643d8f97556ab5f",
          "91260d9b3296120c8b717d8a807fc9e11a3d175b756e132dd56d33353e519313");
  const PublicKey wrapping_key = key("20933b5719a86dbf770f69cffd3fa4977c359353afe69b5ffb7228ef00b40417",
                                     "03f498bd157acc07f5941aeb33c82d8c12e419b4bcc5643ab9647a732ff5d0cc");
  const EcdsaJob wrapping =
      job(wrapping_key, "3374749beddddc398293cd199892d1247df02fbfcb9a3fbab9924e868a4b0c4a",
          "0000000000000000000000000000000000000000000000000000000000000003",
          "2a5a0f1cdacd808457e96ca11170dce0f3343aba7ffa6287b9988523a3ec53b2");
  const Bytes32 unreduced_x = number("ffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632554");
  // With G as the key, u2 is the lowest digit of u1, or its negative.
  const EcdsaJob equal_points =
      job(generator_key(), "932032edccff69c7fd5cb33ac47c82b09141883741ab0cc917e7a3f301619822",
          "3e5fb29c4f9e74274c5eec24d9c440a1ae88fbd9d06f64053ca1258b908fbd14",
          "33bb6a0740be670e4096ce4ae5cc6499ef57172b72e53b5686a4f7a5b0dcc6f8");
  const EcdsaJob opposite_points =
      job(generator_key(), "f9d42227d483c860f7f9b576b5fdf743535f96c07fbeb00adf0bf6ca8e19ff4b",
          "c4ce0ad82ed9b844a60b3fea017d16851050cd6daa4d01f0c87873d040ab699e",
          "70887962f1941bcc71ff76dc79d578d4f7a7184147754b649b468bccd6a0f45c");
  // The digest is -r.
  const EcdsaJob at_infinity =
      job(generator_key(), "c1a824a5cfa3537c196684c7a01a9e659472d30571a65ad8666b79aef0e31da8",
          "3e57db59305cac84e6997b385fe5619a287427a8357143ac8d4e51140b8007a9",
          "feacb1a1c13021219f974a8f5d7b6f476b52930831c27e861b01a12531817b6d");
  const Bytes32 order = number("ffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551");

  EcdsaJob off_curve = ordinary;
  off_curve.key.y = last_bit_flipped(ordinary.key.y);
  return {
      {"an ordinary signature", ordinary, Verdict::valid},
      {"a changed digest", with(ordinary, &EcdsaJob::digest, last_bit_flipped(ordinary.digest)),
       Verdict::invalid},
      {"a changed r", with(ordinary, &EcdsaJob::r, last_bit_flipped(ordinary.r)), Verdict::invalid},
      {"a changed s", with(ordinary, &EcdsaJob::s, last_bit_flipped(ordinary.s)), Verdict::invalid},
      {"s = 0", with(ordinary, &EcdsaJob::s, {}), Verdict::invalid},
      {"s = n", with(ordinary, &EcdsaJob::s, order), Verdict::invalid},
      {"x = r + n", wrapping, Verdict::valid},
      {"r above n", with(wrapping, &EcdsaJob::r, unreduced_x), Verdict::invalid},
      {"r = 0", with(ordinary, &EcdsaJob::r, {}), Verdict::invalid},
      {"equal points midway", equal_points, Verdict::valid},
      {"opposite points midway", opposite_points, Verdict::valid},
      {"a sum at infinity", at_infinity, Verdict::invalid},
      {"a key off the curve", off_curve, Verdict::invalid},
  };
}

void check_known_answers(crypto::Backend& backend) {
  const std::vector<KnownAnswer> answers = known_answers();
  std::vector<EcdsaJob> jobs;
  // Enough for each key to earn its table, and for the batch to be split over a device's streams.
  constexpr unsigned rounds = 20;
  static_assert(rounds >= crypto::TableDirectory::signatures_to_earn);
  for (unsigned round = 0; round < rounds; ++round) {
    for (const KnownAnswer& answer : answers) jobs.push_back(answer.job);
  }
  for (const std::string keys : {"new keys", "known keys"}) {
    std::vector<Verdict> verdicts(jobs.size());
    backend.verify(jobs, verdicts);
    for (size_t i = 0; i < jobs.size(); ++i) {
      const KnownAnswer& answer = answers[i % answers.size()];
      if (verdicts[i] == answer.verdict) continue;
      throw Error("the device failed its self-test with " + keys + ": it calls " + answer.name + " " +
                  std::string(name_of(verdicts[i])));
    }
    while (backend.maintain()) {
    }
  }
}

}  // namespace v2xauth::gpu
