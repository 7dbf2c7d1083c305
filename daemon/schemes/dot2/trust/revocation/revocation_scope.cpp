#include "schemes/dot2/trust/revocation/revocation_scope.hpp"

#include <fmt/format.h>

#include "link/services/services.hpp"

namespace v2xauth::dot2 {

std::optional<Refusal> find_scope(const wire::RevocationList& list, uint64_t psid, const Certificate& signer,
                                  bool from_operator, RevocationScope& scope) {
  const auto not_entitled = [](std::string_view reason) {
    return Refusal{Outcome::not_permitted, Detail("the list's signer ") += reason};
  };
  const bool is_authority = !signer.fields().issuing.empty();
  scope = {.authority = signer.id()};
  if (list.kind == wire::RevocationList::Kind::etsi)
    return is_authority ? std::nullopt : std::optional(not_entitled("is no authority"));

  const bool signer_is_craca = same_bytes(list.craca, signer.id());
  if (!signer_is_craca && !same_bytes(list.craca, signer.fields().issuer)) {
    return not_entitled(fmt::format("is neither its CRACA {} nor certified by it", to_hex(list.craca)));
  }
  const wire::Permission held = signer.fields().permission_for(psid).value_or(wire::Permission{});
  if (psid != link::psid::ieee_crl) {
    if (!from_operator || !signer_is_craca) return not_entitled("does not sign it with PSID 256");
  } else if (held.kind != wire::Permission::Kind::absent) {
    const auto permission = wire::read_revocation_permission(held.ssp);
    if (!permission || permission->issuer_is_craca == signer_is_craca ||
        std::find(permission->series.begin(), permission->series.end(), list.series) ==
            permission->series.end()) {
      return not_entitled(
          fmt::format("has no SSP for series {} of CRACA {}", list.series, to_hex(list.craca)));
    }
  }
  if (signer_is_craca && !is_authority && !from_operator) return not_entitled("is no authority");

  if (signer.issuer && !(signer_is_craca && is_authority)) scope.authority = signer.issuer->id();
  scope.series = list.series;
  std::copy(list.craca.begin(), list.craca.end(), scope.craca.begin());
  return std::nullopt;
}

bool is_in_scope(const RevocationScope& scope, const Chain& chain, size_t depth) {
  const wire::Certificate& fields = chain[depth].fields();
  const auto is_named = [&](ByteView id) {
    return same_bytes(fields.craca, id.last(wire::hashed_id3_bytes));
  };
  if (scope.series &&
      (scope.series != fields.crl_series || !(is_named(scope.authority) || is_named(scope.craca)))) {
    return false;
  }
  return std::any_of(chain.begin() + depth, chain.end(),
                     [&](const Certificate* link) { return link->is_known_as(scope.authority); });
}

}  // namespace v2xauth::dot2
