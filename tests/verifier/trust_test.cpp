#include "verifier/trust.hpp"
#include "base/error.hpp"
#include "schemes/dot2/trust/chain_rules.hpp"
#include "tests/support/harness.hpp"

namespace v2xauth::test {
namespace {

/// Both are in COER: a SequenceOfPsidGroupPermissions and a PsidSsp.
bool grants(std::string_view groups, std::string_view permission, size_t depth = 1) {
  const Bytes bytes = joined({hex(groups), hex(permission)});
  Reader in(bytes);
  const auto issuer = dot2::wire::IssuingGroups::read(in);
  const dot2::wire::Permission wanted = dot2::wire::read_permission(in);
  REQUIRE(in.ok());
  return dot2::grants(issuer, wanted, depth);
}

bool may_delegate(std::string_view groups, std::string_view group) {
  const Bytes bytes = joined({hex(groups), hex(group)});
  Reader in(bytes);
  const auto issuer = dot2::wire::IssuingGroups::read(in);
  const dot2::wire::IssuingGroup delegated = dot2::wire::read_issuing_group(in);
  REQUIRE(in.ok());
  return dot2::may_delegate(issuer, delegated);
}

const std::string all = "00 81";
const std::string cam_version_1 = "00 80 0101 80 0124 82 06 020100 02ff00";
const std::string cam_version_2 = "00 80 0101 80 0124 82 06 020200 02ff00";
const std::string cam_opaque = "00 80 0101 80 0124 80 0102 01aa 00";

TEST_CASE("a bitmap SSP must match wherever the mask is set") {
  CHECK(grants("0101" + cam_version_1, "80 0124 81 03 0201ff"));
  CHECK_FALSE(grants("0101" + cam_version_1, "80 0124 81 03 0202ff"));
  CHECK(grants("0101" + cam_version_1, "80 0124 81 02 0101"));
  CHECK_FALSE(grants("0101" + cam_version_1, "80 0124 80 0201ff"));
  CHECK_FALSE(grants("0101" + cam_version_1, "00 0124"));
  CHECK_FALSE(grants("0101" + cam_version_1, "80 0125 81 03 0201ff"));
  CHECK(grants("0102" + cam_version_1 + cam_version_2, "80 0124 81 03 0202ff"));
}

TEST_CASE("an opaque range is a list of exact strings") {
  CHECK(grants("0101" + cam_opaque, "80 0124 80 01aa"));
  CHECK(grants("0101" + cam_opaque, "00 0124"));
  CHECK_FALSE(grants("0101" + cam_opaque, "80 0124 80 01ab"));
  CHECK_FALSE(grants("0101" + cam_opaque, "80 0124 81 02 01aa"));
}

TEST_CASE("all covers only the PSIDs that are not listed") {
  CHECK(grants("0102" + all + cam_version_1, "00 0125"));
  CHECK_FALSE(grants("0102" + all + cam_version_1, "80 0124 81 03 0202ff"));
}

TEST_CASE("chain length and the kind of end entity limit a group") {
  const auto depths = [](std::string_view group) {
    std::string granted;
    for (size_t depth = 1; depth <= 4; ++depth) {
      granted += grants("0101" + std::string(group), "00 0124", depth) ? 'y' : '-';
    }
    return granted;
  };
  CHECK(depths("00 81") == "y---");
  CHECK(depths("80 81 0102") == "-y--");
  CHECK(depths("c0 81 0102 0101") == "-yy-");
  CHECK(depths("c0 81 0103 01ff") == "--yy");
  CHECK(depths("20 81 c0") == "y---");
  CHECK(depths("20 81 40") == "----");
}

TEST_CASE("an authority may be given only what its issuer has") {
  CHECK(may_delegate("0101" + all, all));
  CHECK(may_delegate("0101" + all, cam_version_1));
  CHECK(may_delegate("0101" + cam_version_1, "00 80 0101 80 0124 82 06 020180 02fff0"));
  CHECK(may_delegate("0101" + cam_opaque, "00 80 0101 80 0124 80 0101 01aa"));
  CHECK_FALSE(may_delegate("0101" + cam_version_1, all));
  CHECK_FALSE(may_delegate("0101" + cam_version_1, cam_version_2));
  CHECK_FALSE(may_delegate("0101" + cam_version_1, "00 80 0101 80 0124 82 06 020100 027f00"));
  CHECK_FALSE(may_delegate("0101" + cam_version_1, "00 80 0101 00 0124"));
  CHECK_FALSE(may_delegate("0101" + cam_opaque, "00 80 0101 80 0124 80 0101 01ab"));
}

TEST_CASE("the trust directory is read by content") {
  const World world;
  const Bytes& root = world.pki.root.certificate;
  const std::vector<std::string> forms = {
      std::string(as_text(root)),
      std::string(as_text(root)) + "\r\n",
      "\xef\xbb\xbf" + to_hex(root) + "\r\n",
      base64(root) + "\n",
      "-----BEGIN A-----\n" + base64(world.pki.authority.certificate) +
          "\n-----END A-----\n\n-----BEGIN B-----\n" + base64(root) + "\n-----END B-----",
      "-----BEGIN CERTIFICATE-----\r\n" + base64(root).insert(64, "\r\n") +
          "\r\n-----END CERTIFICATE-----\r\n",
      std::string(as_text(joined({world.pki.authority.certificate, root}))),
  };
  for (const std::string& form : forms) {
    const TemporaryDirectory directory;
    std::filesystem::create_directory(directory.path() / "roots");
    directory.write("roots/any name.txt", as_bytes(form));
    directory.write("a", world.pki.authority.certificate);
    verifier::LoadedTrust loaded = verifier::load_trust_directory(directory.path());
    dot2::CertificateStore& store = loaded.store;
    const std::vector<std::string>& warnings = loaded.warnings;
    CHECK(warnings.empty());
    CHECK(store.anchor_count(noon) == 1);
    CHECK_FALSE(store.link_to_anchor(store.remember(parse_certificate(world.car.certificate))).has_value());
  }
}

TEST_CASE("a file of no use in the trust directory is named with the reason") {
  const World world;
  const Bytes& root = world.pki.root.certificate;
  const auto warning_for = [](ByteView content) {
    const TemporaryDirectory directory;
    directory.write("odd-file", content);
    const std::vector<std::string> warnings = verifier::load_trust_directory(directory.path()).warnings;
    REQUIRE(warnings.size() == 1);
    CHECK_THAT(warnings[0], mentions("odd-file"));
    return warnings[0];
  };
  CHECK_THAT(warning_for({}), mentions("empty"));
  CHECK_THAT(warning_for(joined({as_bytes("Put the roots here.")})),
             mentions("not an IEEE 1609.2 certificate"));
  CHECK_THAT(warning_for({root.begin(), root.end() - 1}), mentions("cut short"));
  CHECK_THAT(warning_for(forged(root)), mentions("self-signature"));
  CHECK_THAT(warning_for(world.pki.authority.certificate), mentions("is not in the trust directory"));
  CHECK_THAT(warning_for(world.car.key.to_pem()), mentions("private key"));
  CHECK_THAT(warning_for(bsm(world.car)), mentions("signed message"));
}

TEST_CASE("what may be a revocation list and cannot be read stops start-up wherever it lies") {
  const World world;
  const Bytes list =
      traffic::sign_message({.psid = GENERATE(35U, 256U, 622U), .payload = {1}}, world.pki.root);
  const size_t length = list.size() - GENERATE(0U, 10U);
  const TemporaryDirectory directory;
  const TemporaryDirectory elsewhere;
  std::filesystem::create_directory_symlink(elsewhere.path(), directory.path() / "lists");
  const std::array before = {Bytes(), hex("00 0101"), world.pki.root.certificate};
  elsewhere.write("list", joined({before.at(GENERATE(0U, 1U, 2U)), ByteView(list).first(length)}));
  CHECK_THROWS_WITH(verifier::load_trust_directory(directory.path()), mentions("should hold a list"));
}

TEST_CASE("a certificate is not taken for another that has its HashedId8") {
  // The two ends were found by a birthday search, which takes minutes.
  const Bytes start = joined(
      {hex("00030180 1111111111111111 10 8106 61207477696e 000000 0000 20000000 840001 0101000120 8182"),
       Bytes(24, 0x22)});
  const Bytes one = joined({start, hex("449adc25cda3c3d8")});
  const Bytes other = joined({start, hex("b14837bb2730885f")});
  dot2::CertificateStore store;
  const dot2::CertificatePtr first = store.remember(parse_certificate(one));
  const dot2::CertificatePtr second = store.remember(parse_certificate(other));
  REQUIRE((first->id() == second->id()));
  CHECK(same_bytes(second->fields().encoding, other));
  CHECK(store.find(first->id()) == first);
}

}  // namespace
}  // namespace v2xauth::test
