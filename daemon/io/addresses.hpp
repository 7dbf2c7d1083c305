#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <cstdint>
#include <string>
#include <vector>

#include "base/endpoint.hpp"
#include "link/framing.hpp"

namespace v2xauth::io {

struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t length = 0;

  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
  int family() const { return storage.ss_family; }
  bool is_multicast() const;
  /// True if a socket that is bound to one of the two IP addresses can block a bind to the other.
  bool overlaps(const SocketAddress& other) const;
  /// Requires an IP address.
  Endpoint endpoint() const;
};

/// Takes an IPv4 address too.
Endpoint endpoint_of(const sockaddr_in6& address);

/// Parses 192.0.2.1:9000, [2001:db8::1]:9000 or localhost:9000. Throws an Error that names the text.
SocketAddress udp_address(const std::string& text);

SocketAddress tcp_address(const std::string& text);

struct UdpInput {
  SocketAddress address;
  /// The interface on which a multicast group is joined. If empty, the routing table decides.
  std::string interface;
  link::Framing framing = link::Framing::automatic;
};

/// Parses ADDRESS:PORT[@INTERFACE][/FORMAT]. Only a multicast group may name an interface. Throws an Error
/// that names the text.
UdpInput udp_input(const std::string& text);

/// Throws Error if the path is too long for a socket.
SocketAddress unix_address(const std::string& path);

/// Throws Error unless Linux could give an interface this name.
void check_interface_name(const std::string& name);

}  // namespace v2xauth::io
