#include "trust/chain_rules.hpp"

#include <fmt/format.h>

#include <utility>

#include "trust/permissions.hpp"

namespace v2xauth::trust {
namespace {

/// A vehicle's id is in the record already, and should stay out of logs.
std::string describe(const Certificate& certificate) {
  return certificate.fields().issuing.empty() ? "the certificate" : "authority " + certificate.name();
}

Refusal bad(const Certificate& certificate, std::string_view problem) {
  return {Outcome::bad_certificate, fmt::format("{} {}", describe(certificate), problem)};
}

std::optional<std::string> unhandled_key(const wire::Certificate& fields) {
  if (fields.implicit) return "is implicit (ECQV), and only explicit certificates are handled";
  if (fields.key.curve == wire::Curve::nist_p256) return std::nullopt;
  return fmt::format("has a {} key, and only NIST P-256 is handled", name_of(fields.key.curve));
}

std::optional<std::string> unhandled_feature(const wire::Certificate& fields) {
  if (auto key = unhandled_key(fields)) return key;
  if (fields.signature.curve() != wire::Curve::nist_p256 ||
      fields.issuer_hash != wire::HashAlgorithm::sha256) {
    return "is not signed with NIST P-256 and SHA-256, the only pair that is handled";
  }
  if (!fields.region.empty()) return "is limited to a region, and regions are not handled";
  if (fields.has_critical_extension) return "has an extension that is not handled";
  return std::nullopt;
}

std::optional<Refusal> check_grants(const Certificate& signer) {
  size_t depth = 1;
  for (const Certificate* above = signer.issuer.get(); above != nullptr;
       above = above->issuer.get(), ++depth) {
    for (const wire::Permission& permission : signer.fields().permissions) {
      if (grants(above->fields().issuing, permission, depth)) continue;
      return bad(*above, fmt::format("may not grant PSID {} with this SSP at chain length {}",
                                     permission.psid, depth));
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Refusal> check_key_is_handled(const Certificate& certificate) {
  const auto problem = unhandled_key(certificate.fields());
  if (!problem) return std::nullopt;
  return Refusal{Outcome::unsupported, "the certificate " + *problem};
}

std::optional<Refusal> check_links(const Chain& chain) {
  for (const CertificatePtr& link : chain) {
    if (const auto problem = unhandled_feature(link->fields())) {
      return Refusal{Outcome::unsupported, describe(*link) + " " + *problem};
    }
  }
  for (size_t i = 0; i < chain.size(); ++i) {
    const Certificate& subject = *chain[i];
    if (!subject.key()) return bad(subject, "holds a key that is not a point of the curve");
    if (subject.is_anchor) break;
    const wire::Certificate& issuer = chain[i + 1]->fields();
    if (issuer.issuing.empty()) return bad(subject, "comes from a certificate without issuing permissions");
    if (!issuer.validity.contains(subject.fields().validity)) {
      return bad(subject, "is valid outside its issuer's validity period");
    }
  }
  return std::nullopt;
}

std::optional<Refusal> check_known_signatures(const Certificate& lowest) {
  const Certificate* forged = nullptr;
  for (const Certificate* link = &lowest; link != nullptr; link = link->issuer.get()) {
    if (link->signature_state == Certificate::SignatureState::invalid) forged = link;
  }
  if (forged == nullptr) return std::nullopt;
  if (forged->is_anchor) return bad(*forged, "has a wrong self-signature");
  return bad(*forged,
             fmt::format("was not signed by {}, which it names as its issuer", forged->issuer->name()));
}

std::optional<Refusal> check_delegations(Certificate& lowest) {
  for (Certificate* link = &lowest; link->issuer; link = link->issuer.get()) {
    const auto exceeds = [&](const wire::IssuingGroup& group) {
      return !may_delegate(link->issuer->fields().issuing, group);
    };
    if (!std::exchange(link->delegation.known, true) && link->fields().issuing.any(exceeds)) {
      link->delegation.refusal = bad(*link, "claims issuing permissions that its issuer lacks");
    }
    if (link->delegation.refusal) return link->delegation.refusal;
  }
  return std::nullopt;
}

const std::optional<Refusal>& check_signing_permissions(Certificate& signer) {
  Certificate::Finding& finding = signer.signing_permissions;
  if (!std::exchange(finding.known, true)) {
    finding.refusal = check_delegations(signer);
    if (!finding.refusal) finding.refusal = check_grants(signer);
  }
  return finding.refusal;
}

}  // namespace v2xauth::trust
