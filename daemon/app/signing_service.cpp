#include "app/signing_service.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/eventfd.h>

#include <algorithm>

#include "app/backends.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace v2xauth::app {
namespace {

std::optional<wire::Position> position_in(const v1::Sign& request) {
  if (!request.has_latitude() && !request.has_longitude()) return std::nullopt;
  const auto is_within = [](int64_t units, int64_t degrees) {
    return static_cast<double>(std::abs(units)) <=
           static_cast<double>(degrees) * wire::Position::units_per_degree;
  };
  if (request.has_latitude() && request.has_longitude() && is_within(request.latitude(), 90) &&
      is_within(request.longitude(), 180))
    return wire::Position{request.latitude(), request.longitude()};
  throw Error(
      "a position is a latitude within 90 degrees and a longitude within 180, in tenths of a microdegree");
}

}  // namespace

SignersByPsid open_signers(const Config& config, trust::KeyRing& ring) {
  const signing::SignerOptions options{
      .device = signing_device(config.sign.gpu), .warn = io::log::warning, .ring = &ring};
  SignersByPsid signers;
  for (const SignerSetting& setting : config.signers) {
    const std::shared_ptr<signing::Signer> signer = open_signer(setting.files, options);
    for (const uint64_t psid : setting.psids) {
      try {
        signer->check_psid(psid);
      } catch (const Error& error) {
        throw Error(setting.files.key.string() + ": " + error.what());
      }
      signers[psid] = signer;
    }
  }
  return signers;
}

SigningService::SigningService(const Config& config, SignersByPsid signers)
    : signers_(std::move(signers)),
      pool_(config.sign.socket, loop_,
            {config.max_clients, config.client_queue_kib << 10, io::access_for_group(config.sign.group)},
            [this](io::ClientConnection& client, const v1::Request& request) { answer(client, request); }),
      stop_(eventfd(0, EFD_CLOEXEC)) {
  if (!stop_) throw_errno("cannot create an eventfd");
  for (const auto& [psid, signer] : signers_) {
    io::log::info(fmt::format("signing PSID {} with {} key {} on {}", psid, signer->scheme(), signer->name(),
                              config.sign.socket));
  }
  thread_ = std::thread([this] {
    try {
      serve();
    } catch (const std::exception& error) {
      io::log::error(fmt::format("signing has stopped: {}", error.what()));
    }
  });
}

SigningService::~SigningService() {
  eventfd_write(stop_.get(), 1);
  thread_.join();
}

void SigningService::serve() {
  bool is_stopping = false;
  const io::EventLoop::Watch on_stop(loop_, stop_.get(), [&](uint32_t) { is_stopping = true; });
  bool is_preparing = true;
  while (!is_stopping) {
    is_preparing = is_preparing && prepare_more();
    loop_.run_once(steady_now() + std::chrono::seconds(is_preparing ? 0 : 3600));
  }
}

bool SigningService::prepare_more() {
  try {
    return std::ranges::any_of(signers_, [](const auto& entry) { return entry.second->prepare_more(); });
  } catch (const Error& error) {
    io::log::error(fmt::format("cannot make a Rapid key's table: {}", error.what()));
    return false;
  }
}

void SigningService::answer(io::ClientConnection& client, const v1::Request& request) {
  if (!request.has_sign()) {
    client.refuse("this socket only signs");
    return;
  }
  v1::Reply reply;
  try {
    reply.mutable_signed_packet()->set_packet(std::string(as_text(sign(request.sign()))));
  } catch (const Error& error) {
    reply.mutable_signed_packet()->set_problem(printable(error.what()));
  }
  client.send_reply(reply);
}

Bytes SigningService::sign(const v1::Sign& request) {
  const auto entry = signers_.find(request.psid());
  if (entry == signers_.end()) throw Error(fmt::format("no [[signer]] has PSID {}", request.psid()));
  return entry->second->sign({.psid = request.psid(),
                              .payload = as_bytes(request.payload()),
                              .position = position_in(request),
                              .has_headers = request.has_headers()});
}

}  // namespace v2xauth::app
