#pragma once

#include "scheme/scheme.hpp"
#include "schemes/keyed/envelope.hpp"
#include "schemes/keyed/key_ring.hpp"

namespace v2xauth::keyed {

/// The part of a compact packet's checks that differs between the schemes.
class CompactMethod {
 public:
  CompactMethod() = default;
  CompactMethod(const CompactMethod&) = delete;
  CompactMethod& operator=(const CompactMethod&) = delete;
  virtual ~CompactMethod() = default;

  /// As records give them.
  virtual std::string_view name() const = 0;
  virtual scheme::Proof proves() const = 0;

  /// Null if none is configured.
  virtual KeyRing::Entry* find_key(ByteView name) = 0;
  /// For a packet whose key is found, sets its job and fingerprint, and corrects its record. What it refuses
  /// has no job.
  virtual std::optional<Refusal> prepare(const CompactPacket& content, scheme::Packet& packet) = 0;

  /// For a packet that was prepared and has its replay_entry.
  virtual std::optional<Refusal> revocation(const scheme::Packet& /*packet*/) { return std::nullopt; }
  /// For a packet with a good signature and no refusal, in order of arrival.
  virtual void note_signed(const scheme::Packet& /*packet*/) {}
};

/// The ring must outlast them.
std::unique_ptr<CompactMethod> make_rapid_method(KeyRing& keys);
std::unique_ptr<CompactMethod> make_hash_chain_method(KeyRing& keys);
std::unique_ptr<CompactMethod> make_dkema_method(KeyRing& keys);

/// Of the bytes that a signature covers.
inline uint64_t fingerprint_of(ByteView head, ByteView rest) {
  return big_endian(ByteView(crypto::sha::Hasher().add(head).add(rest).digest()).first(8));
}

}  // namespace v2xauth::keyed
