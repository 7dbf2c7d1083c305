#pragma once

#include "link/position.hpp"

/// GeoNetworking (ETSI EN 302 636-4-1) and the Basic Transport Protocol (EN 302 636-5-1).
namespace v2xauth::link {

/// Matches a basic header: version 0 or 1, next header "common" or "secured", and a zero reserved byte.
inline bool starts_like_geonetworking(ByteView bytes) {
  if (bytes.size() < 2) return false;
  const int next_header = bytes[0] & 0x0f;
  return bytes[0] >> 4 <= 1 && (next_header == 1 || next_header == 2) && bytes[1] == 0;
}

/// Reads the basic header, the only one outside the signature. Returns whether the packet is secured.
bool read_geonetworking_basic_header(Reader& in);

struct GeoNetworkingPayload {
  /// The link-layer part of the source's address.
  ByteView source_address;
  std::optional<Position> source_position;
  std::optional<uint16_t> btp_port;
  /// The bytes after the BTP header, or after the GeoNetworking headers if there is no BTP.
  ByteView application;
};

/// Reads what an ETSI station signs: the common header, the extended header, BTP and the message.
GeoNetworkingPayload read_geonetworking_payload(Reader& in);

/// The length of those headers and their payload, or 0 if the bytes do not start with them.
size_t geonetworking_payload_length(ByteView bytes);

/// Whether the bytes are exactly a common header, an extended header, BTP and the announced payload.
bool is_geonetworking_payload(ByteView bytes);

}  // namespace v2xauth::link
