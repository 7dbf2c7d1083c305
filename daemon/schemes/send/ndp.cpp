#include "schemes/send/ndp.hpp"

namespace v2xauth::send {
namespace {

constexpr size_t prefix_option_bytes = 32;
constexpr size_t signature_header_bytes = 4 + key_hash_bytes;

struct Layout {
  NdType type;
  std::string_view name;
  size_t bytes_before_options;
  bool has_target;
};

constexpr std::array layouts = {Layout{NdType::router_solicitation, "router_solicitation", 8, false},
                                Layout{NdType::router_advertisement, "router_advertisement", 16, false},
                                Layout{NdType::neighbor_solicitation, "neighbor_solicitation", 24, true},
                                Layout{NdType::neighbor_advertisement, "neighbor_advertisement", 24, true},
                                Layout{NdType::redirect, "redirect", 40, true},
                                Layout{NdType::path_solicitation, "path_solicitation", 8, false},
                                Layout{NdType::path_advertisement, "path_advertisement", 12, false}};

const Layout* layout_of(NdType type) {
  const auto* const found = std::ranges::find(layouts, type, &Layout::type);
  return found != layouts.end() ? found : nullptr;
}

void read_covered_option(Reader& in, ByteView option, NdMessage& message) {
  const auto only_one = [&](bool has_one) {
    if (has_one) in.malformed("there are two CGA, Timestamp or Nonce options");
  };
  const auto type = static_cast<NdOption>(option[0]);
  // A Redirect's target option is about another node.
  const NdOption own_address = message.type == NdType::neighbor_advertisement
                                   ? NdOption::target_link_layer_address
                                   : NdOption::source_link_layer_address;
  if (type == own_address && message.type != NdType::redirect && message.link_layer_address.empty()) {
    message.link_layer_address = option.subspan(2);
  } else if (type == NdOption::prefix_information && message.type == NdType::router_advertisement) {
    if (option.size() < prefix_option_bytes || option[2] > 128)
      in.malformed("a prefix has an impossible length");
  } else if (type == NdOption::cga) {
    only_one(message.cga_parameters.has_value());
    const size_t padding = option[2];
    if (4 + padding > option.size()) in.malformed("the CGA option's padding is longer than the option");
    if (in.ok()) message.cga_parameters = option.subspan(4, option.size() - 4 - padding);
  } else if (type == NdOption::timestamp) {
    only_one(message.timestamp.has_value());
    if (option.size() != 16) in.malformed("the Timestamp option does not have 16 bytes");
    const uint64_t ticks = big_endian(option.last(8));
    message.timestamp = from_unix(static_cast<int64_t>(ticks >> 16),
                                  static_cast<int64_t>((ticks & 0xffff) * 1'000'000 >> 16));
  } else if (type == NdOption::nonce) {
    only_one(!message.nonce.empty());
    message.nonce = option.subspan(2);
  }
}

/// Options after the signatures are unsigned, so only their lengths are checked (RFC 3971, section 5.2.2).
void read_options(Reader& in, NdMessage& message) {
  const ByteView all = in.rest();
  size_t covered = 0;
  size_t signatures = 0;
  while (!in.rest().empty()) {
    const size_t start = in.since(all).size();
    const size_t size = in.rest().size() > 1 ? size_t{8} * in.rest()[1] : 8;
    if (size == 0) in.malformed("an option has the length zero");
    if (size > in.rest().size()) in.malformed("an option is longer than the message");
    const ByteView option = in.take(size);
    if (!in.ok()) return;
    if (static_cast<NdOption>(option[0]) == NdOption::signature && start == covered + signatures) {
      if (size <= signature_header_bytes) in.malformed("the Signature option has no signature");
      signatures += size;
    } else if (signatures == 0) {
      read_covered_option(in, option, message);
      covered += size;
    }
  }
  message.options = all.first(covered);
  message.signatures = all.subspan(covered, signatures);
}

/// Returns why a receiver must discard the message (RFC 4861, sections 6.1, 7.1 and 8.1), or null.
const char* broken_rule(const NdMessage& message, const link::Ipv6Packet& ip) {
  constexpr uint8_t solicited_flag = 0x40;
  constexpr std::string_view solicited_node("\xff\x02\0\0\0\0\0\0\0\0\0\x01\xff", 13);
  if (ip.hop_limit != link::nd_hop_limit) return "the hop limit is not 255, so it may come from another link";
  if (link::icmpv6_checksum(ip.source, ip.destination, ip.payload) != 0) return "the checksum is wrong";
  if (ip.payload[1] != 0) return "the code is not 0";
  if (is_multicast(message.source) || (message.target && is_multicast(*message.target)))
    return "the source or the target is a multicast address";
  if (message.is_from_router() && !is_link_local(message.source))
    return "a router's source address is not link-local";
  if (is_unspecified(message.source) && !message.link_layer_address.empty())
    return "it has a link-layer address, but no source address";
  if (message.detects_duplicates() && !as_text(message.destination).starts_with(solicited_node))
    return "duplicate address detection is not sent to a solicited-node address";
  if (message.type == NdType::neighbor_advertisement && is_multicast(message.destination) &&
      (ip.payload[4] & solicited_flag) != 0)
    return "a solicited advertisement is sent to a multicast address";
  if (message.redirected && (is_multicast(*message.redirected) || (message.target != message.redirected &&
                                                                   !is_link_local(message.target.value()))))
    return "it redirects a multicast address, or to a router that is not link-local";
  return nullptr;
}

void check_extension_headers(Reader& in, const link::Ipv6Packet& ip, NdType type) {
  if (ip.has_late_hop_by_hop) in.malformed("the hop-by-hop header is not the first");
  if (ip.has_fragment_header && type != NdType::path_advertisement)
    in.malformed("RFC 6980 forbids a Fragment header here");
  if (ip.has_more_fragments) in.unsupported("fragments are not reassembled");
  if (ip.is_cut_short) in.malformed("cut short");
  if (ip.has_segments_left) in.unsupported("a Routing header sends it on to another node");
}

}  // namespace

std::string_view name_of(NdType type) { return layout_of(type)->name; }

NdMessage read_neighbor_discovery(Reader& in) {
  const link::Ipv6Packet ip = link::read_ipv6(in.rest()).value();
  in = Reader(ip.payload, "Neighbor Discovery");
  NdMessage message{.type = NdType{ip.payload[0]},
                    .ip_header = ip.header,
                    .source = ip.source,
                    .destination = ip.destination};
  check_extension_headers(in, ip, message.type);
  const Layout& layout = *layout_of(message.type);
  const ByteView fixed_part = in.take(layout.bytes_before_options);
  if (in.ok() && layout.has_target) message.target = to_ipv6(fixed_part.subspan(8, sizeof(Ipv6Address)));
  if (in.ok() && message.type == NdType::redirect)
    message.redirected = to_ipv6(fixed_part.last(sizeof(Ipv6Address)));
  read_options(in, message);
  if (!in.ok()) return message;

  message.is_complete = true;
  message.covered = ip.payload.first(fixed_part.size() + message.options.size());
  if (const char* const problem = broken_rule(message, ip)) in.malformed(problem);
  // SEND defines no signature for Certification Path messages, so one is ignored like an unknown option.
  if (message.type >= NdType::path_solicitation) message.signatures = {};
  if (message.signatures.empty()) return message;
  if (!message.timestamp) in.malformed("it is signed, but has no Timestamp option");
  if (message.is_solicitation() && message.nonce.empty())
    in.malformed("a signed solicitation has no Nonce option");
  return message;
}

Ipv6Prefix prefix_in(ByteView option) {
  return {to_ipv6(option.subspan(16, sizeof(Ipv6Address))), option[2]};
}

ByteView certificate_in(ByteView option) { return option[2] == 1 ? option.subspan(4) : ByteView(); }

SignatureOption::SignatureOption(ByteView option)
    : encoding(option),
      algorithm(option[3] & 0x1f),
      key_hash(option.subspan(4, key_hash_bytes)),
      padded_signature(option.subspan(signature_header_bytes)) {}

/// RFC 3971, section 5.2, leaves open which checksum is signed. Implementations use the shortened message's.
void write_signed_bytes(Bytes& out, const Ipv6Address& source, const Ipv6Address& destination,
                        ByteView covered) {
  constexpr auto send_tag = std::to_array<uint8_t>(
      {0x08, 0x6f, 0xca, 0x5e, 0x10, 0xb2, 0x00, 0xc9, 0x9c, 0x8c, 0xe0, 0x01, 0x64, 0x27, 0x7c, 0x08});
  out.clear();
  for (const ByteView part : {ByteView(send_tag), ByteView(source), ByteView(destination), covered})
    append(out, part);
  link::set_icmpv6_checksum(source, destination, std::span(out).subspan(signed_message_offset));
}

}  // namespace v2xauth::send
