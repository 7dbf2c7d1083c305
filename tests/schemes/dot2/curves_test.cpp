#include <fstream>
#include <map>

#include "crypto/cpu_backend.hpp"
#include "link/services/services.hpp"
#include "schemes/dot2/trust/message_jobs.hpp"
#include "tests/support/big_number.hpp"
#include "tests/support/corpus.hpp"
#include "tests/support/harness.hpp"

namespace v2xauth::test {
namespace {

using crypto::Verdict;
using traffic::Credential;

Credential issue_on(Curve curve, const Credential* issuer, int8_t chain_length, bool implicit = false) {
  traffic::CertificateSpec spec{.start = link::to_its_time(noon - 1h),
                                .hours = 2,
                                .permissions = {{link::psid::bsm}},
                                .curve = curve,
                                .implicit = implicit};
  if (chain_length > 0) spec.issuing = {{.min_chain_length = chain_length}};
  return traffic::issue(spec, issuer);
}

TEST_CASE("curves may be mixed in any way along a chain") {
  const auto tables = crypto::make_cpu_tables({.table_bytes = 0});
  for (const Curve root_curve : all_curves) {
    const Credential root = issue_on(root_curve, nullptr, 2);
    for (const Curve authority_curve : all_curves) {
      const Credential authority = issue_on(authority_curve, &root, 1);
      Verifier verifier({root, authority}, {}, workers(crypto::make_cpu_backend(tables)));
      for (const Curve curve : all_curves) {
        CAPTURE(name_of(root_curve), name_of(authority_curve), name_of(curve));
        const Credential signer = issue_on(curve, &authority, 0);
        CHECK(verifier.judge(forged(bsm(signer))).outcome == Outcome::bad_signature);
        CHECK(verifier.judge(bsm(signer, noon, false)).outcome == Outcome::verified);
        CHECK(verifier.judge(bsm({signer.key, forged(signer.certificate)})).outcome ==
              Outcome::bad_certificate);
      }
    }
  }
}

TEST_CASE_METHOD(World, "a signature must name the curve and the hash of its key") {
  const auto with_curve = [](Bytes bytes, uint8_t choice) {
    bytes.at(bytes.size() - 66) = choice;
    return bytes;
  };
  CHECK(Verifier(trusted()).judge(with_curve(bsm(car), 0x81)).outcome == Outcome::bad_signature);
  CHECK(Verifier(trusted()).judge(bsm({car.key, with_curve(car.certificate, 0x81)})).outcome ==
        Outcome::bad_certificate);
  // The issuer field is not signed, so a second form of it would be a second id for the same certificate.
  const Bytes other_hash = replaced(car.certificate, joined({hex("80"), pki.authority.id()}),
                                    joined({hex("8208"), pki.authority.id()}));
  CHECK(Verifier(trusted()).judge(bsm({car.key, other_hash})).outcome == Outcome::unsupported);
}

struct Implicit {
  Curve curve = GENERATE(Curve::nist_p256, Curve::brainpool_p256r1);
  Credential root = issue_on(Curve::nist_p384, nullptr, 2);
  Credential authority = issue_on(curve, &root, 1);
  Credential car = issue_on(curve, &authority, 0, true);
};

TEST_CASE_METHOD(Implicit, "an implicit certificate is proven only by a good signature") {
  Verifier verifier({root, authority}, {.recent_certificates = 4});
  const Credential changed{car.key, replaced(car.certificate, hex("840002"), hex("840001"))};
  CHECK(verifier.judge(bsm(changed, noon - 1s)).outcome == Outcome::bad_signature);
  CHECK(verifier.judge(forged(bsm(car))).outcome == Outcome::bad_signature);
  CHECK(verifier.judge(bsm(car, noon, false)).outcome == Outcome::verified);

  for (int i = 0; i < 4; ++i) verifier.judge(forged(bsm(issue_on(curve, &authority, 0, true))));
  CHECK(verifier.judge(bsm(car, noon + 1ms, false)).outcome == Outcome::verified);
  CHECK(verifier.judge(bsm(changed, noon - 1s, false)).outcome == Outcome::unknown_signer);
}

TEST_CASE_METHOD(Implicit, "an implicit key needs its issuer and the chain needs an anchor") {
  const Verifier::Options checking{.settings = {.check_refused = true}};
  const Judged without_issuer = Verifier({root}, checking).judge(bsm(car));
  const Judged without_root = Verifier({authority}, checking).judge(bsm(car));
  CHECK(std::pair(without_issuer.outcome, without_issuer.signature) ==
        std::pair(Outcome::unknown_issuer, Verdict::unchecked));
  CHECK(std::pair(without_root.outcome, without_root.signature) ==
        std::pair(Outcome::unknown_issuer, Verdict::valid));
}

TEST_CASE_METHOD(Implicit, "an implicit certificate faces the rules of the chain") {
  const auto outcome = [&](const Bytes& certificate, std::vector<Credential> more = {}) {
    more.insert(more.end(), {root, authority});
    return Verifier(more).judge(bsm({car.key, certificate})).outcome;
  };
  CHECK(outcome(replaced(car.certificate, hex("840002"), hex("840003"))) == Outcome::bad_certificate);
  CHECK(outcome(replaced(car.certificate, joined({hex("80"), authority.id()}), hex("8100"))) ==
        Outcome::malformed);
  CHECK(outcome(replaced(car.certificate, joined({hex("80"), authority.id()}),
                         joined({hex("8208"), root.id()}))) == Outcome::unsupported);
  CHECK(outcome(replaced(car.certificate, ByteView(car.certificate).last(32), Bytes(32, 0xff))) ==
        Outcome::bad_certificate);

  const Credential too_high = issue_on(curve, &root, 2);
  const Credential ungranted = issue_on(curve, &too_high, 0, true);
  Verifier verifier({root, too_high});
  for (int round = 0; round < 2; ++round) {
    CHECK(verifier.judge(forged(bsm(ungranted))).outcome == Outcome::bad_signature);
    CHECK(verifier.judge(bsm(ungranted)).outcome == Outcome::bad_certificate);
  }
  const Credential implicit_authority = issue_on(curve, &authority, 1, true);
  CHECK(outcome(issue_on(curve, &implicit_authority, 0, true).certificate, {implicit_authority}) ==
        Outcome::unsupported);
}

TEST_CASE("the signature input of US field messages fits the keys that were recovered from them") {
  const std::filesystem::path folder =
      corpus_file("v2x") / GENERATE("us-wyoming-bsm-tim", "us-commsignia-bsm-map-tim");
  std::ifstream table(folder / "recovered_keys.tsv");
  if (!table) SKIP_TEST("the corpus is absent");
  std::map<std::string, crypto::PublicKey> keys;
  table.ignore(999, '\n');
  for (std::string signer, point, count; table >> signer >> point >> count;) {
    keys[signer] = {
        .x = crypto::to_curve_number(Curve::nist_p256, hex(point.substr(2))),
        .form = point.starts_with("03") ? crypto::PublicKey::Form::odd_y : crypto::PublicKey::Form::even_y};
  }

  dot2::CertificateStore store;
  std::vector<crypto::EcdsaJob> jobs;
  std::ifstream input(folder / "input.hex");
  for (std::string line; input >> line;) {
    const Bytes packet = hex(line);
    Reader in(packet);
    const dot2::wire::SignedData data = dot2::wire::read_signed_data(in);
    const dot2::CertificatePtr signer = store.find_signer(data);
    if (signer && keys.contains(signer->name()))
      jobs.push_back(dot2::message_job(data, *signer, keys[signer->name()]));
  }
  std::vector<Verdict> verdicts(jobs.size());
  crypto::make_cpu_backend(crypto::make_cpu_tables({.table_bytes = 0}))->verify(jobs, verdicts);
  CHECK(jobs.size() > 300);
  CHECK(verdicts == std::vector(jobs.size(), Verdict::valid));
}

}  // namespace
}  // namespace v2xauth::test
