#include "link/envelope.hpp"

#include "link/capture_headers.hpp"
#include "link/ethernet.hpp"
#include "link/geonetworking.hpp"
#include "link/internet/neighbor_discovery.hpp"
#include "link/internet/udp.hpp"
#include "link/recogniser.hpp"
#include "link/services/message_type.hpp"
#include "link/wsmp.hpp"

namespace v2xauth::link {
namespace {

void read_geonetworking_envelope(Reader& in, Envelope& envelope) {
  envelope.carrier = Carrier::geonetworking;
  envelope.is_secured = read_geonetworking_basic_header(in);
  envelope.content = in.rest();
  if (!envelope.is_secured) in.refuse(Outcome::not_signed, "the packet is not secured");
}

void read_wsmp_envelope(Reader& in, Envelope& envelope) {
  const WaveShortMessage message = read_wsmp(in);
  envelope.carrier = Carrier::wsmp;
  envelope.wsmp_psid = message.psid;
  envelope.content = message.body;
  // The first byte of an SAE J2735 frame is the high byte of a small message id.
  envelope.is_secured = message.body.empty() || message.body[0] != 0;
  if (!envelope.is_secured)
    in.refuse(Outcome::not_signed, "the body is a bare message with no IEEE 1609.2 wrapper");
}

void read_bare_envelope(Reader& in, Envelope& envelope) {
  envelope.content = in.rest();
  envelope.is_secured = !is_bare_message(in.rest());
  if (!envelope.is_secured) in.refuse(Outcome::not_signed, "it is a bare message, with no security header");
}

void read_network_layer(Reader& in, uint16_t first_ethertype, Envelope& envelope) {
  constexpr uint16_t ethertype_arp = 0x0806;
  const uint16_t ethertype = read_vlan_tags(in, first_ethertype);
  if (ethertype == ethertype_geonetworking) return read_geonetworking_envelope(in, envelope);
  if (ethertype == ethertype_wsmp) return read_wsmp_envelope(in, envelope);
  if (!in.ok()) return;

  const bool is_ip = ethertype == ethertype_ipv4 || ethertype == ethertype_ipv6;
  const std::optional<uint8_t> protocol = is_ip ? protocol_of(in.rest()) : std::nullopt;
  if (ethertype == ethertype_ipv6 && is_neighbor_discovery(in.rest())) {
    envelope.carrier = Carrier::neighbor_discovery;
    envelope.has_vlan_tag = ethertype != first_ethertype;
  } else if (protocol == udp_protocol) {
    envelope.carrier = Carrier::udp;
  } else {
    in.entering("not V2X or SEND");
    in.refuse(Outcome::ignored, protocol == tcp_protocol     ? "TCP"
                                : is_ip                      ? "IP without UDP or TCP"
                                : ethertype == ethertype_arp ? "ARP"
                                                             : "some other EtherType");
  }
  envelope.content = in.rest();
}

/// Modems and some units put one byte before the network layer. It is the message family of 3GPP TS 24.386,
/// clause 7.1. No header starts with the same two bytes.
void skip_family(Reader& in, uint8_t family, bool (*starts_like_header)(ByteView)) {
  if (!in.rest().empty() && in.rest()[0] == family && starts_like_header(in.rest().subspan(1))) in.skip(1);
}

}  // namespace

void read_layers(Reader& in, Framing framing, Envelope& envelope) {
  constexpr uint8_t ieee_1609_family = 1;
  constexpr uint8_t etsi_family = 3;
  Reception& heard = envelope.reception;
  const auto go_on_with = [&](Framing inner) { return read_layers(in, inner, envelope); };
  switch (framing) {
    case Framing::ethernet: return read_network_layer(in, read_ethernet(in, heard), envelope);
    case Framing::ieee802_11: return read_network_layer(in, read_802_11(in, false, heard), envelope);
    case Framing::radiotap:
      return read_network_layer(in, read_802_11(in, read_radiotap(in, heard), heard), envelope);
    case Framing::linux_cooked:
    case Framing::linux_cooked_v2: {
      const CookedHeader header = read_linux_cooked(in, framing == Framing::linux_cooked_v2, heard);
      return header.monitor_framing ? go_on_with(*header.monitor_framing)
                                    : read_network_layer(in, header.ethertype, envelope);
    }
    case Framing::loopback:
      in.entering("loopback");
      in.skip(4);  // The address family, whose numbers and byte order differ between systems.
      return go_on_with(Framing::ip);
    case Framing::ip:
      return read_network_layer(
          in, !in.rest().empty() && in.rest()[0] >> 4 == 6 ? ethertype_ipv6 : ethertype_ipv4, envelope);
    case Framing::geonetworking:
      skip_family(in, etsi_family, starts_like_geonetworking);
      return read_geonetworking_envelope(in, envelope);
    case Framing::wsmp:
      skip_family(in, ieee_1609_family, starts_like_wsmp);
      return read_wsmp_envelope(in, envelope);
    case Framing::ppi: return go_on_with(read_ppi(in, heard));
    case Framing::tzsp: return go_on_with(read_tzsp(in, heard));
    case Framing::commsignia: read_commsignia(in, heard); return go_on_with(Framing::ieee802_11);
    case Framing::exported_pdu: return go_on_with(read_exported_pdu(in));
    case Framing::bare: return read_bare_envelope(in, envelope);
    case Framing::automatic:
    case Framing::unknown: in.unsupported("its link type is not handled");
  }
}

std::optional<Refusal> unwrap(Framing framing, ByteView frame, const PacketLength& packet_length,
                              Envelope& envelope) {
  Reader in(frame, "frame");
  envelope = {};
  if (framing != Framing::automatic) {
    read_layers(in, envelope.framing = framing, envelope);
  } else if (!read_recognised(in, packet_length, envelope)) {
    return unknown_start(frame);
  }
  if (envelope.content.empty()) in.malformed("there is no content");
  return in.refusal();
}

}  // namespace v2xauth::link
