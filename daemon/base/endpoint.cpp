#include "base/endpoint.hpp"

#include "base/text.hpp"

namespace v2xauth {

constexpr std::string_view mapped_prefix = "::ffff:";

std::optional<IpAddress> IpAddress::parse(std::string_view text) {
  const bool is_ipv6 = text.find(':') != std::string_view::npos;
  const std::optional<Ipv6Address> parsed =
      parse_ipv6_address(std::string(is_ipv6 ? "" : mapped_prefix).append(trimmed(text)));
  if (!parsed || (!is_ipv6 && !IpAddress{*parsed}.is_ipv4())) return std::nullopt;
  return IpAddress{*parsed};
}

std::string IpAddress::text() const { return to_text(bytes).substr(is_ipv4() ? mapped_prefix.size() : 0); }

}  // namespace v2xauth
