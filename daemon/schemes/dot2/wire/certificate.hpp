#pragma once

#include "link/its_time.hpp"
#include "schemes/dot2/wire/keys.hpp"
#include "schemes/dot2/wire/permissions.hpp"
#include "schemes/dot2/wire/region.hpp"

namespace v2xauth::dot2::wire {

constexpr size_t hashed_id3_bytes = 3;
constexpr size_t hashed_id8_bytes = 8;
constexpr size_t linkage_value_bytes = 9;

/// From `start` up to, but not including, `end`.
struct Validity {
  link::ItsTime start = 0;
  link::ItsTime end = 0;

  bool contains(link::ItsTime time) const { return start <= time && time < end; }
  bool contains(const Validity& inner) const { return start <= inner.start && inner.end <= end; }
};

/// LinkageData, which lets one CRL entry revoke all of a device's pseudonym certificates.
struct Linkage {
  uint16_t period = 0;
  ByteView value;
  uint32_t group_index = 0;
  /// Empty if the device is in no group.
  ByteView group_value;
};

/// A Certificate of IEEE 1609.2, clause 6.4.2. Every view points into the bytes that were read.
struct Certificate {
  ByteView encoding;
  ByteView to_be_signed;
  bool implicit = false;
  /// The issuer's HashedId8; empty if the certificate is self-signed.
  ByteView issuer;
  HashAlgorithm issuer_hash = HashAlgorithm::sha256;
  /// The CertificateId. At most one of these four fields is set.
  std::string_view name;
  std::optional<Linkage> linkage;
  std::optional<ByteView> binary_id;
  bool has_unknown_id = false;
  /// cracaId and crlSeries, which identify the CRLs that can revoke this certificate.
  ByteView craca;
  uint16_t crl_series = 0;
  Validity validity;
  std::optional<Region> region;
  Permissions permissions;
  IssuingGroups issuing;
  IssuingGroups requesting;
  CurvePoint encryption_key;
  /// The verification key, or the reconstruction value of an implicit certificate.
  CurvePoint key;
  /// The certificate has an unsupported extension that may restrict its holder.
  bool has_critical_extension = false;
  /// Empty in an implicit certificate.
  Signature signature;

  bool self_signed() const { return issuer.empty(); }
  std::optional<Permission> permission_for(uint64_t psid) const {
    return permissions.find([&](const Permission& held) { return held.psid == psid; });
  }
};

Certificate read_certificate(Reader& in);
using Certificates = coer::List<read_certificate>;

/// Returns the canonical encoding (IEEE 1609.2, clause 6.1.2), by which a certificate is hashed and named.
Bytes canonical_encoding(const Certificate& certificate);
/// Like canonical_encoding(), but reuses the caller's buffer.
void write_canonical_encoding(const Certificate& certificate, Bytes& canonical);

}  // namespace v2xauth::dot2::wire
