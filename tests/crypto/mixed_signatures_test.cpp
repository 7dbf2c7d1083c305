#include <random>

#include "crypto/cpu_backend.hpp"
#include "crypto/curve_facts.hpp"
#include "crypto/openssl/backend.hpp"
#include "crypto/openssl/curves.hpp"
#include "gpu/gpu_backend.hpp"
#include "tests/support/big_number.hpp"
#include "tests/support/catch.hpp"

namespace v2xauth::test {
namespace {

/// Good and damaged signatures under frequent and rare keys. Nonces are reused, which makes signing cheap.
class SignatureMixer {
 public:
  SignatureMixer(Curve curve, size_t pairs) : curve_(curve) {
    while (pairs_.size() < pairs) {
      const Big secret = Big(crypto::bytes_of(curve, random_number())) % order_;
      const Handle<EC_POINT, EC_POINT_free> point(EC_POINT_new(group_));
      const Big x;
      const Big y;
      EC_POINT_mul(group_, point.get(), secret.get(), nullptr, nullptr, Big::context());
      EC_POINT_get_affine_coordinates(group_, point.get(), x.get(), y.get(), Big::context());
      pairs_.push_back({secret, secret.inverse(order_), x, y});
    }
  }

  crypto::EcdsaJob next() {
    using Form = crypto::PublicKey::Form;
    constexpr size_t frequent_keys = 8;
    const Pair& key = pairs_[random_() % (random_() % 4 == 0 ? pairs_.size() : frequent_keys)];
    const Pair& nonce = pairs_[random_() % pairs_.size()];
    crypto::EcdsaJob job{.key = {.x = key.x.bytes(curve_), .curve = curve_}, .digest = random_number()};
    if (random_() % 2 == 0) {
      job.key.y = key.y.bytes(curve_);
    } else {
      job.key.form = key.y.is_odd() ? Form::odd_y : Form::even_y;
    }
    // Every third key is implicit, under one of two issuers. Its own y serves as its factor.
    Big secret = key.secret;
    if (const auto place = static_cast<size_t>(&key - pairs_.data());
        place % 3 == 2 && !has_384_bits(curve_)) {
      const Pair& issuer = pairs_[place % 2];
      job.key = implicit_key(job.key, to_bytes32(crypto::bytes_of(curve_, key.y.bytes(curve_))),
                             {.x = issuer.x.bytes(curve_),
                              .curve = curve_,
                              .form = issuer.y.is_odd() ? Form::odd_y : Form::even_y});
      secret = key.y * key.secret + issuer.secret;
    }
    const Big r = nonce.x % order_;
    job.r = r.bytes(curve_);
    job.s = ((Big(crypto::bytes_of(curve_, job.digest)) + r * secret) * nonce.inverse % order_).bytes(curve_);

    const std::array fields = {&job.digest, &job.r, &job.s, &job.key.x};
    crypto::CurveNumber& field = *fields.at(random_() % fields.size());
    const uint64_t fate = random_() % 16;
    if (fate < 4) field.at(random_() % number_bytes(curve_)) ^= static_cast<uint8_t>(1U << random_() % 8);
    if (fate == 4)
      field = (random_() % 2 == 0 ? Big(random_() % 3) : order_ + random_() % 3 - 1).bytes(curve_);
    if (fate == 5 && job.key.is_implicit)
      (random_() % 2 == 0 ? job.key.factor : job.key.issuer_x).at(random_() % 32) ^= 1;
    return job;
  }

 private:
  struct Pair {
    Big secret;
    Big inverse;
    Big x;
    Big y;
  };

  crypto::CurveNumber random_number() {
    crypto::CurveNumber number{};
    for (uint8_t& byte : std::span(number).first(number_bytes(curve_)))
      byte = static_cast<uint8_t>(random_());
    return number;
  }

  Curve curve_;
  const EC_GROUP* group_ = crypto::openssl::group_of(curve_);
  Big order_{EC_GROUP_get0_order(group_)};
  std::mt19937_64 random_{11};
  std::vector<Pair> pairs_;
};

void expect_verdicts_of_openssl(Curve curve, size_t count) {
  std::vector<std::unique_ptr<crypto::Backend>> backends;
  for (const crypto::Instructions instructions : crypto::this_processor().instructions)
    backends.push_back(crypto::make_cpu_backend(
        crypto::make_cpu_tables({.table_bytes = 8 << 20, .instructions = instructions})));
  const auto kernels = gpu::make_gpu_backend(gpu::open_host_device(), {.table_bytes = 8 << 20});
  const auto reference = crypto::make_openssl_backend();
  SignatureMixer mixer(curve, 16 + count / 100);
  std::array<size_t, 4> tally{};
  for (size_t done = 0, round = 0; done < count; ++round) {
    std::vector<crypto::EcdsaJob> jobs(std::min(count - done, 1 + round * 37 % (round % 2 == 0 ? 300 : 20)));
    std::ranges::generate(jobs, [&] { return mixer.next(); });
    const auto verdicts_of = [&](crypto::Backend& backend) {
      std::vector<crypto::Verdict> verdicts(jobs.size());
      backend.verify(jobs, verdicts);
      backend.maintain();
      return verdicts;
    };
    const std::vector<crypto::Verdict> expected = verdicts_of(*reference);
    CAPTURE(name_of(curve), round);
    for (const auto& backend : backends) REQUIRE(verdicts_of(*backend) == expected);
    // On the host they are ten times as slow.
    if (round % 10 == 2 && kernels->handles(curve)) REQUIRE(verdicts_of(*kernels) == expected);
    for (const crypto::Verdict verdict : expected) ++tally.at(static_cast<size_t>(verdict));
    done += jobs.size();
  }
  CHECK(tally[0] == 0);
  for (const size_t kind : std::span(tally).subspan(1)) CHECK(kind > count / 100);
}

TEST_CASE("mixed signatures get the verdicts of OpenSSL") {
  for (const Curve curve : all_curves) expect_verdicts_of_openssl(curve, has_384_bits(curve) ? 200 : 600);
}

TEST_CASE("a million mixed signatures on each curve get the verdicts of OpenSSL", "[.million]") {
  for (const Curve curve : all_curves)
    expect_verdicts_of_openssl(curve, has_384_bits(curve) ? 100'000 : 1'000'000);
}

}  // namespace
}  // namespace v2xauth::test
