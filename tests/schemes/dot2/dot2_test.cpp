#include "crypto/curve_facts.hpp"
#include "crypto/hash/hash.hpp"
#include "link/services/services.hpp"
#include "tests/support/harness.hpp"
#include "tools/traffic/awareness.hpp"
#include "tools/traffic/dot2_writer.hpp"

namespace v2xauth::test {
namespace {

using crypto::Verdict;
using link::to_its_time;
using traffic::Credential;
using traffic::issue;
using traffic::sign_message;
namespace psid = link::psid;

const link::ItsTime an_hour_ago = to_its_time(noon - 1h);
const traffic::CertificateSpec bsm_ticket{.start = an_hour_ago, .hours = 2, .permissions = {{psid::bsm}}};

traffic::CertificateSpec authority(int8_t min_chain_length, int8_t range = 0) {
  return {.name = "authority", .start = an_hour_ago, .hours = 2, .issuing = {{{}, min_chain_length, range}}};
}

/// The message with more certificates after the signer's own.
Bytes with_chain(const Bytes& packet, const Credential& signer, const std::vector<Credential>& above) {
  Bytes list = joined({Bytes{1, static_cast<uint8_t>(1 + above.size())}, signer.certificate});
  for (const Credential& credential : above) append(list, credential.certificate);
  return replaced(packet, joined({hex("0101"), signer.certificate}), list);
}

TEST_CASE_METHOD(World, "a good message is verified and the signed PSID picks the scheme and the payload") {
  Verifier verifier(trusted());
  const auto [service, scheme] =
      GENERATE(table<uint64_t, const char*>({{psid::bsm, "ieee"}, {psid::cam, "etsi"}}));
  const Judged judged = verifier.judge(joined({sign_message(message(service), car), hex("deadbeef")}));
  CHECK(judged.outcome == Outcome::verified);
  CHECK(judged.signature == Verdict::valid);
  CHECK(judged.scheme == scheme);
  CHECK(judged.payload == traffic::sample_message(service, noon));
  CHECK(judged.signer == to_hex(crypto::sha256(car.certificate)).substr(48));
}

TEST_CASE_METHOD(World, "no flipped bit or cut of a good message is verified with other content") {
  const Bytes good = sign_message(message(psid::cam), car);
  Verifier verifier(trusted(), {.settings = {.capacity = 8, .duplicate_entries = 8, .check_refused = true}});
  REQUIRE(verifier.judge(good).outcome == Outcome::verified);
  size_t duplicates = 0;
  for (size_t bit = 0; bit < 8 * good.size(); ++bit) {
    Bytes changed = good;
    changed[bit / 8] ^= static_cast<uint8_t>(1U << bit % 8);
    const Judged judged = verifier.judge(changed);
    CAPTURE(bit, judged.detail);
    REQUIRE(judged.outcome != Outcome::verified);
    REQUIRE_FALSE(judged.detail.empty());
    if (judged.outcome == Outcome::duplicate && judged.signature == Verdict::valid) ++duplicates;
  }
  CHECK(duplicates == 2);  // The two r can be marked as compressed points, which changes nothing signed.
  for (size_t length = 0; length < good.size(); ++length) {
    REQUIRE(verifier.judge(ByteView(good).first(length)).outcome == Outcome::malformed);
  }
}

TEST_CASE_METHOD(World, "a digest needs its certificate which is remembered even from a refused packet") {
  Verifier verifier(trusted());
  CHECK(verifier.judge(bsm(car, noon, false)).outcome == Outcome::unknown_signer);
  CHECK(verifier.judge(bsm(car, noon - 1min)).outcome == Outcome::stale);
  CHECK(verifier.judge(bsm(car, noon, false)).outcome == Outcome::verified);
}

TEST_CASE_METHOD(World, "a flood of certificates does not push out a proven one") {
  Verifier verifier(trusted(), {.recent_certificates = 4});
  const Credential unproven = new_car();
  CHECK(verifier.judge(bsm(car)).outcome == Outcome::verified);
  CHECK(verifier.judge(forged(bsm(unproven))).outcome == Outcome::bad_signature);
  for (int i = 0; i < 4; ++i) verifier.judge(forged(bsm(new_car())));
  CHECK(verifier.judge(bsm(car, noon + 1ms, false)).outcome == Outcome::verified);
  CHECK(verifier.judge(bsm(unproven, noon, false)).outcome == Outcome::unknown_signer);
}

TEST_CASE_METHOD(World, "a certificate is known by its canonical form and a wrong y cannot poison it") {
  const ByteView x = ByteView(car.key.public_key().x).first(32);
  Bytes32 y = to_bytes32(ByteView(car.key.public_key().y).first(32));
  const Bytes compressed = joined({Bytes{static_cast<uint8_t>(0x82 + (y.back() & 1))}, x});
  Verifier verifier(trusted());
  Bytes32 wrong_y = y;
  wrong_y[0] ^= 1;
  CHECK(verifier.judge(replaced(bsm(car), compressed, joined({hex("84"), x, wrong_y}))).outcome ==
        Outcome::bad_certificate);
  const Judged first = verifier.judge(forged(replaced(bsm(car), compressed, joined({hex("84"), x, y}))));
  CHECK(first.outcome == Outcome::bad_signature);
  const Judged second = verifier.judge(bsm(car, noon, false));
  CHECK(second.outcome == Outcome::verified);
  CHECK(first.signer == second.signer);
}

TEST_CASE_METHOD(World, "an encryption key in the header is hashed in compressed form") {
  const ByteView x = ByteView(car.key.public_key().x).first(32);
  const ByteView y = ByteView(car.key.public_key().y).first(32);
  const Bytes compressed = joined({hex("80 00 80"), Bytes{static_cast<uint8_t>(0x82 + (y.back() & 1))}, x});
  const Bytes packet = amended(bsm(car), car, [&](const Bytes& tbs) {
    return joined({replaced(tbs, hex("400120"), hex("420120")), compressed});
  });
  const Bytes sent = replaced(packet, compressed, joined({hex("80 00 80 84"), x, y}));
  CHECK(Verifier(trusted()).judge(sent).outcome == Outcome::verified);
}

TEST_CASE_METHOD(World, "a chain needs a self-signed anchor from the operator") {
  const Judged orphan = Verifier({pki.root}).judge(bsm(car));
  CHECK(orphan.outcome == Outcome::unknown_issuer);
  CHECK_THAT(orphan.detail, mentions(to_hex(crypto::sha256(pki.authority.certificate)).substr(48)));
  CHECK(Verifier({pki.authority}).judge(bsm(car)).outcome == Outcome::unknown_issuer);
  CHECK(Verifier({car}).judge(bsm(car)).outcome == Outcome::unknown_issuer);
  CHECK(Verifier(std::vector<Credential>())
            .judge(with_chain(bsm(car), car, {pki.authority, pki.root}))
            .outcome == Outcome::unknown_issuer);
  const Credential self_signed = issue(bsm_ticket, nullptr);
  CHECK(Verifier(trusted()).judge(bsm(self_signed)).outcome == Outcome::unknown_issuer);
  CHECK(Verifier({self_signed}).judge(bsm(self_signed)).outcome == Outcome::verified);
}

TEST_CASE_METHOD(World, "an authority that comes with a packet completes the chain for later ones too") {
  Verifier verifier({pki.root});
  CHECK(verifier.judge(bsm(car)).outcome == Outcome::unknown_issuer);
  CHECK(verifier.judge(with_chain(bsm(car), car, {pki.authority})).outcome == Outcome::verified);
  CHECK(verifier.judge(bsm(new_car())).outcome == Outcome::verified);
}

TEST_CASE("a wrong signature anywhere in the chain is a bad certificate") {
  const int damaged = GENERATE(-1, 0, 1, 2, 3);
  std::vector<Credential> chain;
  for (int level = 0; level < 4; ++level) {
    chain.push_back(issue(level < 3 ? authority(static_cast<int8_t>(3 - level)) : bsm_ticket,
                          chain.empty() ? nullptr : &chain.back()));
    if (level == damaged) chain.back().certificate = forged(chain.back().certificate);
  }
  Verifier verifier({chain[0], chain[1], chain[2]});
  // The second arrives while the chain is being checked, and the third is stale as well.
  verifier.receive(bsm(chain[3]));
  verifier.receive(bsm(chain[3], noon + 1ms, false));
  CHECK(verifier.judge(bsm(chain[3], noon - 1min)).outcome ==
        (damaged < 0 ? Outcome::stale : Outcome::bad_certificate));
  verifier.judge(bsm(chain[3], noon + 2ms));
  for (const size_t i : {0, 1, 3}) {
    CHECK(verifier.records()[i].outcome == (damaged < 0 ? Outcome::verified : Outcome::bad_certificate));
  }
}

TEST_CASE_METHOD(World, "a certificate may not exceed its issuer") {
  const auto refusal = [&](const Credential& signer, std::vector<Credential> more = {}) {
    more.insert(more.end(), {pki.root, pki.authority});
    const Judged judged = Verifier(more).judge(bsm(signer));
    CHECK(judged.outcome == Outcome::bad_certificate);
    return judged.detail;
  };
  const auto with_permission = [&](const traffic::PermissionSpec& extra) {
    return traffic::issue_pseudonym(pki.authority, {{psid::bsm}, extra}, noon);
  };
  CHECK_THAT(refusal(issue(bsm_ticket, &car), {car}), mentions("without issuing permissions"));
  CHECK_THAT(refusal(with_permission({4242})), mentions("may not grant PSID 4242"));
  CHECK_THAT(refusal(with_permission({psid::cam, hex("020000")})), mentions("may not grant PSID 36"));
  CHECK_THAT(refusal(issue(bsm_ticket, &pki.root)), mentions("chain length 1"));
  CHECK_THAT(
      refusal(issue({.start = an_hour_ago, .hours = 65535, .permissions = {{psid::bsm}}}, &pki.authority)),
      mentions("validity"));
  CHECK_THAT(refusal(traffic::issue_pseudonym(pki.authority, {{psid::bsm}}, noon - 24h)),
             mentions("validity"));

  const Credential greedy = issue(authority(1), &pki.authority);
  CHECK_THAT(refusal(issue(bsm_ticket, &greedy), {greedy}),
             mentions("issuing permissions that its issuer lacks"));
  const Credential upper = issue(authority(1, -1), &pki.root);
  const Credential lower = issue(authority(1), &upper);
  CHECK_THAT(refusal(issue(bsm_ticket, &lower), {upper, lower}), mentions("chain length 3"));

  const Credential no_point = amended(car, pki.authority, [&](const Bytes& tbs) {
    return replaced(tbs, ByteView(car.key.public_key().x).first(32), to_bytes32(hex("01")));
  });
  CHECK_THAT(refusal(no_point), mentions("not a point"));
  const Credential x_alone = amended(car, pki.authority, [](Bytes tbs) {
    tbs.at(tbs.size() - 33) = 0x80;
    return tbs;
  });
  CHECK_THAT(refusal(x_alone), mentions("x alone"));
}

TEST_CASE_METHOD(World, "a forged chain is refused by its signature before its permissions are compared") {
  Credential impostor = issue(authority(1), &pki.authority);
  impostor.certificate = forged(impostor.certificate);
  const Credential first = issue(bsm_ticket, &impostor);
  Verifier verifier(trusted());
  CHECK_THAT(verifier.judge(with_chain(bsm(first), first, {impostor})).detail, mentions("was not signed by"));
  const uint64_t jobs = verifier.jobs_done();
  CHECK_THAT(verifier.judge(bsm(issue(bsm_ticket, &impostor))).detail, mentions("was not signed by"));
  CHECK(verifier.jobs_done() == jobs);
}

TEST_CASE("a chain may have eight certificates and no more") {
  std::vector<Credential> chain = {issue(authority(1, -1), nullptr)};
  while (chain.size() < 8) chain.push_back(issue(authority(1, -1), &chain.back()));
  CHECK(Verifier(chain).judge(bsm(issue(bsm_ticket, &chain[6]))).outcome == Outcome::verified);
  CHECK(Verifier(chain).judge(bsm(issue(bsm_ticket, &chain[7]))).outcome == Outcome::unsupported);
}

TEST_CASE_METHOD(World, "a message must be generated within the validity of its certificate") {
  const auto [time, expected] = GENERATE(table<WallTime, Outcome>({
      {noon - 1h - 1us, Outcome::outside_validity},
      {noon - 1h, Outcome::verified},
      {noon + 167h - 1us, Outcome::verified},
      {noon + 167h, Outcome::outside_validity},
  }));
  CHECK(Verifier(trusted()).judge(bsm(car, time), time).outcome == expected);
}

TEST_CASE_METHOD(World, "the signer needs the PSID and the framing must agree with it") {
  Verifier verifier(trusted());
  const auto on_ethernet = [&](const Bytes& frame) {
    return verifier.judge(frame, noon, link::Framing::ethernet).outcome;
  };
  CHECK(verifier.judge(sign_message(message(130), car)).outcome == Outcome::not_permitted);
  CHECK(on_ethernet(traffic::wsmp_frame(1, 33, bsm(car))) == Outcome::not_permitted);
  CHECK(on_ethernet(traffic::wsmp_frame(1, 32, bsm(car))) == Outcome::verified);

  const auto cam_to_port = [&](uint16_t port) {
    traffic::MessageSpec spec = message(psid::cam);
    spec.payload = traffic::single_hop_broadcast({}, port, traffic::sample_message(psid::cam, noon));
    return on_ethernet(traffic::geonetworking_frame(1, sign_message(spec, car)));
  };
  CHECK(cam_to_port(2002) == Outcome::not_permitted);
  CHECK(cam_to_port(2001) == Outcome::verified);
  CHECK(cam_to_port(5000) == Outcome::verified);
}

TEST_CASE_METHOD(World, "each service has its own freshness window") {
  const auto [service, max_age, max_ahead] = GENERATE(table<uint64_t, Microseconds, Microseconds>({
      {psid::cam, 2s, 220ms},
      {psid::denm, 10min, 220ms},
      {psid::bsm, 30s, 30s},
  }));
  const Bytes packet = sign_message(message(service), car);
  const auto at = [&](WallTime received) { return Verifier(trusted()).judge(packet, received).outcome; };
  CHECK(at(noon + max_age) == Outcome::verified);
  CHECK(at(noon + max_age + 1us) == Outcome::stale);
  CHECK(at(noon - max_ahead) == Outcome::verified);
  CHECK(at(noon - max_ahead - 1us) == Outcome::future);
}

TEST_CASE_METHOD(World, "an expiry time lengthens only a standing message and not past the certificate") {
  const auto [service, lifetime, fresh_for] = GENERATE(table<uint64_t, Microseconds, Microseconds>({
      {131, 5h, 5h},
      {131, 1s, 1s},
      {131, 1000h, 167h},
      {130, 5h, 30s},
      {psid::bsm, 5h, 30s},
      {psid::bsm, 1s, 1s},
  }));
  entitle_car(service);
  traffic::MessageSpec spec = message(service);
  spec.expiry = to_its_time(noon + lifetime);
  CHECK(Verifier(trusted()).judge(sign_message(spec, car), noon + fresh_for).outcome == Outcome::verified);
  CHECK(Verifier(trusted()).judge(sign_message(spec, car), noon + fresh_for + 1us).outcome == Outcome::stale);
  spec.expiry = spec.generated;
  CHECK(Verifier(trusted()).judge(sign_message(spec, car)).outcome == Outcome::malformed);
}

TEST_CASE_METHOD(World, "the operator sets the window and the clock") {
  const auto outcome = [&](const Verifier::Options& options) {
    return Verifier(trusted(), options).judge(bsm(car), noon + 1h).outcome;
  };
  scheme::FreshnessPolicy patient;
  patient.by_psid.emplace(psid::bsm, scheme::FreshnessWindow{1h, 0s});
  CHECK(outcome({}) == Outcome::stale);
  CHECK(outcome({.policy = {.freshness = patient}}) == Outcome::verified);
  CHECK(outcome({.policy = {.clock = {JudgingClock::Kind::message}}}) == Outcome::verified);
  CHECK(outcome({.policy = {.clock = {JudgingClock::Kind::fixed, noon - 1h}}}) == Outcome::future);
}

TEST_CASE_METHOD(World,
                 "a repeat is a duplicate whatever form its signature takes but a forgery blocks nothing") {
  Verifier verifier(trusted(), {.settings = {.duplicate_entries = 8, .check_refused = true}});
  const Bytes good = bsm(car);
  CHECK(verifier.judge(forged(good)).outcome == Outcome::bad_signature);
  CHECK(verifier.judge(good).outcome == Outcome::verified);
  const ByteView s = ByteView(good).last(32);
  const Bytes other_s = replaced(
      good, s,
      ByteView(crypto::negated_mod_order(Curve::nist_p256, crypto::to_curve_number(Curve::nist_p256, s)))
          .first(32));
  for (const Bytes& repeat : {good, other_s, bsm(car), bsm(car, noon, false)}) {
    const Judged judged = verifier.judge(repeat);
    CHECK(judged.outcome == Outcome::duplicate);
    CHECK(judged.signature == Verdict::valid);
  }
  CHECK(verifier.judge(bsm(new_car())).outcome == Outcome::verified);
}

TEST_CASE_METHOD(World, "what is not handled is unsupported even when it is well signed") {
  const auto refusal = [&](const Bytes& packet) {
    const Judged judged = Verifier(trusted()).judge(packet);
    CHECK(judged.outcome == Outcome::unsupported);
    return judged.detail;
  };
  const auto certified = [&](const std::function<Bytes(Bytes)>& change) {
    return bsm(amended(car, pki.authority, change));
  };
  const Bytes good = bsm(car);
  CHECK_THAT(refusal(hex("0281")), mentions("obsolete"));
  CHECK_THAT(refusal(hex("0481")), mentions("0481"));
  CHECK_THAT(refusal(hex("0382")), mentions("encrypted"));
  CHECK_THAT(refusal(sign_message({.psid = psid::bsm, .payload = {1}}, car)), mentions("generation time"));
  CHECK_THAT(refusal(replaced(good, hex("03810040"), hex("03810140"))), mentions("SHA-256"));
  CHECK_THAT(refusal(replaced(good, joined({hex("810101"), car.certificate}), hex("82"))), mentions("self"));
  CHECK_THAT(
      refusal(sign_message({.psid = psid::bsm, .payload = good, .generated = 1}, {car.key, Bytes(9000)})),
      mentions("longer"));
  CHECK_THAT(
      refusal(amended(good, car,
                      [](const Bytes& tbs) {
                        return joined({replaced(tbs, hex("400120"), hex("c00120")), hex("020420 0101")});
                      })),
      mentions("handshake"));
  CHECK_THAT(refusal(amended(good, car,
                             [](const Bytes& tbs) {
                               return joined({hex("2080"), Bytes(32), ByteView(tbs).last(11)});
                             })),
             mentions("external"));
  CHECK_THAT(refusal(certified([](Bytes tbs) {
               tbs[0] |= 0x80;
               return joined({tbs, hex("020440 020100")});
             })),
             mentions("extension"));
  CHECK_THAT(refusal(certified([](Bytes tbs) {
               tbs[0] |= 0x40;
               return replaced(tbs, hex("8400a8"), hex("8400a8 83 0101 83 0348"));
             })),
             mentions("region"));
}

TEST_CASE_METHOD(World, "unsecured data is unsigned") {
  CHECK(Verifier(trusted()).judge(hex("0380 02 abcd")).outcome == Outcome::not_signed);
}

TEST_CASE_METHOD(World,
                 "a refused packet costs no check of its signature and a certificate is checked once") {
  Verifier verifier(trusted());
  for (int i = 0; i < 10; ++i) verifier.receive(bsm(car, noon + i * 1ms));
  verifier.pipeline().drain();
  CHECK(verifier.jobs_done() == 3 + 10);
  const World other;
  for (const Bytes& refused :
       {bsm(car), bsm(car, noon - 1min), bsm(other.car), sign_message(message(130), car)}) {
    CHECK(verifier.judge(refused).signature == Verdict::unchecked);
  }
  CHECK(verifier.jobs_done() == 3 + 10);
}

}  // namespace
}  // namespace v2xauth::test
