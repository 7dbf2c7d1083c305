#pragma once

#include <functional>

#include "base/format_detail.hpp"
#include "crypto/keyed_jobs.hpp"
#include "link/envelope.hpp"
#include "scheme/policy.hpp"

namespace v2xauth::scheme {

/// What the duplicate memory needs of a message. All but `present` is the same for every copy.
struct ReplayEntry {
  /// Equal for messages with the same signer and signed bytes, whatever form the signature takes.
  uint64_t fingerprint = 0;
  uint64_t signer = 0;
  WallTime generated;
  /// The time by which it was judged.
  WallTime present;
  /// The first and the last time at which a copy would be fresh, by the policy's filing window.
  WallTime fresh_from;
  WallTime fresh_until;
  /// From generation to fresh_until.
  Microseconds lifetime{};
  /// Its own expiry time keeps it fresh for longer than its service's age limit.
  bool outlives_its_service = false;
  /// A repeat of it is no replay, but how latecomers learn of it.
  bool is_standing = false;
};

/// Says whether anyone is waiting for a service's messages. Neighbor Discovery has no PSID.
using Demand = std::function<bool(std::optional<uint64_t> psid)>;

/// A check that a packet rests on, such as that of a new certificate.
struct SupportingJob {
  crypto::EcdsaJob job;
  /// Its key has made good signatures before.
  bool key_is_known = false;
};

/// A frame on its way through a scheme.
struct Packet {
  /// A small number that no other packet in flight has, under which a scheme can keep its own notes.
  size_t slot = 0;
  link::Envelope envelope;
  /// Added to the present, for a source whose senders' clocks are off.
  Microseconds clock_offset{};
  /// If it is set, a message that nobody wants is `skipped`, unless it changes what is trusted.
  const Demand* demand = nullptr;
  Record record;

  /// The first check that failed, of those that come before `duplicate`.
  std::optional<Refusal> refusal;
  /// A check that failed, but says less about a repeat than `duplicate` does.
  std::optional<Refusal> refusal_unless_repeat;
  /// What the operator lets through for this service.
  Labels opt_ins;
  /// A failed check that is among the opt-ins. It stays the outcome, while `refusal` is then the first of the
  /// later checks that failed.
  std::optional<Refusal> label;

  std::vector<SupportingJob> supporting_jobs;
  /// The check of the message itself is one of these two. A packet without it is never verified.
  std::optional<crypto::EcdsaJob> signature_job;
  std::optional<crypto::KeyedJob> keyed_job;
  /// A message of the signer that it names has been verified.
  bool signer_is_proven = false;
  /// Anyone can make up such signers, so they take no room from those with a certificate.
  bool is_self_certified = false;
  /// Any holder of the key can pose as any number of senders.
  bool has_shared_key = false;
  /// It is a revocation list that will be applied, so those whom it revokes must not be able to keep it out.
  bool revokes = false;
  ReplayEntry replay_entry;

  bool has_own_job() const { return signature_job || keyed_job; }
  void drop_own_job() {
    signature_job.reset();
    keyed_job.reset();
  }
};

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
