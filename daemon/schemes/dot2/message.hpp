#pragma once

#include "scheme/policy.hpp"
#include "scheme/scheme.hpp"
#include "schemes/dot2/trust/chain.hpp"
#include "schemes/dot2/wire/signed_data.hpp"

namespace v2xauth::schemes {

/// One packet of signed data, and the checks that need no arithmetic.
class Dot2Message {
 public:
  /// Fills in all of the record that does not depend on the signer.
  Dot2Message(const wire::SignedData& data, Packet& packet);

  /// Why it is `malformed` or `unsupported`, if so.
  const std::optional<Refusal>& fault() const { return fault_; }

  /// Set if it is a revocation list.
  const std::optional<wire::RevocationList>& list() const { return list_; }

  /// For a message without a fault, the checks from validity to freshness in the order of their outcomes.
  /// Fills in the rest of the record, and the sighting's times.
  std::optional<Refusal> check_under(const trust::Chain& chain, const Policy& policy, trust::Atlas& atlas);

 private:
  bool has_geonetworking_headers() const;
  std::optional<Refusal> read_content();
  std::optional<Refusal> check_permission(const trust::Certificate& signer, const Policy& policy);
  std::optional<Refusal> check_place(const trust::Chain& chain, const trust::Site& site, trust::Atlas& atlas);
  std::optional<Refusal> check_time(const trust::Certificate& signer, const Policy& policy);

  const wire::SignedData& data_;
  Packet& packet_;
  const wire::Service& service_;
  std::optional<wire::RevocationList> list_;
  std::optional<wire::ItsTime> generated_;
  std::optional<wire::ItsTime> expiry_;
  std::optional<wire::Position> position_;
  std::optional<Refusal> fault_;
};

}  // namespace v2xauth::schemes
