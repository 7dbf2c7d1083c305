#include "schemes/keyed/envelope.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "schemes/keyed/method.hpp"
#include "schemes/keyed/methods.hpp"

namespace v2xauth::keyed {
namespace {

constexpr size_t nonce_bytes = 16;

CompactType read_type(Reader& in) {
  if (in.u8() != compact_marker) in.unsupported("it does not start with 0xc7");
  const uint8_t byte = in.u8();
  const auto type = static_cast<CompactType>(byte & 0x0f);
  if (byte >> 4 != compact_version) in.unsupported("only version 1 is handled");
  if (type == CompactType::key_update)
    in.unsupported("a key update counts only inside IEEE 1609.2 signed data");
  if (type == CompactType::file_signature)
    in.unsupported("this is a file's signature; give it to verify --signature");
  if (format_of(type) == nullptr) in.unsupported("the type is not known");
  return in.ok() ? type : CompactType::none;
}

}  // namespace

CompactPacket read_compact_packet(Reader& in) {
  in.entering("envelope");
  const ByteView start = in.rest();
  CompactPacket packet{.type = read_type(in), .name = in.take(sizeof(KeyName)), .psid = in.u32()};
  const uint16_t payload_bytes = in.u16();
  const Format* const format = format_of(packet.type);
  if (format == nullptr) return packet;
  if (format->has_pseudonym) {
    packet.pseudonym = in.take(sizeof(Pseudonym));
    packet.proof = in.take(format->proof_bytes);
    packet.index = in.u32();
    packet.time = in.u32();
    packet.payload = in.take(payload_bytes);
  } else {
    packet.time = big_endian(in.take(compact_time_bytes));
    if (packet.time >= compact_time_limit) in.malformed("the time is out of range");
    packet.payload = in.take(payload_bytes);
    packet.message = in.since(start);
    packet.nonce = in.take(nonce_bytes);
    packet.proof = in.take(format->proof_bytes);
  }
  packet.encoding = in.since(start);
  return packet;
}

size_t compact_packet_length(ByteView bytes) {
  Reader in(bytes);
  read_compact_packet(in);
  return in.ok() ? in.since(bytes).size() : 0;
}

link::Writer compact_envelope(CompactType type, const KeyName& name, uint64_t psid, size_t payload_bytes) {
  return link::Writer().u16(compact_start(type)).raw(name).u32(psid).u16(payload_bytes);
}

link::Writer compact_message(CompactType type, const KeyName& name, uint64_t psid, CompactTime time,
                             ByteView payload) {
  return compact_envelope(type, name, psid, payload.size()).number(time, compact_time_bytes).raw(payload);
}

void check_compact(const scheme::Message& message) {
  if (message.psid > UINT32_MAX)
    throw Error(fmt::format("PSID {} does not fit the envelope's 32 bits", message.psid));
  if (message.position || message.has_headers)
    throw Error("only IEEE 1609.2 messages have a position or GeoNetworking headers");
  if (compact_time_of(message) >= compact_time_limit) throw Error("the time is too late for the envelope");
  check_payload_size(message, 0);
}

}  // namespace v2xauth::keyed
