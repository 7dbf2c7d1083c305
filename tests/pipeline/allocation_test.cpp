// A program of its own, because it replaces operator new.

#include <sys/socket.h>

#include <atomic>
#include <cstdlib>

#include "crypto/cpu_backend.hpp"
#include "io/addresses.hpp"
#include "io/output/refusal_log.hpp"
#include "io/socket/protobuf_forms.hpp"
#include "io/socket/socket_server.hpp"
#include "tests/support/lists.hpp"
#include "tools/traffic/road.hpp"

namespace {
std::atomic<uint64_t> allocations = 0;
}

// NOLINTBEGIN(cppcoreguidelines-no-malloc)
void* operator new(size_t bytes) {
  ++allocations;
  void* memory = std::malloc(bytes + 1);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept { return std::malloc(bytes + 1); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }
// NOLINTEND(cppcoreguidelines-no-malloc)

namespace v2xauth::test {
namespace {

TEST_CASE_METHOD(World, "a known signer's message gets from the source to a client without an allocation") {
  constexpr uint64_t warm_up = 4000;
  constexpr uint64_t counted = 4000;
  constexpr uint64_t burst = 10;
  traffic::Road road({.scheme = GENERATE("etsi", "ieee"),
                      .vehicles = 10,
                      .count = warm_up + counted,
                      .pseudonym_seconds = 1e5},
                     pki.authority, noon);
  std::vector<Bytes> frames;
  // Close in time, since the duplicate memory takes new room as time passes.
  const auto time_of = [](uint64_t frame) { return noon + static_cast<int64_t>(frame) * 200us; };
  while (road.has_next()) frames.push_back(road.next(time_of(frames.size())).ethernet);

  dot2::CertificateStore store;
  for (const traffic::Credential& credential : trusted())
    store.configure(parse_certificate(credential.certificate));
  std::vector<scheme::Registration> schemes;
  schemes.push_back(dot2::make_scheme(store, default_settings.policy, default_settings.dot2));
  pipeline::Pipeline pipeline(
      {.capacity = 64, .workers = {{.expiry = 60s}}}, std::move(schemes),
      workers(crypto::make_cpu_backend(crypto::make_cpu_tables({.table_bytes = 8 << 20}))));
  pipeline.add_source("a source with a long name");

  const TemporaryDirectory directory;
  io::EventLoop loop;
  io::SocketServer server(directory.path() / "socket", loop, {}, [] { return v1::Statistics(); });
  pipeline.add_sink(server);
  const FileDescriptor client(socket(AF_UNIX, SOCK_SEQPACKET, 0));
  const io::SocketAddress address = io::unix_address(directory.path() / "socket");
  REQUIRE(connect(client.get(), address.get(), address.length) == 0);
  v1::Request request;
  request.set_version(io::protocol_version);
  request.mutable_subscribe();
  const std::string bytes = request.SerializeAsString();
  REQUIRE(::send(client.get(), bytes.data(), bytes.size(), 0) > 0);
  while (server.clients().subscribed() == 0) loop.run_once(steady_now());
  pipeline.set_encoder(std::bind_front(&io::SocketServer::encode, &server));

  uint64_t allocations_before = 0;
  uint64_t replies = 0;
  std::array<char, 4096> reply{};
  for (uint64_t i = 0; i < frames.size(); ++i) {
    if (i == warm_up) allocations_before = allocations;
    pipeline.receive({.framing = link::Framing::ethernet,
                      .bytes = frames[i],
                      .received = time_of(i),
                      .arrival = steady_now()});
    if (i % burst != burst - 1) continue;
    pipeline.drain();
    while (replies < i + 2 && recv(client.get(), reply.data(), reply.size(), 0) > 0) ++replies;
  }
  const uint64_t allocated = allocations - allocations_before;
  CHECK(replies == 1 + warm_up + counted);
  CHECK(allocations_before > 0);
  CHECK(allocated < counted / 25);
}

TEST_CASE_METHOD(World, "a refusal costs no allocation once its certificate has been heard") {
  struct Refused {
    Outcome outcome;
    Bytes packet;
    Microseconds waited{};
  };
  traffic::Credential impostor = new_car();
  impostor.certificate = forged(impostor.certificate);
  const traffic::Credential revoked = new_car();
  const Bytes verified = bsm(car);
  const std::vector<Refused> refusals = {
      {Outcome::malformed, Bytes(verified.begin(), verified.end() - 1)},
      {Outcome::unsupported, hex("7700")},
      {Outcome::not_signed, hex("03800100")},
      {Outcome::unknown_signer, bsm(new_car(), noon, false)},
      {Outcome::unknown_issuer, bsm(World().car)},
      {Outcome::bad_certificate, bsm(impostor)},
      {Outcome::revoked, bsm(revoked)},
      {Outcome::outside_validity, bsm(car, noon - 2h)},
      {Outcome::not_permitted, traffic::sign_message(message(130), car)},
      {Outcome::stale, bsm(car, noon - 1min)},
      {Outcome::future, bsm(car, noon + 1min)},
      {Outcome::duplicate, verified},
      {Outcome::bad_signature, forged(bsm(car, noon + 1ms))},
      {Outcome::expired, bsm(car, noon + 2ms), 61s},
      {Outcome::overload, bsm(car, noon + 3ms), 50s},
  };

  verifier::LoadedTrust loaded = load({pki.root.certificate, pki.authority.certificate,
                                       revoking(dot2::wire::RevocationList::Kind::etsi, revoked, pki.root)});
  std::vector<scheme::Registration> schemes;
  schemes.push_back(dot2::make_scheme(loaded.store, default_settings.policy, default_settings.dot2));
  pipeline::Pipeline pipeline({.capacity = 8, .workers = {{.expiry = 60s}}}, std::move(schemes),
                              workers(crypto::make_cpu_backend(crypto::make_cpu_tables({.table_bytes = 0}))));
  pipeline.add_source("a source with a long name");
  io::RefusalLog log;
  pipeline.add_sink(log);
  const auto allocations_for = [&](uint64_t copies, const Refused& refused) {
    const uint64_t before = allocations;
    for (uint64_t i = 0; i < copies; ++i) {
      pipeline.receive({.bytes = refused.packet, .received = noon, .arrival = steady_now() - refused.waited});
      pipeline.drain();
    }
    return allocations - before;
  };

  REQUIRE(allocations_for(1, {Outcome::verified, verified}) > 0);
  constexpr uint64_t copies = 100;
  for (const Refused& refused : refusals) {
    CAPTURE(name_of(refused.outcome));
    allocations_for(copies, refused);
    CHECK(allocations_for(copies, refused) < copies / 20);
    CHECK(pipeline.statistics().total.outcomes.at(index_of(refused.outcome)) == 2 * copies);
  }
}

}  // namespace
}  // namespace v2xauth::test
