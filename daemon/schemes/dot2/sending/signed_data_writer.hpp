#pragma once

#include "link/writer.hpp"
#include "schemes/dot2/sending/credential.hpp"

/// Writes the signed data of IEEE 1609.2.
namespace v2xauth::dot2 {

struct MessageSpec {
  uint64_t psid = 0;
  Bytes payload;
  std::optional<link::ItsTime> generated;
  std::optional<link::ItsTime> expiry;
  /// If false, the SignerIdentifier is the certificate's digest.
  bool with_certificate = true;
  std::optional<link::Position> location;
  /// In metres above the WGS 84 ellipsoid, from -409.5 to 6143.9.
  double elevation = 0;
  /// The HashedId3 of each certificate that the sender lacks, one after another.
  Bytes inline_request;
  /// An authority's certificate that a neighbour has asked for.
  Bytes requested_certificate;
};

/// The packet that sign_message() would make, but with zeros for its signature.
Bytes draft_message(const MessageSpec& spec, const Credential& signer);
Bytes sign_message(const MessageSpec& spec, const Credential& signer);

// Certificates are written with these too. `signer_certificate` is empty for a self-signed certificate.
unsigned hash_id(Curve curve);
crypto::CurveNumber digest_of(Curve curve, ByteView to_be_signed, ByteView signer_certificate);
void write_on_curve(link::Writer& out, Curve curve, const link::Writer& value);
void write_signature(link::Writer& out, ByteView to_be_signed, const crypto::SigningKey& key,
                     ByteView signer_certificate);

}  // namespace v2xauth::dot2
