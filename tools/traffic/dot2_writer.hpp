#pragma once

#include "crypto/signing_key.hpp"
#include "wire/its_time.hpp"

/// Writes IEEE 1609.2 certificates and signed data, explicit and on P-256.
namespace v2xauth::traffic {

struct PermissionSpec {
  uint64_t psid;
  std::optional<Bytes> bitmap_ssp;
};

struct RangeSpec {
  uint64_t psid;
  /// Both are empty if any SSP may be granted.
  Bytes bitmap_value;
  Bytes bitmap_mask;
};

struct IssuingSpec {
  /// Empty means all PSIDs.
  std::vector<RangeSpec> ranges;
  int8_t min_chain_length = 1;
  int8_t chain_length_range = 0;
};

struct CertificateSpec {
  /// A pseudonym has none.
  std::string name;
  /// Rounded down to a second.
  wire::ItsTime start = 0;
  /// Above 65,535, rounded down to whole years.
  uint32_t hours = 0;
  std::vector<PermissionSpec> permissions;
  std::vector<IssuingSpec> issuing;
};

/// A certificate in canonical form, with its private key.
struct Credential {
  crypto::SigningKey key;
  Bytes certificate;
};

/// Certifies a new key. Without an issuer, the certificate is self-signed.
Credential issue(const CertificateSpec& spec, const Credential* issuer);

struct MessageSpec {
  uint64_t psid = 0;
  Bytes payload;
  std::optional<wire::ItsTime> generated;
  std::optional<wire::ItsTime> expiry;
  /// Otherwise the signer is named by digest.
  bool with_certificate = true;
};

Bytes sign_message(const MessageSpec& spec, const Credential& signer);

}  // namespace v2xauth::traffic
