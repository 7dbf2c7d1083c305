#include <nlohmann/json.hpp>

#include "io/addresses.hpp"
#include "io/socket/protobuf_forms.hpp"
#include "io/socket/socket_server.hpp"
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
                              .scheme = "etsi",
                              .outcome = Outcome::verified,
                              .signature = crypto::Verdict::valid,
                              .signer = bytes,
                              .issuer = bytes,
                              .psid = 0,
                              .btp_port = 2001,
                              .ssp = ByteView(),
                              .payload = bytes,
                              .proves = scheme::Proof::identity,
                              .generated = noon,
                              .received = noon + 1ms,
                              .deadline = noon + 101ms,
                              .clock = "message"};
  v1::Record message;
  io::to_protobuf(record, message);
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
  CHECK(io::udp_input("127.0.0.1:9000").framing == link::Framing::datagram);
  const io::UdpInput input = io::udp_input("239.1.2.3:9000@eth0/ethernet");
  CHECK(input.framing == link::Framing::ethernet);
  CHECK(input.interface == "eth0");
  CHECK_THROWS_WITH(io::udp_input("127.0.0.1:9000/json"), mentions("must be auto"));
  CHECK_THROWS_WITH(io::udp_input("127.0.0.1:9000@eth0"), mentions("no multicast group"));
}

/// A server and one subscriber on one thread, so that the test decides when each runs.
class Subscriber {
 public:
  Subscriber() {
    const io::SocketAddress address = io::unix_address(directory_.path() / "socket");
    REQUIRE(connect(client_.get(), address.get(), address.length) == 0);
    v1::Request request;
    request.set_version(1);
    request.mutable_subscribe();
    const std::string bytes = request.SerializeAsString();
    REQUIRE(::send(client_.get(), bytes.data(), bytes.size(), 0) > 0);
    REQUIRE(read_all().at(0).has_subscribed());
  }

  void offer(Outcome outcome, SteadyTime deadline) {
    server_.consume({.outcome = outcome, .payload = payload_}, deadline);
  }

  std::vector<v1::Reply> read_all() {
    std::vector<v1::Reply> replies;
    std::array<char, 4096> buffer{};
    for (int idle_turns = 0; idle_turns < 3; ++idle_turns) {
      loop_.run_once(steady_now());
      for (ssize_t length = 0; (length = recv(client_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT)) > 0;
           idle_turns = 0) {
        REQUIRE(replies.emplace_back().ParseFromArray(buffer.data(), static_cast<int>(length)));
      }
    }
    return replies;
  }

 private:
  TemporaryDirectory directory_;
  io::EventLoop loop_;
  io::SocketServer server_{
      directory_.path() / "socket", loop_, {.client_queue_bytes = 100'000}, [] { return v1::Statistics(); }};
  FileDescriptor client_{socket(AF_UNIX, SOCK_SEQPACKET, 0)};
  Bytes payload_ = Bytes(1000);
};

TEST_CASE_METHOD(Subscriber, "only verified records are sent and none after its deadline") {
  for (size_t i = 0; i < outcome_count; ++i) offer(static_cast<Outcome>(i), SteadyTime::max());
  offer(Outcome::verified, steady_now() - 1us);
  const std::vector<v1::Reply> replies = read_all();
  REQUIRE(replies.size() == 2);
  CHECK(replies[0].record().outcome() == v1::OUTCOME_VERIFIED);
  CHECK(replies[1].has_missed_notice());
  CHECK(replies[1].missed() == 1);
}

TEST_CASE_METHOD(Subscriber, "what a slow client receives and what it is told it missed add up") {
  constexpr uint64_t offered = 10'000;
  for (uint64_t i = 0; i < offered; ++i) offer(Outcome::verified, SteadyTime::max());
  const std::vector<v1::Reply> replies = read_all();
  uint64_t received = 0;
  for (const v1::Reply& reply : replies) {
    if (reply.has_record()) REQUIRE(reply.sequence() == ++received);
  }
  CHECK(received > 100);
  CHECK(replies.back().missed() > 0);
  CHECK(received + replies.back().missed() == offered);
  offer(Outcome::verified, SteadyTime::max());
  CHECK(read_all().at(0).sequence() == offered + 1);
}

}  // namespace
}  // namespace v2xauth::test
