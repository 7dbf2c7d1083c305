#include "trust/message_rules.hpp"

#include "base/format_detail.hpp"
#include "wire/services.hpp"

namespace v2xauth::trust {

std::optional<Refusal> check_form(const wire::SignedData& data) {
  const Curve curve = data.signature.curve();
  if (data.hash != wire::hash_algorithm_of(curve)) {
    return Refusal{Outcome::unsupported,
                   format_detail("{} is handled with SHA-{} only", name_of(curve), 8 * number_bytes(curve))};
  }
  if (data.signer_digest.empty() && data.certificates.empty())
    return Refusal{Outcome::unsupported, "the signer is \"self\""};
  if (data.header.is_handshake) {
    return Refusal{Outcome::unsupported, "the message belongs to a handshake, not to an application"};
  }
  return std::nullopt;
}

std::optional<Refusal> check_validity(const Certificate& signer, wire::ItsTime generated) {
  const wire::Validity& validity = signer.fields().validity;
  if (validity.contains(generated)) return std::nullopt;
  const auto written = [](wire::ItsTime time) { return time_detail(wire::to_wall_time(time)); };
  return Refusal{
      Outcome::outside_validity,
      format_detail("generated at {}, but the certificate runs from {} to {}", written(generated).text(),
                    written(validity.start).text(), written(validity.end).text())};
}

std::optional<Refusal> check_holds_psid(const Certificate& signer, uint64_t psid) {
  const std::optional<wire::Permission> permission = signer.fields().permission_for(psid);
  if (!permission)
    return Refusal{Outcome::not_permitted, format_detail("the certificate does not hold PSID {}", psid)};
  if (permission->kind != wire::Permission::Kind::unknown) return std::nullopt;
  return Refusal{Outcome::not_permitted,
                 format_detail("the certificate's SSP for PSID {} is of an unknown kind", psid)};
}

std::optional<Refusal> check_btp_port(uint64_t psid, std::optional<uint16_t> port) {
  if (!port || wire::may_use_btp_port(psid, *port)) return std::nullopt;
  return Refusal{
      Outcome::not_permitted,
      format_detail("signed for PSID {}, but BTP port {} belongs to another service", psid, *port)};
}

std::optional<Refusal> check_regions(const Chain& chain, const Place& place,
                                     std::optional<Whereabouts>& found) {
  for (const Certificate* link : chain) {
    const std::optional<wire::Region>& region = link->fields().region;
    if (!region) continue;
    found = std::min(found.value_or(Whereabouts::inside), locate(place, *region));
    if (found != Whereabouts::outside) continue;
    const bool by_country = region->kind == wire::Region::Kind::countries;
    return Refusal{Outcome::outside_region, format_detail("{} outside the region of {}",
                                                          by_country ? "this site's country is" : "generated",
                                                          describe(*link).text())};
  }
  return std::nullopt;
}

Refusal bad_key(const Certificate& certificate) {
  return {Outcome::bad_certificate, describe(certificate) += " holds a key that is not a point of the curve"};
}

}  // namespace v2xauth::trust
