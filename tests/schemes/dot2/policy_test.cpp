#include "link/services/services.hpp"
#include "tests/support/harness.hpp"
#include "tools/traffic/dot2_writer.hpp"
#include "tools/traffic/region_writer.hpp"

namespace v2xauth::test {
namespace {

using scheme::Labels;
namespace psid = link::psid;

const Labels none;
const Labels as_unsigned = Labels().add(Outcome::not_signed);
const Labels as_unknown = Labels().add(Outcome::unknown_issuer);
const Labels as_duplicate = Labels().add(Outcome::duplicate);

Verifier::Options opting_in(uint64_t service, Labels labels) {
  return {.policy = {.opt_ins = {{{service, labels}}}}};
}

TEST_CASE_METHOD(World, "a repeat is delivered only for its service and with a good signature") {
  Verifier verifier(trusted(), opting_in(psid::bsm, as_duplicate));
  const Bytes cam = traffic::sign_message(message(psid::cam), car);
  for (const Bytes& packet : {bsm(car), cam}) CHECK(verifier.judge(packet).labels == none);
  for (const auto& [packet, labels] :
       {std::pair(bsm(car), as_duplicate), std::pair(forged(bsm(car)), none), std::pair(cam, none)}) {
    const Judged judged = verifier.judge(packet);
    CHECK(judged.outcome == Outcome::duplicate);
    CHECK(judged.labels == labels);
  }
}

TEST_CASE_METHOD(
    World, "a message of an unknown issuer keeps its outcome and is delivered only if it passes all else") {
  Verifier::Options options = opting_in(psid::bsm, as_unknown);
  options.policy.site.countries = {link::NamedRegion{276}};
  Verifier verifier({pki.authority}, options);
  const auto labels = [&](const Bytes& packet, WallTime received = noon) {
    const Judged judged = verifier.judge(packet, received);
    CHECK(judged.outcome == Outcome::unknown_issuer);
    return judged.labels;
  };
  const World other;
  traffic::CertificateSpec abroad = traffic::pseudonym_spec(other.pki.authority, {{psid::bsm}}, noon);
  abroad.region = traffic::countries({840});
  traffic::CertificateSpec implicit = traffic::pseudonym_spec(pki.authority, {{psid::bsm}}, noon);
  implicit.implicit = true;

  CHECK(labels(forged(bsm(other.car))) == none);
  CHECK(labels(bsm(other.car)) == as_unknown);
  CHECK(labels(bsm(other.car)) == none);
  CHECK_THAT(verifier.records().back().detail, mentions("not delivered: this message was delivered before"));
  CHECK(labels(bsm(other.car, noon - 31s)) == none);
  CHECK(labels(bsm(other.car, noon - 2h), noon - 2h) == none);
  CHECK(labels(bsm(traffic::issue_pseudonym(other.pki.authority, {{psid::cam}}, noon))) == none);
  CHECK(labels(bsm(traffic::issue(abroad, &other.pki.authority))) == none);
  CHECK(labels(traffic::sign_message(message(psid::cam), other.car)) == none);
  CHECK(labels(bsm(traffic::issue(implicit, &other.pki.authority))) == none);
  CHECK_THAT(verifier.records().back().detail, mentions("implicit certificate needs its issuer"));
  // As much of the chain as the operator has given must hold.
  CHECK(labels(bsm(car)) == as_unknown);
  CHECK(labels(bsm(traffic::issue(implicit, &pki.authority))) == as_unknown);
  CHECK(labels(bsm({car.key, forged(car.certificate)})) == none);
  CHECK(labels(bsm(traffic::issue_pseudonym(pki.authority, {{psid::bsm}, {4242}}, noon))) == none);
}

TEST_CASE_METHOD(World, "a chain that an overheard authority completes is checked whole") {
  const auto below = [](const traffic::Credential& issuer, int8_t length,
                        const std::vector<traffic::RangeSpec>& ranges) {
    return traffic::issue(
        {.start = link::to_its_time(noon - 2h), .hours = 999, .issuing = {{ranges, length}}}, &issuer);
  };
  const traffic::Credential upper = below(pki.root, 2, {});
  const traffic::Credential lower = below(upper, 1, {{psid::cam}});
  const traffic::Credential greedy = traffic::issue_pseudonym(lower, {{psid::bsm}}, noon);
  Verifier verifier({pki.root, lower}, opting_in(psid::bsm, as_unknown));
  CHECK(verifier.judge(bsm(greedy)).labels == none);
  verifier.judge(traffic::sign_message({.psid = psid::bsm}, upper));
  CHECK(verifier.judge(bsm(greedy)).outcome == Outcome::bad_certificate);
}

TEST_CASE_METHOD(World, "messages that anyone can make neither block nor crowd out verified ones") {
  Verifier::Options options = opting_in(psid::bsm, Labels(as_unknown).add(Outcome::not_signed));
  options.settings.duplicate_entries = 1;
  Verifier verifier({pki.root}, options);
  CHECK(verifier.judge(traffic::wsmp_frame(1, 32, hex("0014aa")), noon, link::Framing::ethernet).labels ==
        as_unsigned);
  CHECK(verifier.judge(bsm(car)).labels == as_unknown);
  CHECK(verifier.judge(bsm(new_car())).labels == none);
  verifier.judge(bsm(pki.authority));
  CHECK(verifier.judge(bsm(car)).outcome == Outcome::verified);
}

TEST_CASE_METHOD(World, "an unsigned message is delivered for its service in every form") {
  const Bytes cam = traffic::single_hop_broadcast({}, link::cam_btp_port, hex("00aa"));
  Bytes unsecured_geonetworking = traffic::geonetworking_frame(1, cam);
  unsecured_geonetworking[14] = 0x11;
  const auto wrapped = [](const Bytes& content) {
    return traffic::Writer().raw(hex("0380")).octets(content).bytes();
  };
  const std::vector<std::pair<uint64_t, Bytes>> frames = {
      {32, traffic::wsmp_frame(1, 32, hex("00aa"))},
      {32, traffic::wsmp_frame(1, 32, wrapped(hex("00aa")))},
      {36, unsecured_geonetworking},
      {36, traffic::geonetworking_frame(1, wrapped(cam))}};
  for (const auto& [service, frame] : frames) {
    for (const uint64_t opted : {32U, 36U}) {
      const Judged judged =
          Verifier(trusted(), opting_in(opted, as_unsigned)).judge(frame, noon, link::Framing::ethernet);
      CHECK(judged.outcome == Outcome::not_signed);
      CHECK(judged.labels == (opted == service ? as_unsigned : none));
      CHECK(judged.payload == (opted == service ? hex("00aa") : Bytes()));
    }
  }
  CHECK(Verifier(trusted(), opting_in(32, as_unsigned)).judge(wrapped(hex("00aa"))).labels == none);
  CHECK(Verifier(trusted(), {.policy = {.opt_ins = {.otherwise = as_unsigned}}})
            .judge(wrapped(hex("00aa")))
            .labels == as_unsigned);
}

TEST_CASE_METHOD(World,
                 "the same unsigned bytes are a repeat for one freshness window at least and two at most") {
  const bool with_repeats = GENERATE(false, true);
  const Labels both = Labels(as_unsigned).add(Outcome::duplicate);
  const WallTime first = noon + GENERATE(0s, 29s);
  Verifier verifier(trusted(), opting_in(32, with_repeats ? both : as_unsigned));
  const auto labels = [&](WallTime time) {
    return verifier.judge(traffic::wsmp_frame(1, 32, hex("00aa")), time, link::Framing::ethernet).labels;
  };
  CHECK(labels(first) == as_unsigned);
  CHECK(labels(first + 30s) == (with_repeats ? both : none));
  CHECK(labels(first + 60s) == as_unsigned);
}

TEST_CASE_METHOD(World, "the regions of a forged chain are looked at only for a file") {
  const bool is_file = GENERATE(false, true);
  traffic::CertificateSpec spec = traffic::pseudonym_spec(pki.authority, {{psid::bsm}}, noon);
  spec.region = traffic::countries({840});
  traffic::Credential impostor = traffic::issue(spec, &pki.authority);
  impostor.certificate = forged(impostor.certificate);
  Verifier verifier(trusted(), {.settings = {.check_refused = is_file}});
  CHECK(verifier.judge(bsm(impostor)).region.empty() != is_file);
  const Judged again = verifier.judge(bsm(impostor, noon, false));
  CHECK((again.outcome == Outcome::bad_certificate && again.region.empty() != is_file));
}

TEST_CASE_METHOD(World, "a clock offset moves the window of its own source alone") {
  const auto outcome = [&](const std::string& source, Microseconds age) {
    Verifier::Options options;
    options.settings.clock_offsets = {{source, -5s}};
    return Verifier(trusted(), options)
        .judge(traffic::sign_message(message(psid::cam), car), noon + age)
        .outcome;
  };
  CHECK(outcome("test", 7s) == Outcome::verified);
  CHECK(outcome("test", 7s + 1us) == Outcome::stale);
  CHECK(outcome("test", 0s) == Outcome::future);
  CHECK(outcome("", 5s) == Outcome::verified);
  CHECK(outcome("another", 5s) == Outcome::stale);
}

TEST_CASE_METHOD(World, "a signer over its share of the duplicate memory is overload and others are not") {
  Verifier verifier(trusted(), {.settings = {.duplicate_entries_per_signer = 1}});
  CHECK(verifier.judge(bsm(car)).outcome == Outcome::verified);
  CHECK(verifier.judge(bsm(car, noon + 1ms)).outcome == Outcome::overload);
  CHECK(verifier.judge(bsm(new_car())).outcome == Outcome::verified);
}

}  // namespace
}  // namespace v2xauth::test
