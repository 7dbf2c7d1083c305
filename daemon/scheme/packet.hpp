#pragma once

#include <vector>

#include "base/limits.hpp"
#include "crypto/job_kind.hpp"
#include "link/envelope.hpp"
#include "link/geography/countries.hpp"
#include "scheme/record.hpp"

namespace v2xauth::scheme {

/// What the replay cache stores about a message. All fields but `present` are equal for every copy.
struct ReplayEntry {
  /// Equal for messages with the same signer and signed bytes, whatever form the signature takes.
  uint64_t fingerprint = 0;
  uint64_t signer = 0;
  WallTime generated;
  /// The time against which the message's age was judged.
  WallTime present;
  /// The first and the last time at which a copy would be fresh, by Policy::replay_window().
  WallTime fresh_from;
  WallTime fresh_until;
  /// The time from `generated` to `fresh_until`.
  Microseconds lifetime{};
  /// The message's own expiry time keeps it fresh for longer than its service's age limit.
  bool outlives_its_service = false;
  /// A standing message, such as a DENM, is rebroadcast on purpose, so a repeat is not an attack.
  bool is_standing = false;
  /// The message is a CRL to be applied. CRLs get their own cache, which revoked signers cannot fill.
  bool is_revocation_list = false;
};

/// What is known of the signer that a packet names, before its signature is checked.
enum class Standing : uint8_t {
  /// No message of this signer has been verified yet.
  unproven,
  proven,
  /// Anyone can create such a signer (a CGA), so it may not take memory or time from certified signers.
  self_certified,
};

/// A signature check that a packet depends on, such as that of a new certificate in its chain.
struct SupportingJob {
  crypto::Job job;
  /// The job's key has produced valid signatures before.
  bool key_is_known = false;
};

/// What a scheme notes about a packet in flight. The object is used again for later packets.
struct PacketNotes : Interface {
  /// Lets go of whatever a refused packet has kept alive.
  virtual void release() {}
};

/// The signers are divided into limits::partitions shares. This further one has all packets that are not.
constexpr uint8_t common_share = limits::partitions;

/// `partitions` is a power of two. The common share has a partition of its own, after those.
constexpr size_t partition_of(uint8_t share, size_t partitions) {
  return share == common_share ? partitions : share & (partitions - 1);
}

/// A frame on its way through a scheme. The pipeline sets the first four fields, and the record's origin and
/// times; the scheme sets the rest.
struct Packet {
  std::unique_ptr<PacketNotes>* kept_notes = nullptr;
  /// Added to the current time, for an input whose senders' clocks are off.
  Microseconds clock_offset{};
  /// Set if the sender has a position of its own, which then stands in for the site's.
  const link::Site* site = nullptr;
  link::Envelope envelope;
  Record record;

  /// The signer's share, which decides the packet's partition. Every copy of a message must get the same.
  uint8_t share = common_share;
  /// These say that admitting, or concluding and accepting, changes state that other partitions use. That
  /// call is then made after those for all earlier packets, and while no other runs.
  bool is_admitted_alone = false;
  bool is_settled_alone = false;

  /// The failed check that decides the outcome. It takes precedence over `duplicate`.
  std::optional<Refusal> refusal;
  /// A failed check that decides the outcome only if the packet is not a duplicate.
  std::optional<Refusal> refusal_unless_repeat;
  /// The outcomes for which the operator has opted in to deliver this service's unverified messages.
  Labels opt_ins;
  /// A failed check that the operator has opted in to, which stays the outcome. If `refusal` is also set, it
  /// says why the message is not delivered even with a label.
  std::optional<Refusal> label;

  Standing standing = Standing::unproven;
  ReplayEntry replay_entry;
  /// In live traffic, each of these and `job` runs only if the one before it was valid.
  std::vector<SupportingJob> supporting_jobs;
  /// The check of the message's own signature. A packet without one is never verified.
  crypto::Job job;

  /// Takes the source's address and position from GeoNetworking headers, which a signature may cover.
  void note_source(ByteView address, std::optional<link::Position> position, bool is_covered) {
    record.position = position;
    record.position_signed = is_covered;
    if (!is_covered || address.empty()) return;
    std::ranges::copy(address, record.link_address.emplace().begin());
    record.link_address_signed = true;
  }

  /// Each scheme must always ask for the same type.
  template <class Notes>
  Notes& notes() const {
    if (!*kept_notes) *kept_notes = std::make_unique<Notes>();
    return static_cast<Notes&>(**kept_notes);
  }

  bool has_job() const { return !std::holds_alternative<std::monostate>(job); }

  /// Keeps whichever refusal has the earlier outcome, so checks may be made in any order.
  void refuse(const std::optional<Refusal>& other) {
    if (other && (!refusal || precedes(other->outcome, refusal->outcome))) refusal = other;
  }
};

}  // namespace v2xauth::scheme
