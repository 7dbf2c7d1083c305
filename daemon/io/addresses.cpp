#include "io/addresses.hpp"

#include <fmt/format.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/un.h>

#include <charconv>
#include <cstring>

#include "base/error.hpp"
#include "base/handle.hpp"

namespace v2xauth::io {
namespace {

SocketAddress copy_of(const void* address, size_t length) {
  SocketAddress copy{.length = static_cast<socklen_t>(length)};
  std::memcpy(&copy.storage, address, length);
  return copy;
}

bool is_port(std::string_view text) {
  uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), port);
  return error == std::errc() && end == text.end() && port != 0;
}

SocketAddress ip_address(const std::string& text, std::string_view protocol) {
  const size_t colon = text.rfind(':');
  std::string host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (colon == std::string::npos || host.empty() || (!bracketed && host.find(':') != std::string::npos)) {
    throw Error(
        fmt::format("\"{}\" is not a {} address such as 127.0.0.1:9000 or [::1]:9000", text, protocol));
  }
  if (bracketed) host = host.substr(1, host.size() - 2);
  const std::string port = text.substr(colon + 1);
  if (!is_port(port)) {
    throw Error(fmt::format("the port of {} address \"{}\" must be from 1 to 65535", protocol, text));
  }

  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_family = AF_UNSPEC, .ai_socktype = SOCK_DGRAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), port.c_str(), &hints, &found)) {
    throw Error(fmt::format("cannot resolve {} address \"{}\": {}", protocol, text, gai_strerror(error)));
  }
  const Handle<addrinfo, freeaddrinfo> list(found);
  // If a name has several addresses, IPv4 is preferred, because radios are most likely to send to it.
  while (found->ai_family != AF_INET && found->ai_next != nullptr) found = found->ai_next;
  return copy_of(found->ai_addr, found->ai_addrlen);
}

}  // namespace

SocketAddress udp_address(const std::string& text) { return ip_address(text, "UDP"); }
SocketAddress tcp_address(const std::string& text) { return ip_address(text, "TCP"); }

Endpoint endpoint_of(const sockaddr_in6& address) {
  const ByteView bytes(reinterpret_cast<const uint8_t*>(&address), sizeof address);
  return {IpAddress::of(address.sin6_family == AF_INET6
                            ? ByteView(address.sin6_addr.s6_addr)
                            : bytes.subspan(offsetof(sockaddr_in, sin_addr), sizeof(in_addr))),
          ntohs(address.sin6_port)};
}

Endpoint SocketAddress::endpoint() const {
  return endpoint_of(*reinterpret_cast<const sockaddr_in6*>(&storage));
}

bool SocketAddress::overlaps(const SocketAddress& other) const {
  const auto is_wildcard = [](const IpAddress& host) {
    return std::ranges::all_of(host.own_bytes(), std::logical_not());
  };
  const auto [host, port] = endpoint();
  const auto [other_host, other_port] = other.endpoint();
  return port == other_port && (host == other_host || is_wildcard(host) || is_wildcard(other_host));
}

bool SocketAddress::is_multicast() const {
  if (family() == AF_INET6) {
    return IN6_IS_ADDR_MULTICAST(&reinterpret_cast<const sockaddr_in6*>(&storage)->sin6_addr);
  }
  return family() == AF_INET &&
         IN_MULTICAST(ntohl(reinterpret_cast<const sockaddr_in*>(&storage)->sin_addr.s_addr));
}

UdpInput udp_input(const std::string& text) {
  const size_t slash = text.find('/');
  const std::string place = text.substr(0, slash);
  const size_t at = place.find('@');
  UdpInput input{.address = udp_address(place.substr(0, at))};
  if (at != std::string::npos) {
    check_interface_name(input.interface = place.substr(at + 1));
    if (!input.address.is_multicast()) {
      throw Error(fmt::format("\"{}\" names an interface, but no multicast group", text));
    }
  }
  if (slash != std::string::npos) input.framing = link::framing_named(text.substr(slash + 1));
  return input;
}

SocketAddress unix_address(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof address.sun_path || path.find('\0') != std::string::npos) {
    throw Error(fmt::format("the socket path \"{}\" must be 1 to {} characters long", path,
                            sizeof address.sun_path - 1));
  }
  path.copy(address.sun_path, path.size());
  return copy_of(&address, sizeof address);
}

void check_interface_name(const std::string& name) {
  if (name.empty() || name.size() >= IFNAMSIZ ||
      name.find_first_of(std::string("/: \t\r\n\0", 7)) != std::string::npos) {
    throw Error(fmt::format(
        "\"{}\" is not an interface name: one has 1 to {} characters, and no space, colon or slash", name,
        IFNAMSIZ - 1));
  }
  if (name == "any") throw Error("the pseudo-interface \"any\" is not handled; name each interface");
}

}  // namespace v2xauth::io
