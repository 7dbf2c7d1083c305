#include "link/geonetworking.hpp"

namespace v2xauth::link {
namespace {

constexpr uint8_t beacon = 0x10;
constexpr uint8_t single_hop = 0x50;

/// Returns the extended header's size for a header type and subtype, or 0 if the type is unknown.
size_t extended_header_bytes(uint8_t type) {
  switch (type) {
    case beacon: return 24;
    case 0x20: return 48;  // Unicast.
    case 0x30:             // Anycast and broadcast to a circle, a rectangle or an ellipse.
    case 0x31:
    case 0x32:
    case 0x40:
    case 0x41:
    case 0x42: return 44;
    case single_hop:
    case 0x51: return 28;  // Multi-hop broadcast.
    case 0x60: return 36;  // Location request and reply.
    case 0x61: return 48;
    default: return 0;
  }
}

}  // namespace

bool read_geonetworking_basic_header(Reader& in) {
  enum NextHeader { common_header = 1, secured_packet = 2 };
  in.entering("GeoNetworking");
  const uint8_t first = in.u8();
  in.skip(3);  // Lifetime and hop limit, which forwarders change.
  if (first >> 4 > 1) in.unsupported("only versions 0 and 1 are handled");
  const int next_header = first & 0x0f;
  if (next_header != common_header && next_header != secured_packet)
    in.unsupported("unknown header after the basic header");
  return next_header == secured_packet;
}

GeoNetworkingPayload read_geonetworking_payload(Reader& in) {
  enum NextHeader { btp_a = 1, btp_b = 2 };
  in.entering("signed GeoNetworking headers");
  const int next_header = in.u8() >> 4;
  const uint8_t type = in.u8();
  const size_t extended_bytes = extended_header_bytes(type);
  in.skip(2);  // Traffic class and flags.
  const uint16_t payload_bytes = in.u16();
  in.skip(2);  // Maximum hop limit, and a reserved byte.
  if (extended_bytes == 0) in.unsupported("unknown header type");
  Reader extended(in.take(extended_bytes));
  if (type != beacon && type != single_hop) extended.skip(4);  // A sequence number.
  extended.skip(2);                                            // The source's station type.
  GeoNetworkingPayload payload{.source_address = extended.take(6)};
  extended.skip(4);  // The source's time.
  payload.source_position = read_position(extended);

  Reader body(in.take(payload_bytes));
  if (next_header == btp_a || next_header == btp_b) {
    payload.btp_port = body.u16();
    body.skip(2);  // The source port, or port information.
  }
  if (!body.ok()) in.malformed("the payload is shorter than a BTP header");
  payload.application = body.rest();
  return payload;
}

size_t geonetworking_payload_length(ByteView bytes) {
  Reader in(bytes);
  read_geonetworking_payload(in);
  return in.ok() ? in.since(bytes).size() : 0;
}

bool is_geonetworking_payload(ByteView bytes) {
  Reader in(bytes);
  return read_geonetworking_payload(in).btp_port && in.ok() && in.rest().empty();
}

}  // namespace v2xauth::link
