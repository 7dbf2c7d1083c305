#pragma once

#include <openssl/types.h>

#include <memory>

#include "base/ipv6.hpp"
#include "base/time.hpp"

/// What routers' certificates and their revocation lists say. OpenSSL reads them.
namespace v2xauth::send::x509 {

using Certificate = std::shared_ptr<X509>;
using RevocationList = std::shared_ptr<X509_CRL>;
/// From a certificate up to its anchor.
using Chain = std::vector<Certificate>;

/// Whether the bytes start as the DER of either does, which no text can.
bool starts_like_der(ByteView bytes);
/// Whether they go on as a revocation list does, though they may be damaged.
bool starts_like_revocation_list(ByteView bytes);

/// These take one from the front of `der`, or return null and leave it.
Certificate take_certificate(ByteView& der);
RevocationList take_revocation_list(ByteView& der);

Bytes der_of(const Certificate& certificate);
Bytes der_of(const RevocationList& list);

std::string subject_of(const Certificate& certificate);
std::string issuer_of(const Certificate& certificate);
/// Its SubjectPublicKeyInfo.
Bytes key_of(const Certificate& certificate);
bool is_named_as_issuer(const Certificate& issuer, const Certificate& certificate);
bool is_self_signed(const Certificate& certificate);

/// Limits included.
struct Validity {
  WallTime from = WallTime::min();
  WallTime until = WallTime::max();
};
/// When all of them are valid. A time that cannot be read makes that never.
Validity validity_of(const Chain& chain);

/// The first certificate's IPv6 unicast addresses by RFC 3779, with what it inherits.
std::vector<Ipv6Range> addresses_of(const Chain& chain);
/// Whether it has that extension, and the key usages that RFC 6494 gives a router.
bool is_for_a_router(const Certificate& certificate);

/// Has OpenSSL check the chain, all but its times. Where OpenSSL finds a shorter way to the same anchor,
/// `chain` becomes that.
struct Check {
  bool holds = false;
  /// Why not. It is empty if the certificates only do not belong together.
  std::string problem;
};
Check check_chain(Chain& chain);

bool has_signed(const Certificate& issuer, const RevocationList& list);
bool is_listed(const RevocationList& list, const Certificate& certificate);
/// By its name, and by its key identifier if the list has one.
bool is_named_as_issuer(const Certificate& issuer, const RevocationList& list);
bool have_one_issuer(const RevocationList& a, const RevocationList& b);
std::optional<WallTime> this_update_of(const RevocationList& list);
std::optional<WallTime> next_update_of(const RevocationList& list);

}  // namespace v2xauth::send::x509
