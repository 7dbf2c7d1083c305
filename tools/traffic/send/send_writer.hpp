#pragma once

#include "crypto/openssl/key_pair.hpp"
#include "schemes/send/ndp.hpp"

namespace v2xauth::traffic {

using MacAddress = std::array<uint8_t, 6>;

/// The owner of a CGA.
struct SendNode {
  crypto::KeyPair key;
  /// The Sig ID, and the hash that goes with it and the key.
  uint8_t algorithm = 0;
  crypto::HashAlgorithm hash = crypto::HashAlgorithm::sha1;
  Ipv6Address address{};
  Bytes parameters;
  MacAddress mac{};

  /// Generates a CGA with Sec 1 for this node.
  void generate_address(const Ipv6Address& prefix);
};

struct NdSpec {
  link::NdType type{};
  /// The unspecified address in duplicate address detection.
  Ipv6Address source{};
  Ipv6Address destination{};
  /// For a unicast destination.
  MacAddress destination_mac{};
  /// What lies between the checksum and the CGA option.
  Bytes body;
  Bytes nonce;
  WallTime time;
};

/// Pads the body with zeros.
Bytes nd_option(send::NdOption type, ByteView body);

enum class Forgery : uint8_t { none, changed_message, changed_signature };

/// A signed message in an Ethernet frame.
Bytes send_frame(const NdSpec& spec, const SendNode& sender, Forgery forgery = Forgery::none);

}  // namespace v2xauth::traffic
