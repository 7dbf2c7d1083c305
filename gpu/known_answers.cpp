#include "gpu/known_answers.hpp"

#include "base/error.hpp"
#include "crypto/curve_facts.hpp"
#include "crypto/table_directory.hpp"

namespace v2xauth::gpu {
namespace {

using crypto::CurveNumber;
using crypto::EcdsaJob;
using crypto::PublicKey;
using crypto::Verdict;

/// Numbers are in hex, and every y is even.
struct Examples {
  struct Signature {
    std::string_view digest, r, s;
  };

  Curve curve;
  /// The ordinary key, which is also factor * G + issuer.
  std::string_view x, y, factor, issuer_x;
  Signature ordinary;
  /// A key and a signature whose sum has x = r + n.
  std::string_view wrapping_x;
  Signature wrapping;
  /// With G as the key, u2 is the lowest digit of u1, or its negative.
  Signature equal_points, opposite_points;
};

// The tests check every known answer that is built from these examples against OpenSSL.
constexpr std::array<Examples, 2> examples_by_curve = {{
    {.curve = Curve::nist_p256,
     .x = "cdecb36592aa028e44bb6ebec3b5ceed7ebff0278f55bda344b3eed3699d4e25",
     .y = "fd6c125e963f7644afcccf928dd0042de091a134d90aab0c42b6bc6b3c79c2a4",
     .factor = "9e30691c238642ea126a1e48cc11d357c30d8b7628dbd25e63b229f1c4069547",
     .issuer_x = "946978ecdc56ad29b717802f4f5436fc026112ba77f6ff4d97fa1bba39bb175a",
     .ordinary = {"d19c453eaf76395d95550e6110cf83dc9bde80cba97aa4d80a7339961a707897",
                  "6cf70252ab267460769c1e87041be32a3db266fdd34a2bf885dfc745d96e7efc",
                  "19a86107cc0c32f753398d5d0d383bfe9251be06bf291eeac33bb0253ea85c3e"},
     .wrapping_x = "f190d77f1d9efaa0dc8d2cf83b5fcbaaea35e6a5666cf510d053414f087ee3c3",
     .wrapping = {"6ebdabe6384e7ca94c1b7d33fa0a7671d2217128f399afa90d83b092d512958f",
                  "0000000000000000000000000000000000000000000000000000000000000003",
                  "0e243dec353103a9d66142598a14661f6cd0ea77afef0df369d4af5c535cc024"},
     .equal_points = {"3d0f2f35de9084dae7a011ef8589b3fabd68b6c164f38ab74b597df3c9389905",
                      "b9ee6dc31e41b437a2562633bb0f9edf758499f2e599747f3daf185f89d2d15c",
                      "1a688fbf5bd3d89a862115c97443dac7ae3645dc25b16c4c48a2272e6cc4b2a6"},
     .opposite_points = {"13c0c1eae27be88d34769d1cfae47c95fec74b70c02143a57130c3abfb274bb5",
                         "78bfcfdeb325d144e835fb209e6ccb60002a6f3ec530d38b0966c4b5bac5519f",
                         "4bb9bad6d1b5f773838f5f10d9fc43b4098a0f9bc7547680749831f0e69f826b"}},
    {.curve = Curve::brainpool_p256r1,
     .x = "755ed43b245d167f494ee9c733ae6940b6b7b3e21fcfac5599aedd71b41a5d11",
     .y = "1e4950047372bf76d562be4b4339880bd603cc3e9b333aa736913bc10bd6afdc",
     .factor = "8820e3bdfd06f9f6d272324860831ef21cd0c151258170f9e6e053f7675ebe3d",
     .issuer_x = "9f97ff344dccc4c393b6f584fcfcc4a78dc017b6aae2d50b8a1abfa1e86f348a",
     .ordinary = {"87b75ce21d8fc3b13932495133fd47f73901e375a09ac5b48aba54330d956a5d",
                  "160db447dc270d249cc970ed72e3cfef8479d0e367f05c23b4c33815ae9e14e4",
                  "691a4763de13d2f6b00315c777d19f12ed50e87feb87a1447269e6f6128c1313"},
     .wrapping_x = "4190adfae1094d9eb3d3adbdfe44e518132584fcd3b9eb70cc6801402c98cf42",
     .wrapping = {"5d9edafd5ee6d944cb5a190ab6846f9207f0ebe0e67d79cb9c5bccdbbe2af79e",
                  "0000000000000000000000000000000000000000000000000000000000000001",
                  "98dd8af55fb695cadabb0b93833561b04fdb8120832836e810e58a4bf269b043"},
     .equal_points = {"35c075f6ef8277af0dd679ab3bbba21763ded16b70e1d4b04ab82d96796b00ba",
                      "025f310b5536d5141cea018d990b0bda5610fd370e7714bcd350f0a648bc4dbb",
                      "760e972d2f961ec79e23c0d07117dccfdd0dc3931bcb8c613f9528d459514fa7"},
     .opposite_points = {"11931f7f2af3886784d0ceba5e278e57f2c23edaef9dc275390f39e66d453af6",
                         "40579878c8a00b2327bfc7b7b35796546664ee04007b708596b7bd7d68d83254",
                         "7d94daea8954c398a74c4df593beece8d4bb08f95dbd2a676c94f03a9c81b007"}},
}};

template <class Whole, class Field>
Whole with(Whole changed, Field Whole::*field, const std::type_identity_t<Field>& value) {
  changed.*field = value;
  return changed;
}

CurveNumber last_bit_flipped(CurveNumber number) {
  number[31] ^= 1;
  return number;
}

std::vector<KnownAnswer> answers_from(const Examples& examples) {
  const Curve curve = examples.curve;
  const auto number = [&](std::string_view hex) {
    return crypto::to_curve_number(curve, from_hex(hex).value());
  };
  const auto compressed = [&](std::string_view x) {
    return PublicKey{.x = number(x), .curve = curve, .form = PublicKey::Form::even_y};
  };
  const auto job = [&](const PublicKey& key, const Examples::Signature& signature) {
    return EcdsaJob{key, number(signature.digest), number(signature.r), number(signature.s)};
  };
  const PublicKey generator = crypto::generator_key(curve);
  const PublicKey whole{.x = number(examples.x), .y = number(examples.y), .curve = curve};
  const PublicKey implicit =
      implicit_key(generator, to_bytes32(from_hex(examples.factor).value()), compressed(examples.issuer_x));
  const EcdsaJob ordinary = job(compressed(examples.x), examples.ordinary);
  const EcdsaJob wrapping = job(compressed(examples.wrapping_x), examples.wrapping);
  const auto keyed = [&](const PublicKey& key) { return with(ordinary, &EcdsaJob::key, key); };

  return {
      {"an ordinary signature", ordinary, Verdict::valid},
      {"a changed digest", with(ordinary, &EcdsaJob::digest, last_bit_flipped(ordinary.digest)),
       Verdict::invalid},
      {"a changed r", with(ordinary, &EcdsaJob::r, last_bit_flipped(ordinary.r)), Verdict::invalid},
      {"a changed s", with(ordinary, &EcdsaJob::s, last_bit_flipped(ordinary.s)), Verdict::invalid},
      {"s = 0", with(ordinary, &EcdsaJob::s, {}), Verdict::invalid},
      {"s = n", with(ordinary, &EcdsaJob::s, crypto::plus_order(curve, {}).value()), Verdict::invalid},
      {"x = r + n", wrapping, Verdict::valid},
      {"r above n", with(wrapping, &EcdsaJob::r, crypto::plus_order(curve, wrapping.r).value()),
       Verdict::invalid},
      {"r = 0", with(ordinary, &EcdsaJob::r, {}), Verdict::invalid},
      {"equal points midway", job(generator, examples.equal_points), Verdict::valid},
      {"opposite points midway", job(generator, examples.opposite_points), Verdict::valid},
      {"a sum at infinity",
       {generator, crypto::negated_mod_order(curve, ordinary.r), ordinary.r, ordinary.s},
       Verdict::invalid},
      {"a whole key", keyed(whole), Verdict::valid},
      {"the other y", keyed(with(ordinary.key, &PublicKey::form, PublicKey::Form::odd_y)), Verdict::invalid},
      {"a key off the curve", keyed(with(whole, &PublicKey::y, last_bit_flipped(whole.y))), Verdict::bad_key},
      {"an implicit key", keyed(implicit), Verdict::valid},
      {"another issuer", keyed(with(implicit, &PublicKey::issuer_y_is_odd, true)), Verdict::invalid},
  };
}

}  // namespace

std::vector<KnownAnswer> known_answers() {
  std::vector<KnownAnswer> answers;
  for (const Examples& examples : examples_by_curve) {
    for (KnownAnswer& answer : answers_from(examples)) answers.push_back(std::move(answer));
  }
  return answers;
}

void check_known_answers(crypto::Backend& backend) {
  const std::vector<KnownAnswer> answers = known_answers();
  std::vector<EcdsaJob> jobs;
  // Enough for each key to earn its table, and for the batch to be split over a device's streams.
  constexpr unsigned rounds = 6;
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
                  std::string(name_of(verdicts[i])) + " on " + std::string(name_of(answer.job.key.curve)));
    }
    while (backend.maintain() != crypto::Maintenance::none) {
    }
  }
}

}  // namespace v2xauth::gpu
