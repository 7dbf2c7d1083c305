#include "link/geonetworking.hpp"
#include "link/wsmp.hpp"
#include "schemes/dot2/wire/signed_data.hpp"
#include "schemes/keyed/envelope.hpp"
#include "tests/support/harness.hpp"
#include "tools/traffic/packet_length.hpp"

namespace v2xauth::test {
namespace {

template <class Read>
std::optional<Outcome> fault_of(const Bytes& bytes, const Read& read) {
  Reader in(bytes);
  read(in);
  return in.ok() ? std::nullopt : std::optional(in.refusal().value().outcome);
}

template <class Read>
auto value_of(const Bytes& bytes, const Read& read) {
  Reader in(bytes);
  const auto value = read(in);
  REQUIRE(in.ok());
  REQUIRE(in.rest().empty());
  return value;
}

TEST_CASE("COER values are read only in their shortest form") {
  using namespace dot2::wire::coer;
  CHECK(value_of(hex("7f"), read_length) == 127);
  CHECK(value_of(hex("8180"), read_length) == 128);
  CHECK(value_of(hex("820100"), read_length) == 256);
  CHECK(value_of(hex("03204097"), read_unsigned) == 0x204097);
  CHECK(value_of(hex("01ff"), read_signed) == -1);
  CHECK(value_of(hex("020080"), read_signed) == 128);
  for (const char* text : {"80", "817f", "820080", "89010000000000000080"}) {
    CHECK(fault_of(hex(text), read_length) == Outcome::malformed);
  }
  for (const char* text : {"00", "020024"}) CHECK(fault_of(hex(text), read_unsigned) == Outcome::malformed);
  for (const char* text : {"020001", "02ffff"}) CHECK(fault_of(hex(text), read_signed) == Outcome::malformed);
  CHECK(fault_of(hex("00"), read_choice) == Outcome::malformed);
  CHECK(fault_of(hex("88ffffffffffffffff"), read_octets) == Outcome::malformed);
  CHECK(fault_of(hex("c0"), [](Reader& in) { return Presence(in, 1); }) == Outcome::malformed);
}

TEST_CASE("extension bitmaps of any edition are skipped") {
  CHECK(value_of(hex("020680 01aa"), dot2::wire::coer::skip_extensions) == 1);
  CHECK(value_of(hex("020450 01aa 00"), dot2::wire::coer::skip_extensions) == 0b1010);
  CHECK(fault_of(hex("020681 01aa"), dot2::wire::coer::skip_extensions) == Outcome::malformed);
}

TEST_CASE("a false count ends with the input") {
  CHECK(fault_of(hex("08ffffffffffffffff 000124"), dot2::wire::Permissions::read) == Outcome::malformed);
}

TEST_CASE("WSMP gives the PSID of each length and ends at its own length") {
  const auto [header, psid] = GENERATE(table<const char*, uint64_t>({
      {"03 00 20", 0x20},
      {"03 00 8002", 0x82},
      {"03 00 c00001", 0x4081},
      {"03 00 e0000017", 0x204097},
      {"0b 03 0401aa 0f01ac 10010c 00 20", 0x20},
      {"03 01 20 01 1702aabb", 0x20},
  }));
  const Bytes packet = joined({hex(header), hex("02 0381 deadbeef")});
  Reader in(packet);
  const link::WaveShortMessage message = link::read_wsmp(in);
  CHECK(in.ok());
  CHECK(message.psid == psid);
  CHECK(to_hex(message.body) == "0381");
}

TEST_CASE("outer headers decide the first four outcomes") {
  const auto [after_addresses, expected] = GENERATE(table<const char*, std::optional<Outcome>>({
      {"8947 12000501 0381", std::nullopt},
      {"8947 02000501 0381", std::nullopt},
      {"8100 0005 8947 12000501 0381", std::nullopt},
      {"88a8 0005 8100 0006 88dc 030020020381", std::nullopt},
      {"0800 4500", Outcome::ignored},
      {"8100 0005 86dd 6000", Outcome::ignored},
      {"89", Outcome::malformed},
      {"8947 120005", Outcome::malformed},
      {"8947 12000501", Outcome::malformed},
      {"88dc 030020 05 0381", Outcome::malformed},
      {"88dc 0300 f000000000 020381", Outcome::malformed},
      {"8947 22000501 0381", Outcome::unsupported},
      {"8947 10000501 0381", Outcome::unsupported},
      {"88dc 020020020381", Outcome::unsupported},
      {"88dc 130020020381", Outcome::unsupported},
      {"88dc 030220020381", Outcome::unsupported},
      {"8100 0001 8100 0002 8100 0003 8947 12000501 0381", Outcome::unsupported},
      {"8947 11000501 2050", Outcome::not_signed},
      {"88dc 030020 03 001425", Outcome::not_signed},
  }));
  CAPTURE(after_addresses);
  const Bytes frame = joined({Bytes(12), hex(after_addresses)});
  link::Envelope envelope;
  const std::optional<Refusal> refusal =
      link::unwrap(link::Framing::ethernet, frame, packet_length, envelope);
  CHECK((refusal ? std::optional(refusal->outcome) : std::nullopt) == expected);
  if (!refusal) CHECK(to_hex(envelope.content) == "0381");
}

TEST_CASE("a datagram is told by its first bytes and never by what lies further in") {
  using link::Framing;
  const auto [start, expected] = GENERATE(table<const char*, Framing>({
      {"0381 00400380 000000000000 8947", Framing::bare},
      {"0380", Framing::bare},
      {"0281", Framing::bare},
      {"030020", Framing::wsmp},
      {"0b03", Framing::wsmp},
      {"01 030020", Framing::wsmp},
      {"1200", Framing::geonetworking},
      {"01000501 0381", Framing::bare},
      {"02000501 0381", Framing::geonetworking},
      {"03 12000501 0381", Framing::geonetworking},
      {"01000012 01", Framing::tzsp},
      {"020000000002 020000000001 8947 12000501 0381", Framing::ethernet},
      {"ffffffffffff 020000000001 88dc", Framing::ethernet},
      {"ffffffffffff 020000000001 0800", Framing::bare},
      {"01", Framing::bare},
  }));
  CAPTURE(start);
  link::Envelope envelope;
  link::unwrap(Framing::automatic, hex(start), packet_length, envelope);
  CHECK(envelope.framing == expected);
}

TEST_CASE("the payload follows the GeoNetworking header of each type") {
  const auto [type, extended_bytes] =
      GENERATE(table<const char*, size_t>({{"50", 28}, {"51", 28}, {"40", 44}, {"32", 44}, {"20", 48}}));
  const Bytes packet =
      joined({hex("20"), hex(type), hex("0280 0006 0100"), Bytes(extended_bytes), hex("07d2 0000 abcd")});
  const link::GeoNetworkingPayload payload = value_of(packet, link::read_geonetworking_payload);
  CHECK(payload.btp_port == 2002);
  CHECK(to_hex(payload.application) == "abcd");
}

TEST_CASE("a beacon has no BTP and a payload must be as long as it claims") {
  const Bytes beacon = joined({hex("0010 0280 0000 0100"), Bytes(24)});
  CHECK_FALSE(value_of(beacon, link::read_geonetworking_payload).btp_port.has_value());
  const auto fault = [](const char* common_header) {
    return fault_of(joined({hex(common_header), Bytes(28 + 6)}), link::read_geonetworking_payload);
  };
  CHECK(fault("2050 0280 0007 0100") == Outcome::malformed);
  CHECK(fault("2050 0280 0003 0100") == Outcome::malformed);
  CHECK(fault("2070 0280 0006 0100") == Outcome::unsupported);
}

TEST_CASE("ITS time counts leap seconds") {
  const auto its_seconds = [](const char* time) {
    return link::to_its_time(from_iso8601(time).value()) / link::its_second;
  };
  CHECK(its_seconds("2004-01-01") == 0);
  CHECK(its_seconds("2017-01-01") - its_seconds("2016-12-31T23:59:59") == 2);
  CHECK(its_seconds("2026-03-01T12:00") == 1'772'366'400 - 1'072'915'200 + 5);
  for (const char* text :
       {"2005-12-31T23:59:59", "2006-01-01", "2012-07-01", "2016-12-31T23:59:59.5", "2017-01-01"}) {
    const WallTime time = from_iso8601(text).value();
    CHECK(link::to_wall_time(link::to_its_time(time)) == time);
  }
  CHECK(link::to_wall_time(UINT64_MAX) > noon + 24h * 365 * 1000);
}

TEST_CASE("the canonical form compresses keys and keeps only x of r on both sizes of curve") {
  const auto certificate = [](std::string_view encryption_key, const Bytes& key, const Bytes& r,
                              size_t size) {
    return joined({hex("800300 8100 01 83 000000 0000 00000001 840001 0080"), hex(encryption_key), hex("80"),
                   key, r, Bytes(size, 0x55)});
  };
  const std::string x(64, '1');
  const std::string even_y(64, '2');
  const Bytes odd_y_48(48, 0x33);
  const Bytes x_48(48, 0x11);
  CHECK(dot2::wire::canonical_encoding(parse_certificate(
            certificate("84" + x + even_y, hex("8084" + x + std::string(64, '3')), hex("8083" + x), 32))) ==
        certificate("82" + x, hex("8083" + x), hex("8080" + x), 32));
  CHECK(dot2::wire::canonical_encoding(parse_certificate(certificate(
            "82" + x, joined({hex("826184"), x_48, odd_y_48}), joined({hex("82819184"), x_48, odd_y_48}),
            48))) == certificate("82" + x, joined({hex("823183"), x_48}), joined({hex("826180"), x_48}), 48));
}

TEST_CASE("signed data nests only so deep") {
  const auto nested = [](int depth) {
    Bytes data = hex("0380 01aa");
    while (depth-- > 0) data = joined({hex("0381 00 40"), data, hex("000120 82 8080"), Bytes(64)});
    return data;
  };
  CHECK(fault_of(nested(4), dot2::wire::read_signed_data) == std::nullopt);
  CHECK(fault_of(nested(5), dot2::wire::read_signed_data) == Outcome::unsupported);
  CHECK(fault_of(nested(1000), dot2::wire::read_signed_data) == Outcome::unsupported);
}

}  // namespace
}  // namespace v2xauth::test
