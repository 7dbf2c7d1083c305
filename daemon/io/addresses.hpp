#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <string>
#include <vector>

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
  /// Writes an IP address and port as udp_address() reads them, reusing the capacity of `text`.
  void write_to(std::string& text) const;
};

/// Parses 192.0.2.1:9000, [2001:db8::1]:9000 or localhost:9000. Throws an Error that names the text.
SocketAddress udp_address(const std::string& text);

SocketAddress tcp_address(const std::string& text);

struct UdpInput {
  SocketAddress address;
  /// The interface on which a multicast group is joined. If empty, the routing table decides.
  std::string interface;
  link::Framing framing = link::Framing::datagram;
};

/// Parses ADDRESS:PORT[@INTERFACE][/FORMAT]. Only a multicast group may name an interface. Throws an Error
/// that names the text.
UdpInput udp_input(const std::string& text);

/// Throws Error if the path is too long for a socket.
SocketAddress unix_address(const std::string& path);

/// Throws Error unless Linux could give an interface this name.
void check_interface_name(const std::string& name);

struct ForwardSetting {
  std::string address;
  /// Empty to forward every PSID.
  std::vector<uint64_t> psids;
  /// True to send the signed packet as it was received, instead of its payload.
  bool sends_original = false;

  bool operator==(const ForwardSetting&) const = default;
};

}  // namespace v2xauth::io
