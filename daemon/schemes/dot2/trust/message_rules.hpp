#pragma once

#include "link/services/services.hpp"
#include "schemes/dot2/trust/chain.hpp"
#include "schemes/dot2/trust/regions/region.hpp"
#include "schemes/dot2/wire/signed_data.hpp"

/// What signed data must keep to under its signer, whether it is a message or a list.
namespace v2xauth::dot2 {

/// Its algorithms and its kind of signer are handled.
std::optional<Refusal> check_form(const wire::SignedData& data);

/// The header and the signer are as the service's profile has them (ETSI TS 103 097, clauses 5.2 and 7.1).
std::optional<Refusal> check_profile(const link::Service& service, const wire::SignedData& data);

/// No signature covers the certificates behind the signer's, or a point's y. Anyone could change them in a
/// packet that they have heard, so they must be the only ones that fit the chain and the curve.
std::optional<Refusal> check_unsigned_parts(const wire::SignedData& data, const Chain& chain);

/// A manager whose certificate has ended makes no anchors.
std::optional<Refusal> check_still_anchored(const Chain& chain, WallTime present);

std::optional<Refusal> check_validity(const Certificate& signer, link::ItsTime generated);

std::optional<Refusal> check_holds_psid(const Certificate& signer, uint64_t psid);

std::optional<Refusal> check_btp_port(uint64_t psid, std::optional<uint16_t> port);

/// The place must lie in every region of the chain, and be known to. `found` stays absent if there is none.
std::optional<Refusal> check_regions(const Chain& chain, const Place& place,
                                     std::optional<Containment>& found);

/// For a job under the certificate's key whose verdict was `bad_key`.
Refusal bad_key(const Certificate& certificate);

}  // namespace v2xauth::dot2
