#pragma once

#include <sys/socket.h>

#include <string>

#include "link/framing.hpp"

namespace v2xauth::io {

struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t length = 0;

  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
  int family() const { return storage.ss_family; }
  bool is_multicast() const;
  /// Whether a socket that is bound to one of these IP addresses can keep another from the other.
  bool overlaps(const SocketAddress& other) const;
  /// Of an IP address, as udp_address() reads it.
  /// Replaces what `text` holds, and so reuses its room.
  void write_to(std::string& text) const;
};

/// From 192.0.2.1:9000, [2001:db8::1]:9000 or localhost:9000. Throws an Error that names the text.
SocketAddress udp_address(const std::string& text);

/// The same for an address to listen on.
SocketAddress tcp_address(const std::string& text);

struct UdpInput {
  SocketAddress address;
  /// Where a multicast group is joined; empty for the one that the routing table gives.
  std::string interface;
  link::Framing framing = link::Framing::datagram;
};

/// From ADDRESS:PORT, then optionally @INTERFACE for a multicast group, then optionally /FORMAT. Throws an
/// Error that names the text.
UdpInput udp_input(const std::string& text);

/// Throws Error if the path is too long for a socket.
SocketAddress unix_address(const std::string& path);

/// Throws Error unless Linux could give an interface this name.
void check_interface_name(const std::string& name);

}  // namespace v2xauth::io
