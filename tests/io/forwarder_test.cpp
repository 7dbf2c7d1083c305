#include "io/output/forwarder.hpp"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/support/harness.hpp"

namespace v2xauth::test {
namespace {

TEST_CASE("only what is verified and in time is forwarded") {
  const int receiver = socket(AF_INET, SOCK_DGRAM, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  REQUIRE(bind(receiver, reinterpret_cast<sockaddr*>(&address), size) == 0);
  REQUIRE(getsockname(receiver, reinterpret_cast<sockaddr*>(&address), &size) == 0);
  io::Forwarder forwarder;
  forwarder.adopt(io::Forwarder::open({{"127.0.0.1:" + std::to_string(ntohs(address.sin_port))}}));

  const auto offer = [&](std::string_view payload, Outcome outcome, SteadyTime deadline) {
    forwarder.consume({.outcome = outcome, .psid = 32, .payload = as_bytes(payload)}, deadline);
  };
  offer("forged", Outcome::bad_signature, SteadyTime::max());
  offer("late", Outcome::verified, steady_now() - 1ms);
  offer("good", Outcome::verified, SteadyTime::max());
  std::array<char, 16> first{};
  CHECK(recv(receiver, first.data(), first.size() - 1, 0) == 4);
  CHECK(std::string(first.data()) == "good");
  CHECK(forwarder.counts().begin()->second.failed == 1);
  close(receiver);
}

}  // namespace
}  // namespace v2xauth::test
