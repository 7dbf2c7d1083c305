#include "schemes/dot2/trust/chain_rules.hpp"

#include "base/format_detail.hpp"
#include "schemes/dot2/trust/regions/region.hpp"

namespace v2xauth::dot2 {
namespace {

Refusal bad(const Certificate& certificate, std::string_view problem) {
  return {Outcome::bad_certificate, (describe(certificate) += " ") += problem};
}

/// `issuer` is null at the top of a chain that reaches no anchor.
const char* unhandled_feature(const wire::Certificate& subject, const wire::Certificate* issuer) {
  if (subject.has_critical_extension) return "has an extension that is not handled";
  if (issuer == nullptr) return nullptr;
  if (issuer->implicit && !issuer->issuing.empty())
    return "comes from an implicit authority, which is not handled";
  if (subject.issuer_hash != facts_of(issuer->key.curve).hash) {
    return "names a hash that is not as wide as its issuer's curve";
  }
  if (subject.implicit && has_384_bits(issuer->key.curve))
    return "is implicit, but its issuer's curve has 384 bits";
  return nullptr;
}

std::optional<Refusal> check_delegation(const Chain& chain, size_t depth) {
  const wire::Certificate& subject = chain[depth].fields();
  if (const char* problem = invalid_field(subject)) return bad(chain[depth], problem);
  if (depth + 1 == chain.size()) return std::nullopt;
  const auto exceeds = [&](const wire::IssuingGroup& group) {
    return !may_delegate(chain[depth + 1].fields().issuing, group);
  };
  if (subject.issuing.any(exceeds))
    return bad(chain[depth], "claims issuing permissions that its issuer lacks");
  for (size_t above = depth + 1; subject.region && above < chain.size(); ++above) {
    const std::optional<wire::Region>& outer = chain[above].fields().region;
    if (outer && reaches_outside(*subject.region, *outer)) {
      return bad(chain[depth],
                 Detail("has a region that reaches outside that of ") += describe(chain[above]));
    }
  }
  return std::nullopt;
}

std::optional<Refusal> check_grants(const Chain& chain) {
  for (size_t depth = 1; depth < chain.size(); ++depth) {
    for (const wire::Permission& permission : chain[0].fields().permissions) {
      if (grants(chain[depth].fields().issuing, permission, depth)) continue;
      return bad(chain[depth], format_detail("may not grant PSID {} with this SSP at chain length {}",
                                             permission.psid, depth));
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Refusal> check_links(const Chain& chain) {
  for (size_t depth = 0; depth < chain.size(); ++depth) {
    const Certificate& subject = chain[depth];
    const Certificate* issuer = depth + 1 < chain.size() ? &chain[depth + 1]
                                : subject.is_anchor      ? &subject
                                                         : nullptr;
    if (const char* problem =
            unhandled_feature(subject.fields(), issuer != nullptr ? &issuer->fields() : nullptr)) {
      return Refusal{Outcome::unsupported, (describe(subject) += " ") += problem};
    }
  }
  for (size_t depth = 0; depth < chain.size(); ++depth) {
    const Certificate& subject = chain[depth];
    if (subject.fields().key.form == wire::CurvePoint::Form::x_only)
      return bad(subject, "holds an x alone, which is no key");
    if (depth + 1 == chain.size()) break;
    const wire::Certificate& issuer = chain[depth + 1].fields();
    if (issuer.issuing.empty()) return bad(subject, "comes from a certificate without issuing permissions");
    if (!issuer.validity.contains(subject.fields().validity)) {
      return bad(subject, "is valid outside its issuer's validity period");
    }
  }
  return std::nullopt;
}

std::optional<Refusal> check_known_signatures(const Chain& chain) {
  const Certificate* forged = nullptr;
  for (const Certificate* link : chain.signed_links()) {
    if (link->signature_state == Certificate::SignatureState::invalid) forged = link;
  }
  if (forged == nullptr) return std::nullopt;
  if (forged->is_anchor) return bad(*forged, "has a wrong self-signature");
  return bad(*forged, format_detail("was not signed by {}, which it names as its issuer",
                                    hex_detail(forged->issuer->id()).text()));
}

// A chain without an anchor can grow later, so these results are cached by chain length.

std::optional<Refusal> check_delegations(const Chain& chain) {
  // Check from the top down, so that no certificate is compared with a CA that exceeds its own permissions.
  for (size_t depth = chain.size(); depth-- > 0;) {
    Certificate::CachedCheck& finding = chain[depth].delegation;
    const size_t length = chain.size() - depth;
    if (!finding.is_valid_for(length)) finding.set(length, check_delegation(chain, depth));
    if (auto refusal = finding.refusal()) return refusal;
  }
  return std::nullopt;
}

std::optional<Refusal> check_signing_permissions(const Chain& chain) {
  Certificate::CachedCheck& finding = chain[0].signing_permissions;
  if (!finding.is_valid_for(chain.size())) {
    const std::optional<Refusal> refusal = check_delegations(chain);
    finding.set(chain.size(), refusal ? refusal : check_grants(chain));
  }
  return finding.refusal();
}

}  // namespace v2xauth::dot2
