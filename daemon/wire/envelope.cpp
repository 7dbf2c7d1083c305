#include "wire/envelope.hpp"

#include "wire/ethernet.hpp"
#include "wire/geonetworking.hpp"
#include "wire/wsmp.hpp"

namespace v2xauth::wire {
namespace {

Envelope read_network_layer(Reader& in, uint16_t ethertype) {
  if (ethertype == ethertype_geonetworking) {
    read_geonetworking_basic_header(in);
    return {.carrier = Carrier::geonetworking, .content = in.rest()};
  }
  if (ethertype == ethertype_wsmp) {
    const WaveShortMessage message = read_wsmp(in);
    // The first byte of an SAE J2735 frame is the high byte of a small message id.
    if (!message.body.empty() && message.body[0] == 0) {
      in.refuse(Outcome::not_signed, "the body is a bare message with no IEEE 1609.2 wrapper");
    }
    return {.carrier = Carrier::wsmp, .wsmp_psid = message.psid, .content = message.body};
  }
  in.refuse(Outcome::ignored, "neither GeoNetworking nor WSMP");
  return {};
}

}  // namespace

std::optional<Refusal> unwrap(Framing framing, ByteView frame, Envelope& envelope) {
  Reader in(frame, "frame");
  switch (framing) {
    case Framing::ethernet: envelope = read_network_layer(in, read_ethernet(in)); break;
    case Framing::bare: envelope = {.content = frame}; break;
    case Framing::unknown: in.unsupported("the link type is not Ethernet"); break;
  }
  if (envelope.content.empty()) in.malformed("there is no content");
  return in.refusal();
}

}  // namespace v2xauth::wire
