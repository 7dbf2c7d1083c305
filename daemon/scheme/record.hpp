#pragma once

#include "base/bytes.hpp"
#include "base/endpoint.hpp"
#include "base/outcome.hpp"
#include "base/time.hpp"
#include "crypto/job.hpp"
#include "link/envelope.hpp"
#include "link/position.hpp"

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
  /// The sender is one of the holders of the shared key, but the message does not show which.
  group,
};

/// Where a message was generated, relative to a certificate's region. Only `inside` is verified.
enum class Containment : uint8_t { inside, outside, unknown };

/// How much of a payload is checked against its signer's permissions.
enum class ContentCheck : uint8_t { none, type, ssp };

// The names of the three enums above in records and settings. An absent value has the empty name.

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

/// The fields of a Neighbor Discovery message. Options after the signature are unsigned, and are left out.
struct NeighborFacts {
  /// The message type, such as "router_advertisement".
  std::string_view message;
  /// The result of the CGA hash check alone: "valid", "invalid" or "absent".
  std::string_view cga;
  /// For an advertisement with a nonce: "matched" or "unmatched".
  std::string_view nonce;
  /// The source, or the target in duplicate address detection.
  Ipv6Address address{};
  std::optional<Ipv6Address> target;
  /// The Destination Address of a Redirect.
  std::optional<Ipv6Address> destination;
  /// The sender's link-layer address.
  ByteView link_layer_address;
  std::vector<Ipv6Prefix> prefixes;
  bool is_router_advertisement = false;
  bool has_vlan_tag = false;
};

/// The base of a scheme's own type for a certificate.
struct Certificate {};

/// Where a frame was heard. Nothing here is signed.
struct Hearing {
  /// Set if the frame is a datagram.
  std::optional<Endpoint> sender;
  /// Stands for the sender's address, or else for the input. It is 0 for the senders that have found no room.
  uint32_t sender_number = 0;
  /// The same, but as a hash, which stays when a sender loses its place in the statistics.
  uint32_t heard_by = 0;
  /// The whole frame, if the pipeline is set to keep it. That of a datagram is the payload.
  ByteView frame;
  link::Framing framing = link::Framing::bare;
};

/// A `duplicate` whose signature, signer and time are good, and that may go to those who have not had it.
struct Repeat {
  /// If false, it is a momentary message's first copy from another sender.
  bool is_of_standing_message;
  std::optional<Proof> proves;
};

/// The result for one frame. Empty fields do not apply. The views are valid until the sinks have returned.
struct Record {
  uint64_t frame = 0;
  std::string_view origin;
  /// The source address, if the frame is a datagram.
  std::string_view sender;
  /// The name that the operator has given that address.
  std::string_view sender_name;
  std::string_view scheme;
  Outcome outcome = Outcome::overload;
  std::string_view detail;
  /// Set if the message is delivered although it is not verified. It then goes only to outputs that can carry
  /// labels, and only to clients that have asked for all of them.
  Labels labels;
  /// The result of the signature check alone, whatever the outcome.
  crypto::Verdict signature = crypto::Verdict::unchecked;
  /// Identifies the signer. If `neighbor` is set, this is an IPv6 address.
  ByteView signer;
  /// The name that a group member gives itself. It proves nothing, since any member can use any name.
  ByteView pseudonym;
  ByteView issuer;
  /// With `unknown_issuer`, the HashedId8 at which the chain breaks off.
  ByteView missing_issuer;
  const Certificate* certificate = nullptr;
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
  /// The message's age when it was checked. Unset if it has an expiry time.
  std::optional<Microseconds> age;
  /// The name of the clock that judged freshness, if that clock lets recorded traffic pass as fresh.
  std::string_view clock;
  /// The sender's address on the radio link, and its position. Both come from the signed GeoNetworking
  /// headers if there are such, and `_signed` is set once a signature has vouched for them.
  std::optional<link::LinkAddress> link_address;
  std::optional<link::Position> position;
  bool link_address_signed = false;
  bool position_signed = false;
  std::optional<int8_t> signal_dbm;
  /// The message has been verified before, and is delivered as `verified` to a client that has not had it.
  bool is_repeat = false;

  // The rest is for the sinks, and no client gets it.

  bool is_standing = false;
  std::optional<Repeat> repeat;
  /// With `unknown_issuer` in a file, the outcome that the frame would get once the issuer is there.
  std::optional<Outcome> next_outcome;
  /// Equal for all copies of a message.
  uint64_t message_id = 0;
  Hearing hearing;
  /// What the pipeline's encoder has made of this record, if anything.
  std::string_view encoded;

  /// Requires `repeat`.
  Record as_delivered_repeat() const {
    Record delivered = *this;
    delivered.outcome = Outcome::verified;
    delivered.is_repeat = true;
    delivered.proves = repeat.value().proves;
    delivered.labels = {};
    delivered.detail = delivered.encoded = {};
    return delivered;
  }

  std::string signer_text() const {
    return neighbor != nullptr && !signer.empty() ? to_text(to_ipv6(signer)) : to_hex(signer);
  }
};

struct RecordFormat {
  bool json = false;
  bool with_signed_bytes = false;
};

/// The outcome with its detail and signer, as a comment on the frame in a capture.
std::string verdict_text(const Record& record);

/// Appends one line: JSON for scripts, or columns for people.
void append_record(std::string& to, const Record& record, RecordFormat format);

}  // namespace v2xauth::scheme
