#include "app/signing/signing_service.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace v2xauth::app {
namespace {

std::optional<link::Position> position_in(const v1::Sign& request) {
  if (!request.has_latitude() && !request.has_longitude()) return std::nullopt;
  const link::Position position{request.latitude(), request.longitude()};
  if (request.has_latitude() && request.has_longitude() && position.is_on_earth()) return position;
  throw Error(
      "a position is a latitude within 90 degrees and a longitude within 180, in tenths of a microdegree");
}

std::string bytes_of_name(const std::string& hex) { return std::string(as_text(from_hex(hex).value())); }

}  // namespace

SigningService::SigningService(const Config& config, const Signers& signers)
    : socket_(config.sign.socket),
      clients_(
          socket_, loop_,
          {config.max_clients, config.client_queue_kib << 10, io::access_for_group(config.sign.group)},
          [this](io::ClientConnection& client, const v1::Request& request) { answer(client, request); }) {
  replace(signers);
  thread_ = std::jthread([this](const std::stop_token& stop) {
    try {
      serve(stop);
    } catch (const std::exception& error) {
      io::log::error(fmt::format("signing has stopped: {}", error.what()));
    }
  });
}

void SigningService::replace(const Signers& signers) {
  for (const auto& [name, members] : signers.stations) {
    std::map<uint64_t, std::vector<const scheme::Signer*>> by_psid;
    for (const auto& member : members) {
      for (const uint64_t psid : member->psids) by_psid[psid].push_back(member->signer.get());
    }
    for (const auto& [psid, all] : by_psid) {
      io::log::info(fmt::format("signing PSID {}{} with {} on {}", psid, name.empty() ? "" : " for " + name,
                                all.size() > 1 ? counted(all.size(), "certificate")
                                               : fmt::format("{} key {}", all[0]->scheme(), all[0]->name()),
                                socket_));
    }
  }
  const std::lock_guard lock(mutex_);
  if (!std::exchange(replacement_, signers.stations)) loop_.post([this] { take_replacement(); });
}

void SigningService::take_replacement() {
  std::unique_lock lock(mutex_);
  std::optional<Stations> replacement = std::exchange(replacement_, std::nullopt);
  lock.unlock();
  if (!replacement) return;
  const auto earlier = std::exchange(stations_, {});
  for (auto& [name, members] : *replacement) {
    scheme::SignerPool& pool = stations_.try_emplace(name, std::move(members)).first->second;
    if (earlier.contains(name)) pool.continue_from(earlier.at(name));
  }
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
    return std::ranges::any_of(stations_, [](auto& entry) { return entry.second.prepare_more(); });
  } catch (const Error& error) {
    io::log::error(fmt::format("a signing key is not ready: {}", error.what()));
    return true;
  }
}

void SigningService::answer(io::ClientConnection& client, const v1::Request& request) {
  if (!request.has_sign() && !request.has_change_pseudonym()) return client.refuse("this socket only signs");
  take_replacement();
  v1::Reply reply;
  try {
    request.has_sign() ? sign(request.sign(), *reply.mutable_signed_packet())
                       : change_pseudonym(request.change_pseudonym(), *reply.mutable_pseudonym());
  } catch (const Error& error) {
    const std::string problem = printable(error.what());
    request.has_sign() ? reply.mutable_signed_packet()->set_problem(problem)
                       : reply.mutable_pseudonym()->set_problem(problem);
    if (request.has_sign()) ++refused_;
    refusal_log_.write(io::log::Level::warning, [&] { return "a request to sign is refused: " + problem; });
  }
  client.send_reply(reply);
}

scheme::SignerPool& SigningService::pool_for(const std::string& name, std::string& id) {
  if (const auto found = stations_.find(name); found != stations_.end()) return found->second;
  if (stations_.empty()) throw Error("there is no [[signer]]");
  if (name.empty() && stations_.size() == 1) return stations_.begin()->second;
  if (name.empty()) throw Error("every [[signer]] has a name, so the request must give one");
  id = lower_case(name);
  for (auto& [station, pool] : stations_) {
    if (pool.has(id)) return pool;
  }
  throw Error(fmt::format("no [[signer]] is called \"{}\"", name));
}

void SigningService::sign(const v1::Sign& request, v1::Signed& reply) {
  scheme::Message message{.psid = request.psid(),
                          .payload = as_bytes(request.payload()),
                          .time = wall_now(),
                          .position = position_in(request),
                          .has_headers = request.has_headers(),
                          .elevation = request.elevation_dm() / 10.0,
                          .radius = request.radius_m(),
                          .attaches_certificate = request.attach_certificate()};
  constexpr int64_t year_10000 = 253'402'300'800'000'000;
  if (request.has_expiry_time())
    message.expiry = WallTime(Microseconds(std::clamp<int64_t>(request.expiry_time(), 0, year_10000)));
  std::string id;
  scheme::SignerPool& pool = pool_for(request.signer(), id);
  scheme::Signer& signer = pool.choose(message, id);
  reply.set_packet(std::string(as_text(signer.sign(message))));
  reply.set_signer(bytes_of_name(signer.name()));
  ++signed_;
}

void SigningService::change_pseudonym(const v1::ChangePseudonym& request, v1::Pseudonym& reply) {
  std::string id;
  scheme::SignerPool& pool = pool_for(request.signer(), id);
  switch (request.step()) {
    case v1::ChangePseudonym::STEP_PREPARE:
      return reply.set_id(bytes_of_name(pool.prepare_change(request.psid(), wall_now())));
    case v1::ChangePseudonym::STEP_COMMIT: return reply.set_id(bytes_of_name(pool.commit_change(wall_now())));
    case v1::ChangePseudonym::STEP_ABORT: return pool.abort_change();
    default: throw Error("the step must be prepare, commit or abort");
  }
}

}  // namespace v2xauth::app
