#pragma once

#include "link/services/services.hpp"
#include "schemes/dot2/trust/chain.hpp"
#include "schemes/dot2/trust/regions/region.hpp"
#include "schemes/dot2/wire/signed_data.hpp"

/// The rules for valid signed data (IEEE 1609.2, clause 5.2), for messages and lists alike.
namespace v2xauth::dot2 {

/// Refuses unsupported algorithms and signer kinds, handshake PDUs, and header points off the curve.
std::optional<Refusal> check_form(const wire::SignedData& data);

/// Checks the header and signer against the service's profile (ETSI TS 103 097, clauses 5.2 and 7.1).
std::optional<Refusal> check_profile(const link::Service& service, const wire::SignedData& data);

/// No signature covers the attached certificates after the signer's, or a point's y coordinate. Anyone could
/// alter them in a captured packet, so they must match the chain and the curve exactly.
std::optional<Refusal> check_unsigned_parts(const wire::SignedData& data, const Chain& chain);

/// Refuses a chain outside its root's AnchorPeriod.
std::optional<Refusal> check_still_anchored(const Chain& chain, WallTime present);

std::optional<Refusal> check_validity(const Certificate& signer, link::ItsTime generated);

std::optional<Refusal> check_holds_psid(const Certificate& signer, uint64_t psid);

std::optional<Refusal> check_btp_port(uint64_t psid, std::optional<uint16_t> port);

/// Requires that `place` is known to lie in every region of the chain. Sets `found` if there is a region.
std::optional<Refusal> check_regions(const Chain& chain, const Place& place,
                                     std::optional<Containment>& found);

/// Returns the refusal for a certificate whose key got the verdict `bad_key`.
Refusal bad_key(const Certificate& certificate);

}  // namespace v2xauth::dot2
