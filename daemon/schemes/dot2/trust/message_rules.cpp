#include "schemes/dot2/trust/message_rules.hpp"

#include "base/format_detail.hpp"
#include "crypto/curve_facts.hpp"

namespace v2xauth::dot2 {
namespace {

bool has_wrong_y(const wire::CurvePoint& point, Curve curve) {
  return !point.y().empty() && (point.x.size() != number_bytes(curve) ||
                                !crypto::is_on_curve(curve, crypto::to_curve_number(curve, point.x),
                                                     crypto::to_curve_number(curve, point.y())));
}

bool has_wrong_y(const wire::CurvePoint& point) { return has_wrong_y(point, point.curve); }

Refusal wrong_y(Outcome outcome) {
  return {outcome, "a point's y is not on the curve; the packet may have been altered"};
}

bool is_the_same(const wire::Certificate& attached, const Certificate& link) {
  return same_bytes(attached.encoding, link.fields().encoding) ||
         same_bytes(wire::canonical_encoding(attached), link.fields().encoding);
}

}  // namespace

std::optional<Refusal> check_form(const wire::SignedData& data) {
  const Curve curve = data.signature.curve();
  if (data.hash != facts_of(curve).hash) {
    return Refusal{Outcome::unsupported,
                   format_detail("{} is handled with SHA-{} only", name_of(curve), 8 * number_bytes(curve))};
  }
  if (data.signer_digest.empty() && data.certificates.empty())
    return Refusal{Outcome::unsupported, "the signer is \"self\""};
  if (data.header.is_handshake) {
    return Refusal{Outcome::unsupported, "the message belongs to a handshake, not to an application"};
  }
  if (has_wrong_y(data.signature.r) || has_wrong_y(data.header.encryption_key))
    return wrong_y(Outcome::malformed);
  return std::nullopt;
}

std::optional<Refusal> check_profile(const link::Service& service, const wire::SignedData& data) {
  using Profile = link::Service::Profile;
  const wire::HeaderInfo& header = data.header;
  const auto against_profile = [&](const char* rule) {
    return Refusal{Outcome::not_permitted,
                   format_detail("by ETSI TS 103 097, PSID {} {}", service.psid, rule)};
  };
  if (service.is_etsi() && header.has_ieee_request)
    return against_profile("has no p2pcdLearningRequest or missingCrlIdentifier");
  // Header extensions are allowed. They only request certificates and lists, and real cars often send them.
  if (service.profile == Profile::generic || service.profile == Profile::bsm) return std::nullopt;
  if (header.expiry_time) return against_profile("has no expiry time");
  if (header.has_encryption_key) return against_profile("has no encryption key");
  if (service.profile == Profile::cam && header.has_location)
    return against_profile("has no generation location");
  if (service.profile == Profile::denm && !header.generation_location)
    return against_profile("must have a generation location");
  if (service.profile == Profile::denm && data.certificates.empty())
    return against_profile("must have its certificate attached");
  return std::nullopt;
}

std::optional<Refusal> check_unsigned_parts(const wire::SignedData& data, const Chain& chain) {
  // Nearly every packet has a digest, or one certificate in canonical form.
  if (data.certificates.empty() || same_bytes(data.certificates.encoding(), chain[0].fields().encoding))
    return std::nullopt;
  size_t depth = 0;
  ByteView issuer_named;
  for (const wire::Certificate& attached : data.certificates) {
    // Above the top of a chain without an anchor, only the issuer's HashedId8 can be compared.
    const bool belongs =
        depth < chain.size()
            ? depth == 0 || is_the_same(attached, chain[depth])
            : same_bytes(issuer_named, hashed_id8(wire::canonical_encoding(attached), attached.key.curve));
    if (!belongs) {
      return Refusal{
          Outcome::bad_certificate,
          "an attached certificate is not the issuer of the one before it; the packet may have been altered"};
    }
    // A reconstruction value lies on the issuer's curve.
    const bool is_on_issuers_curve = attached.implicit && depth + 1 < chain.size();
    if (has_wrong_y(attached.key,
                    is_on_issuers_curve ? chain[depth + 1].fields().key.curve : attached.key.curve) ||
        has_wrong_y(attached.encryption_key) || has_wrong_y(attached.signature.r))
      return wrong_y(Outcome::bad_certificate);
    issuer_named = attached.issuer;
    ++depth;
  }
  return std::nullopt;
}

std::optional<Refusal> check_still_anchored(const Chain& chain, WallTime present) {
  const Certificate& root = chain.top();
  if (present < root.anchored.from) {
    return Refusal{Outcome::unknown_issuer,
                   format_detail("the electors' list that approves root {} takes effect at {}",
                                 hex_detail(root.id()).text(), time_detail(root.anchored.from).text())};
  }
  if (present < root.anchored.until) return std::nullopt;
  return Refusal{
      Outcome::unknown_issuer,
      format_detail("the manager or list that approves root {} ended at {}; run `v2xauth trust update`",
                    hex_detail(root.id()).text(), time_detail(root.anchored.until).text())};
}

std::optional<Refusal> check_validity(const Certificate& signer, link::ItsTime generated) {
  const wire::Validity& validity = signer.fields().validity;
  if (validity.contains(generated)) return std::nullopt;
  const auto written = [](link::ItsTime time) { return time_detail(link::to_wall_time(time)); };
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
  if (!port || link::service_of(psid).may_use_btp_port(*port)) return std::nullopt;
  return Refusal{
      Outcome::not_permitted,
      format_detail("signed for PSID {}, but BTP port {} belongs to another service", psid, *port)};
}

std::optional<Refusal> check_regions(const Chain& chain, const Place& place,
                                     std::optional<Containment>& found) {
  const Certificate* undecided = nullptr;
  for (const Certificate* link : chain) {
    const std::optional<wire::Region>& region = link->fields().region;
    if (!region) continue;
    const Containment here = locate(place, *region);
    if (!found || here != Containment::inside) found = here;
    if (here == Containment::unknown && undecided == nullptr) undecided = link;
    if (here != Containment::outside) continue;
    return Refusal{
        Outcome::outside_region,
        format_detail("{} outside the region of {}", place.signed_position ? "generated" : "this site is",
                      describe(*link).text())};
  }
  if (undecided == nullptr) return std::nullopt;
  const bool by_country = undecided->fields().region.value().kind == wire::Region::Kind::countries;
  return Refusal{
      Outcome::outside_region,
      format_detail("nothing says whether it was generated in the region of {}; set {}",
                    describe(*undecided).text(), by_country ? "site.country or --country" : "site.position")};
}

Refusal bad_key(const Certificate& certificate) {
  return {Outcome::bad_certificate, describe(certificate) += " holds a key that is not a point of the curve"};
}

}  // namespace v2xauth::dot2
