#include "pipeline/last_checks.hpp"

namespace v2xauth::pipeline {
namespace {

using Admission = DuplicateMemory::Admission;
using crypto::Verdict;

Refusal duplicate(const schemes::Packet& packet) {
  return {Outcome::duplicate,
          packet.waived ? "this message was delivered before" : "this message was verified before"};
}

const char* reason_for(Admission admission) {
  switch (admission) {
    case Admission::over_quota:
      return "the signer has used up its share of the duplicate memory; raise "
             "memory.duplicate_entries_per_signer";
    case Admission::forgotten_time:
      return "the duplicate memory has forgotten this message's time; has the clock stepped, or a window "
             "grown?";
    default: return "the duplicate memory is full of fresh messages; raise memory.duplicate_entries";
  }
}

}  // namespace

LastChecks::LastChecks(size_t duplicate_entries, size_t entries_per_signer, size_t signers) {
  for (size_t i = 0; i < memory_count; ++i)
    memories_.emplace_back(duplicate_entries, entries_per_signer, signers);
}

void LastChecks::allow_for(Microseconds clock_offset) {
  least_offset_ = std::min(least_offset_, clock_offset);
  most_offset_ = std::max(most_offset_, clock_offset);
}

LastChecks::Memory LastChecks::memory_for(const schemes::Packet& packet) {
  if (packet.waived) return packet.waived->outcome == Outcome::not_signed ? not_signed : unknown_issuer;
  if (packet.is_self_certified) return self_certified;
  if (packet.revokes) return revocation_lists;
  if (packet.sighting.outlives_its_service) return self_timed;
  const bool is_brief = packet.sighting.lifetime <= std::chrono::minutes(1);
  if (packet.has_shared_key) return is_brief ? shared_key_brief : shared_key_lasting;
  return is_brief ? brief : lasting;
}

bool LastChecks::is_repeat(const schemes::Packet& packet) const {
  const Memory memory = memory_for(packet);
  if (memories_[memory].contains(packet.sighting)) return true;
  if (memory != not_signed) return false;
  // Its times come from the window that it arrived in, and a copy may have come in the one before.
  schemes::Sighting earlier = packet.sighting;
  earlier.fresh_until -= earlier.lifetime;
  return memories_[memory].contains(earlier);
}

std::optional<Refusal> LastChecks::refuse_early(const schemes::Packet& packet) const {
  if (packet.opt_ins.has(Outcome::duplicate) || !is_repeat(packet)) return std::nullopt;
  return duplicate(packet);
}

std::optional<Refusal> LastChecks::check(schemes::Packet& packet, bool late) {
  const Memory memory = memory_for(packet);
  const Verdict signature = packet.record.signature;
  const bool is_deliverable = !late && (signature == Verdict::valid || memory == not_signed);
  schemes::Labels labels;
  if (packet.waived) labels.add(packet.waived->outcome);

  if (is_repeat(packet)) {
    if (is_deliverable && packet.opt_ins.has(Outcome::duplicate))
      packet.record.labels = labels.add(Outcome::duplicate);
    return duplicate(packet);
  }
  if (packet.refusal_unless_repeat) return packet.refusal_unless_repeat;
  if (signature == Verdict::invalid) {
    return Refusal{Outcome::bad_signature, "the signature does not match the message and its signer"};
  }
  if (!is_deliverable) return Refusal{Outcome::overload, "there was no time or room to check the signature"};
  const Admission admission = memories_[memory].remember(packet.sighting, most_offset_ - least_offset_);
  if (admission != Admission::remembered) return Refusal{Outcome::overload, reason_for(admission)};
  packet.record.labels = labels;
  return std::nullopt;
}

}  // namespace v2xauth::pipeline
