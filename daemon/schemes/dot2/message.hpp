#pragma once

#include "scheme/policy.hpp"
#include "scheme/scheme.hpp"
#include "schemes/dot2/settings.hpp"
#include "schemes/dot2/trust/chain.hpp"
#include "schemes/dot2/wire/signed_data.hpp"

namespace v2xauth::dot2 {

/// One packet of signed data, and the checks that need no arithmetic.
class Dot2Message {
 public:
  /// Fills in all of the record that does not depend on the signer.
  Dot2Message(const wire::SignedData& data, scheme::Packet& packet);

  /// Why it is `malformed` or `unsupported`, if so.
  const std::optional<Refusal>& fault() const { return fault_; }

  /// Set if it is a revocation list.
  const std::optional<wire::RevocationList>& list() const { return list_; }

  /// For a message without a fault, the checks from validity to freshness in the order of their outcomes.
  /// Fills in the rest of the record, and the replay_entry's times.
  std::optional<Refusal> check_under(const Chain& chain, const scheme::Policy& policy,
                                     const Settings& settings, Atlas& atlas);

 private:
  bool has_geonetworking_headers() const;
  std::optional<Refusal> read_content();
  std::optional<Refusal> check_permission(const Certificate& signer, const scheme::Policy& policy,
                                          const Settings& settings);
  std::optional<Refusal> check_place(const Chain& chain, const Site& site, Atlas& atlas);
  std::optional<Refusal> check_time(const Certificate& signer, const scheme::Policy& policy,
                                    WallTime generated);

  const wire::SignedData& data_;
  scheme::Packet& packet_;
  const link::Service& service_;
  std::optional<wire::RevocationList> list_;
  std::optional<link::ItsTime> generated_;
  std::optional<link::ItsTime> expiry_;
  std::optional<link::Position> position_;
  std::optional<Refusal> fault_;
};

}  // namespace v2xauth::dot2
