#include <utility>

#include "crypto/hash/hash.hpp"
#include "link/geonetworking.hpp"
#include "link/services/services.hpp"
#include "schemes/dot2/message.hpp"

namespace v2xauth::dot2 {

void admit_unsigned(scheme::Packet& packet, ByteView content, const scheme::Policy& policy) {
  std::optional<uint64_t> psid;
  link::GeoNetworkingPayload payload{.application = content};
  if (packet.envelope.carrier == link::Carrier::wsmp) psid = packet.envelope.wsmp_psid;
  if (packet.envelope.carrier == link::Carrier::geonetworking) {
    Reader in(content);
    payload = link::read_geonetworking_payload(in);
    if (!in.ok()) return;
    packet.note_source(payload.source_address, payload.source_position, false);
    content = in.since(content);
    if (const link::Service* service = link::service_of_btp_port(payload.btp_port.value_or(0)))
      psid = service->psid;
  }
  packet.opt_ins = policy.opt_ins.of(psid);
  if (!packet.opt_ins.has(Outcome::not_signed)) return;

  packet.label = std::exchange(packet.refusal, std::nullopt);
  packet.record.psid = psid;
  packet.record.btp_port = payload.btp_port;
  packet.record.payload = payload.application;

  // An unsigned message has no trustworthy time, so replays are detected within fixed windows of arrival.
  const Microseconds window = std::max(policy.replay_window({psid.value_or(0)}).max_age, Microseconds(1));
  const WallTime present =
      policy.clock.present(packet.record.received, packet.record.received.value_or(WallTime()));
  const WallTime generated = present - present.time_since_epoch() % window + window;
  packet.replay_entry = {
      .fingerprint = big_endian(ByteView(crypto::sha256(content)).first(8)) + psid.value_or(0),
      .signer = psid.value_or(0),
      .generated = present,
      .present = present,
      .fresh_from = generated - window,
      .fresh_until = generated + window,
      .lifetime = window};
}

}  // namespace v2xauth::dot2
