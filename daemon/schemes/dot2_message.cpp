#include "schemes/dot2_message.hpp"

#include "trust/message_rules.hpp"
#include "wire/geonetworking.hpp"
#include "wire/services.hpp"
#include "wire/trust_list.hpp"

namespace v2xauth::schemes {

Dot2Message::Dot2Message(const wire::SignedData& data, Packet& packet)
    : data_(data),
      packet_(packet),
      generated_(data.header.generation_time),
      expiry_(data.header.expiry_time),
      position_(data.header.generation_location),
      fault_(read_content()) {
  Record& record = packet.record;
  record.scheme = wire::is_etsi_service(data.header.psid) ? "etsi" : "ieee";
  record.psid = data.header.psid;
  record.signed_bytes = data.encoding;
  record.signer = data.signer_digest;
  if (data.header.generation_time) record.generated = wire::to_wall_time(*data.header.generation_time);
}

std::optional<Refusal> Dot2Message::read_content() {
  const uint64_t psid = data_.header.psid;
  if (!data_.payload) return Refusal{Outcome::unsupported, "nested or external payloads are not handled"};
  if (wire::signs_geonetworking_headers(psid)) {
    Reader in(*data_.payload);
    const wire::GeoNetworkingPayload payload = wire::read_geonetworking_payload(in);
    if (!in.ok()) return in.refusal();
    packet_.record.btp_port = payload.btp_port;
    packet_.record.payload = payload.application;
    if (!position_) position_ = payload.source_position;
  } else {
    packet_.record.payload = data_.payload;
  }
  if (auto refusal = trust::check_form(data_)) return refusal;

  // A list need not have a generation time, since it says itself how long it holds.
  if (wire::carries_revocation_lists(psid) &&
      wire::read_revocation_list(psid, *data_.payload, list_.emplace()))
    list_.reset();
  if (list_ && !generated_) generated_ = list_->issued;
  if (list_ && !expiry_) expiry_ = list_->next_update;
  if (wire::TrustList list;
      psid == wire::psid::etsi_trust_list && !wire::read_trust_list(*data_.payload, list)) {
    if (!expiry_) expiry_ = list.next_update;
    return std::nullopt;
  }
  if (!generated_) return Refusal{Outcome::unsupported, "there is no generation time to judge freshness by"};
  return std::nullopt;
}

std::optional<Refusal> Dot2Message::check_under(const trust::Chain& chain, const Policy& policy) {
  const trust::Certificate& signer = chain[0];
  if (!generated_) generated_ = signer.fields().validity.start;
  if (auto refusal = trust::check_validity(signer, *generated_)) return refusal;
  if (auto refusal = check_permission(signer)) return refusal;
  if (auto refusal = check_place(chain, policy.site)) return refusal;
  return check_time(signer, policy);
}

std::optional<Refusal> Dot2Message::check_permission(const trust::Certificate& signer) {
  const uint64_t psid = data_.header.psid;
  const std::optional<wire::Permission> held = signer.fields().permission_for(psid);
  if (!held || held->kind == wire::Permission::Kind::unknown) return trust::check_holds_psid(signer, psid);
  if (held->kind != wire::Permission::Kind::absent) packet_.record.ssp = held->ssp;

  if (auto refusal = check_wsmp_psid(packet_.envelope, psid)) return refusal;
  return trust::check_btp_port(psid, packet_.record.btp_port);
}

std::optional<Refusal> Dot2Message::check_place(const trust::Chain& chain, const Site& site) {
  std::optional<trust::Whereabouts> found;
  std::optional<Refusal> refusal =
      trust::check_regions(chain, {position_ ? position_ : site.position, site.countries}, found);
  constexpr std::array<std::string_view, 3> words = {"outside", "unchecked", "inside"};
  if (found) packet_.record.region = words.at(static_cast<size_t>(*found));
  return refusal;
}

std::optional<Refusal> Dot2Message::check_time(const trust::Certificate& signer, const Policy& policy) {
  MessageTimes times{.generated = packet_.record.generated ? *packet_.record.generated
                                                           : wire::to_wall_time(generated_.value())};
  if (expiry_) {
    times.expiry = wire::to_wall_time(*expiry_);
    times.signer_valid_until = wire::to_wall_time(signer.fields().validity.end);
  }
  const uint64_t psid = data_.header.psid;
  const FreshnessWindow window = policy.freshness.window(psid);
  const FreshnessWindow filing = policy.filing ? policy.filing_window(psid) : window;
  Sighting& sighting = packet_.sighting;
  sighting.present = policy.clock.present(packet_.record.received, times.generated, packet_.clock_offset);
  sighting.fresh_from = times.generated - filing.max_ahead;
  sighting.fresh_until = fresh_until(psid, filing, times);
  sighting.lifetime = sighting.fresh_until - times.generated;
  sighting.outlives_its_service = sighting.lifetime > filing.max_age;
  if (!expiry_) packet_.record.age = sighting.present - times.generated;
  return check_freshness(window, times.generated, fresh_until(psid, window, times), sighting.present);
}

}  // namespace v2xauth::schemes
