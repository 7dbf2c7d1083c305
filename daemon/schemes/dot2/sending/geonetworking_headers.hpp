#pragma once

#include "link/writer.hpp"

namespace v2xauth::dot2 {

struct Station {
  WallTime time;
  link::Position position = link::unknown_position;
  uint32_t station_id = 0;
  /// In centimetres a second.
  int32_t speed = 0;
  int32_t heading_degrees = 0;
};

inline uint64_t mac_address(uint32_t station_id) {
  constexpr uint64_t locally_administered = uint64_t{0x02} << 40;
  return locally_administered | station_id;
}

/// The common header of ETSI EN 302 636-4-1, clause 9.7, before BTP-B and the message.
inline void write_common_header(link::Writer& out, unsigned type, unsigned traffic_class, unsigned hops,
                                ByteView message) {
  constexpr unsigned btp_b = 0x20;
  constexpr unsigned mobile = 0x80;
  out.u8(btp_b).u8(type).u8(traffic_class).u8(mobile).u16(4 + message.size()).u8(hops).u8(0);
}

inline void write_position_vector(link::Writer& out, const Station& sender) {
  constexpr unsigned passenger_car = 5 << 10;
  constexpr unsigned position_is_accurate = 0x8000;
  out.u16(passenger_car).number(mac_address(sender.station_id), 6).u32(link::to_its_time(sender.time) / 1000);
  write_position(out, sender.position);
  out.u16(position_is_accurate | static_cast<unsigned>(sender.speed))
      .u16(uint64_t{10} * sender.heading_degrees);
}

/// What an ETSI station signs: GeoNetworking headers for a single-hop broadcast, BTP-B and the message.
inline Bytes single_hop_broadcast(const Station& sender, uint16_t btp_port, ByteView message) {
  constexpr unsigned single_hop = 0x50;
  constexpr unsigned best_effort = 2;
  link::Writer out;
  write_common_header(out, single_hop, best_effort, 1, message);
  write_position_vector(out, sender);
  return out.u32(0).u16(btp_port).u16(0).raw(message).bytes();
}

/// The same for a broadcast that is forwarded throughout a circle around the sender, as a DENM is (ETSI EN
/// 302 637-3, clause 5.4.2). Forwarders take a `sequence` that they have seen lately for a duplicate.
inline Bytes geobroadcast(const Station& sender, uint16_t radius, uint16_t sequence, uint16_t btp_port,
                          ByteView message) {
  constexpr unsigned to_a_circle = 0x40;
  constexpr unsigned urgent = 1;
  constexpr unsigned default_hop_limit = 10;
  link::Writer out;
  write_common_header(out, to_a_circle, urgent, default_hop_limit, message);
  write_position_vector(out.u16(sequence).u16(0), sender);
  write_position(out, sender.position).u16(radius).u16(0).u32(0);
  return out.u16(btp_port).u16(0).raw(message).bytes();
}

}  // namespace v2xauth::dot2
