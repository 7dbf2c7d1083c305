#include "tools/traffic/frame_writer.hpp"

#include "tools/traffic/writer.hpp"
#include "wire/ethernet.hpp"
#include "wire/its_time.hpp"

namespace v2xauth::traffic {
namespace {

uint64_t mac_address(uint32_t station_id) {
  constexpr uint64_t locally_administered = uint64_t{0x02} << 40;
  return locally_administered | station_id;
}

Writer ethernet_header(uint32_t station_id, uint16_t ethertype) {
  return Writer().number(UINT64_MAX, 6).number(mac_address(station_id), 6).u16(ethertype);
}

}  // namespace

Bytes single_hop_broadcast(const VehicleState& sender, uint16_t btp_port, ByteView message) {
  constexpr unsigned btp_b = 0x20;
  constexpr unsigned single_hop = 0x50;
  constexpr unsigned best_effort = 2;
  constexpr unsigned mobile = 0x80;
  constexpr unsigned passenger_car = 5 << 10;
  constexpr unsigned position_is_accurate = 0x8000;
  Writer out;
  out.u8(btp_b).u8(single_hop).u8(best_effort).u8(mobile).u16(4 + message.size()).u8(1).u8(0);
  out.u16(passenger_car).number(mac_address(sender.station_id), 6).u32(wire::to_its_time(sender.time) / 1000);
  out.u32(static_cast<uint32_t>(sender.latitude)).u32(static_cast<uint32_t>(sender.longitude));
  out.u16(position_is_accurate | static_cast<unsigned>(sender.speed()))
      .u16(uint64_t{10} * sender.heading_degrees())
      .u32(0);
  return out.u16(btp_port).u16(0).raw(message).bytes();
}

Bytes geonetworking_frame(uint32_t station_id, ByteView secured) {
  constexpr unsigned version_1_secured = 0x12;
  constexpr unsigned one_second = 0x05;
  constexpr unsigned one_hop = 1;
  Writer out = ethernet_header(station_id, wire::ethertype_geonetworking);
  return out.u8(version_1_secured).u8(0).u8(one_second).u8(one_hop).raw(secured).bytes();
}

Bytes wsmp_frame(uint32_t station_id, uint8_t psid, ByteView secured) {
  constexpr unsigned version_3 = 0x03;
  constexpr unsigned addressed_by_psid = 0;
  Writer out = ethernet_header(station_id, wire::ethertype_wsmp);
  out.u8(version_3).u8(addressed_by_psid).u8(psid);
  if (secured.size() < 0x80) {
    out.u8(secured.size());
  } else {
    out.u16(0x8000 | secured.size());
  }
  return out.raw(secured).bytes();
}

}  // namespace v2xauth::traffic
