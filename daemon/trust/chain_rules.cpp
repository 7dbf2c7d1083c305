#include "trust/chain_rules.hpp"

#include <fmt/format.h>

#include "trust/permissions.hpp"

namespace v2xauth::trust {
namespace {

/// `link` is 0 for the signer, whose id is in the record already and should stay out of logs.
std::string describe(const Chain& chain, size_t link) {
  return link == 0 ? "the certificate" : "authority " + chain[link]->name();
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

std::optional<std::string> excess_over_issuer(const wire::Certificate& subject,
                                              const wire::Certificate& issuer) {
  if (issuer.issuing.empty()) return "comes from a certificate without issuing permissions";
  if (!issuer.validity.contains(subject.validity)) return "is valid outside its issuer's validity period";
  if (subject.issuing.any(
          [&](const wire::IssuingGroup& group) { return !may_delegate(issuer.issuing, group); })) {
    return "claims issuing permissions that its issuer lacks";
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
  for (size_t link = 0; link < chain.size(); ++link) {
    if (const auto problem = unhandled_feature(chain[link]->fields())) {
      return Refusal{Outcome::unsupported, describe(chain, link) + " " + *problem};
    }
  }
  for (size_t link = 0; link < chain.size(); ++link) {
    std::optional<std::string> problem;
    if (!chain[link]->key()) {
      problem = "holds a key that is not a point of the curve";
    } else if (link + 1 < chain.size()) {
      problem = excess_over_issuer(chain[link]->fields(), chain[link + 1]->fields());
    }
    if (problem) return Refusal{Outcome::bad_certificate, describe(chain, link) + " " + *problem};
  }
  return std::nullopt;
}

std::optional<Refusal> check_signer_permissions(const Chain& chain) {
  for (size_t depth = 1; depth < chain.size(); ++depth) {
    for (const wire::Permission& permission : chain.front()->fields().permissions) {
      if (grants(chain[depth]->fields().issuing, permission, depth)) continue;
      return Refusal{Outcome::bad_certificate,
                     fmt::format("{} may not grant PSID {} with this SSP at chain length {}",
                                 describe(chain, depth), permission.psid, depth)};
    }
  }
  return std::nullopt;
}

Refusal bad_signature_on(const Certificate& certificate) {
  if (certificate.is_anchor) {
    return {Outcome::bad_certificate,
            fmt::format("the self-signature of anchor {} is wrong", certificate.name())};
  }
  const bool is_authority = !certificate.fields().issuing.empty();
  return {Outcome::bad_certificate,
          fmt::format("{} was not signed by {}, which it names as its issuer",
                      is_authority ? "authority " + certificate.name() : "the certificate",
                      certificate.issuer->name())};
}

}  // namespace v2xauth::trust
