#pragma once

#include "link/internet/ip.hpp"

namespace v2xauth::link {

/// The ICMPv6 types of RFC 4861, section 4, and RFC 3971, section 6.4.
enum class NdType : uint8_t {
  router_solicitation = 133,
  router_advertisement,
  neighbor_solicitation,
  neighbor_advertisement,
  redirect,
  path_solicitation = 148,
  path_advertisement,
};

/// Routers decrement the hop limit, so 255 shows that the sender is on-link (RFC 4861, section 3.1).
constexpr uint8_t nd_hop_limit = 255;

/// Whether an IPv6 packet is, or is the first fragment of, a message of Neighbor Discovery.
inline bool is_neighbor_discovery(ByteView ipv6_packet) {
  const std::optional<Ipv6Packet> ip = read_ipv6(ipv6_packet);
  if (!ip || ip->protocol != icmpv6_protocol || ip->payload.empty()) return false;
  const NdType type{ip->payload[0]};
  return (type >= NdType::router_solicitation && type <= NdType::redirect) ||
         type == NdType::path_solicitation || type == NdType::path_advertisement;
}

}  // namespace v2xauth::link
