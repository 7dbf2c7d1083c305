#include <netinet/in.h>
#include <poll.h>
#include <unistd.h>

#include "app/reload/reloader.hpp"
#include "base/text.hpp"
#include "io/addresses.hpp"
#include "io/socket/daemon_client.hpp"
#include "io/socket/protobuf_forms.hpp"
#include "io/socket/socket_server.hpp"
#include "tests/fuzz/targets.hpp"
#include "verifier/verifier.hpp"

namespace v2xauth::fuzz {
namespace {

using namespace std::chrono_literals;

std::string socket_path() {
  return std::filesystem::temp_directory_path() / ("v2xauth-fuzz-" + std::to_string(getpid()));
}

class Client {
 public:
  /// `loop` is the one that the server needs to run, if any.
  Client(const std::string& path, io::EventLoop* loop) : loop_(loop) {
    const io::SocketAddress address = io::unix_address(path);
    require(connect(socket_.get(), address.get(), address.length) == 0, "a client can connect");
  }

  void send(ByteView request) { ::send(socket_.get(), request.data(), request.size(), MSG_NOSIGNAL); }

  /// Absent if none is waiting.
  std::optional<v1::Reply> take_reply() {
    static std::array<char, limits::reply_bytes> packet;
    const ssize_t size = recv(socket_.get(), packet.data(), packet.size(), 0);
    if (size <= 0) return std::nullopt;
    v1::Reply reply;
    require(reply.ParseFromArray(packet.data(), static_cast<int>(size)) &&
                reply.version() == io::protocol_version,
            "a reply is one");
    return reply;
  }

  /// Absent if the server has closed the connection.
  std::optional<v1::Reply> await_reply() {
    const SteadyTime give_up = steady_now() + 50s;
    pollfd readable{.fd = socket_.get(), .events = POLLIN};
    while (poll(&readable, 1, loop_ != nullptr ? 0 : 1000) != 1) {
      require(steady_now() < give_up, "a request is answered");
      if (loop_ != nullptr) loop_->run_once(SteadyTime());
    }
    return take_reply();
  }

 private:
  FileDescriptor socket_{socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0)};
  io::EventLoop* loop_;
};

/// For a socket that takes one kind of request. It is sent in a burst, up to the first that is anything else.
void converse(Client client, ByteView input, v1::Request::BodyCase kind,
              const std::function<void(const v1::Request&, const v1::Reply&)>& check) {
  constexpr size_t longest_burst = 16;
  const std::vector<Bytes> parts = parts_of(input);
  std::vector<v1::Request> burst;
  const Bytes* wrong = nullptr;
  for (const Bytes& part : std::span(parts).first(std::min(parts.size(), longest_burst))) {
    v1::Request request;
    if (part.size() > limits::request_bytes ||
        !request.ParseFromArray(part.data(), static_cast<int>(part.size())) ||
        request.version() != io::protocol_version || request.body_case() != kind) {
      // The signing socket answers this too, and its replies are not checked here.
      if (request.has_change_pseudonym()) break;
      wrong = &part;
      break;
    }
    client.send(part);
    burst.push_back(std::move(request));
  }
  for (const v1::Request& request : burst) check(request, client.await_reply().value_or(v1::Reply()));
  if (wrong == nullptr) return;
  client.send(*wrong);
  // An empty packet reads as the end of the connection.
  require(wrong->empty() || !client.await_reply().value_or(v1::Reply()).error().empty(),
          "any other request is refused with a reason");
  require(!client.await_reply(), "a refusal ends the connection");
}

class SigningSite final : pipeline::Sink {
 public:
  SigningSite() {
    io::log::set_level(io::log::Level::error);
    app::Setup setup = app::read_setup({.file = site_file("signing/v2xauth.toml")});
    config_ = std::move(setup.config);
    config_.sign.socket = socket_path();
    // The payloads are any bytes.
    for (const app::SignerSetting& signer : config_.signers) {
      for (const uint64_t psid : signer.psids)
        config_.policy.content_checks[psid] = scheme::ContentCheck::none;
    }
    trust_ = std::make_shared<verifier::Trust>(config_, std::move(setup.trust), std::move(setup.keys));
    service_.emplace(config_, std::move(setup.signers));
  }

  void check(const v1::Sign& request, const v1::Signed& answer) {
    if (!answer.has_packet()) {
      require(!answer.problem().empty() && answer.problem() == printable(answer.problem()),
              "what is not signed has a reason that can be shown");
      require(!is_plain(request), "a plain request is signed");
      return;
    }
    if (packets_++ % packets_between_restarts == 0) {
      pipeline_ = &verifier_
                       .emplace(verifier_settings(config_, {JudgingClock::Kind::message}, false), trust_,
                                io::log::write)
                       .pipeline();
      has_heard_certificate_ = false;
      pipeline_->add_source("fuzzer");
      pipeline_->add_sink(*this);
    }
    awaited_ = &request;
    pipeline_->receive({.framing = link::Framing::bare, .bytes = as_bytes(answer.packet())});
    pipeline_->drain();
    require(awaited_ == nullptr, "a signed packet is judged");
  }

 private:
  /// So that the duplicate memory never fills.
  static constexpr uint64_t packets_between_restarts = 1000;
  static constexpr uint64_t structured_psid = 137;

  bool is_plain(const v1::Sign& request) const {
    const auto signs_it = [&](const app::SignerSetting& signer) {
      return std::ranges::count(signer.psids, request.psid()) > 0;
    };
    return std::ranges::any_of(config_.signers, signs_it) && request.psid() != structured_psid &&
           request.psid() != link::psid::denm && request.payload().size() < 1000 && !request.has_headers() &&
           !request.has_latitude() && !request.has_longitude() && !request.has_expiry_time() &&
           request.signer().empty() && request.elevation_dm() == 0 && request.radius_m() == 0;
  }

  void consume(const scheme::Record& record, SteadyTime /*deadline*/) override {
    const v1::Sign& request = *std::exchange(awaited_, nullptr);
    // A new verifier knows the signer only once a packet has carried its certificate.
    if (record.outcome == Outcome::unknown_signer && !has_heard_certificate_) return;
    has_heard_certificate_ = has_heard_certificate_ || !record.issuer.empty();
    // The same request twice in a millisecond makes the same message.
    require(record.outcome == Outcome::verified || record.outcome == Outcome::duplicate,
            ("what the daemon signs is verified, and not " + std::string(name_of(record.outcome))).c_str());
    const std::string_view payload = as_text(record.payload.value());
    require(record.psid == request.psid() &&
                (request.psid() == structured_psid ||
                 (request.has_headers() ? request.payload().find(payload) != std::string::npos
                                        : request.payload() == payload)),
            "what is signed is what was asked for");
  }

  app::Config config_;
  std::shared_ptr<verifier::Trust> trust_;
  std::optional<app::SigningService> service_;
  std::optional<verifier::Verifier> verifier_;
  pipeline::Pipeline* pipeline_ = nullptr;
  uint64_t packets_ = 0;
  bool has_heard_certificate_ = false;
  const v1::Sign* awaited_ = nullptr;
};

}  // namespace

std::string free_udp_address() {
  const FileDescriptor probe(socket(AF_INET, SOCK_DGRAM, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t length = sizeof address;
  require(bind(probe.get(), generic, length) == 0 && getsockname(probe.get(), generic, &length) == 0,
          "a port is free");
  return "127.0.0.1:" + std::to_string(ntohs(address.sin_port));
}

void requests(ByteView input) {
  static io::EventLoop loop;
  static io::SocketServer server(socket_path(), loop, {}, [] { return v1::Statistics(); });
  bool wants_refusals = false;
  const auto check = [&](const v1::Reply& reply) {
    io::for_each_record(reply, [&](const v1::Record& record) {
      require(record.outcome() == v1::OUTCOME_VERIFIED || (wants_refusals && record.payload().empty()),
              "a refused frame goes only to those who ask for it, and without its payload");
    });
  };

  std::optional<Client> client(std::in_place, socket_path(), &loop);
  for (const Bytes& request : parts_of(input)) {
    if (v1::Request parsed; parsed.ParseFromArray(request.data(), static_cast<int>(request.size())))
      wants_refusals = wants_refusals || parsed.subscribe().refusals();
    // An empty packet reads as the end of the requests, and gets no reply.
    client->send(request);
    std::optional<v1::Reply> reply;
    while (!request.empty() && (reply = client->await_reply()) && reply->sequence() > 0) check(*reply);
    if (!reply) break;
    server.consume({.outcome = Outcome::verified, .psid = 36}, SteadyTime::max());
    server.consume({.outcome = Outcome::bad_signature, .psid = 36}, SteadyTime::max());
    server.flush();
  }
  while (const std::optional<v1::Reply> reply = client->take_reply()) check(*reply);
  client.reset();
  for (const SteadyTime give_up = steady_now() + 50s; server.clients().connected() > 0;
       std::this_thread::yield())
    require(steady_now() < give_up, "a client that has gone is forgotten");
}

void signing_requests(ByteView input) {
  static SigningSite site;
  converse({socket_path(), nullptr}, input, v1::Request::kSign,
           [](const v1::Request& request, const v1::Reply& reply) {
             site.check(request.sign(), reply.signed_packet());
           });
}

void control_requests(ByteView input) {
  io::log::set_level(io::log::Level::error);
  static const app::ConfigFlags flags{.file = site_file("signing/quiet.toml"),
                                      .inputs = {{"udp", {free_udp_address()}}},
                                      .trust_directory = site_file("signing/trust"),
                                      .backend = "openssl",
                                      .control = socket_path()};
  static io::EventLoop loop;
  static app::Engine engine(app::read_setup(flags), loop);
  static const app::Reloader reloader(flags, engine, {}, loop);
  converse({socket_path(), &loop}, input, v1::Request::kReload,
           [](const v1::Request& /*request*/, const v1::Reply& reply) {
             require(reply.reloaded().applied(), "each reload is applied and answered");
           });
}

}  // namespace v2xauth::fuzz
