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
  /// A location that is marked as unavailable is there, but gives no position.
  bool has_location = false;
  std::optional<link::Position> generation_location;
  /// It has a p2pcdLearningRequest or a missingCrlIdentifier.
  bool has_ieee_request = false;
  bool has_encryption_key = false;
  /// Empty for a symmetric key.
  CurvePoint encryption_key;
  /// An authority's certificate that some station asked for. It has not been read yet.
  ByteView requested_certificate;
  /// It has a pduFunctionalType, so it belongs to a handshake and must not reach an application.
  bool is_handshake = false;
};

/// An Ieee1609Dot2Data that holds signedData. Every view points into the bytes that were read.
struct SignedData {
  ByteView encoding;
  HashAlgorithm hash = HashAlgorithm::sha256;
  ByteView to_be_signed;
  /// The unsecuredData inside. Absent if something else is signed: more signed data, or external data.
  std::optional<ByteView> payload;
  HeaderInfo header;
  /// The signer is named by HashedId8 or by certificates, its own first. With neither, it is "self".
  ByteView signer_digest;
  Certificates certificates;
  Signature signature;
};

/// Reads an Ieee1609Dot2Data, and refuses any content but signedData. What follows it is left unread.
SignedData read_signed_data(Reader& in);

/// The content, if `packet` starts with an Ieee1609Dot2Data that holds unsecuredData.
std::optional<ByteView> unsecured_data_in(ByteView packet);

/// The certificates in an Ieee1609dot2Peer2PeerPDU, with which US stations answer requests for authorities.
/// Anything else has none.
Certificates certificates_offered_in(ByteView payload);

}  // namespace v2xauth::dot2::wire
