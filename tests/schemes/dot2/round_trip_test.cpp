#include <random>

#include "crypto/curve_facts.hpp"
#include "link/geonetworking.hpp"
#include "link/services/services.hpp"
#include "schemes/keyed/envelope.hpp"
#include "schemes/keyed/hashchain/key_update.hpp"
#include "tests/support/lists.hpp"
#include "tools/traffic/dot2_writer.hpp"
#include "tools/traffic/packet_length.hpp"

namespace v2xauth::test {
namespace {

class Draws {
 protected:
  static constexpr int rounds = 300;

  /// Every length is as likely as any other, so that each form of an encoding occurs.
  uint64_t number(unsigned most_bits) { return random_() >> (64 - most_bits) >> random_() % most_bits; }
  bool coin() { return random_() % 2 == 0; }
  Bytes bytes(size_t size) {
    Bytes drawn(size);
    for (uint8_t& byte : drawn) byte = static_cast<uint8_t>(random_());
    return drawn;
  }
  template <class Array>
  void fill(Array& array) {
    std::ranges::copy(bytes(array.size()), array.begin());
  }
  link::ItsTime whole_second() { return number(32) * link::its_second; }

 private:
  std::mt19937_64 random_{3};
};

TEST_CASE_METHOD(Draws, "numbers, times and hex are read as they were written") {
  for (int round = 0; round < rounds; ++round) {
    const uint64_t value = number(64);
    const Bytes octets = bytes(number(17));
    const Bytes written = link::Writer().integer(value).octets(octets).bytes();
    Reader in(written);
    REQUIRE(dot2::wire::coer::read_unsigned(in) == value);
    REQUIRE((same_bytes(dot2::wire::coer::read_octets(in), octets) && in.ok() && in.rest().empty()));
    REQUIRE((from_hex(to_hex(octets)) == octets));
    const WallTime time = noon + Microseconds(number(50));
    REQUIRE((from_iso8601(to_iso8601(time)) == time && link::to_wall_time(link::to_its_time(time)) == time));
  }
}

TEST_CASE_METHOD(Draws, "frames are read as they were written") {
  for (int round = 0; round < rounds; ++round) {
    const uint64_t psid = number(28);
    const Bytes packet = joined({Bytes{3}, bytes(number(12))});
    const bool in_wsmp = coin();
    const Bytes frame =
        in_wsmp ? traffic::wsmp_frame(1, psid, packet) : traffic::geonetworking_frame(1, packet);
    link::Envelope envelope;
    REQUIRE_FALSE(link::unwrap(link::Framing::ethernet, frame, packet_length, envelope));
    REQUIRE((same_bytes(envelope.content, packet) && envelope.wsmp_psid == (in_wsmp ? psid : 0)));

    const auto port = static_cast<uint16_t>(number(16));
    const Bytes broadcast = traffic::single_hop_broadcast({.time = noon}, port, packet);
    Reader in(broadcast);
    const link::GeoNetworkingPayload payload = link::read_geonetworking_payload(in);
    REQUIRE((in.ok() && payload.btp_port == port && same_bytes(payload.application, packet)));
  }
}

TEST_CASE_METHOD(Draws, "certificates and signed data are read as they were written") {
  for (int round = 0; round < rounds / 5; ++round) {
    traffic::CertificateSpec spec{.name = std::string(number(7), 'n'),
                                  .start = whole_second(),
                                  .hours = static_cast<uint32_t>(1 + number(15)),
                                  .curve = all_curves.at(round % all_curves.size())};
    for (uint64_t left = 1 + number(3); left > 0; --left)
      spec.permissions.push_back({number(40), bytes(number(4))});
    const traffic::Credential signer = traffic::issue(spec, nullptr);
    const link::ItsTime generated = number(50);
    const traffic::MessageSpec sent{
        .psid = number(64),
        .payload = bytes(number(12)),
        .generated = generated,
        .expiry = coin() ? std::optional(generated + 1 + number(50)) : std::nullopt};
    const Bytes packet = traffic::sign_message(sent, signer);

    Reader in(packet);
    const dot2::wire::SignedData data = dot2::wire::read_signed_data(in);
    REQUIRE((in.ok() && in.rest().empty() && same_bytes(data.payload.value(), sent.payload)));
    REQUIRE((data.header.psid == sent.psid && data.header.generation_time == sent.generated &&
             data.header.expiry_time == sent.expiry));
    const dot2::wire::Certificate certificate = *data.certificates.begin();
    REQUIRE((canonical_encoding(certificate) == signer.certificate && certificate.name == spec.name &&
             certificate.key.curve == spec.curve));
    REQUIRE((certificate.validity.start == spec.start &&
             certificate.validity.end == spec.start + uint64_t{spec.hours} * 3600 * link::its_second));
    auto wanted = spec.permissions.begin();
    for (const dot2::wire::Permission& permission : certificate.permissions) {
      REQUIRE((wanted != spec.permissions.end() && permission.psid == wanted->psid &&
               same_bytes(permission.ssp, wanted->bitmap_ssp.value())));
      ++wanted;
    }
    REQUIRE((wanted == spec.permissions.end()));
  }
}

TEST_CASE_METHOD(Draws, "revocation lists are read as they were written") {
  using ListKind = dot2::wire::RevocationList::Kind;
  for (int round = 0; round < rounds; ++round) {
    const Bytes ids = bytes(1000);
    dot2::wire::RevocationList sent{.kind = static_cast<ListKind>(round % 3),
                                    .issued = whole_second(),
                                    .next_update = whole_second(),
                                    .craca = ByteView(ids).last(8)};
    for (uint64_t left = 1 + number(6); left > 0; --left) {
      if (sent.kind != ListKind::linkage) {
        sent.ids.push_back(ByteView(ids).subspan(10 * left, sent.kind == ListKind::etsi ? 8 : 10));
        continue;
      }
      dot2::wire::LinkageEntry entry{.last_period = static_cast<uint16_t>(number(16))};
      for (dot2::wire::LinkageSeed& seed : entry.seeds) fill(seed.value);
      (coin() ? sent.devices : sent.groups).push_back(entry);
    }
    const Bytes encoding = traffic::encode_revocation_list(sent);
    dot2::wire::RevocationList read;
    REQUIRE_FALSE(dot2::wire::read_revocation_list(
        sent.kind == ListKind::etsi ? link::psid::etsi_crl : link::psid::ieee_crl, encoding, read));
    REQUIRE((read.kind == sent.kind && read.issued == sent.issued && read.next_update == sent.next_update));
    REQUIRE(std::ranges::equal(read.ids, sent.ids, same_bytes));
    const auto is_same = [](const dot2::wire::LinkageEntry& a, const dot2::wire::LinkageEntry& b) {
      return a.last_period == b.last_period && a.seeds[0].value == b.seeds[0].value &&
             a.seeds[1].value == b.seeds[1].value;
    };
    REQUIRE(std::ranges::is_permutation(read.devices, sent.devices, is_same));
    REQUIRE(std::ranges::is_permutation(read.groups, sent.groups, is_same));
  }
}

TEST_CASE_METHOD(Draws, "the envelope and key updates are read as they were written") {
  for (int round = 0; round < rounds; ++round) {
    keyed::KeyName name{};
    fill(name);
    const Bytes payload = bytes(number(12));
    const uint64_t psid = number(32);
    const keyed::CompactTime time = number(47);
    using Type = keyed::CompactType;
    const auto type = std::array{Type::dkema, Type::rapid_2048, Type::rapid_3072}.at(round % 3);
    const Bytes proof = bytes(type == Type::dkema ? 32 : type == Type::rapid_2048 ? 256 : 384);
    const Bytes packet = compact_message(type, name, psid, time, payload).raw(bytes(16)).raw(proof).bytes();
    Reader in(packet);
    const keyed::CompactPacket read = keyed::read_compact_packet(in);
    REQUIRE((in.ok() && read.type == type && same_bytes(read.name, name) && read.psid == psid &&
             read.time == time && same_bytes(read.payload, payload) && same_bytes(read.proof, proof)));

    keyed::KeyUpdate update{
        {static_cast<uint32_t>(number(32)), static_cast<uint32_t>(1 + number(31)), number(45), 1000, 10, 5},
        number(45)};
    update.entries.resize(number(4));
    for (keyed::WrappedSecret& entry : update.entries) fill(entry.bytes);
    const Bytes encoding = update.encoding();
    Reader again(encoding);
    REQUIRE((keyed::read_key_update(again).encoding() == encoding && again.ok()));
  }
}

}  // namespace
}  // namespace v2xauth::test
