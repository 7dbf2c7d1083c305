#pragma once

#include "base/bytes.hpp"
#include "base/ipv6.hpp"
#include "base/outcome.hpp"
#include "base/time.hpp"
#include "crypto/job.hpp"

namespace v2xauth::dot2 {
class Certificate;
}

namespace v2xauth::scheme {

/// A set of the outcomes under which a message that is not verified can be delivered.
class Labels {
 public:
  static constexpr std::array possible = {Outcome::not_signed, Outcome::unknown_issuer, Outcome::duplicate};

  bool operator==(const Labels&) const = default;

  Labels& add(Outcome outcome) {
    bits_ |= 1U << index_of(outcome);
    return *this;
  }
  bool has(Outcome outcome) const { return (bits_ >> index_of(outcome) & 1) != 0; }
  bool has_all(Labels others) const { return (others.bits_ & ~bits_) == 0; }
  bool empty() const { return bits_ == 0; }

 private:
  uint32_t bits_ = 0;
};

/// What a verified message proves about its sender.
enum class Proof : uint8_t {
  /// The holder of the signer's certificate or private key sent it.
  identity,
  /// The owner of the cryptographically generated address sent it.
  address,
  /// One of those who share the key sent it, and nothing says which.
  group,
};

/// Where a message was generated, relative to a certificate's region. Only `inside` is verified.
enum class Containment : uint8_t { inside, outside, unknown };

/// How much of a payload is checked against its signer's permissions.
enum class ContentCheck : uint8_t { none, type, ssp };

// The public names of these three. An absent value has the empty name.

template <class Enum>
using EnumNames = std::array<std::pair<Enum, std::string_view>, 3>;

template <class Enum>
inline constexpr EnumNames<Enum> public_names{};
template <>
inline constexpr EnumNames<Proof> public_names<Proof> = {
    {{Proof::identity, "identity"}, {Proof::address, "address"}, {Proof::group, "group"}}};
template <>
inline constexpr EnumNames<Containment> public_names<Containment> = {{{Containment::inside, "inside"},
                                                                      {Containment::outside, "outside"},
                                                                      {Containment::unknown, "unchecked"}}};
template <>
inline constexpr EnumNames<ContentCheck> public_names<ContentCheck> = {
    {{ContentCheck::none, "unchecked"}, {ContentCheck::type, "type"}, {ContentCheck::ssp, "ssp"}}};

template <class Enum>
constexpr std::string_view public_name(std::optional<Enum> wanted) {
  for (const auto& [value, name] : public_names<Enum>) {
    if (value == wanted) return name;
  }
  return {};
}

template <class Enum>
constexpr std::optional<Enum> named(std::string_view wanted) {
  for (const auto& [value, name] : public_names<Enum>) {
    if (name == wanted) return value;
  }
  return std::nullopt;
}

/// What a Neighbor Discovery message says. None of it comes from after its signature.
struct NeighborFacts {
  /// Its kind, such as "router_advertisement".
  std::string_view message;
  /// The arithmetic alone: "valid", "invalid" or "absent".
  std::string_view cga;
  /// For an advertisement with a nonce: "matched" or "unmatched".
  std::string_view nonce;
  /// The source, or the target in duplicate address detection.
  Ipv6Address address{};
  std::optional<Ipv6Address> target;
  /// What a Redirect is about.
  std::optional<Ipv6Address> destination;
  /// The sender's own.
  ByteView link_layer_address;
  std::vector<Ipv6Prefix> prefixes;
  bool is_router_advertisement = false;
  bool has_vlan_tag = false;
};

/// What is known about one frame. An empty or absent field does not apply. The views last until the
/// frame is freed, which is right after the sinks have seen it.
struct Record {
  uint64_t frame = 0;
  std::string_view origin;
  /// The address that a datagram came from.
  std::string_view sender;
  std::string_view scheme;
  Outcome outcome = Outcome::overload;
  std::string_view detail;
  /// Not empty if it is to be delivered though it is not verified. It may then leave only by an output that
  /// carries these, to a client that has asked for them all.
  Labels labels;
  /// The arithmetic alone, whatever the outcome.
  crypto::Verdict signature = crypto::Verdict::unchecked;
  /// With `neighbor`, an IPv6 address.
  ByteView signer;
  /// What a group's member calls itself. Any member can use any.
  ByteView pseudonym;
  ByteView issuer;
  /// With `unknown_issuer`, the HashedId8 at which the chain breaks off.
  ByteView missing_issuer;
  const dot2::Certificate* certificate = nullptr;
  const NeighborFacts* neighbor = nullptr;
  std::optional<uint64_t> psid;
  std::optional<uint16_t> btp_port;
  std::optional<ByteView> ssp;
  /// "opaque" or "bitmap".
  std::string_view ssp_kind;
  std::optional<ContentCheck> content;
  std::optional<ByteView> payload;
  /// The signed packet as it was received, without the headers around it.
  ByteView signed_bytes;
  /// The scheme sets it on admission, and the pipeline clears it unless the frame is verified.
  std::optional<Proof> proves;
  /// Set if the signer's chain has a region.
  std::optional<Containment> region;
  std::optional<WallTime> generated;
  std::optional<WallTime> received;
  std::optional<WallTime> deadline;
  /// When it was judged, if its age is what counts.
  std::optional<Microseconds> age;
  /// The clock that judged freshness, if it is one under which a recording passes.
  std::string_view clock;

  std::string signer_text() const {
    return neighbor != nullptr && !signer.empty() ? to_text(to_ipv6(signer)) : to_hex(signer);
  }
};

}  // namespace v2xauth::scheme
