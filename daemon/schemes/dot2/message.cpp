#include "schemes/dot2/message.hpp"

#include "link/geonetworking.hpp"
#include "link/services/message_type.hpp"
#include "link/services/services.hpp"
#include "schemes/dot2/trust/message_rules.hpp"
#include "schemes/dot2/wire/trust_list.hpp"

namespace v2xauth::dot2 {

Dot2Message::Dot2Message(const wire::SignedData& data, scheme::Packet& packet)
    : data_(data),
      packet_(packet),
      service_(link::service_of(data.header.psid)),
      generated_(data.header.generation_time),
      expiry_(data.header.expiry_time),
      position_(data.header.generation_location),
      fault_(read_content()) {
  scheme::Record& record = packet.record;
  record.scheme = service_.is_etsi() ? "etsi" : "ieee";
  record.psid = data.header.psid;
  record.signed_bytes = data.encoding;
  record.signer = data.signer_digest;
  if (data.header.generation_time) record.generated = link::to_wall_time(*data.header.generation_time);
}

/// The carrier decides, where there is one. No signature covers it, so the headers of an ETSI service are
/// also looked for under WSMP: a stranger must not be able to make them a part of the payload.
bool Dot2Message::has_geonetworking_headers() const {
  const link::Carrier carrier = packet_.envelope.carrier;
  if (service_.payload != link::Service::Payload::list) {
    if (carrier == link::Carrier::geonetworking) return true;
    if (carrier == link::Carrier::none && service_.is_etsi()) return true;
    if (carrier == link::Carrier::wsmp && !service_.is_etsi()) return false;
  }
  return link::is_geonetworking_payload(data_.payload.value());
}

std::optional<Refusal> Dot2Message::read_content() {
  const uint64_t psid = data_.header.psid;
  if (!data_.payload) return Refusal{Outcome::unsupported, "nested or external payloads are not handled"};
  if (has_geonetworking_headers()) {
    Reader in(*data_.payload);
    const link::GeoNetworkingPayload payload = link::read_geonetworking_payload(in);
    if (!in.ok()) return in.refusal();
    packet_.record.btp_port = payload.btp_port;
    packet_.record.payload = payload.application;
    if (!position_) position_ = payload.source_position;
  } else {
    packet_.record.payload = data_.payload;
  }
  if (auto refusal = check_form(data_)) return refusal;
  const ByteView payload = packet_.record.payload.value();

  // A list need not have a generation time, since it says itself how long it holds.
  if (wire::carries_revocation_lists(psid) && wire::read_revocation_list(psid, payload, list_.emplace()))
    list_.reset();
  if (list_ && !generated_) generated_ = list_->issued;
  if (list_ && !expiry_) expiry_ = list_->next_update;
  if (wire::TrustList list; psid == link::psid::etsi_trust_list && !wire::read_trust_list(payload, list)) {
    if (!expiry_) expiry_ = list.next_update;
    return std::nullopt;
  }
  if (!generated_) return Refusal{Outcome::unsupported, "there is no generation time to judge freshness by"};
  return std::nullopt;
}

std::optional<Refusal> Dot2Message::check_under(const Chain& chain, const scheme::Policy& policy,
                                                Atlas& atlas) {
  const Certificate& signer = chain[0];
  if (!generated_) generated_ = signer.fields().validity.start;
  const WallTime generated =
      packet_.record.generated ? *packet_.record.generated : link::to_wall_time(*generated_);
  packet_.replay_entry.generated = generated;
  packet_.replay_entry.present =
      policy.clock.present(packet_.record.received, generated, packet_.clock_offset);
  if (auto refusal = check_still_anchored(chain, packet_.replay_entry.present)) {
    packet_.record.missing_issuer = chain.top().id();
    return refusal;
  }
  if (auto refusal = check_unsigned_parts(data_, chain)) return refusal;
  if (auto refusal = check_validity(signer, *generated_)) return refusal;
  if (auto refusal = check_permission(signer, policy)) return refusal;
  if (auto refusal = check_place(chain, policy.site, atlas)) return refusal;
  return check_time(signer, policy);
}

std::optional<Refusal> Dot2Message::check_permission(const Certificate& signer,
                                                     const scheme::Policy& policy) {
  using Kind = wire::Permission::Kind;
  const uint64_t psid = data_.header.psid;
  scheme::Record& record = packet_.record;
  const std::optional<wire::Permission> held = signer.fields().permission_for(psid);
  if (!held || held->kind == Kind::unknown) return check_holds_psid(signer, psid);
  if (held->kind != Kind::absent) {
    record.ssp = held->ssp;
    record.ssp_kind = held->kind == Kind::bitmap ? "bitmap" : "opaque";
  }

  if (auto refusal = scheme::check_wsmp_psid(packet_.envelope, psid)) return refusal;
  if (auto refusal = check_btp_port(psid, record.btp_port)) return refusal;
  if (auto refusal = check_profile(service_, data_)) return refusal;
  return content::check_certified(policy.content, service_, *held, record.payload.value(), record.content);
}

std::optional<Refusal> Dot2Message::check_place(const Chain& chain, const Site& site, Atlas& atlas) {
  if (std::ranges::none_of(chain, [](const Certificate* link) { return link->fields().region.has_value(); }))
    return std::nullopt;
  // A BSM's position is that of its core data. A header that gives another cannot excuse it.
  const std::optional<link::Position> core = link::bsm_position(packet_.record.payload.value());
  std::optional<Containment>& found = packet_.record.region;
  std::optional<Refusal> refusal = check_regions(chain, {core ? core : position_, site, atlas}, found);
  if (!refusal && core && position_) refusal = check_regions(chain, {position_, site, atlas}, found);
  return refusal;
}

std::optional<Refusal> Dot2Message::check_time(const Certificate& signer, const scheme::Policy& policy) {
  scheme::ReplayEntry& replay_entry = packet_.replay_entry;
  scheme::MessageTimes times{.generated = replay_entry.generated};
  if (expiry_) {
    times.expiry = link::to_wall_time(*expiry_);
    times.signer_valid_until = link::to_wall_time(signer.fields().validity.end);
  }
  const uint64_t psid = data_.header.psid;
  const scheme::FreshnessWindow window = policy.freshness.window(psid);
  const scheme::FreshnessWindow filing = policy.filing ? policy.filing_window(psid) : window;
  const link::Service& service = link::service_by_message(service_, packet_.record.payload.value());
  replay_entry.is_standing = service.is_standing();
  replay_entry.fresh_from = times.generated - filing.max_ahead;
  replay_entry.fresh_until = scheme::fresh_until(service, filing, times);
  replay_entry.lifetime = replay_entry.fresh_until - times.generated;
  replay_entry.outlives_its_service = replay_entry.lifetime > filing.max_age;
  if (!expiry_) packet_.record.age = replay_entry.present - times.generated;
  return scheme::check_freshness(window, times.generated, scheme::fresh_until(service, window, times),
                                 replay_entry.present);
}

}  // namespace v2xauth::dot2
