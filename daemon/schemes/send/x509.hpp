#pragma once

#include <openssl/types.h>

#include <memory>

#include "base/ipv6.hpp"
#include "base/time.hpp"

/// Reads and checks routers' X.509 certificates and CRLs with OpenSSL.
namespace v2xauth::send::x509 {

using Certificate = std::shared_ptr<X509>;
using RevocationList = std::shared_ptr<X509_CRL>;
/// A path, from a certificate up to its trust anchor.
using Chain = std::vector<Certificate>;

/// Whether the bytes start like a DER CRL, even a damaged one.
bool starts_like_revocation_list(ByteView bytes);

/// Both parse one object and advance `der` past it. On failure they return null and leave `der` unchanged.
Certificate take_certificate(ByteView& der);
RevocationList take_revocation_list(ByteView& der);

Bytes der_of(const Certificate& certificate);
Bytes der_of(const RevocationList& list);

std::string subject_of(const Certificate& certificate);
std::string issuer_of(const Certificate& certificate);
/// Returns the certificate's SubjectPublicKeyInfo.
Bytes key_of(const Certificate& certificate);
bool is_named_as_issuer(const Certificate& issuer, const Certificate& certificate);
bool is_self_signed(const Certificate& certificate);

/// A validity period, including both ends.
struct Validity {
  WallTime from = WallTime::min();
  WallTime until = WallTime::max();
};
/// Returns the period in which all certificates are valid. An unreadable time makes that period empty.
Validity validity_of(const Chain& chain);

/// The first certificate's IPv6 unicast addresses by RFC 3779, with what it inherits.
std::vector<Ipv6Range> addresses_of(const Chain& chain);
/// Whether the certificate has RFC 3779's address extension, and RFC 6494's key usages for a router.
bool is_for_a_router(const Certificate& certificate);

/// check_chain() validates a path with OpenSSL, except for its times. If OpenSSL finds a shorter path to the
/// same anchor, `chain` is replaced by that path.
struct Check {
  bool holds = false;
  /// Why the path is invalid. Empty if the certificates simply do not form a chain.
  std::string problem;
};
Check check_chain(Chain& chain);

bool has_signed(const Certificate& issuer, const RevocationList& list);
bool is_listed(const RevocationList& list, const Certificate& certificate);
/// Whether the CRL names `issuer`, by subject name and, if the CRL has one, by authority key identifier.
bool is_named_as_issuer(const Certificate& issuer, const RevocationList& list);
bool have_one_issuer(const RevocationList& a, const RevocationList& b);
std::optional<WallTime> this_update_of(const RevocationList& list);
std::optional<WallTime> next_update_of(const RevocationList& list);

}  // namespace v2xauth::send::x509
