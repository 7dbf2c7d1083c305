#include <fstream>
#include <thread>

#include "crypto/curve_facts.hpp"
#include "link/services/services.hpp"
#include "tests/support/corpus.hpp"
#include "tests/support/lists.hpp"
#include "tools/traffic/test_pki.hpp"

namespace v2xauth::test {
namespace {

using Kind = dot2::wire::RevocationList::Kind;
using traffic::Credential;

struct Revoking : World {
  Credential ticket(const std::function<void(traffic::CertificateSpec&)>& change = {},
                    const Credential* issuer = nullptr) const {
    if (issuer == nullptr) issuer = &pki.authority;
    traffic::CertificateSpec spec = traffic::pseudonym_spec(*issuer, traffic::vehicle_permissions(), noon);
    spec.crl_series = 1;
    if (change) change(spec);
    return traffic::issue(spec, issuer);
  }

  Credential pseudonym(const std::string& device, uint16_t period, uint32_t index,
                       const std::string& group = {}) const {
    return ticket([&](traffic::CertificateSpec& spec) {
      spec.implicit = true;
      spec.linkage = traffic::pseudonym_linkage(device, period, index, group);
    });
  }

  /// Lets the root's own ticket sign with these permissions.
  Credential list_signer(const traffic::PermissionSpec& permission) {
    pki.root = traffic::issue({.start = link::to_its_time(noon - 48h),
                               .hours = 60'000,
                               .permissions = traffic::root_permissions(),
                               .issuing = {{{}, 1, -1}}},
                              nullptr);
    pki.authority = traffic::issue(
        {.start = link::to_its_time(noon - 24h), .hours = 999, .issuing = {{}}, .crl_series = 2}, &pki.root);
    return ticket([&](traffic::CertificateSpec& spec) { spec.permissions = {permission}; }, &pki.root);
  }

  Outcome under(const Bytes& list, const Credential& signer) const {
    return Verifier(load({pki.root.certificate, pki.authority.certificate, list})).judge(bsm(signer)).outcome;
  }
};

dot2::wire::RevocationList linkage_list(uint16_t period, std::vector<dot2::wire::LinkageEntry> devices,
                                        std::vector<dot2::wire::LinkageEntry> groups = {}) {
  dot2::wire::RevocationList list = empty_list(Kind::linkage);
  list.period = period;
  list.devices = std::move(devices);
  list.groups = std::move(groups);
  return list;
}

TEST_CASE_METHOD(Revoking, "a hash entry revokes its certificate and all below it and no other") {
  const Kind kind = GENERATE(Kind::etsi, Kind::hashes);
  const Credential listed =
      ticket([](traffic::CertificateSpec& spec) { spec.implicit = GENERATE(false, true); });
  CHECK(under(revoking(kind, listed, pki.root), listed) == Outcome::revoked);
  CHECK(under(revoking(kind, listed, pki.root), ticket()) == Outcome::verified);
  CHECK(under(revoking(kind, pki.authority, pki.root), ticket()) == Outcome::revoked);
}

TEST_CASE_METHOD(Revoking, "no other form of the signature of a certificate escapes a hash entry") {
  const Kind kind = GENERATE(Kind::etsi, Kind::hashes);
  const Curve curve = Curve::brainpool_p256r1;  // Half of its r are small enough to have n added.
  pki = traffic::TestPki::create(noon, curve);
  const auto part = [&](const Credential& credential, size_t from_end) {
    return crypto::to_curve_number(curve, ByteView(credential.certificate).last(from_end).first(32));
  };
  Credential listed = ticket();
  while (!crypto::plus_order(curve, part(listed, 64))) listed = ticket();
  const crypto::CurveNumber r = part(listed, 64);
  const crypto::CurveNumber s = part(listed, 32);

  for (const crypto::CurveNumber& other_r : {r, crypto::plus_order(curve, r).value()}) {
    for (const crypto::CurveNumber& other_s : {s, crypto::negated_mod_order(curve, s)}) {
      const ByteView start = ByteView(listed.certificate).first(listed.certificate.size() - 65);
      const Bytes numbers = joined({crypto::bytes_of(curve, other_r), crypto::bytes_of(curve, other_s)});
      const Credential twin{listed.key, joined({start, hex("80"), numbers})};
      for (const char* form : {"80", "82", "83"}) {
        const Bytes packet = replaced(bsm(twin), twin.certificate, joined({start, hex(form), numbers}));
        CHECK(Verifier(trusted()).judge(packet).outcome == Outcome::verified);
        CHECK(Verifier(
                  load({pki.root.certificate, pki.authority.certificate, revoking(kind, listed, pki.root)}))
                  .judge(packet)
                  .outcome == Outcome::revoked);
      }
    }
  }
}

TEST_CASE_METHOD(Revoking, "a list has a say only over its own part of the trust") {
  const Kind kind = GENERATE(Kind::etsi, Kind::hashes);
  const World other;
  const Credential listed = ticket();
  Verifier verifier(load({pki.root.certificate, pki.authority.certificate, other.pki.root.certificate,
                          revoking(kind, listed, other.pki.root)}));
  CHECK(verifier.judge(bsm(listed)).outcome == Outcome::verified);

  const dot2::Certificate certificate(listed.certificate);
  dot2::wire::RevocationList other_series = empty_list(Kind::hashes, 3);
  other_series.ids = {certificate.aliases()[0]};
  CHECK(under(traffic::sign_revocation_list(other_series, pki.root), listed) == Outcome::verified);
}

TEST_CASE_METHOD(Revoking, "an IEEE list may be signed by one whom its CRACA has entitled to that series") {
  const Credential entitled = list_signer(traffic::revocation_permission({true, {1}}));
  const Credential listed = ticket();
  CHECK(under(revoking(Kind::hashes, listed, entitled), listed) == Outcome::revoked);
  CHECK_THROWS_WITH(under(revoking(Kind::hashes, pki.authority, entitled), listed),
                    mentions("no SSP for series 2"));

  const dot2::HashedId8 stranger = World().pki.root.id();
  dot2::wire::RevocationList foreign = empty_list(Kind::hashes);
  foreign.craca = stranger;
  CHECK_THROWS_WITH(under(traffic::sign_revocation_list(foreign, entitled), listed),
                    mentions("neither its CRACA"));
}

TEST_CASE_METHOD(Revoking, "a revocation list that cannot be applied stops start-up and says why") {
  const auto complaint = [&](const Bytes& list, const char* reason) {
    CHECK_THROWS_WITH(under(list, car), mentions("should hold a list") && mentions(reason));
  };
  const Bytes good = revoking(Kind::etsi, car, pki.root);
  complaint(forged(good), "signature does not match");
  complaint({good.begin(), good.end() - 1}, "cut short");
  complaint(revoking(Kind::etsi, car, pki.authority), "does not hold PSID 622");
  complaint(revoking(Kind::hashes, car, car), "does not hold PSID 256");
  complaint(amended(good, pki.root,
                    [](const Bytes& tbs) { return replaced(tbs, hex("0184000101"), hex("0184800101")); }),
            "extension");
  dot2::wire::RevocationList early = empty_list(Kind::etsi);
  early.issued = link::to_its_time(noon - 48h);
  complaint(traffic::sign_revocation_list(early, pki.root), "the certificate runs from");
  const Credential no_authority = list_signer({link::psid::etsi_crl});
  complaint(revoking(Kind::etsi, car, no_authority), "is no authority");
}

TEST_CASE_METHOD(Revoking, "an overdue list still applies and a newer one does not undo it") {
  const Credential listed = ticket();
  const Bytes old = revoking(Kind::etsi, listed, pki.root);
  const verifier::LoadedTrust late = load({pki.root.certificate, old}, {.now = noon + 1000h});
  REQUIRE(late.warnings.size() == 1);
  CHECK_THAT(late.warnings[0], mentions("overdue"));

  dot2::wire::RevocationList newer = empty_list(Kind::etsi);
  newer.issued += 60 * link::its_second;
  Verifier verifier(load(
      {pki.root.certificate, pki.authority.certificate, old, traffic::sign_revocation_list(newer, pki.root)},
      {.now = noon + 1000h}));
  CHECK(verifier.judge(bsm(listed)).outcome == Outcome::revoked);
}

TEST_CASE_METHOD(Revoking, "lists are read as the field has them") {
  const Credential manager = list_signer({link::psid::certificate_management});
  const Credential listed = ticket();
  const dot2::Certificate certificate(listed.certificate);
  const dot2::HashedId8 itself = manager.id();
  dot2::wire::RevocationList list = empty_list(Kind::hashes);
  list.craca = itself;
  list.ids = {certificate.aliases()[0]};
  // With PSID 35, its signer as its CRACA, and entries of the 2016 edition.
  const Bytes payload =
      replaced(traffic::encode_revocation_list(list), joined({hex("00"), list.ids[0]}), list.ids[0]);
  const Bytes signed_list =
      traffic::sign_message({.psid = link::psid::certificate_management, .payload = payload}, manager);
  const Bytes composite =
      joined({hex("00 0102"), revoking(Kind::hashes, ticket(), pki.root), signed_list, hex("038000")});
  const Bytes download =
      traffic::Writer().raw(hex("0380")).octets(joined({hex("02 84 80"), composite})).bytes();
  for (const Bytes& file : {signed_list, composite, download}) CHECK(under(file, listed) == Outcome::revoked);

  // On the air, any holder of PSID 35 could have made it.
  Verifier verifier(trusted());
  CHECK(verifier.judge(signed_list).outcome == Outcome::verified);
  CHECK(verifier.judge(bsm(listed)).outcome == Outcome::verified);
}

TEST_CASE_METHOD(Revoking,
                 "a linkage entry revokes a device from its period to its last and up to its last index") {
  dot2::wire::LinkageEntry entry = traffic::linkage_entry("car", 10);
  entry.last_period = 14;
  const Bytes list =
      traffic::sign_revocation_list(linkage_list(10, {traffic::linkage_entry("van", 10), entry}), pki.root);
  for (const auto& [period, index, expected] :
       std::vector<std::tuple<uint16_t, uint32_t, Outcome>>{{9, 0, Outcome::verified},
                                                            {10, 0, Outcome::revoked},
                                                            {10, 20, Outcome::revoked},
                                                            {10, 21, Outcome::verified},
                                                            {14, 7, Outcome::revoked},
                                                            {15, 7, Outcome::verified}}) {
    CAPTURE(period, index);
    CHECK(under(list, pseudonym("car", period, index)) == expected);
  }
  CHECK(under(list, pseudonym("bus", 10, 0)) == Outcome::verified);
  CHECK(under(list, ticket()) == Outcome::verified);
}

TEST_CASE_METHOD(Revoking, "a value that only resembles a revoked one is clear") {
  dot2::LinkageIndex index(linkage_list(10, {traffic::linkage_entry("car", 10)}), false, 10);
  dot2::LinkageValue value =
      dot2::LinkageGenerator().values(traffic::linkage_entry("car", 10).seeds, 3, 1)[0];
  CHECK(index.look_up({.period = 10, .value = value}, true) == dot2::RevocationStatus::revoked);
  // The table keeps nothing of this byte.
  value[4] ^= 1;
  CHECK(index.look_up({.period = 10, .value = value}, true) == dot2::RevocationStatus::clear);
}

TEST_CASE_METHOD(Revoking, "a device that is listed many times is revoked up to its highest index") {
  std::vector<dot2::wire::LinkageEntry> devices(20'000, traffic::linkage_entry("car", 10));
  devices[10'000].last_index = 30;
  const Bytes list = traffic::sign_revocation_list(linkage_list(10, devices), pki.root);
  CHECK(under(list, pseudonym("car", 10, 30)) == Outcome::revoked);
  CHECK(under(list, pseudonym("car", 10, 31)) == Outcome::verified);
}

TEST_CASE_METHOD(Revoking, "a list whose values would take too much memory is refused") {
  dot2::wire::LinkageEntry widest = traffic::linkage_entry("car", 10);
  widest.last_index = 255;
  const std::vector devices(limits::linkage_values / 256 + 1, widest);
  CHECK_THROWS_WITH(under(traffic::sign_revocation_list(linkage_list(10, devices), pki.root), ticket()),
                    mentions("more than 50 million"));
}

TEST_CASE_METHOD(Revoking, "a group entry revokes every member") {
  const Bytes list =
      traffic::sign_revocation_list(linkage_list(10, {}, {traffic::linkage_entry("fleet", 10)}), pki.root);
  CHECK(under(list, pseudonym("car", 10, 0, "fleet")) == Outcome::revoked);
  CHECK(under(list, pseudonym("van", 12, 3, "fleet")) == Outcome::revoked);
  CHECK(under(list, pseudonym("car", 9, 0, "fleet")) == Outcome::verified);
  CHECK(under(list, pseudonym("car", 10, 0, "taxis")) == Outcome::verified);
}

TEST_CASE_METHOD(
    Revoking,
    "a long list is expanded for a far period only by a good signature and never lets one by meanwhile") {
  const bool has_deadlines = GENERATE(false, true);
  std::vector<dot2::wire::LinkageEntry> devices = traffic::filler_entries(1000);
  devices.push_back(traffic::linkage_entry("car", 10));
  Verifier verifier(load({pki.root.certificate, pki.authority.certificate,
                          traffic::sign_revocation_list(linkage_list(10, devices), pki.root)},
                         {.now = noon, .has_deadlines = has_deadlines}));
  const auto current =
      static_cast<uint16_t>(has_deadlines ? dot2::likely_period(linkage_list(10, {}), wall_now()) : 11);
  const auto far = static_cast<uint16_t>(current + 40);
  CHECK(verifier.judge(forged(bsm(pseudonym("car", current, 0)))).outcome == Outcome::revoked);
  const Credential later = pseudonym("car", far, 0);
  CHECK(verifier.judge(forged(bsm(later))).outcome == Outcome::bad_signature);
  CHECK(verifier.judge(bsm(later)).outcome == (has_deadlines ? Outcome::overload : Outcome::revoked));
  while (verifier.judge(bsm(later)).outcome == Outcome::overload) std::this_thread::sleep_for(1ms);
  CHECK(verifier.records().back().outcome == Outcome::revoked);
  CHECK(verifier.judge(bsm(pseudonym("van", far, 0))).outcome == Outcome::verified);
}

TEST_CASE_METHOD(Revoking, "under deadlines not even a short list is expanded for a forgery") {
  const bool has_deadlines = GENERATE(false, true);
  const Bytes list = traffic::sign_revocation_list(
      linkage_list(10, {traffic::linkage_entry("car", 10)}, {traffic::linkage_entry("fleet", 10)}), pki.root);
  Verifier verifier(load({pki.root.certificate, pki.authority.certificate, list},
                         {.now = noon, .has_deadlines = has_deadlines}));
  for (const Credential& listed : {pseudonym("car", 11, 0), pseudonym("van", 11, 0, "fleet")}) {
    CHECK(verifier.judge(forged(bsm(listed))).outcome ==
          (has_deadlines ? Outcome::bad_signature : Outcome::revoked));
    CHECK(verifier.judge(bsm(listed)).outcome == Outcome::revoked);
  }
}

TEST_CASE_METHOD(Revoking, "a signer cannot fill the duplicate memory against the list that revokes it") {
  constexpr uint64_t tim = 131;
  entitle_car(tim);
  const Credential listed = car;
  Verifier verifier(trusted(), {.settings = {.duplicate_entries = 1}});
  for (const uint64_t psid : {link::psid::cam, link::psid::denm})
    REQUIRE(verifier.judge(traffic::sign_message(message(psid), listed)).outcome == Outcome::verified);
  traffic::MessageSpec for_days = message(tim);
  for_days.expiry = link::to_its_time(noon + 100h);
  REQUIRE(verifier.judge(traffic::sign_message(for_days, listed)).outcome == Outcome::verified);
  const Bytes list = revoking(Kind::etsi, listed, pki.root);
  CHECK(verifier.judge(list).outcome == Outcome::verified);
  CHECK(verifier.judge(list).outcome == Outcome::duplicate);
  CHECK(verifier.judge(bsm(listed)).outcome == Outcome::revoked);
}

TEST_CASE_METHOD(Revoking, "a proven signer is no stranger after a reload but its chain is judged again") {
  Verifier verifier(trusted());
  REQUIRE(verifier.judge(bsm(car)).outcome == Outcome::verified);
  verifier.store().adopt(load({pki.authority.certificate}).store);
  dot2::CertificateStore store;
  store.prove(store.remember(parse_certificate(car.certificate)), false);
  store.adopt({});
  CHECK(store.find(car.id())->is_proven);
  CHECK(verifier.judge(bsm(car, noon + 1ms, false)).outcome == Outcome::unknown_issuer);
}

TEST_CASE_METHOD(Revoking, "a new list reaches a signer that is cached and even its packets in flight") {
  const Credential listed = ticket();
  const Bytes list = revoking(Kind::hashes, listed, pki.root);
  const bool is_heard = GENERATE(false, true);
  Verifier verifier(trusted());
  REQUIRE(verifier.judge(bsm(listed)).outcome == Outcome::verified);
  if (is_heard) verifier.receive(list);
  verifier.receive(bsm(listed, noon + 1ms, false));
  if (!is_heard) verifier.store().adopt(load({pki.root.certificate, pki.authority.certificate, list}).store);
  verifier.pipeline().drain();
  CHECK(verifier.records().back().outcome == Outcome::revoked);
  CHECK(verifier.judge(bsm(listed, noon + 2ms, false)).outcome == Outcome::revoked);

  const uint64_t jobs = verifier.jobs_done();
  CHECK(verifier.judge(bsm(listed, noon + 3ms, false)).outcome == Outcome::revoked);
  CHECK(verifier.jobs_done() == jobs);

  // Only what came from the directory goes with it.
  verifier.store().adopt(load({pki.root.certificate, pki.authority.certificate}).store);
  CHECK(verifier.judge(bsm(listed, noon + 4ms, false)).outcome ==
        (is_heard ? Outcome::revoked : Outcome::verified));
}

TEST_CASE_METHOD(Revoking,
                 "a list on the air counts only if its signature is good and its signer is entitled") {
  const Credential pretender = list_signer({link::psid::etsi_crl});
  const Credential listed = ticket();
  Verifier verifier(trusted());
  CHECK(verifier.judge(forged(revoking(Kind::etsi, listed, pki.root))).outcome == Outcome::bad_signature);
  CHECK(verifier.judge(revoking(Kind::etsi, listed, pretender)).outcome == Outcome::not_permitted);
  CHECK(verifier.judge(bsm(listed)).outcome == Outcome::verified);
  CHECK(verifier.judge(revoking(Kind::hashes, listed, pki.root), noon + 1000h).outcome == Outcome::stale);
  CHECK(verifier.judge(bsm(listed, noon + 1ms)).outcome == Outcome::revoked);
}

TEST_CASE_METHOD(Revoking, "lists on the air add up in any order and count until the next is due") {
  const Credential listed = ticket();
  dot2::wire::RevocationList newer = empty_list(Kind::etsi);
  newer.issued += link::its_second;
  std::array lists = {revoking(Kind::etsi, listed, pki.root), traffic::sign_revocation_list(newer, pki.root)};
  if (GENERATE(false, true)) std::swap(lists[0], lists[1]);
  Verifier verifier(trusted());
  for (const Bytes& list : lists) CHECK(verifier.judge(list, noon + 24h).outcome == Outcome::verified);
  CHECK(verifier.judge(bsm(listed)).outcome == Outcome::revoked);
  CHECK(Verifier(trusted()).judge(lists[0], noon + 24h + 1us).outcome == Outcome::stale);
  CHECK_THAT(verifier.judge(traffic::sign_message(message(link::psid::etsi_crl), pki.root)).detail,
             mentions("not applied"));
}

TEST_CASE_METHOD(Revoking, "a list is found in any text and stops start-up where that is damaged") {
  const Credential listed = ticket();
  const Bytes list = revoking(Kind::etsi, listed, pki.root);
  const auto outcome = [&](const std::string& text) { return under(joined({as_bytes(text)}), listed); };
  for (const std::string& text : {to_hex(list), base64(list)}) {
    CHECK(outcome("# fetched today\r\n" + text + " # the end") == Outcome::revoked);
    CHECK_THROWS_WITH(outcome(text.substr(0, 101)), mentions("should hold a list"));
    CHECK_THROWS_WITH(outcome(std::string(text).append("\n?").append(text)), mentions("should hold a list"));
  }
  CHECK(under(joined({car.certificate, as_bytes("\n"), list}), listed) == Outcome::revoked);
}

/// Each number of the file by the start of the line above it, such as "lv(0,j)".
std::multimap<std::string, Bytes> linkage_vectors(const char* name) {
  std::ifstream file(corpus_file(name));
  std::multimap<std::string, Bytes> numbers;
  for (std::string above, line; std::getline(file, line); above = line) {
    if (line.starts_with("0x"))
      numbers.emplace(above.substr(0, above.find(" (")).substr(0, above.find(" =")), hex(line));
  }
  return numbers;
}

TEST_CASE("linkage values are those of the published vectors") {
  const auto [file, seed, value] = GENERATE(table<const char*, std::string, std::string>(
      {{"vectors/linkage-values.txt", "ls", "lv"}, {"vectors/group-linkage-values.txt", "gs", "glv"}}));
  const auto numbers = linkage_vectors(file);
  if (numbers.empty()) SKIP_TEST("the corpus is absent");
  const auto number = [&](const std::string& name, unsigned nth = 0) {
    REQUIRE(numbers.count(name) > nth);
    return std::next(numbers.lower_bound(name), nth)->second;
  };
  dot2::LinkageSeeds seeds;
  for (size_t side = 0; side < 2; ++side) {
    seeds[side].authority =
        static_cast<uint16_t>(big_endian(number("LA" + std::to_string(side + 1) + " ID")));
    std::ranges::copy(number(seed + std::to_string(side + 1) + "(0)"), seeds[side].value.begin());
  }
  for (const unsigned period : {0U, 1U}) {
    const auto index = static_cast<uint32_t>(big_endian(number("j", period)));
    CHECK(to_hex(dot2::LinkageGenerator().values(dot2::evolved(seeds, period), index, 1)[0]) ==
          to_hex(number(value + "(" + std::to_string(period) + ",j)")));
  }
}

}  // namespace
}  // namespace v2xauth::test
