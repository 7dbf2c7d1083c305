#include "link/services/services.hpp"
#include "tests/support/lists.hpp"

namespace v2xauth::test {
namespace {

using traffic::Credential;

struct Listing : World {
  Credential manager = self_signed(hex("01c8"));

  static Credential self_signed(const Bytes& ssp, uint64_t psid = link::psid::etsi_trust_list) {
    return traffic::issue({.start = link::to_its_time(noon - 24h),
                           .hours = 999,
                           .permissions = {{psid, ssp}},
                           .curve = Curve::brainpool_p384r1},
                          nullptr);
  }

  /// Lists are issued a minute apart by their numbers, which may go past 255.
  static Bytes list(const Credential& signer, bool is_full, int number, const std::vector<Credential>& added,
                    const std::vector<Credential>& deleted = {}) {
    traffic::TrustListSpec spec{is_full, static_cast<uint8_t>(number),
                                link::to_its_time(noon - 10h + number * 1min), link::to_its_time(noon + 24h)};
    for (const Credential& credential : added) spec.added.push_back(credential.certificate);
    for (const Credential& credential : deleted) spec.deleted.push_back(credential.id());
    return traffic::sign_trust_list(spec, signer);
  }

  /// The same in either order of the files.
  Outcome under(std::vector<Bytes> files) const {
    const Outcome outcome = Verifier(load(files)).judge(bsm(car)).outcome;
    std::reverse(files.begin(), files.end());
    CHECK(Verifier(load(files)).judge(bsm(car)).outcome == outcome);
    return outcome;
  }

  Outcome under_manager(std::vector<Bytes> lists) const {
    lists.insert(lists.end(), {manager.certificate, pki.authority.certificate});
    return under(lists);
  }
};

TEST_CASE_METHOD(Listing, "a manager lists roots and a root lists its authorities and revokes them") {
  std::vector<Bytes> files = {manager.certificate, list(manager, true, 1, {pki.root}),
                              list(pki.root, true, 1, {pki.authority})};
  CHECK(load(files).warnings.empty());
  CHECK(under(files) == Outcome::verified);
  files.push_back(revoking(dot2::wire::RevocationList::Kind::etsi, pki.authority, pki.root));
  CHECK(under(files) == Outcome::revoked);
}

TEST_CASE_METHOD(Listing, "only a good list of an entitled anchor makes a root an anchor") {
  const auto warning = [&](std::vector<Bytes> files) {
    const std::vector<std::string> warnings = load(files).warnings;
    files.push_back(pki.authority.certificate);
    CHECK(under(files) == Outcome::unknown_issuer);
    return warnings.at(0);
  };
  const auto listed_by = [&](const Credential& signer) {
    return std::vector{signer.certificate, list(signer, true, 1, {pki.root})};
  };
  CHECK_THAT(warning({list(manager, true, 1, {pki.root})}), mentions("is not in the trust directory"));
  CHECK_THROWS_WITH(warning({manager.certificate, forged(list(manager, true, 1, {pki.root}))}),
                    mentions("signature does not match"));
  CHECK_THAT(warning(listed_by(self_signed(hex("01c8"), 36))), mentions("does not hold PSID 624"));
  CHECK_THAT(warning(listed_by(self_signed(hex("0138")))), mentions("SSP does not allow"));
  CHECK_THAT(warning(listed_by(World().pki.root)), mentions("only a manager lists roots"));

  const Credential second = self_signed(hex("01c8"));
  CHECK_THAT(
      warning({manager.certificate, list(manager, true, 1, {second}), list(second, true, 1, {pki.root})}),
      mentions("is not in the trust directory"));
}

TEST_CASE_METHOD(Listing, "the newest full list counts even where its number has wrapped") {
  const int older = GENERATE(1, 255);
  const int newer = older + GENERATE(1, 200);
  CHECK(under_manager({list(manager, true, older, {pki.root}), list(manager, true, newer, {})}) ==
        Outcome::unknown_issuer);
  CHECK(under_manager({list(manager, true, older, {}), list(manager, true, newer, {pki.root})}) ==
        Outcome::verified);
}

TEST_CASE_METHOD(Listing, "deltas apply in order after their full list and after a gap they only delete") {
  const Bytes with = list(manager, true, 254, {pki.root});
  const Bytes without = list(manager, true, 254, {});
  const auto adding = [&](int number) { return list(manager, false, number, {pki.root}); };
  const auto deleting = [&](int number) { return list(manager, false, number, {}, {pki.root}); };
  CHECK(under_manager({without, adding(255)}) == Outcome::verified);
  CHECK(under_manager({with, deleting(255)}) == Outcome::unknown_issuer);
  CHECK(under_manager({with, deleting(255), adding(256)}) == Outcome::verified);
  CHECK(under_manager({without, adding(255), deleting(256)}) == Outcome::unknown_issuer);
  CHECK(under_manager({with, deleting(253), deleting(254)}) == Outcome::verified);
  CHECK(under_manager({without, adding(253)}) == Outcome::unknown_issuer);
  CHECK(under_manager({without, adding(256)}) == Outcome::unknown_issuer);
  CHECK(under_manager({adding(1)}) == Outcome::unknown_issuer);
  CHECK(under_manager({with, deleting(260)}) == Outcome::unknown_issuer);
  CHECK_THAT(load({manager.certificate, without, adding(256)}).warnings.at(0),
             mentions("number 255, is missing"));
}

TEST_CASE_METHOD(Listing, "an authority that its root has deleted does not come back by being overheard") {
  Verifier verifier(
      load({pki.root.certificate, list(pki.root, true, 1, {pki.authority}),
            list(pki.root, false, 2, {}, {pki.authority}), list(pki.root, GENERATE(false, true), 3, {})}));
  CHECK(verifier.judge(bsm(car)).outcome == Outcome::unknown_issuer);
  verifier.judge(bsm(pki.authority));
  const Judged judged = verifier.judge(bsm(car));
  CHECK(judged.outcome == Outcome::revoked);
  CHECK_THAT(judged.detail, mentions("deleted from the trust list"));
}

TEST_CASE_METHOD(Listing, "an older list does not replace a newer one that was loaded before") {
  const Bytes revoked = revoking(dot2::wire::RevocationList::Kind::etsi, pki.authority, pki.root);
  dot2::wire::RevocationList before = empty_list(dot2::wire::RevocationList::Kind::etsi);
  before.issued -= link::its_second;
  const auto after = [&](const Bytes& first, const Bytes& then, const Credential& anchor) {
    return Verifier(load_in_turn({{anchor.certificate, pki.authority.certificate, first},
                                  {anchor.certificate, pki.authority.certificate, then}}))
        .judge(bsm(car))
        .outcome;
  };
  CHECK(after(list(manager, true, 2, {}), list(manager, true, 1, {pki.root}), manager) ==
        Outcome::unknown_issuer);
  CHECK(after(list(manager, true, 2, {}), list(manager, true, 3, {pki.root}), manager) == Outcome::verified);
  CHECK(after(list(manager, true, 2, {pki.root}), {}, manager) == Outcome::verified);  // An empty file.
  CHECK(after(revoked,
              traffic::sign_revocation_list(empty_list(dot2::wire::RevocationList::Kind::etsi), pki.root),
              pki.root) == Outcome::verified);
  CHECK(after(revoked, traffic::sign_revocation_list(before, pki.root), pki.root) == Outcome::revoked);
}

TEST_CASE_METHOD(Listing, "a delta does not replace the lists before it that were loaded") {
  const auto after = [&](std::vector<Bytes> first, std::vector<Bytes> then) {
    for (auto* files : {&first, &then})
      files->insert(files->begin(), {manager.certificate, pki.authority.certificate});
    return Verifier(load_in_turn({first, then})).judge(bsm(car)).outcome;
  };
  const Bytes with = list(manager, true, 1, {pki.root});
  CHECK(after({with, list(manager, false, 2, {}, {pki.root})}, {with, list(manager, false, 3, {})}) ==
        Outcome::unknown_issuer);
  CHECK(after({list(manager, true, 2, {})}, {with, list(manager, false, 3, {})}) == Outcome::unknown_issuer);

  dot2::wire::RevocationList delta = empty_list(dot2::wire::RevocationList::Kind::hashes, 2);
  delta.is_full = false;
  delta.issued += link::its_second;
  CHECK(after({with, revoking(delta.kind, pki.authority, pki.root)},
              {with, traffic::sign_revocation_list(delta, pki.root)}) == Outcome::revoked);
}

TEST_CASE_METHOD(Listing,
                 "the revocation list of a root that is taken off the list does not keep it trusted") {
  const Bytes revocations = revoking(dot2::wire::RevocationList::Kind::etsi, new_car(), pki.root);
  const std::vector<Bytes> then = {manager.certificate, pki.authority.certificate, revocations,
                                   list(manager, true, 2, {})};
  std::vector<Bytes> first = then;
  first.back() = list(manager, true, 1, {pki.root});
  CHECK(Verifier(load_in_turn({first, then, then})).judge(bsm(car)).outcome == Outcome::unknown_issuer);
  CHECK_THAT(load(then).warnings.at(0), mentions("this list is not used"));
}

TEST_CASE_METHOD(Listing, "a deleted authority stays so when a full list takes the delta's place") {
  const Bytes root = pki.root.certificate;
  const Bytes next = list(pki.root, true, 3, {});
  Verifier verifier(
      load_in_turn({{root, list(pki.root, false, 2, {}, {pki.authority})}, {root, next}, {root, next}}));
  verifier.judge(bsm(pki.authority));
  CHECK(verifier.judge(bsm(car)).outcome == Outcome::revoked);
}

TEST_CASE_METHOD(Listing, "new trust reaches certificates that are cached") {
  Verifier verifier(trusted());
  REQUIRE(verifier.judge(bsm(car)).outcome == Outcome::verified);
  for (const Credential& left : trusted()) {
    verifier.store().adopt(load({left.certificate}).store);
    CHECK(verifier.judge(bsm(car, noon + 1ms, false)).outcome == Outcome::unknown_issuer);
  }
  verifier.store().adopt(load({pki.root.certificate, pki.authority.certificate}).store);
  CHECK(verifier.judge(bsm(car, noon + 1ms, false)).outcome == Outcome::verified);
}

TEST_CASE_METHOD(Listing, "an authority is learned from the answer to a request if it chains") {
  const bool chains = GENERATE(true, false);
  const Credential offered =
      chains ? pki.authority : Credential{pki.authority.key, forged(pki.authority.certificate)};
  const Bytes european = amended(bsm(World().car), car, [&](const Bytes& tbs) {
    return traffic::Writer()
        .raw(replaced(tbs, hex("400120"), hex("c00120")))
        .raw(hex("020640"))
        .octets(offered.certificate)
        .bytes();
  });
  const Bytes american =
      traffic::Writer().raw(hex("0380")).octets(joined({hex("01 80 0101"), offered.certificate})).bytes();
  for (const Bytes& answer : {european, american}) {
    Verifier verifier({pki.root});
    const Credential signer = traffic::issue_pseudonym(offered, {{link::psid::bsm}}, noon);
    CHECK(verifier.judge(bsm(signer)).outcome == Outcome::unknown_issuer);
    verifier.judge(answer);
    CHECK(verifier.judge(bsm(signer, noon, false)).outcome ==
          (chains ? Outcome::verified : Outcome::bad_certificate));
  }
}

TEST_CASE_METHOD(Listing,
                 "a file's made-up offers cannot push out an authority whose first message is in flight") {
  const auto offer = [](const Bytes& certificate) {
    return traffic::Writer().raw(hex("0380")).octets(joined({hex("01 80 0101"), certificate})).bytes();
  };
  Verifier verifier({pki.root},
                    {.settings = {.capacity = 512}, .recent_certificates = 1024, .partitions = 4});
  const auto read = [&](const Bytes& frame) {
    verifier.pipeline().wait_for_room();
    verifier.receive(frame);
  };
  read(offer(pki.authority.certificate));
  read(bsm(car));
  Bytes made_up = pki.authority.certificate;
  for (unsigned number = 1; number <= 300; ++number) {
    made_up.end()[-1] = static_cast<uint8_t>(number);
    made_up.end()[-2] = static_cast<uint8_t>(number >> 8);
    read(offer(made_up));
  }
  // Most of these are in partitions that have no copy of the authority's certificate yet.
  for (int i = 0; i < 12; ++i) read(bsm(new_car()));
  verifier.pipeline().drain();
  CHECK(verifier.pipeline().total()[Outcome::verified] == 13);
}

TEST_CASE_METHOD(Listing, "an authority in the directory whose key is no point gets a warning") {
  const Credential no_point = amended(pki.authority, pki.root, [&](const Bytes& tbs) {
    return replaced(tbs, ByteView(pki.authority.key.public_key().x).first(32), to_bytes32(hex("01")));
  });
  CHECK_THAT(load({pki.root.certificate, no_point.certificate}).warnings.at(0), mentions("not a point"));
}

}  // namespace
}  // namespace v2xauth::test
