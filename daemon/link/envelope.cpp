#include "link/envelope.hpp"

#include "link/capture_headers.hpp"
#include "link/ethernet.hpp"
#include "link/geonetworking.hpp"
#include "link/ip.hpp"
#include "link/neighbor_discovery.hpp"
#include "link/wsmp.hpp"

namespace v2xauth::link {
namespace {

Envelope read_geonetworking_envelope(Reader& in) {
  const bool is_secured = read_geonetworking_basic_header(in);
  const Envelope envelope{.carrier = Carrier::geonetworking, .is_secured = is_secured, .content = in.rest()};
  if (!is_secured) in.refuse(Outcome::not_signed, "the packet is not secured");
  return envelope;
}

Envelope read_wsmp_envelope(Reader& in) {
  const WaveShortMessage message = read_wsmp(in);
  // The first byte of an SAE J2735 frame is the high byte of a small message id.
  const bool is_secured = message.body.empty() || message.body[0] != 0;
  if (!is_secured) {
    in.refuse(Outcome::not_signed, "the body is a bare message with no IEEE 1609.2 wrapper");
  }
  return {
      .carrier = Carrier::wsmp, .wsmp_psid = message.psid, .is_secured = is_secured, .content = message.body};
}

/// `may_hold_udp` is false inside a datagram, so that UDP is unwrapped only once.
Envelope read_envelope(Reader& in, Framing framing, const PacketTest& is_whole_packet, bool may_hold_udp);

/// No header marks a UDP datagram as V2X, so a datagram is accepted only if it starts like IEEE 1609.2
/// signedData (version, choice, hash algorithm, payload) or is exactly one packet of another scheme.
std::optional<Envelope> signed_data_in_udp(uint16_t ethertype, ByteView packet,
                                           const PacketTest& is_whole_packet) {
  Reader in(udp_payload(ethertype, packet));
  const Envelope envelope = read_envelope(in, Framing::datagram, is_whole_packet, false);
  Reader content(envelope.content);
  const bool is_signed_data = content.u16() == 0x0381 && content.u8() <= 1 && content.u8() == 0x40;
  return in.ok() && (is_signed_data || is_whole_packet(envelope.content)) ? std::optional(envelope)
                                                                          : std::nullopt;
}

Envelope read_network_layer(Reader& in, uint16_t first_ethertype, const PacketTest& is_whole_packet,
                            bool may_hold_udp) {
  const uint16_t ethertype = read_vlan_tags(in, first_ethertype);
  if (ethertype == ethertype_geonetworking) return read_geonetworking_envelope(in);
  if (ethertype == ethertype_wsmp) return read_wsmp_envelope(in);
  if (ethertype == ethertype_ipv6 && is_neighbor_discovery(in.rest()))
    return {.carrier = Carrier::neighbor_discovery,
            .has_vlan_tag = ethertype != first_ethertype,
            .content = in.rest()};
  if (const auto envelope =
          may_hold_udp ? signed_data_in_udp(ethertype, in.rest(), is_whole_packet) : std::nullopt) {
    return *envelope;
  }
  in.refuse(Outcome::ignored, "not GeoNetworking, WSMP or Neighbor Discovery");
  return {};
}

Envelope read_envelope(Reader& in, Framing framing, const PacketTest& is_whole_packet, bool may_hold_udp) {
  switch (framing) {
    case Framing::ethernet: return read_network_layer(in, read_ethernet(in), is_whole_packet, may_hold_udp);
    case Framing::ieee802_11: return read_network_layer(in, read_802_11(in), is_whole_packet, may_hold_udp);
    case Framing::radiotap:
      return read_network_layer(in, read_radiotap_and_802_11(in), is_whole_packet, may_hold_udp);
    case Framing::linux_cooked:
      return read_network_layer(in, read_linux_cooked(in), is_whole_packet, may_hold_udp);
    case Framing::linux_cooked_v2:
      return read_network_layer(in, read_linux_cooked_v2(in), is_whole_packet, may_hold_udp);
    case Framing::geonetworking: return read_geonetworking_envelope(in);
    case Framing::wsmp:
      if (!in.rest().empty() && in.rest()[0] == wsmp_datagram_prefix) in.skip(1);
      return read_wsmp_envelope(in);
    case Framing::commsignia:
      read_commsignia(in);
      return read_envelope(in, Framing::ieee802_11, is_whole_packet, false);
    case Framing::exported_pdu: read_exported_pdu(in); return {.content = in.rest()};
    case Framing::bare: return {.content = in.rest()};
    case Framing::datagram:
      return read_envelope(in, framing_of_datagram(in.rest(), is_whole_packet), is_whole_packet, false);
    case Framing::unknown: break;
  }
  in.unsupported("the link type is not Ethernet, 802.11, radiotap or Linux cooked capture");
  return {};
}

}  // namespace

std::optional<Refusal> unwrap(Framing framing, ByteView frame, const PacketTest& is_whole_packet,
                              Envelope& envelope) {
  Reader in(frame, "frame");
  envelope = read_envelope(in, framing, is_whole_packet, true);
  if (envelope.content.empty()) in.malformed("there is no content");
  return in.refusal();
}

}  // namespace v2xauth::link
