#pragma once

#include <functional>

#include "base/format_detail.hpp"
#include "scheme/packet.hpp"
#include "scheme/policy.hpp"

namespace v2xauth::scheme {

/// Says whether anyone is waiting for a service's messages. Neighbor Discovery has no PSID.
using Demand = std::function<bool(std::optional<uint64_t> psid)>;

/// Applications filter by the PSID of WSMP, which no signature covers.
inline std::optional<Refusal> check_wsmp_psid(const link::Envelope& envelope, uint64_t signed_psid) {
  if (envelope.carrier != link::Carrier::wsmp || envelope.wsmp_psid == signed_psid) return std::nullopt;
  return Refusal{Outcome::not_permitted,
                 format_detail("signed for PSID {}, but WSMP says {}", signed_psid, envelope.wsmp_psid)};
}

/// Turns packets into jobs, and the jobs' results into a refusal or none. A scheme never sees a device.
/// All calls come from one thread.
class Scheme {
 public:
  explicit Scheme(Policy policy = {}) : policy_(std::move(policy)) {}
  Scheme(const Scheme&) = delete;
  Scheme& operator=(const Scheme&) = delete;
  virtual ~Scheme() = default;

  /// While no packet is in flight.
  void change_policy(const Policy& policy) { policy_.change_to(policy); }

  virtual bool handles(const link::Envelope& envelope) const = 0;

  /// False while packets in flight must be concluded before another gets the outcome that it would get
  /// alone. A file waits for that. Live, nothing can wait, and a flood must not close the door on others.
  virtual bool has_room() const { return true; }

  /// Makes the cheap checks, fills in the record, and sets a refusal, jobs or both. Called in order of
  /// arrival. With `check_refused`, a refused packet gets a signature job too if its key is known. A packet
  /// whose envelope is not secured comes with its refusal.
  virtual void admit(Packet& packet, bool check_refused) = 0;

  /// Sets the signature jobs and sightings that admit() has put off, so as to hash several packets at once.
  virtual void finish_admitting() {}

  /// Says that conclude() is next for this packet, so that what it needs can be fetched into the cache.
  virtual void expect_conclusion(const Packet& /*packet*/) const {}

  /// Takes the verdicts of the supporting jobs, of which any may be unchecked, and corrects the refusal. That
  /// of the signature job is in the record. Called once for every admitted packet. The outcome `overload`
  /// says that something needed is missing.
  virtual void conclude(Packet& packet, std::span<const crypto::Verdict> verdicts) = 0;

  /// The packet is verified, and may now change what is trusted.
  virtual void accept(Packet& packet) = 0;

  /// The `ReplayEntry::signer` of each signer that is revoked, or none if no list has changed since the last
  /// call. It is asked only when a duplicate memory is full.
  virtual std::vector<uint64_t> newly_revoked_signers() { return {}; }

 protected:
  const Policy& policy() const { return policy_; }

 private:
  Policy policy_;
};

}  // namespace v2xauth::scheme
