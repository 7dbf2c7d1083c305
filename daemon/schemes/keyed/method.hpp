#pragma once

#include "crypto/signing_device.hpp"
#include "scheme/scheme.hpp"
#include "scheme/signer.hpp"
#include "schemes/keyed/envelope.hpp"
#include "schemes/keyed/key_setting.hpp"

namespace v2xauth::keyed {

class KeyRing;

/// A configured key under which packets are verified. Each scheme derives its own.
struct Key : public Interface {
  Key(std::string_view of_scheme, uint64_t key_id, KeySetting key_setting)
      : scheme(of_scheme), id(key_id), setting(std::move(key_setting)) {}

  bool permits(uint64_t psid) const { return std::ranges::count(setting.psids, psid) > 0; }
  /// Returns the device memory that the key's precomputed table needs.
  virtual size_t table_bytes() const { return 0; }

  std::string_view scheme;
  /// The part of the key's name by which packets look it up.
  uint64_t id;
  KeySetting setting;
  /// A message has been verified under this key.
  bool is_proven = false;
};

/// The checks that differ between keyed schemes. Each call gets a `key` of the method's own scheme.
class Method : public Interface {
 public:
  /// Sets the packet's job and fingerprint, and corrects its record. A packet that is refused gets no job.
  virtual std::optional<Refusal> prepare(const Key& key, const CompactPacket& content,
                                         scheme::Packet& packet) = 0;
  /// Called for a prepared packet once its times are known, and again when it is concluded.
  virtual std::optional<Refusal> revocation(const Key& /*key*/, const scheme::Packet& /*packet*/) {
    return std::nullopt;
  }
  /// Called for each packet with a good signature and no refusal, in order of arrival.
  virtual void on_valid_signature(const scheme::Packet& /*packet*/) {}
};

struct KeyedNotes final : scheme::PacketNotes {
  /// Null for a packet that was refused before it had a job.
  Method* method = nullptr;
  Key* key = nullptr;
  /// Room for a payload that is not in the packet as it is delivered.
  std::string payload;
};

/// The replay fingerprint of the bytes that a signature covers.
inline uint64_t fingerprint_of(ByteView head, ByteView rest) {
  return big_endian(ByteView(crypto::sha::Hasher().add(head).add(rest).digest()).first(8));
}

class KeyRing;

/// Logs a warning. It may be called from any thread.
using Warn = std::function<void(const std::string&)>;

struct SignerOptions {
  /// Null to sign on the CPU only.
  std::shared_ptr<crypto::SigningDevice> device;
  Warn warn = [](const std::string&) {};
  /// A signer in one of this ring's groups follows the key updates that the ring takes.
  KeyRing* ring = nullptr;
};

inline CompactTime compact_time_of(const scheme::Message& message) {
  return to_compact_time(message.time ? *message.time : wall_now());
}

/// Throws an Error that says why the envelope cannot hold the message.
void check_compact(const scheme::Message& message);

}  // namespace v2xauth::keyed
