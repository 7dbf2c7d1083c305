#include "base/ipv6.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <charconv>

#include "base/text.hpp"

namespace v2xauth {

Ipv6Address to_ipv6(ByteView bytes) {
  Ipv6Address address{};
  if (bytes.size() == address.size()) std::ranges::copy(bytes, address.begin());
  return address;
}

Ipv6Range Ipv6Prefix::range() const {
  Ipv6Range range;
  for (int i = 0; i < std::ssize(address); ++i) {
    const int free_bits = 0xff >> std::clamp(length - 8 * i, 0, 8);
    range.first[i] = static_cast<uint8_t>(address[i] & ~free_bits);
    range.last[i] = static_cast<uint8_t>(address[i] | free_bits);
  }
  return range;
}

std::string to_text(const Ipv6Address& address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(AF_INET6, address.data(), text.data(), text.size());
  return text.data();
}

std::string to_text(const Ipv6Prefix& prefix) {
  return to_text(prefix.range().first) + '/' + std::to_string(prefix.length);
}

std::string link_layer_text(ByteView address) {
  std::string text(address.empty() ? 0 : 3 * address.size() - 1, ':');
  for (size_t i = 0; i < address.size(); ++i) write_hex(&text[3 * i], address.subspan(i, 1));
  return text;
}

std::optional<Ipv6Address> parse_ipv6_address(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  const std::string bare(text.substr(0, text.find('%')));
  Ipv6Address address{};
  if (bare.find('\0') != std::string::npos || inet_pton(AF_INET6, bare.c_str(), address.data()) != 1)
    return std::nullopt;
  return address;
}

std::optional<Ipv6Prefix> parse_ipv6_prefix(std::string_view text) {
  const size_t slash = text.find('/');
  const std::optional<Ipv6Address> address = parse_ipv6_address(text.substr(0, slash));
  const std::string_view digits = slash == std::string_view::npos ? "64" : trimmed(text.substr(slash + 1));
  uint8_t length = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), length);
  if (!address || error != std::errc() || end != digits.end() || length > 128) return std::nullopt;
  return Ipv6Prefix{*address, length};
}

}  // namespace v2xauth
