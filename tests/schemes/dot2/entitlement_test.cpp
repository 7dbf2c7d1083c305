// Who may grant what, and who may sign which list.
#include "link/services/services.hpp"
#include "tests/support/lists.hpp"

namespace v2xauth::test {
namespace {

struct Entitling {
  using ListKind = dot2::wire::RevocationList::Kind;
  using Credential = traffic::Credential;

  static Credential issued(const Credential* issuer, std::vector<traffic::PermissionSpec> permissions,
                           std::vector<traffic::IssuingSpec> issuing = {}) {
    return traffic::issue({.start = link::to_its_time(noon - 1h),
                           .hours = 99,
                           .permissions = std::move(permissions),
                           .issuing = std::move(issuing)},
                          issuer);
  }

  static Bytes listing(const Credential& added, const Credential& signer) {
    return traffic::sign_trust_list(
        {true, 1, link::to_its_time(noon), link::to_its_time(noon + 1h), {added.certificate}}, signer);
  }

  static auto replacing(const Bytes& from, const Bytes& to) {
    return [=](const Bytes& signed_part) { return replaced(signed_part, from, to); };
  }

  Credential root = issued(nullptr, traffic::root_permissions(), {{{}, 1, -1}});
};

TEST_CASE_METHOD(Entitling, "a range of SSPs covers only a range of its own kind that is known") {
  const auto outcome = [&](const char* outer, const char* inner) {
    const auto granting = [](const Credential& issuer, const char* range, int8_t chain_length) {
      return amended(
          issued(&issuer, {}, {{{{32}, {36}}, chain_length}}), issuer,
          replacing(hex("80 0120 81 80 0124 81"), joined({hex("80 0120 81 80 0124"), hex(range)})));
    };
    const Credential upper = granting(root, outer, 2);
    const Credential lower = granting(upper, inner, 1);
    return Verifier({root, upper, lower}).judge(bsm(issued(&lower, {{32}}))).outcome;
  };
  const char* const one_opaque_ssp = "80 0101 01aa";
  CHECK(outcome(one_opaque_ssp, one_opaque_ssp) == Outcome::verified);
  CHECK(outcome(one_opaque_ssp, "81") == Outcome::bad_certificate);
  CHECK(outcome("81", "83 00") == Outcome::verified);
  CHECK(outcome("83 00", "83 00") == Outcome::bad_certificate);
}

TEST_CASE_METHOD(Entitling, "an SSP of an unknown kind permits nothing") {
  const Credential ticket = issued(&root, {{.psid = 32, .opaque_ssp = hex("aabb")}});
  const Credential odd = amended(ticket, root, replacing(hex("80 02aabb"), hex("82 02aabb")));
  CHECK(Verifier({root}).judge(bsm(ticket)).outcome == Outcome::verified);
  CHECK(Verifier({root}).judge(bsm(odd)).outcome == Outcome::not_permitted);
}

TEST_CASE_METHOD(Entitling, "a list in the directory needs a known signer and grant and the right hash") {
  const Credential narrow = issued(&root, {}, {{{{32}}}});
  const auto loading = [&](const Bytes& list) { return load({root.certificate, narrow.certificate, list}); };
  Bytes list = traffic::sign_revocation_list(empty_list(ListKind::hashes), root);
  CHECK_NOTHROW(loading(list));
  list[2] = 1;
  CHECK_THROWS_WITH(loading(list), mentions("with SHA-256 only"));

  const Credential usurper = issued(&narrow, {{link::psid::ieee_crl}});
  CHECK_THROWS_WITH(loading(traffic::sign_revocation_list(empty_list(ListKind::hashes), usurper)),
                    mentions("may not grant"));
  traffic::MessageSpec by_digest{.psid = link::psid::etsi_crl,
                                 .payload = traffic::encode_revocation_list(empty_list(ListKind::etsi))};
  by_digest.with_certificate = false;
  CHECK_THAT(loading(traffic::sign_message(by_digest, usurper)).warnings.at(0),
             mentions("is not in the trust directory"));
}

TEST_CASE_METHOD(Entitling, "an IEEE list needs the PSID and SSP that fit its CRACA") {
  enum Craca { itself, its_issuer };
  const auto is_entitled = [&](const traffic::PermissionSpec& held, Craca craca, bool from_operator) {
    const Credential signer = issued(&root, {held});
    const dot2::HashedId8 id = (craca == itself ? signer : root).id();
    dot2::wire::RevocationList list = empty_list(ListKind::hashes);
    list.craca = id;
    dot2::RevocationScope scope;
    return !dot2::find_scope(list, held.psid, dot2::Certificate(signer.certificate), from_operator, scope);
  };
  const traffic::PermissionSpec for_issuer = traffic::revocation_permission({true, {1}});
  CHECK(is_entitled(for_issuer, its_issuer, false));
  CHECK_FALSE(is_entitled(for_issuer, itself, true));
  const traffic::PermissionSpec for_itself = traffic::revocation_permission({false, {1}});
  CHECK(is_entitled(for_itself, itself, true));
  CHECK_FALSE(is_entitled(for_itself, itself, false));
  CHECK_FALSE(is_entitled(for_itself, its_issuer, true));
  traffic::PermissionSpec other_version = for_issuer;
  other_version.opaque_ssp.value()[1] = 2;
  CHECK_FALSE(is_entitled(other_version, its_issuer, true));
  CHECK(is_entitled({link::psid::certificate_management}, itself, true));
  CHECK_FALSE(is_entitled({link::psid::certificate_management}, its_issuer, true));

  const dot2::Certificate authority(root.certificate);
  dot2::wire::RevocationList own = empty_list(ListKind::hashes);
  own.craca = authority.id();
  dot2::RevocationScope scope;
  CHECK(dot2::find_scope(own, link::psid::certificate_management, authority, false, scope));
}

TEST_CASE(
    "past the limit on heard lists an obsolete one gives way, or else one of the signer with the most") {
  dot2::Revocations revocations;
  const dot2::HashedId8 craca{};
  // Each chain runs from the anchor down, with a byte for each id.
  const auto hear = [&](std::initializer_list<uint8_t> chain, uint64_t seconds, bool is_full = false) {
    dot2::wire::RevocationList list = empty_list(dot2::wire::RevocationList::Kind::hashes);
    list.craca = craca;
    list.is_full = is_full;
    list.issued += seconds * link::its_second;
    dot2::HeardList heard{link::psid::ieee_crl, traffic::encode_revocation_list(list)};
    for (const uint8_t id : chain) heard.chain.push_back({id});
    REQUIRE(dot2::HeardList::decode(heard.encoding()) == heard);
    return revocations.add_heard(heard);
  };
  const auto held_under = [&](uint8_t authority) {
    return std::ranges::count_if(revocations.heard(), [&](const dot2::HeardList* list) {
      return list->chain.size() > 1 && list->chain[1][0] == authority;
    });
  };
  REQUIRE(hear({1, 2}, 0));
  REQUIRE(hear({1, 2}, 1));
  REQUIRE(hear({1, 2}, 1));
  // The rogue makes a new signer for each list.
  for (unsigned i = 2; i < limits::heard_revocation_lists; ++i)
    REQUIRE(hear({1, 3, static_cast<uint8_t>(i)}, 5));
  CHECK(held_under(3) == 254);
  CHECK(hear({1}, 0));
  CHECK(hear({1, 2}, 2));
  CHECK(held_under(2) == 3);
  CHECK(held_under(3) == 252);
  CHECK_FALSE(hear({1, 3, 255}, 4));
  CHECK(hear({1, 2}, 3, true));
  CHECK(held_under(2) == 3);
  CHECK(revocations.heard().size() == limits::heard_revocation_lists);
}

TEST_CASE_METHOD(Entitling, "a trust list adds only what its signer and the roles of its entries allow") {
  const Credential manager = issued(nullptr, {{link::psid::etsi_trust_list}});
  const Credential authority = issued(&root, {{link::psid::etsi_trust_list}}, {{}});
  CHECK_THAT(load({root.certificate, listing(issued(&root, {}, {{}}), authority)}).warnings.at(0),
             mentions("not a root or a trust list manager"));

  const auto with_entry = [&](const Bytes& entry) {
    const Bytes good = listing(root, manager);
    Reader in(good);
    const Bytes payload = replaced(joined({dot2::wire::read_signed_data(in).payload.value()}),
                                   joined({hex("80 00"), root.certificate}), entry);
    return load({manager.certificate,
                 traffic::sign_message({.psid = link::psid::etsi_trust_list, .payload = payload}, manager)});
  };
  CHECK_THAT(with_entry(joined({hex("80 00"), authority.certificate})).warnings.at(0),
             mentions("must be self-signed"));
  const Bytes packet = bsm(issued(&root, {{32}}));
  CHECK(Verifier(with_entry(joined({hex("80 00"), root.certificate}))).judge(packet).outcome ==
        Outcome::verified);
  verifier::LoadedTrust as_manager = with_entry(joined({hex("84 00"), root.certificate, hex("00")}));
  CHECK(as_manager.warnings.empty());
  Verifier verifier(std::move(as_manager));
  CHECK(verifier.judge(packet).outcome == Outcome::unknown_issuer);
}

}  // namespace
}  // namespace v2xauth::test
