#pragma once

#include "schemes/dot2/wire/certificate.hpp"

namespace v2xauth::dot2::wire {

constexpr uint8_t dot2_version = 3;
/// ETSI TS 103 097 v1.2.1, which is not COER.
constexpr uint8_t obsolete_etsi_version = 2;

struct HeaderInfo {
  uint64_t psid = 0;
  std::optional<link::ItsTime> generation_time;
  std::optional<link::ItsTime> expiry_time;
  /// True even if the location is marked as unavailable, which leaves `generation_location` unset.
  bool has_location = false;
  std::optional<link::Position> generation_location;
  /// The header has a p2pcdLearningRequest or a missingCrlIdentifier.
  bool has_ieee_request = false;
  bool has_encryption_key = false;
  /// Empty for a symmetric key.
  CurvePoint encryption_key;
  /// The unparsed inlineP2pcdRequest: the HashedId3 of each certificate that the sender lacks.
  ByteView inline_request;
  /// The unparsed requestedCertificate: a CA certificate that some station asked for.
  ByteView requested_certificate;
  /// The header has a pduFunctionalType, so the PDU is part of a handshake and must not reach applications.
  bool is_handshake = false;
};

/// An Ieee1609Dot2Data with signedData (IEEE 1609.2, clause 6.3.4). Views point into the bytes read.
struct SignedData {
  ByteView encoding;
  HashAlgorithm hash = HashAlgorithm::sha256;
  ByteView to_be_signed;
  /// The unsecuredData inside. Absent if something else is signed: more signed data, or external data.
  std::optional<ByteView> payload;
  HeaderInfo header;
  /// The SignerIdentifier: a HashedId8, or a chain that starts with the signer. With neither, it is `self`.
  ByteView signer_digest;
  Certificates certificates;
  Signature signature;
};

/// Reads an Ieee1609Dot2Data, and refuses any content but signedData. What follows it is left unread.
SignedData read_signed_data(Reader& in);

/// The length of the signed or unsecured Ieee1609Dot2Data that the bytes start with, or 0.
size_t data_length(ByteView bytes);

/// The content, if `packet` starts with an Ieee1609Dot2Data that holds unsecuredData.
std::optional<ByteView> unsecured_data_in(ByteView packet);

/// Returns the CA certificates in a US peer-to-peer response (Ieee1609dot2Peer2PeerPDU), or else none.
Certificates certificates_offered_in(ByteView payload);

}  // namespace v2xauth::dot2::wire
