#include "schemes/dot2/sending/signer.hpp"
#include "schemes/dot2/wire/signed_data.hpp"
#include "tests/support/harness.hpp"

namespace v2xauth::test {
namespace {

using dot2::PeerRequests;

TEST_CASE("a butterfly key is expanded as in the vectors of the US proof of concept") {
  const auto expansion = dot2::butterfly_expansion(hex("121d14216715e11d2d3787434a673b1b"), 0x217d79e1, 0x11);
  const auto key = crypto::SigningKey::derived(
      Curve::nist_p256, hex("d418760f0cb2dcb856bc3c7217ad3aa36db6742ae1db655a3d28df88cbbf84e1"), expansion,
      Bytes{1}, {});
  CHECK(to_hex(crypto::bytes_of(key.curve(), key.public_key().x)) ==
        "2b18f3d93c4df3d9d1490e3a9ba5a0de9cfa73eddb95408bc1f2bf60cb3cf313");
}

TEST_CASE_METHOD(World, "a BSM has its certificate after 450 ms and a CAM after a second") {
  const auto signer = dot2::make_signers({car}, {}).at(0);
  std::map<uint64_t, std::vector<int>> attached;
  for (int tenth = 0; tenth <= 11; ++tenth) {
    for (const uint64_t psid : {link::psid::bsm, link::psid::cam}) {
      const Bytes packet =
          signer->sign({.psid = psid,
                        .payload = traffic::sample_message(psid, noon, {480000000, 110000000}),
                        .time = noon + tenth * 100ms});
      Reader in(packet);
      if (!dot2::wire::read_signed_data(in).certificates.empty()) attached[psid].push_back(tenth);
    }
  }
  CHECK(attached[link::psid::bsm] == std::vector{0, 5, 10});
  CHECK(attached[link::psid::cam] == std::vector{0, 10});
}

/// A station whose own certificate is never due, and one neighbour that it knows.
struct Neighbourhood : World {
  Neighbourhood() {
    peers.set_authorities({std::make_shared<dot2::Certificate>(authority.certificate)});
    hear(Outcome::verified);
    REQUIRE(next().attaches_certificate);
    now += 1s;
  }

  void hear(Outcome outcome, ByteView request = {}, ByteView answer = {}, uint8_t signer = 0) {
    traffic::MessageSpec spec = message(link::psid::cam);
    spec.inline_request.assign(request.begin(), request.end());
    spec.requested_certificate.assign(answer.begin(), answer.end());
    const Bytes packet = traffic::sign_message(spec, car);
    const dot2::HashedId8 id = {0, 0, 0, 0, 0, 0, 0, signer};
    peers.hear({.outcome = outcome, .signer = id, .signed_bytes = packet}, now);
  }
  PeerRequests::ForCam next(bool is_due = false) { return peers.for_next_cam(own, is_due, progress, now); }

  const traffic::Credential authority = traffic::TestPki::create(wall_now()).authority;
  const dot2::HashedId8 authority_id = authority.id();
  const dot2::HashedId8 own = {1, 2, 3, 4, 5, 6, 7, 8};
  PeerRequests peers;
  PeerRequests::Progress progress;
  SteadyTime now = steady_now();
};

TEST_CASE_METHOD(Neighbourhood, "only a well-signed request is answered") {
  const Bytes both = joined({ByteView(own).last(3), ByteView(authority_id).last(3)});
  for (const Outcome outcome : {Outcome::bad_signature, Outcome::duplicate, Outcome::stale, Outcome::revoked})
    hear(outcome, both);
  hear(Outcome::verified, hex("aabbcc"));
  const PeerRequests::ForCam quiet = next();
  CHECK((!quiet.attaches_certificate && quiet.requested_certificate.empty()));

  hear(Outcome::verified, both);
  const PeerRequests::ForCam first = next();
  CHECK((first.attaches_certificate && first.requested_certificate.empty()));
  CHECK(next().requested_certificate == authority.certificate);
  CHECK(next().requested_certificate.empty());
}

TEST_CASE_METHOD(Neighbourhood, "an authority that a neighbour has already sent is not sent again") {
  hear(Outcome::verified, ByteView(authority_id).last(3));
  hear(Outcome::verified, {}, authority.certificate);
  CHECK(next().requested_certificate.empty());
}

TEST_CASE_METHOD(Neighbourhood,
                 "a flood changes only a few CAMs a second, and leaves room for genuine requests") {
  size_t certificates = 0, authorities = 0;
  const auto count = [&] {
    const PeerRequests::ForCam cam = next();
    CHECK(cam.inline_request.size() <= 8 * dot2::wire::hashed_id3_bytes);
    certificates += cam.attaches_certificate ? 1 : 0;
    authorities += cam.requested_certificate.empty() ? 0 : 1;
  };
  for (uint8_t stranger = 1; stranger <= 100; ++stranger) {
    hear(Outcome::unknown_signer, {}, {}, stranger);
    if (stranger % 20 == 0) count();
  }
  CHECK(certificates == 2);
  for (int i = 0; i < 20; ++i) {
    hear(Outcome::verified, joined({ByteView(own).last(3), ByteView(authority_id).last(3)}));
    count();
  }
  CHECK(certificates == 5);
  CHECK(authorities == 2);
}

}  // namespace
}  // namespace v2xauth::test
