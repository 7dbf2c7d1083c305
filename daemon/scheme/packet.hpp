#pragma once

#include <vector>

#include "crypto/job_kind.hpp"
#include "link/envelope.hpp"
#include "scheme/record.hpp"

namespace v2xauth::scheme {

/// What the duplicate memory needs to detect a replay. All but `present` is the same for every copy of a
/// message.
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
  /// From generation to fresh_until.
  Microseconds lifetime{};
  /// The message's own expiry time keeps it fresh for longer than its service's age limit.
  bool outlives_its_service = false;
  /// A repeat of a standing message is no replay, but how latecomers learn of it.
  bool is_standing = false;
  /// The message is a revocation list that will be applied. Those whom it revokes must not be able to keep it
  /// out.
  bool is_revocation_list = false;
};

/// What is known of the signer that a packet names, before its signature is checked.
enum class Standing : uint8_t {
  /// No message of this signer has been verified yet.
  unproven,
  proven,
  /// Anyone can make up such a signer, so it takes no room or time from those with a certificate.
  self_certified,
};

/// A check that a packet rests on, such as that of a new certificate's signature.
struct SupportingJob {
  crypto::Job job;
  /// The job's key has made good signatures before.
  bool key_is_known = false;
};

/// A frame on its way through a scheme. The pipeline sets the first three fields, and the record's origin and
/// times; the scheme sets the rest.
struct Packet {
  /// A small number that no other packet in flight has, under which a scheme can keep its own notes.
  size_t slot = 0;
  /// Added to the present, for a source whose senders' clocks are off.
  Microseconds clock_offset{};
  link::Envelope envelope;
  Record record;

  /// The failed check that decides the outcome, of those that precede `duplicate`.
  std::optional<Refusal> refusal;
  /// A failed check that says less about a repeat than `duplicate` does.
  std::optional<Refusal> refusal_unless_repeat;
  /// The outcomes under which the operator has this service delivered all the same.
  Labels opt_ins;
  /// A failed check that is among the opt-ins. It stays the outcome, and `refusal` then says why the message
  /// is not delivered even under a label.
  std::optional<Refusal> label;

  Standing standing = Standing::unproven;
  ReplayEntry replay_entry;
  std::vector<SupportingJob> supporting_jobs;
  /// The check of the message's own signature. A packet without one is never verified.
  crypto::Job job;

  bool has_job() const { return !std::holds_alternative<std::monostate>(job); }

  /// Keeps whichever refusal has the earlier outcome, so checks may be made in any order.
  void refuse(const std::optional<Refusal>& other) {
    if (other && (!refusal || precedes(other->outcome, refusal->outcome))) refusal = other;
  }
};

}  // namespace v2xauth::scheme
