#include "schemes/dot2/reading.hpp"

#include "link/geonetworking.hpp"

namespace v2xauth::dot2 {
namespace {

/// ETSI TS 102 941, annex D.3, and TS 103 601 broadcast a whole signed list as the payload on a BTP port.
bool is_signed_list(std::optional<uint16_t> btp_port, ByteView payload) {
  const bool opens_as_signed = btp_port && as_text(payload).starts_with("\x03\x81");
  const link::Service* const service = opens_as_signed ? link::service_of_btp_port(*btp_port) : nullptr;
  return service != nullptr && service->payload == link::Service::Payload::list;
}

std::optional<ByteView> read_plain(scheme::Packet& packet, ByteView content, const scheme::Policy& policy) {
  if (packet.envelope.carrier == link::Carrier::geonetworking) {
    Reader in(content);
    const link::GeoNetworkingPayload payload = link::read_geonetworking_payload(in);
    if (is_signed_list(payload.btp_port, payload.application)) return payload.application;
  }
  admit_unsigned(packet, content, policy);
  return std::nullopt;
}

/// Reads the packet, unless it only carries a signed list, which it then returns.
std::optional<ByteView> read_outer(scheme::Packet& packet, Notes& notes, const scheme::Policy& policy) {
  const link::Envelope& envelope = packet.envelope;
  notes.message.reset();
  if (!envelope.is_secured) return read_plain(packet, envelope.content, policy);

  Reader in(envelope.content);
  notes.data = wire::read_signed_data(in);
  packet.refusal = in.refusal();
  if (packet.refusal) {
    const std::optional<ByteView> content = wire::unsecured_data_in(envelope.content);
    if (!content) return std::nullopt;
    if (envelope.carrier == link::Carrier::none || envelope.wsmp_psid == link::psid::certificate_distribution)
      notes.offered = wire::certificates_offered_in(*content);
    return read_plain(packet, *content, policy);
  }
  notes.message.emplace(notes.data, packet);
  if (!is_signed_list(packet.record.btp_port, packet.record.payload.value_or(ByteView())))
    return std::nullopt;
  notes.message.reset();
  return packet.record.payload;
}

}  // namespace

void read_packet(scheme::Packet& packet, const scheme::Policy& policy) {
  auto& notes = packet.notes<Notes>();
  notes.admission = {};
  notes.offered = {};
  if (const std::optional<ByteView> list = read_outer(packet, notes, policy)) {
    // A list has its own signature, so whatever a forwarder has put around it is dropped.
    scheme::Record& record = packet.record;
    record = {.frame = record.frame,
              .origin = record.origin,
              .sender = record.sender,
              .sender_name = record.sender_name,
              .received = record.received,
              .deadline = record.deadline,
              .clock = record.clock,
              .link_address = packet.envelope.reception.transmitter,
              .signal_dbm = record.signal_dbm,
              .hearing = record.hearing};
    packet.envelope = {.reception = packet.envelope.reception, .content = *list};
    if (read_outer(packet, notes, policy))
      packet.refusal = {Outcome::unsupported, "a list is wrapped more than once"};
  }
  packet.is_admitted_alone = !notes.offered.empty();
  if (!notes.message) return;

  // The HashedId8 is signed, so a copy has the same share, whether it has the certificate or its digest.
  notes.signer_name.read_from(notes.data);
  packet.share = notes.signer_name.id.back() % limits::partitions;
  packet.is_admitted_alone = packet.is_admitted_alone || notes.signer_name.offers_certificates;
}

}  // namespace v2xauth::dot2
