#include "app/signing_service.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "verifier/backends.hpp"
#include "verifier/schemes.hpp"

namespace v2xauth::app {
namespace {

std::optional<link::Position> position_in(const v1::Sign& request) {
  if (!request.has_latitude() && !request.has_longitude()) return std::nullopt;
  const link::Position position{request.latitude(), request.longitude()};
  if (request.has_latitude() && request.has_longitude() && position.is_on_earth()) return position;
  throw Error(
      "a position is a latitude within 90 degrees and a longitude within 180, in tenths of a microdegree");
}

}  // namespace

void add_signer(Signers& signers, const SignerSetting& setting, const SigningSettings& sign,
                keyed::KeyRing& ring, const Signers& earlier) {
  const scheme::SignerFiles& files = setting.files;
  const std::string stamp =
      fmt::format("{} {} {}", file_stamp(files.key), files.certificate.string(), files.updates.string());
  const std::shared_ptr<scheme::Signer> signer =
      earlier.precomputed.contains(stamp)
          ? earlier.precomputed.at(stamp)
          : verifier::open_signer(
                files,
                {.device = verifier::signing_device(sign.gpu), .warn = io::log::warning, .ring = &ring});
  if (signer->precomputes()) signers.precomputed[stamp] = signer;
  for (const uint64_t psid : setting.psids) {
    try {
      signer->check_psid(psid);
    } catch (const Error& error) {
      throw Error(files.key.string() + ": " + error.what());
    }
    signers.by_psid[psid] = signer;
  }
}

SigningService::SigningService(const Config& config, Signers signers)
    : socket_(config.sign.socket),
      pool_(socket_, loop_,
            {config.max_clients, config.client_queue_kib << 10, io::access_for_group(config.sign.group)},
            [this](io::ClientConnection& client, const v1::Request& request) { answer(client, request); }) {
  replace(std::move(signers));
  thread_ = std::jthread([this](const std::stop_token& stop) {
    try {
      serve(stop);
    } catch (const std::exception& error) {
      io::log::error(fmt::format("signing has stopped: {}", error.what()));
    }
  });
}

void SigningService::replace(Signers signers) {
  for (const auto& [psid, signer] : signers.by_psid)
    io::log::info(
        fmt::format("signing PSID {} with {} key {} on {}", psid, signer->scheme(), signer->name(), socket_));
  const std::lock_guard lock(mutex_);
  if (!std::exchange(replacement_, std::move(signers))) loop_.post([this] { take_replacement(); });
}

void SigningService::take_replacement() {
  std::unique_lock lock(mutex_);
  std::optional<Signers> replacement = std::exchange(replacement_, std::nullopt);
  lock.unlock();
  if (!replacement) return;
  signers_ = std::move(*replacement);
  is_preparing_ = true;
}

void SigningService::serve(const std::stop_token& stop) {
  const std::stop_callback wake_to_stop(stop, [this] { loop_.post([] {}); });
  while (!stop.stop_requested()) {
    is_preparing_ = is_preparing_ && prepare_more();
    loop_.run_once(steady_now() + std::chrono::seconds(is_preparing_ ? 0 : 3600));
  }
}

bool SigningService::prepare_more() {
  try {
    return std::ranges::any_of(signers_.by_psid,
                               [](const auto& entry) { return entry.second->prepare_more(); });
  } catch (const Error& error) {
    io::log::error(fmt::format("cannot make a signing key's table: {}", error.what()));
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
  take_replacement();
  const auto entry = signers_.by_psid.find(request.psid());
  if (entry == signers_.by_psid.end()) throw Error(fmt::format("no [[signer]] has PSID {}", request.psid()));
  return entry->second->sign({.psid = request.psid(),
                              .payload = as_bytes(request.payload()),
                              .position = position_in(request),
                              .has_headers = request.has_headers()});
}

}  // namespace v2xauth::app
