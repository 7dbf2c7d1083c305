#pragma once

#include "link/position.hpp"

/// GeoNetworking (ETSI EN 302 636-4-1) and the Basic Transport Protocol (EN 302 636-5-1).
namespace v2xauth::link {

/// Reads the basic header, the only one outside the signature. Returns whether the packet is secured.
bool read_geonetworking_basic_header(Reader& in);

struct GeoNetworkingPayload {
  std::optional<Position> source_position;
  std::optional<uint16_t> btp_port;
  /// The bytes after the BTP header, or after the GeoNetworking headers if there is no BTP.
  ByteView application;
};

/// Reads what an ETSI station signs: the common header, the extended header, BTP and the message.
GeoNetworkingPayload read_geonetworking_payload(Reader& in);

/// Whether the bytes are exactly a common header, an extended header, BTP and the announced payload.
bool is_geonetworking_payload(ByteView bytes);

}  // namespace v2xauth::link
