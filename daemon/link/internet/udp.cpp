#include "link/internet/udp.hpp"

#include <utility>

#include "base/format_detail.hpp"
#include "base/limits.hpp"
#include "link/internet/ip.hpp"
#include "link/recogniser.hpp"
#include "link/writer.hpp"

namespace v2xauth::link {

constexpr size_t udp_header_bytes = 8;
constexpr size_t ipv4_header_bytes = 20;

struct DatagramFinder::IpPayload {
  IpAddress source;
  IpAddress destination;
  uint8_t protocol = 0;
  uint32_t id = 0;
  size_t offset = 0;
  bool has_more = false;
  ByteView bytes;
};

std::optional<DatagramFinder::IpPayload> DatagramFinder::read_ip(ByteView packet) {
  // A length of 0 is left by segmentation offload, and a truncated capture has none that fits.
  if (const size_t length = ip_packet_length(packet)) packet = packet.first(length);
  IpPayload ip;
  Reader in(packet);
  const uint8_t first = in.u8();
  if (first >> 4 == 4) {
    const size_t header_bytes = size_t{4} * (first & 0x0fU);
    in.skip(3);
    ip.id = in.u16();
    const uint16_t place = in.u16();
    ip.offset = size_t{8} * (place & 0x1fffU);
    ip.has_more = (place & 0x2000) != 0;
    in.skip(1);
    ip.protocol = in.u8();
    in.skip(2);
    ip.source = IpAddress::of(in.take(4));
    ip.destination = IpAddress::of(in.take(4));
    in.skip(header_bytes - ipv4_header_bytes);
  } else {
    in.skip(5);
    ip.protocol = in.u8();
    in.skip(1);
    ip.source = IpAddress::of(in.take(16));
    ip.destination = IpAddress::of(in.take(16));
    while (in.ok() && ip.offset == 0 && std::ranges::count(ipv6_extensions, ip.protocol) > 0) {
      const uint8_t type = std::exchange(ip.protocol, in.u8());
      const size_t size_field = in.u8();
      const uint16_t place = in.u16();
      const uint32_t id = in.u32();
      in.skip(size_field * (type == fragment ? 0 : type == authentication ? 4 : 8));
      if (type != fragment) continue;
      ip.id = id;
      ip.offset = place & 0xfff8U;
      ip.has_more = (place & 1) != 0;
    }
  }
  ip.bytes = in.rest();
  return in.ok() && (first >> 4 == 4 || first >> 4 == 6) ? std::optional(ip) : std::nullopt;
}

std::optional<uint8_t> protocol_of(ByteView packet) {
  const auto ip = DatagramFinder::read_ip(packet);
  return ip ? std::optional(ip->protocol) : std::nullopt;
}

bool DatagramFinder::collect(const IpPayload& fragment) {
  auto pieces = std::ranges::find_if(waiting_, [&](const Pieces& other) {
    return other.id == fragment.id && other.source == fragment.source &&
           other.destination == fragment.destination;
  });
  if (pieces == waiting_.end()) {
    if (waiting_.size() == limits::fragmented_datagrams) give_up_oldest();
    pieces = waiting_.insert(waiting_.end(), {fragment.source, fragment.destination, fragment.id});
  }
  const size_t end = fragment.offset + fragment.bytes.size();
  if (end > UINT16_MAX) return false;
  pieces->bytes.resize(std::max(pieces->bytes.size(), end));
  std::ranges::copy(fragment.bytes, pieces->bytes.begin() + static_cast<ptrdiff_t>(fragment.offset));
  for (size_t block = fragment.offset / 8; block < (end + (fragment.has_more ? 0 : 7)) / 8; ++block)
    pieces->blocks.set(block);
  if (!fragment.has_more) pieces->length = end;
  if (pieces->length != pieces->bytes.size() || pieces->blocks.count() != (pieces->bytes.size() + 7) / 8)
    return false;
  whole_ = std::move(pieces->bytes);
  waiting_.erase(pieces);
  return true;
}

void DatagramFinder::give_up_oldest() {
  if (is_v2x(waiting_.front().bytes)) ++incomplete_;
  waiting_.pop_front();
}

uint64_t DatagramFinder::take_incomplete() {
  while (!waiting_.empty()) give_up_oldest();
  return std::exchange(incomplete_, 0);
}

bool DatagramFinder::is_v2x(ByteView udp) {
  if (udp.size() < udp_header_bytes) return false;
  const size_t source_port = big_endian(udp.first(2));
  const size_t port = big_endian(udp.subspan(2, 2));
  if (v2x_ports_[port]) return true;
  // DNS and its like start with a random number, which now and then looks like the start of a bare CAM.
  constexpr size_t first_user_port = 1024;
  constexpr size_t llmnr_port = 5355;
  const ByteView payload = udp.subspan(udp_header_bytes);
  if (std::min(source_port, port) < first_user_port || port == llmnr_port) {
    if (!find_signed_data(payload) && packet_length_(payload) != payload.size()) return false;
  }
  return v2x_ports_[port] = looks_like_frame(payload, packet_length_);
}

std::optional<Refusal> DatagramFinder::find(ByteView packet, Datagram& datagram) {
  const IpPayload ip = read_ip(packet).value();
  ByteView udp = ip.bytes;
  if (ip.offset > 0 || ip.has_more) {
    if (!collect(ip))
      return Refusal{Outcome::ignored, "a fragment of UDP, whose datagram is judged with the last to come"};
    udp = whole_;
  }
  Reader in(udp);
  datagram.sender = {ip.source, in.u16()};
  const uint16_t port = in.u16();
  udp = udp.first(std::min<size_t>(in.u16(), udp.size()));
  if (!is_v2x(udp)) return Refusal{Outcome::ignored, format_detail("not V2X or SEND: UDP to port {}", port)};
  datagram.payload = udp.subspan(udp_header_bytes);
  return std::nullopt;
}

Bytes udp_packet(const Endpoint& sender, ByteView payload) {
  constexpr unsigned hop_limit = 64;
  constexpr unsigned discard_port = 9;
  const size_t length = udp_header_bytes + payload.size();
  Writer out;
  if (sender.address.is_ipv4()) {
    out.u16(0x4500).u16(ipv4_header_bytes + length).u32(0).u8(hop_limit).u8(udp_protocol).u16(0);
  } else {
    out.u32(0x60000000).u16(length).u8(udp_protocol).u8(hop_limit);
  }
  const ByteView source = sender.address.own_bytes();
  return out.raw(source)
      .raw(Bytes(source.size()))
      .u16(sender.port)
      .u16(discard_port)
      .u16(length)
      .u16(0)
      .raw(payload)
      .bytes();
}

}  // namespace v2xauth::link
