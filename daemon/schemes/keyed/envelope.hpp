#pragma once

#include "base/reader.hpp"
#include "link/writer.hpp"

/// The envelope of the schemes that have no standard format. docs/reference/envelope.md specifies it.
namespace v2xauth::keyed {

constexpr uint8_t compact_marker = 0xc7;
constexpr unsigned compact_version = 1;
constexpr size_t compact_envelope_bytes = 16;

enum class CompactType : uint8_t {
  none,
  rapid_2048,
  rapid_3072,
  hash_chain,
  dkema,
  file_signature,
  key_update
};

/// Returns the first two bytes of a packet of this type.
constexpr uint16_t compact_start(CompactType type) {
  return static_cast<uint16_t>(compact_marker << 8 | compact_version << 4 | static_cast<unsigned>(type));
}

/// Unix milliseconds.
using CompactTime = uint64_t;
constexpr size_t compact_time_bytes = 6;
constexpr CompactTime compact_time_limit = CompactTime{1} << 47;

inline CompactTime to_compact_time(WallTime time) {
  return static_cast<CompactTime>(std::max<int64_t>(0, time.time_since_epoch().count() / 1000));
}
inline WallTime from_compact_time(CompactTime time) { return WallTime(std::chrono::milliseconds(time)); }

using KeyName = std::array<uint8_t, 8>;
using Pseudonym = std::array<uint8_t, 20>;

struct CompactPacket {
  CompactType type = CompactType::none;
  ByteView name;
  uint32_t psid = 0;
  /// A hash chain packet carries only the low 32 bits of the time.
  CompactTime time = 0;
  ByteView payload;
  /// The signature or tag.
  ByteView proof;
  ByteView encoding;

  // Fields of Rapid Authentication and DKEMA packets.
  /// The signed bytes: envelope, time and payload.
  ByteView message;
  /// Rapid Authentication calls the nonce a token.
  ByteView nonce;

  // Fields of hash chain packets.
  ByteView pseudonym;
  uint32_t index = 0;
};

CompactPacket read_compact_packet(Reader& in);
/// The length of the packet that the bytes start with, or 0.
size_t compact_packet_length(ByteView bytes);

link::Writer compact_envelope(CompactType type, const KeyName& name, uint64_t psid, size_t payload_bytes);
link::Writer compact_message(CompactType type, const KeyName& name, uint64_t psid, CompactTime time,
                             ByteView payload);

}  // namespace v2xauth::keyed
