#include "io/output/forwarder.hpp"

#include <system_error>

#include "link/frame_writer.hpp"
#include "link/writer.hpp"

namespace v2xauth::io {
namespace {

using namespace std::chrono_literals;
using Form = ForwardSetting::Form;

/// The headers are made afresh from what is signed, so that no byte reaches the receiver unchecked.
std::optional<ByteView> in_form(Form form, const scheme::Record& record, Bytes& room) {
  const ByteView payload = record.payload.value_or(ByteView());
  if (form == Form::payload) return payload;
  if (form == Form::original) return record.signed_bytes;
  const link::Service& service = link::service_of(record.psid.value());
  if (form == Form::btp) {
    const uint16_t port = record.btp_port.value_or(service.btp_ports[0]);
    if (port == 0) return std::nullopt;
    return room = link::Writer().u16(port).u16(0).raw(payload).bytes();
  }
  constexpr link::LinkAddress nobody = {2};
  const link::LinkAddress source = record.link_address_signed ? record.link_address.value() : nobody;
  constexpr uint64_t highest_wsmp_psid = 0x1020407f;
  if (record.link_address_signed || service.is_etsi())
    return room = link::geonetworking_frame(source, record.signed_bytes);
  if (*record.psid > highest_wsmp_psid) return std::nullopt;
  return room = link::wsmp_frame(source, *record.psid, record.signed_bytes);
}

}  // namespace

Forwarder::Plan Forwarder::open(const std::vector<ForwardSetting>& settings) {
  Plan plan;
  for (const ForwardSetting& setting : settings) {
    if (!plan.destinations.contains(setting.address))
      plan.destinations.emplace(setting.address, Destination{UdpSender(setting.address)})
          .first->second.udp.watch_bounces();
    Destination& to = plan.destinations.at(setting.address);
    if (setting.keeps_sender_address && !to.udp.allow_any_source())
      log::warning("the forward to " + setting.address +
                   " needs the CAP_NET_RAW capability to keep the addresses of other hosts");
    plan.forwards.emplace_back(setting, &to);
  }
  return plan;
}

void Forwarder::adopt(Plan plan) {
  const pipeline::ByName<Counts> before = counts();
  plan_ = std::move(plan);
  for (auto& [address, to] : plan_.destinations)
    to.counts = before.contains(address) ? before.at(address) : Counts();
  has_copies_ =
      std::ranges::any_of(plan_.forwards, [](const auto& forward) { return forward.first.filter.copies; });
}

/// Nobody can tell who listens to a forward, so it gets a standing message again and again, but at a bounded
/// rate.
bool Forwarder::is_due(const scheme::Record& record, SteadyTime now) {
  if (!record.is_standing) return true;
  SteadyTime& last =
      last_sent_.find_or_insert(hash_(record.message_id) + record.hearing.heard_by, SteadyTime::min());
  if (now < last + 500ms) return false;
  last = now;
  return true;
}

void Forwarder::consume(const scheme::Record& record, SteadyTime deadline) {
  if (plan_.forwards.empty() || (record.outcome != Outcome::verified && !record.repeat) || !record.psid ||
      !is_due(record, steady_now()))
    return;
  std::optional<Traits> traits;
  Bytes room;
  for (const auto& [forward, to] : plan_.forwards) {
    const Filter& filter = forward.filter;
    if (!filter.takes_psid(*record.psid) || (record.repeat && !record.is_standing && !filter.copies))
      continue;
    if (filter.needs_traits() && !filter.takes(traits ? *traits : traits.emplace(record))) continue;
    if (const std::optional<ByteView> bytes = in_form(forward.form, record, room))
      send(forward, *to, *bytes, record, deadline);
  }
}

void Forwarder::send(const ForwardSetting& forward, Destination& to, ByteView bytes,
                     const scheme::Record& record, SteadyTime deadline) {
  const std::optional<Endpoint>& sender = record.hearing.sender;
  const std::optional<IpAddress> source =
      forward.keeps_sender_address && sender ? std::optional(sender->address) : std::nullopt;
  const SteadyTime now = steady_now();
  const auto attempt = [&] { return to.udp.send(bytes, source) ? 0 : errno; };
  int error = now > deadline ? ETIMEDOUT : attempt();
  if (error != 0 && now <= deadline && note_bounces(forward.address, to)) error = attempt();
  ++(error == 0 && now >= to.closed_until ? to.unconfirmed : to.counts.failed);
  if (error != 0) log_failure(forward.address, to, error);
}

bool Forwarder::note_bounces(const std::string& address, Destination& to) {
  const size_t bounces = to.udp.take_bounces();
  if (bounces == 0) return false;
  const uint64_t lost = std::min<uint64_t>(bounces, to.unconfirmed);
  to.unconfirmed -= lost;
  to.counts.failed += lost;
  if (!to.udp.is_to_loopback()) {
    to.counts.sent += std::exchange(to.unconfirmed, 0);
    to.closed_until = steady_now() + 1500ms;
  }
  log_failure(address, to, ECONNREFUSED);
  return true;
}

void Forwarder::log_failure(const std::string& address, Destination& to, int error) {
  to.failure_log.write(log::Level::warning, [&] {
    return "cannot forward to " + address + ": " +
           (error == ECONNREFUSED ? "nothing listens there, or it cannot be reached"
                                  : std::generic_category().message(error));
  });
}

pipeline::ByName<Forwarder::Counts> Forwarder::counts() {
  pipeline::ByName<Counts> all;
  for (auto& [address, to] : plan_.destinations) {
    note_bounces(address, to);
    to.counts.sent += std::exchange(to.unconfirmed, 0);
    all[address] = to.counts;
  }
  return all;
}

bool Forwarder::wants(link::ServiceId service) const {
  return service.psid && std::ranges::any_of(plan_.forwards, [&](const auto& forward) {
           return forward.first.filter.takes_psid(*service.psid);
         });
}

bool Forwarder::wants_copies(uint64_t psid) const {
  return has_copies_ && std::ranges::any_of(plan_.forwards, [&](const auto& forward) {
           return forward.first.filter.copies && forward.first.filter.takes_psid(psid);
         });
}

}  // namespace v2xauth::io
