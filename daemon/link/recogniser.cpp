#include "link/recogniser.hpp"

#include "base/format_detail.hpp"
#include "link/capture_headers.hpp"
#include "link/geonetworking.hpp"
#include "link/internet/ip.hpp"
#include "link/services/message_type.hpp"
#include "link/wsmp.hpp"

namespace v2xauth::link {
namespace {

constexpr std::string_view before_first_bytes = "it starts with ";

/// The version, and then the tag of unsecured, signed or encrypted data.
bool starts_like_dot2(ByteView bytes) {
  return bytes.size() >= 2 && bytes[0] == 3 && bytes[1] >= 0x80 && bytes[1] <= 0x82;
}

/// ETSI TS 103 097 v1.2.1 has the version, the length of the headers, and then the signer's header.
bool starts_like_obsolete_etsi(ByteView bytes) {
  return bytes.size() >= 2 && bytes[0] == 2 &&
         (bytes[1] >= 0x80 || (bytes.size() > 2 && bytes[1] >= 0x10 && bytes[2] == 0x80));
}

bool starts_like_security_header(ByteView bytes, const PacketLength& packet_length) {
  return starts_like_dot2(bytes) || starts_like_obsolete_etsi(bytes) ||
         (!bytes.empty() && bytes[0] != 3 && packet_length(bytes) > 0);
}

/// How much the first bytes alone speak for a framing.
enum class Sign : uint8_t { none, weak, strong };

Sign sign_of(Framing framing, ByteView bytes) {
  const auto strong_if = [](bool holds) { return holds ? Sign::strong : Sign::none; };
  const auto weak_if = [](bool holds) { return holds ? Sign::weak : Sign::none; };
  switch (framing) {
    case Framing::geonetworking:
      // Version 0 is long out of use, and many other things start with 01 00 or 02 00.
      if (bytes[0] == 3) return strong_if(starts_like_geonetworking(bytes.subspan(1)) && bytes[1] > 0x10);
      return bytes[0] > 0x10 ? strong_if(starts_like_geonetworking(bytes))
                             : weak_if(starts_like_geonetworking(bytes));
    case Framing::wsmp: return strong_if(starts_like_wsmp(bytes.subspan(bytes[0] == 1 ? 1 : 0)));
    case Framing::tzsp: return strong_if(starts_like_tzsp(bytes));
    case Framing::commsignia: return strong_if(starts_like_commsignia(bytes));
    case Framing::radiotap:
      return strong_if(bytes.size() > 8 && bytes[0] == 0 && bytes[1] == 0 && bytes[2] >= 8 &&
                       bytes[2] < bytes.size() && bytes[3] == 0);
    case Framing::ieee802_11: return weak_if((bytes[0] & 0x0f) == 0x08);
    case Framing::ip: return weak_if(bytes[0] == 0x45 || bytes[0] >> 4 == 6);
    case Framing::linux_cooked: return weak_if(bytes[0] == 0 && bytes[1] <= 4);
    default: return Sign::weak;
  }
}

/// The usual forms come first. Ethernet comes late, since its first bytes can be anything.
constexpr std::array candidates = {Framing::geonetworking,  Framing::wsmp,     Framing::tzsp,
                                   Framing::commsignia,     Framing::ethernet, Framing::ieee802_11,
                                   Framing::radiotap,       Framing::ip,       Framing::linux_cooked,
                                   Framing::linux_cooked_v2};

bool has_reached_a_packet(const Reader& in, const Envelope& envelope, const PacketLength& packet_length) {
  if (in.has_refused_as(Outcome::not_signed))
    return envelope.carrier == Carrier::wsmp ? is_bare_message(envelope.content)
                                             : geonetworking_payload_length(envelope.content) > 0;
  if (!in.ok()) return false;
  if (envelope.carrier == Carrier::udp || envelope.carrier == Carrier::neighbor_discovery) return true;
  return starts_like_security_header(envelope.content, packet_length);
}

/// Whether a header with a long fixed pattern, such as an EtherType, has led to a V2X network layer.
bool has_reached_a_carrier(Framing framing, const Envelope& envelope) {
  return envelope.carrier != Carrier::none &&
         (framing == Framing::ethernet || framing == Framing::ieee802_11);
}

}  // namespace

bool read_recognised(Reader& in, const PacketLength& packet_length, Envelope& envelope) {
  const ByteView bytes = in.rest();
  const bool is_bare =
      bytes.size() < 2 || starts_like_dot2(bytes) || (bytes[0] != 3 && packet_length(bytes) > 0);
  std::optional<Framing> guess;
  for (const Framing framing : std::span(candidates).first(is_bare ? 0 : candidates.size())) {
    const Sign sign = sign_of(framing, bytes);
    if (sign == Sign::none) continue;
    Reader trial = in;
    read_layers(trial, framing, envelope);
    if (has_reached_a_packet(trial, envelope, packet_length)) {
      in = trial;
      envelope.framing = framing;
      return envelope.is_recognised = true;
    }
    if ((sign == Sign::strong && !guess) || has_reached_a_carrier(framing, envelope)) guess = framing;
    envelope = {};
  }

  envelope.framing = guess.value_or(Framing::bare);
  read_layers(in, envelope.framing, envelope);
  if (guess) return true;
  envelope.is_recognised = !envelope.is_secured || (is_bare && bytes.size() >= 2);
  return envelope.is_recognised || bytes.empty() || bytes[0] != 2 || starts_like_obsolete_etsi(bytes);
}

std::optional<size_t> find_signed_data(ByteView bytes) {
  // The version, the tag and the hash algorithm are followed by a payload that is unsecured data.
  constexpr std::string_view payload_start = "\x40\x03\x80";
  const std::string_view text = as_text(bytes);
  for (size_t at = text.find(payload_start, 3); at != std::string_view::npos;
       at = text.find(payload_start, at + 1)) {
    if (bytes[at - 3] == 0x03 && bytes[at - 2] == 0x81 && bytes[at - 1] <= 2) return at - 3;
  }
  return std::nullopt;
}

bool looks_like_frame(ByteView bytes, const PacketLength& packet_length) {
  if (find_signed_data(bytes)) return true;
  Envelope envelope;
  unwrap(Framing::automatic, bytes, packet_length, envelope);
  // Two bytes of a security header are too little to go by, with no other header before them.
  return envelope.is_recognised &&
         (envelope.carrier != Carrier::none || !envelope.is_secured || packet_length(bytes) > 0);
}

Refusal unknown_start(ByteView bytes) {
  Refusal refusal{Outcome::unsupported,
                  format_detail("{}{}, which is no known header", before_first_bytes,
                                hex_detail(bytes.first(std::min<size_t>(bytes.size(), 8))).text())};
  if (const std::optional<size_t> start = find_signed_data(bytes))
    refusal.detail +=
        format_detail("; signed data follows after {} bytes, so have the sender leave those out", *start);
  return refusal;
}

std::string without_frame_bytes(std::string_view detail) {
  std::string text(detail);
  const size_t kept = before_first_bytes.size() + 4;
  if (text.starts_with(before_first_bytes) && text.find(',') > kept) text.erase(kept, text.find(',') - kept);
  return text;
}

size_t end_of_packet(ByteView frame, const Envelope& envelope, const PacketLength& packet_length) {
  const ByteView content = envelope.content;
  if (content.empty()) return 0;
  const auto start = static_cast<size_t>(content.data() - frame.data());
  size_t length = 0;
  if (envelope.carrier == Carrier::wsmp) {
    const size_t first = envelope.is_secured ? packet_length(content) : 0;
    length = first > 0 && find_signed_data(content.subspan(first)) ? first : content.size();
  } else if (envelope.carrier == Carrier::udp || envelope.carrier == Carrier::neighbor_discovery) {
    length = ip_packet_length(content);
  } else if (envelope.is_secured) {
    length = packet_length(content);
  } else {
    length = envelope.carrier == Carrier::geonetworking ? geonetworking_payload_length(content)
                                                        : j2735_frame_length(content);
  }
  return length > 0 ? start + length : 0;
}

ByteView frame_after(ByteView frame, const Envelope& envelope, const PacketLength& packet_length) {
  const size_t end = end_of_packet(frame, envelope, packet_length);
  if (end == 0 || end == frame.size()) return {};
  constexpr size_t checksum_bytes = 4;
  const size_t padding = as_text(frame.subspan(end)).find_first_not_of(std::string_view("\0\r\n", 3));
  for (const size_t gap : {size_t{0}, checksum_bytes, std::min(padding, frame.size())}) {
    const ByteView rest = frame.subspan(std::min(end + gap, frame.size()));
    Envelope next;
    unwrap(Framing::automatic, rest, packet_length, next);
    if (next.is_recognised && rest.size() > checksum_bytes) return rest;
  }
  // Signed data that is behind an unknown header, or is cut short, must not pass in silence.
  return find_signed_data(frame.subspan(end)) ? frame.subspan(end) : ByteView();
}

}  // namespace v2xauth::link
