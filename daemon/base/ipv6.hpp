#pragma once

#include "base/bytes.hpp"

namespace v2xauth {

using Ipv6Address = std::array<uint8_t, 16>;

/// Returns all zeros unless `bytes` has 16 bytes.
Ipv6Address to_ipv6(ByteView bytes);
constexpr bool is_unspecified(const Ipv6Address& address) { return address == Ipv6Address{}; }
constexpr bool is_multicast(const Ipv6Address& address) { return address[0] == 0xff; }
constexpr bool is_link_local(const Ipv6Address& address) {
  return address[0] == 0xfe && address[1] >> 6 == 2;
}

struct Ipv6Range {
  Ipv6Address first{};
  Ipv6Address last{};

  bool contains(const Ipv6Range& other) const { return first <= other.first && other.last <= last; }
};

struct Ipv6Prefix {
  /// The bits after the prefix do not count.
  Ipv6Address address{};
  /// At most 128.
  uint8_t length = 0;

  Ipv6Range range() const;
};

std::string to_text(const Ipv6Address& address);
std::string to_text(const Ipv6Prefix& prefix);
/// Formats the address as aa:bb:cc:dd:ee:ff.
std::string link_layer_text(ByteView address);

/// Both parsers accept pasted text: either case, outer white space, square brackets, and a zone after %.
std::optional<Ipv6Address> parse_ipv6_address(std::string_view text);
/// The prefix length defaults to 64.
std::optional<Ipv6Prefix> parse_ipv6_prefix(std::string_view text);

}  // namespace v2xauth
