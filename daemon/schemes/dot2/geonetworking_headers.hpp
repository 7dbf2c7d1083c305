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

/// What an ETSI station signs: GeoNetworking headers for a single-hop broadcast, BTP-B and the message.
inline Bytes single_hop_broadcast(const Station& sender, uint16_t btp_port, ByteView message) {
  constexpr unsigned btp_b = 0x20;
  constexpr unsigned single_hop = 0x50;
  constexpr unsigned best_effort = 2;
  constexpr unsigned mobile = 0x80;
  constexpr unsigned passenger_car = 5 << 10;
  constexpr unsigned position_is_accurate = 0x8000;
  link::Writer out;
  out.u8(btp_b).u8(single_hop).u8(best_effort).u8(mobile).u16(4 + message.size()).u8(1).u8(0);
  out.u16(passenger_car).number(mac_address(sender.station_id), 6).u32(link::to_its_time(sender.time) / 1000);
  write_position(out, sender.position);
  out.u16(position_is_accurate | static_cast<unsigned>(sender.speed))
      .u16(uint64_t{10} * sender.heading_degrees)
      .u32(0);
  return out.u16(btp_port).u16(0).raw(message).bytes();
}

}  // namespace v2xauth::dot2
