#pragma once

#include <algorithm>

#include <cstring>
#include "base/ipv6.hpp"

namespace v2xauth {

/// An address of either version. An IPv4 address is held as ::ffff:a.b.c.d (RFC 4291, section 2.5.5.2).
struct IpAddress {
  Ipv6Address bytes{};

  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 in the generated comparison for a pointer.
  auto operator<=>(const IpAddress&) const = default;
  /// The compiler makes two comparisons of words out of this, and would call a function for the default.
  bool operator==(const IpAddress& other) const {
    return std::memcmp(bytes.data(), other.bytes.data(), bytes.size()) == 0;
  }

  /// Takes 4 or 16 bytes.
  static IpAddress of(ByteView address) {
    IpAddress whole{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff}};
    std::ranges::copy(address, whole.bytes.end() - address.size());
    return whole;
  }
  static std::optional<IpAddress> parse(std::string_view text);

  bool is_ipv4() const { return *this == of(ByteView(bytes).last(4)); }
  /// The address's own 4 or 16 bytes.
  ByteView own_bytes() const { return ByteView(bytes).last(is_ipv4() ? 4 : 16); }
  std::string text() const;
};

struct Endpoint {
  IpAddress address;
  uint16_t port = 0;

  bool operator==(const Endpoint&) const = default;

  /// Such as 192.0.2.1:9000 or [2001:db8::1]:9000.
  std::string text() const {
    return (address.is_ipv4() ? address.text() : '[' + address.text() + ']') + ':' + std::to_string(port);
  }
};

}  // namespace v2xauth
