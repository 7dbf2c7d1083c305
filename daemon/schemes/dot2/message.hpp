#pragma once

#include "link/geography/atlas.hpp"
#include "scheme/policy.hpp"
#include "scheme/scheme.hpp"
#include "schemes/dot2/settings.hpp"
#include "schemes/dot2/trust/chain.hpp"
#include "schemes/dot2/wire/signed_data.hpp"

namespace v2xauth::dot2 {

/// One IEEE 1609.2 signed message, with the checks that need no cryptography.
class Dot2Message {
 public:
  /// Fills in all of the record that does not depend on the signer.
  Dot2Message(const wire::SignedData& data, scheme::Packet& packet);

  /// Returns why the message is `malformed` or `unsupported`, if it is.
  const std::optional<Refusal>& fault() const { return fault_; }

  /// Returns the content, if the message is a revocation list (CRL).
  const std::optional<wire::RevocationList>& list() const { return list_; }

  /// Checks a fault-free message under its signer's chain (IEEE 1609.2, clause 5.2), from validity to
  /// freshness, in the order of the outcomes. Fills in the rest of the record and the replay entry's times.
  /// Without `atlas`, regions are left for check_deferred_place().
  std::optional<Refusal> check_with_chain(const Chain& chain, const scheme::Policy& policy,
                                          const Settings& settings, link::Atlas* atlas);
  std::optional<Refusal> check_deferred_place(const Chain& chain, const scheme::Policy& policy,
                                              link::Atlas& atlas) {
    return is_place_deferred_ ? check_place(chain, policy, atlas) : std::nullopt;
  }
  /// Adds to `lack_of_issuer` what else would fail once the issuer is there, as far as the signer alone
  /// shows.
  void foresee(const Certificate& signer, const scheme::Policy& policy, const Settings& settings,
               Refusal& lack_of_issuer);

 private:
  bool has_geonetworking_headers() const;
  std::optional<Refusal> read_content();
  std::optional<Refusal> check_permission(const Certificate& signer, const scheme::Policy& policy,
                                          const Settings& settings);
  std::optional<Refusal> check_place(const Chain& chain, const scheme::Policy& policy, link::Atlas& atlas);
  std::optional<Refusal> check_time(const Certificate& signer, const scheme::Policy& policy,
                                    WallTime generated);

  const wire::SignedData& data_;
  scheme::Packet& packet_;
  const link::Service& service_;
  bool is_place_deferred_ = false;
  std::optional<wire::RevocationList> list_;
  std::optional<link::ItsTime> generated_;
  std::optional<link::ItsTime> expiry_;
  std::optional<link::Position> position_;
  std::optional<Refusal> fault_;
};

/// Handles a packet refused as `unsigned`. If the operator has opted in for its service, this fills in the
/// record and turns the refusal into a label. `content` is what a signature would have covered.
void admit_unsigned(scheme::Packet& packet, ByteView content, const scheme::Policy& policy);

}  // namespace v2xauth::dot2
