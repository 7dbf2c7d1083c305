#pragma once

#include "wire/dot2_keys.hpp"
#include "wire/dot2_permissions.hpp"
#include "wire/its_time.hpp"

namespace v2xauth::wire {

constexpr size_t hashed_id8_bytes = 8;

/// From `start` up to, but not including, `end`.
struct Validity {
  ItsTime start = 0;
  ItsTime end = 0;

  bool contains(ItsTime time) const { return start <= time && time < end; }
  bool contains(const Validity& inner) const { return start <= inner.start && inner.end <= end; }
};

/// An IEEE 1609.2 certificate. Every view points into the bytes that were read.
struct Certificate {
  ByteView encoding;
  ByteView to_be_signed;
  bool implicit = false;
  /// The issuer's HashedId8; empty if the certificate is self-signed.
  ByteView issuer;
  HashAlgorithm issuer_hash = HashAlgorithm::sha256;
  Validity validity;
  /// The encoded GeographicRegion; empty if there is none.
  ByteView region;
  Permissions permissions;
  IssuingGroups issuing;
  CurvePoint encryption_key;
  /// The verification key, or the reconstruction value of an implicit certificate.
  CurvePoint key;
  /// An extension that may restrict the holder.
  bool has_critical_extension = false;
  /// Empty in an implicit certificate.
  Signature signature;

  bool self_signed() const { return issuer.empty(); }
};

Certificate read_certificate(Reader& in);

/// The bytes that a certificate is hashed and identified by, however it was sent.
Bytes canonical_encoding(const Certificate& certificate);

}  // namespace v2xauth::wire
