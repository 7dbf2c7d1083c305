#include <poll.h>
#include <sys/ioctl.h>

#include <random>

#include "io/addresses.hpp"
#include "io/socket/daemon_client.hpp"
#include "io/socket/socket_server.hpp"
#include "tests/support/harness.hpp"

namespace v2xauth::test {
namespace {

/// The test's thread stands for the pipeline's.
class Served {
 public:
  FileDescriptor connect_client() const {
    FileDescriptor client(socket(AF_UNIX, SOCK_SEQPACKET, 0));
    const io::SocketAddress address = io::unix_address(directory_.path() / "socket");
    REQUIRE(connect(client.get(), address.get(), address.length) == 0);
    return client;
  }

  /// Returns all replies up to and including the one to this request.
  std::vector<v1::Reply> ask(const FileDescriptor& client, v1::Request request) {
    request.set_version(1);
    const std::string bytes = request.SerializeAsString();
    REQUIRE(::send(client.get(), bytes.data(), bytes.size(), 0) > 0);
    std::vector<v1::Reply> replies;
    while (replies.empty() || replies.back().sequence() > 0 || replies.back().has_missed_notice())
      replies.push_back(next_reply(client));
    return replies;
  }

  v1::Reply next_reply(const FileDescriptor& client) {
    const SteadyTime give_up = steady_now() + 60s;
    for (pollfd readable{client.get(), POLLIN, 0}; poll(&readable, 1, 0) == 0;
         loop_.run_once(steady_now() + 1ms))
      REQUIRE(steady_now() < give_up);
    std::string buffer(limits::reply_bytes, 0);
    const ssize_t length = recv(client.get(), buffer.data(), buffer.size(), MSG_TRUNC);
    v1::Reply reply;
    REQUIRE((length > 0 && length <= std::ssize(buffer) &&
             reply.ParseFromArray(buffer.data(), static_cast<int>(length))));
    return reply;
  }

  static v1::Request subscribing(const std::function<void(v1::Subscribe&)>& set = [](v1::Subscribe&) {}) {
    v1::Request request;
    set(*request.mutable_subscribe());
    return request;
  }

  FileDescriptor subscriber(const std::function<void(v1::Subscribe&)>& set = [](v1::Subscribe&) {}) {
    FileDescriptor client = connect_client();
    REQUIRE(ask(client, subscribing(set)).at(0).has_subscribed());
    return client;
  }

  /// Ends with statistics, which come after every record that was offered before.
  std::vector<v1::Reply> read_all(const FileDescriptor& client) {
    v1::Request request;
    request.mutable_get_statistics();
    return ask(client, request);
  }

  void offer(Outcome outcome, SteadyTime deadline = SteadyTime::max(), uint64_t psid = 36) {
    server.consume(
        {.frame = ++frames_, .outcome = outcome, .psid = psid, .payload = payload_, .signed_bytes = payload_},
        deadline);
  }

 private:
  TemporaryDirectory directory_;
  io::EventLoop loop_;
  Bytes payload_ = Bytes(1000);
  uint64_t frames_ = 0;

 public:
  io::SocketServer server{
      directory_.path() / "socket", loop_, {.max_clients = 30, .client_queue_bytes = 1'000'000}, [] {
        return v1::Statistics();
      }};
};

/// Each record's sequence number, and its encoding.
std::vector<std::pair<uint64_t, std::string>> numbered_records(const std::vector<v1::Reply>& replies) {
  std::vector<std::pair<uint64_t, std::string>> records;
  for (const v1::Reply& reply : replies) {
    uint64_t sequence = reply.sequence();
    io::for_each_record(reply, [&](const v1::Record& record) {
      records.emplace_back(sequence++, record.SerializeAsString());
    });
  }
  return records;
}

TEST_CASE_METHOD(Served, "only verified records are sent and none after its deadline") {
  const FileDescriptor client = subscriber();
  for (size_t i = 0; i < outcome_count; ++i) offer(static_cast<Outcome>(i));
  offer(Outcome::verified, steady_now() - 1us);
  server.flush();
  CHECK(next_reply(client).record().outcome() == v1::OUTCOME_VERIFIED);
  const v1::Reply notice = next_reply(client);
  CHECK(notice.has_missed_notice());
  CHECK(notice.missed() == 1);
}

TEST_CASE_METHOD(Served, "what a slow client receives and what it is told it missed add up") {
  const bool takes_several = GENERATE(false, true);
  const FileDescriptor client =
      subscriber([&](v1::Subscribe& wish) { wish.set_several_to_a_packet(takes_several); });
  constexpr uint64_t offered = 10'000;
  for (uint64_t i = 0; i < offered; ++i) offer(Outcome::verified);

  const std::vector<v1::Reply> replies = read_all(client);
  const size_t received = numbered_records(replies).size();
  CHECK(received > 100);
  CHECK(replies.back().missed() > 0);
  CHECK(received + replies.back().missed() == offered);
  offer(Outcome::verified);
  CHECK(read_all(client).at(0).sequence() == offered + 1);
}

TEST_CASE_METHOD(Served, "several records to a packet are the same records with the same numbers") {
  const bool with_signed_bytes = GENERATE(false, true);
  const auto client = [&](bool takes_several) {
    return subscriber([&](v1::Subscribe& wish) {
      wish.add_psids(36);
      wish.set_with_signed_bytes(with_signed_bytes);
      wish.set_several_to_a_packet(takes_several);
    });
  };
  const FileDescriptor one = client(false);
  const FileDescriptor several = client(true);
  const FileDescriptor other =
      subscriber([&](v1::Subscribe& wish) { wish.set_with_signed_bytes(!with_signed_bytes); });
  std::mt19937 random(17);
  uint64_t wanted = 0;
  uint64_t expired = 0;
  for (int i = 0; i < 300; ++i) {
    const uint64_t kind = i < 299 ? random() % 40 : 2;
    offer(Outcome::verified, kind == 0 ? SteadyTime() : SteadyTime::max(), kind % 4 == 1 ? 37 : 36);
    wanted += kind % 4 == 1 ? 0 : 1;
    expired += kind == 0 ? 1 : 0;
    if (random() % 100 == 0) server.flush();
  }

  const std::vector<v1::Reply> singly = read_all(one);
  const std::vector<v1::Reply> together = read_all(several);
  CHECK(numbered_records(singly).size() == wanted - expired);
  CHECK(numbered_records(singly).back().first == wanted);
  CHECK(singly.at(0).record().signed_bytes().empty() != with_signed_bytes);
  CHECK(numbered_records(together) == numbered_records(singly));
  CHECK(together.size() < singly.size() / 4);
  CHECK(together.back().missed() == expired);
}

TEST_CASE_METHOD(Served, "a client gets either order of records and never both") {
  const FileDescriptor in_frame_order = subscriber();
  CHECK_FALSE(server.takes_early());
  const FileDescriptor early = subscriber([](v1::Subscribe& wish) { wish.set_signer_order_only(true); });
  REQUIRE(server.takes_early());
  server.consume_early({.frame = 1, .outcome = Outcome::verified}, SteadyTime::max());
  CHECK(numbered_records(ask(early, subscribing())).size() == 1);
  CHECK(numbered_records(read_all(in_frame_order)).empty());

  offer(Outcome::verified);
  CHECK(numbered_records(read_all(early)).empty());
  CHECK(numbered_records(read_all(in_frame_order)).size() == 1);
}

TEST_CASE_METHOD(Served, "neither idle clients nor subscribers lock out statistics") {
  std::vector<FileDescriptor> idle;
  while (idle.size() < 100) idle.push_back(connect_client());
  std::vector<FileDescriptor> subscribers;
  while (subscribers.size() < 30) subscribers.push_back(subscriber());
  CHECK(read_all(connect_client()).at(0).has_statistics());
  CHECK_THAT(ask(connect_client(), subscribing()).at(0).error(), mentions("output.max_clients"));
  CHECK_THAT(next_reply(idle[0]).error(), mentions("output.max_clients"));

  offer(Outcome::verified);
  for (const FileDescriptor& client : subscribers) CHECK(read_all(client).at(0).has_record());
}

TEST_CASE_METHOD(Served, "only a few clients that do not read can pin a large buffer") {
  std::vector<FileDescriptor> stuck;
  while (stuck.size() < 30) stuck.push_back(subscriber());
  for (int i = 0; i < 900; ++i) offer(Outcome::verified);
  server.flush();
  for (int turn = 0; turn < 20; ++turn) server.has_backlog();

  const auto has_large_buffer = [](const FileDescriptor& client) {
    int waiting = 0;
    return ioctl(client.get(), FIONREAD, &waiting) == 0 && waiting > 80'000;
  };
  CHECK(std::ranges::count_if(stuck, has_large_buffer) == 8);
}

}  // namespace
}  // namespace v2xauth::test
