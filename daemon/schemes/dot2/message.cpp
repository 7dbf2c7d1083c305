#include "schemes/dot2/message.hpp"

#include "link/geonetworking.hpp"
#include "link/services/message_type.hpp"
#include "link/services/services.hpp"
#include "scheme/freshness.hpp"
#include "schemes/dot2/content/ssp_table.hpp"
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

/// The carrier normally decides this. But the carrier is unsigned, so an ETSI service is tested for headers
/// under WSMP too. An attacker could otherwise re-wrap a packet to make the headers part of its payload.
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
    packet_.note_source(payload.source_address, payload.source_position, true);
    if (!position_) position_ = payload.source_position;
  } else {
    packet_.record.payload = data_.payload;
  }
  if (auto refusal = check_form(data_)) return refusal;
  const ByteView payload = packet_.record.payload.value();

  // A CRL or trust list needs no generationTime, since its content says how long it is valid.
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

std::optional<Refusal> Dot2Message::check_with_chain(const Chain& chain, const scheme::Policy& policy,
                                                     const Settings& settings, link::Atlas* atlas) {
  const Certificate& signer = chain[0];
  if (!generated_) generated_ = signer.fields().validity.start;
  const WallTime generated =
      packet_.record.generated ? *packet_.record.generated : link::to_wall_time(*generated_);

  if (auto refusal = check_still_anchored(chain, scheme::present_for(packet_, policy, generated))) {
    packet_.record.missing_issuer = chain.top().id();
    return refusal;
  }
  if (auto refusal = check_unsigned_parts(data_, chain)) return refusal;
  if (auto refusal = check_validity(signer, *generated_)) return refusal;
  if (auto refusal = check_permission(signer, policy, settings)) return refusal;
  is_place_deferred_ = atlas == nullptr;
  if (auto refusal = is_place_deferred_ ? std::nullopt : check_place(chain, policy, *atlas)) return refusal;
  return check_time(signer, policy, generated);
}

void Dot2Message::foresee(const Certificate& signer, const scheme::Policy& policy, const Settings& settings,
                          Refusal& lack_of_issuer) {
  if (!generated_) return;
  // The checks fill in fields that only a chain can vouch for, so the record is put back afterwards.
  scheme::Record record = packet_.record;
  const std::optional<Refusal> untimely = check_time(signer, policy, link::to_wall_time(*generated_));
  std::optional<Refusal> next = check_validity(signer, *generated_);
  if (!next) next = check_permission(signer, policy, settings);
  if (!next) next = untimely;
  record.age = packet_.record.age;
  record.is_standing = packet_.record.is_standing;
  if (next) {
    record.next_outcome = next->outcome;
    lack_of_issuer.detail +=
        format_detail("; with it, the frame would be {}: {}", name_of(next->outcome), next->detail.text());
  }
  packet_.record = record;
}

std::optional<Refusal> Dot2Message::check_permission(const Certificate& signer, const scheme::Policy& policy,
                                                     const Settings& settings) {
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
  const auto table = settings.ssp_tables.find(psid);
  return content::check_payload(service_, *held, record.payload.value(), policy.content_check(psid),
                                table != settings.ssp_tables.end() ? &table->second : nullptr,
                                record.content);
}

std::optional<Refusal> Dot2Message::check_place(const Chain& chain, const scheme::Policy& policy,
                                                link::Atlas& atlas) {
  if (std::ranges::none_of(chain, [](const Certificate* link) { return link->fields().region.has_value(); }))
    return std::nullopt;
  const link::Site& site = packet_.site != nullptr ? *packet_.site : policy.site;
  // A BSM's core position must be in the region, even if the security header gives another position.
  const std::optional<link::Position> core = link::bsm_position(packet_.record.payload.value());
  std::optional<Containment>& found = packet_.record.region;
  std::optional<Refusal> refusal = check_regions(chain, {core ? core : position_, site, atlas}, found);
  if (!refusal && core && position_) refusal = check_regions(chain, {position_, site, atlas}, found);
  return refusal;
}

std::optional<Refusal> Dot2Message::check_time(const Certificate& signer, const scheme::Policy& policy,
                                               WallTime generated) {
  const link::Service& service = link::service_by_message(service_, packet_.record.payload.value());
  scheme::MessageTimes times{.service = {data_.header.psid},
                             .generated = generated,
                             .is_standing = service.is_standing(),
                             .expiry_may_lengthen = service.is_standing() || !service.is_known};
  if (expiry_) times.expiry = link::to_wall_time(std::min(*expiry_, signer.fields().validity.end));
  return scheme::check_freshness(packet_, policy, times);
}

}  // namespace v2xauth::dot2
