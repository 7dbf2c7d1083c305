#pragma once

#include "base/time.hpp"
#include "link/internet/neighbor_discovery.hpp"

/// Neighbor Discovery (RFC 4861), with the options and messages of SEND (RFC 3971).
namespace v2xauth::send {

using link::NdType;

std::string_view name_of(NdType type);

enum class NdOption : uint8_t {
  source_link_layer_address = 1,
  target_link_layer_address = 2,
  prefix_information = 3,
  cga = 11,
  signature = 12,
  timestamp = 13,
  nonce = 14,
  certificate = 16,
};

constexpr size_t key_hash_bytes = 16;

/// A parsed message. Every field but `signatures` comes from before the first Signature option.
struct NdMessage {
  NdType type{};
  ByteView ip_header;
  Ipv6Address source{};
  Ipv6Address destination{};
  std::optional<Ipv6Address> target;
  /// The Destination Address of a Redirect.
  std::optional<Ipv6Address> redirected;
  /// If false, parsing failed and only the fields above are usable. A complete message may still be refused.
  bool is_complete = false;

  /// The ICMPv6 message up to the first Signature option, with the checksum as it was received.
  ByteView covered;
  ByteView options;
  /// The sender's link-layer address.
  ByteView link_layer_address;
  std::optional<ByteView> cga_parameters;
  std::optional<WallTime> timestamp;
  ByteView nonce;
  /// The first Signature option, and those that directly follow it.
  ByteView signatures;

  bool is_solicitation() const {
    return type == NdType::router_solicitation || type == NdType::neighbor_solicitation;
  }
  bool is_from_router() const { return type == NdType::router_advertisement || type == NdType::redirect; }
  bool detects_duplicates() const { return type == NdType::neighbor_solicitation && is_unspecified(source); }
  /// Returns the address that the CGA option must prove (RFC 3971, section 5.1.1).
  Ipv6Address claimed_address() const { return detects_duplicates() ? target.value_or(source) : source; }
};

/// Requires a packet for which link::is_neighbor_discovery() is true.
NdMessage read_neighbor_discovery(Reader& in);

/// Calls `visit` with each option's type and bytes. Takes a complete message's `options` or `signatures`.
template <class Visit>
void for_each_option(ByteView options, const Visit& visit) {
  while (!options.empty()) {
    const size_t size = size_t{8} * options[1];
    visit(static_cast<NdOption>(options[0]), options.first(size));
    options = options.subspan(size);
  }
}

// Each of these takes a whole option of its type, from a complete message.

Ipv6Prefix prefix_in(ByteView option);
/// Returns the certificate with its padding, or an empty view if it is not X.509.
ByteView certificate_in(ByteView option);

struct SignatureOption {
  explicit SignatureOption(ByteView option);

  ByteView encoding;
  /// The Sig ID of the agility drafts. RFC 3971 and the plain form of ECDSA leave it zero.
  uint8_t algorithm;
  ByteView key_hash;
  /// The signature and its padding. The option does not say where the padding starts; the key does.
  ByteView padded_signature;
};

/// Sets `out` to the bytes that a signature covers. `covered` is the ICMPv6 message up to that option.
void write_signed_bytes(Bytes& out, const Ipv6Address& source, const Ipv6Address& destination,
                        ByteView covered);
/// The offset of the ICMPv6 message in the signed bytes.
constexpr size_t signed_message_offset = 3 * sizeof(Ipv6Address);

}  // namespace v2xauth::send
