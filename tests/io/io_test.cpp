#include <nlohmann/json.hpp>

#include "io/addresses.hpp"
#include "io/socket/protobuf_forms.hpp"
#include "io/socket/record_encoding.hpp"
#include "scheme/record.hpp"
#include "tests/support/harness.hpp"

namespace v2xauth::test {
namespace {

std::string json_of(const scheme::Record& record) {
  std::string line;
  scheme::append_record(line, record, {.json = true, .with_signed_bytes = true});
  return line;
}

TEST_CASE("a record leaves out what does not apply") {
  CHECK(json_of({.frame = 7, .outcome = Outcome::ignored}) ==
        "{\"frame\":7,\"outcome\":\"ignored\",\"signature\":\"unchecked\"}\n");
}

TEST_CASE("any text and any length of payload stay within their JSON strings") {
  const Bytes payload(5000, 0xab);
  const auto parsed = nlohmann::json::parse(json_of({.origin = "a\"b\\c\n\xff é", .payload = payload}));
  CHECK(parsed["origin"].get<std::string>() == "a\"b\\c\\x0a\\xff é");
  CHECK(parsed["payload"].get<std::string>() == to_hex(payload));
}

TEST_CASE("a record is the same after the trip through protobuf") {
  const Bytes bytes = hex("0102030405060708");
  const scheme::Record record{.frame = 3,
                              .origin = "veth0",
                              .sender = "192.0.2.1:9",
                              .scheme = "etsi",
                              .outcome = Outcome::unknown_issuer,
                              .detail = "why",
                              .labels = scheme::Labels().add(Outcome::unknown_issuer).add(Outcome::duplicate),
                              .signature = crypto::Verdict::valid,
                              .signer = bytes,
                              .pseudonym = bytes,
                              .issuer = bytes,
                              .missing_issuer = bytes,
                              .psid = 0,
                              .btp_port = 2001,
                              .ssp = ByteView(),
                              .ssp_kind = "bitmap",
                              .content = scheme::ContentCheck::type,
                              .payload = bytes,
                              .proves = scheme::Proof::identity,
                              .region = scheme::Containment::inside,
                              .generated = WallTime(-1us),
                              .received = noon + 1ms,
                              .deadline = noon + 101ms,
                              .clock = "message"};
  std::string encoded;
  io::append_record_fields(encoded, record);
  v1::Record message;
  REQUIRE(message.ParseFromString(encoded));
  scheme::NeighborFacts neighbor;
  CHECK(json_of(io::from_protobuf(message, neighbor)) == json_of(record));
  CHECK_THROWS(io::from_protobuf(v1::Record(), neighbor));
}

TEST_CASE("a UDP address needs a host and a port") {
  CHECK(io::udp_address("127.0.0.1:9000").family() == AF_INET);
  CHECK(io::udp_address("[::1]:9000").family() == AF_INET6);
  for (const char* text :
       {"9000", ":9000", "127.0.0.1", "127.0.0.1:0", "127.0.0.1:65536", "127.0.0.1:9x", "::1:9000"}) {
    CHECK_THROWS_WITH(io::udp_address(text), mentions(text));
  }
}

TEST_CASE("a UDP input may name its format and the interface of its group") {
  CHECK(io::udp_input("127.0.0.1:9000").framing == link::Framing::automatic);
  const io::UdpInput input = io::udp_input("239.1.2.3:9000@eth0/ethernet");
  CHECK(input.framing == link::Framing::ethernet);
  CHECK(input.interface == "eth0");
  CHECK_THROWS_WITH(io::udp_input("127.0.0.1:9000/json"), mentions("must be auto"));
  CHECK_THROWS_WITH(io::udp_input("127.0.0.1:9000@eth0"), mentions("no multicast group"));
}

}  // namespace
}  // namespace v2xauth::test
