#pragma once

#include <functional>
#include <memory>

#include "base/format_detail.hpp"
#include "link/services/services.hpp"
#include "scheme/packet.hpp"

namespace v2xauth::scheme {

/// Says whether anyone is waiting for a service's messages.
using Demand = std::function<bool(link::ServiceId)>;

/// Packets of one scheme that arrived one after another. A scheme can hash them side by side.
struct Burst {
  std::span<Packet* const> packets;
  /// Whether to check a refused packet's signature too, if its key is known, for the record.
  bool check_refused = false;
  /// True for files. Live traffic never waits, since a flood could then hold up other packets.
  bool can_wait = false;
  /// If set, a message that no client wants is `skipped`, unless it changes what is trusted.
  const Demand* demand = nullptr;

  bool is_unwanted(link::ServiceId service) const { return demand != nullptr && !(*demand)(service); }
};

/// Turns packets into jobs, and the jobs' verdicts into a refusal or none. A scheme never sees a device.
///
/// The packets of one partition come in their order of arrival, and on one thread at a time. A scheme that
/// leaves them all in the common share therefore needs no care about threads.
class Scheme : public Interface {
 public:
  /// Finds the packet's share, and may parse it on the way. Many threads call this at once.
  virtual void read(Packet& /*packet*/) const {}

  /// Makes the cheap checks on each packet, fills in its record, and sets its refusal, its jobs or both. A
  /// packet without a security header comes with the refusal `unsigned`.
  ///
  /// Returns how many packets were admitted. If the burst can wait, a scheme stops where a packet in flight
  /// could change the next one's outcome, and is offered the rest once some have been concluded.
  virtual size_t admit(const Burst& burst) = 0;

  /// Takes the verdicts of the supporting jobs, of which any may be unchecked, and corrects the refusal. The
  /// verdict of the packet's own job is in its record. Called once for every admitted packet.
  virtual void conclude(Packet& packet, std::span<const crypto::Verdict> verdicts) = 0;

  /// The packet is verified, and may now change what is trusted.
  virtual void accept(Packet& packet) = 0;

  /// Returns the `ReplayEntry::signer` of each revoked signer in a partition, or nothing if no list has
  /// changed since the last call.
  virtual std::vector<uint64_t> revoked_signers(size_t /*partition*/) { return {}; }
};

/// A scheme, with what the pipeline needs to find its packets.
struct Registration {
  /// The name in messages, and in the settings that switch a scheme off.
  std::string_view name;
  /// The values of link::Envelope::selector() that its packets have. No two schemes may share one.
  std::vector<uint16_t> selectors;
  std::unique_ptr<Scheme> scheme;
  /// Finds the scheme's packets in datagrams, which have no header that says where they end. May be null.
  link::PacketLength packet_length;
  /// The number of partitions into which the scheme has divided its signers, as for partition_of().
  size_t partitions = 1;
};

/// Learns from the verified messages of any scheme, as a key ring learns from key updates.
class Subscriber {
 public:
  virtual ~Subscriber() = default;

  /// Whether messages of this PSID must be verified even if no client wants them. Each one is settled
  /// alone, and files wait for it.
  virtual bool needs(uint64_t psid) const = 0;
  /// Sees every verified message before the sinks do. Returns a remark for its record, or nothing. It may
  /// change state only for a message that it needs, since others come on several threads at once.
  virtual std::string_view take(const Record& record) = 0;
};

/// Checks that the unsigned PSID in the WSMP header equals the signed one, since applications filter by it.
inline std::optional<Refusal> check_wsmp_psid(const link::Envelope& envelope, uint64_t signed_psid) {
  if (envelope.carrier != link::Carrier::wsmp || envelope.wsmp_psid == signed_psid) return std::nullopt;
  return Refusal{Outcome::not_permitted,
                 format_detail("signed for PSID {}, but WSMP says {}", signed_psid, envelope.wsmp_psid)};
}

}  // namespace v2xauth::scheme
