#include "pipeline/last_checks.hpp"

#include <bit>

namespace v2xauth::pipeline {
namespace {

using Admission = DuplicateMemory::Admission;
using crypto::Verdict;

Refusal duplicate(const scheme::Packet& packet) {
  return {Outcome::duplicate,
          packet.label ? "this message was delivered before" : "this message was verified before"};
}

uint64_t message_id(const scheme::ReplayEntry& entry) {
  return entry.fingerprint ^ std::rotl(entry.signer, 32);
}

const char* reason_for(Admission admission) {
  switch (admission) {
    case Admission::over_quota:
      return "the signer has used up its share of the duplicate memory; raise "
             "memory.duplicate_entries_per_signer";
    case Admission::barred:
      return "the duplicate memory was full, and this signer's entries gave way, as it had the most or was "
             "revoked";
    case Admission::forgotten_time:
      return "the duplicate memory has forgotten this message's time; has the clock stepped, or a window "
             "grown?";
    default: return "the duplicate memory is full of fresh messages; raise memory.duplicate_entries";
  }
}

}  // namespace

LastChecks::LastChecks(size_t duplicate_entries, size_t reserve, size_t entries_per_signer, size_t signers,
                       RevokedSigners revoked_signers)
    : make_memory_([=](uint64_t seed) {
        return DuplicateMemory(duplicate_entries + reserve, entries_per_signer, signers, seed, reserve);
      }),
      revoked_signers_(std::move(revoked_signers)),
      memories_(memory_count, make_memory_(SaltedHash::random_seed())) {}

void LastChecks::resume(const PastRuns& past) {
  std::ranges::fill(memories_, make_memory_(past.seed));
  past_ = {.dropped = past.dropped,
           .lost_before = past.lost_before,
           .other_windows_until = past.other_windows_until};
  keeps_traces_ = true;
}

void LastChecks::restore(const KeptTrace& kept, WallTime now) {
  if (kept.memory < memory_count) memories_[kept.memory].restore(kept.trace, now + least_offset_);
}

void LastChecks::save_traces(TraceKeeper& keeper) {
  for (const NewTrace& trace : new_traces_) keeper.keep(trace.kept, trace.generated, trace.stale_before);
  new_traces_.clear();
}

void LastChecks::allow_for(Microseconds clock_offset) {
  least_offset_ = std::min(least_offset_, clock_offset);
  most_offset_ = std::max(most_offset_, clock_offset);
}

LastChecks::Memory LastChecks::memory_for(const scheme::Packet& packet) {
  if (packet.label) return packet.label->outcome == Outcome::not_signed ? not_signed : unknown_issuer;
  if (packet.standing == scheme::Standing::self_certified) return self_certified;
  if (packet.replay_entry.is_revocation_list) return revocation_lists;
  if (packet.replay_entry.outlives_its_service) return self_timed;
  const bool is_brief = packet.replay_entry.lifetime <= std::chrono::minutes(1);
  if (packet.record.proves == scheme::Proof::group) return is_brief ? shared_key_brief : shared_key_lasting;
  return is_brief ? brief : lasting;
}

bool LastChecks::is_repeat(const scheme::Packet& packet) const {
  const Memory memory = memory_for(packet);
  if (memories_[memory].contains(packet.replay_entry)) return true;
  if (memory != not_signed) return false;
  // An unsigned message is timed by its window of arrival, and a copy may have come in the previous window.
  scheme::ReplayEntry earlier = packet.replay_entry;
  earlier.fresh_until -= earlier.lifetime;
  return memories_[memory].contains(earlier);
}

/// Returns a reason if an earlier run may have delivered the message without a usable trace, or else null.
const char* LastChecks::possible_replay_from_past_runs(const scheme::Packet& packet,
                                                       SteadyTime arrival) const {
  const scheme::ReplayEntry& replay_entry = packet.replay_entry;
  for (const auto& [first, last] : past_.dropped) {
    if (first <= replay_entry.fresh_until && replay_entry.fresh_until <= last)
      return reason_for(Admission::forgotten_time);
  }
  if (packet.label) return nullptr;
  if (past_.other_windows_until && !replay_entry.outlives_its_service &&
      replay_entry.generated <= *past_.other_windows_until)
    return "it may have been verified before the restart, under other freshness windows";
  if (!past_.lost_before || replay_entry.is_standing) return nullptr;
  const WallTime lost_at = replay_entry.present - packet.clock_offset + most_offset_ -
                           std::chrono::floor<Microseconds>(arrival - *past_.lost_before);
  if (replay_entry.fresh_from > lost_at) return nullptr;
  return "it may have been verified before the restart, and the memory of that is lost";
}

Admission LastChecks::remember(Memory memory, const scheme::Packet& packet) {
  const scheme::ReplayEntry& replay_entry = packet.replay_entry;
  DuplicateMemory& chosen = memories_[memory];
  const auto attempt = [&] { return chosen.remember(replay_entry, most_offset_ - least_offset_); };
  Admission admission = attempt();
  if (admission == Admission::full) {
    const std::vector<uint64_t> revoked = revoked_signers_();
    for (const Memory certified : {brief, lasting, self_timed, revocation_lists})
      keep(certified, memories_[certified].evict(revoked), packet);
    admission = attempt();
  }
  if (admission == Admission::full) {
    keep(memory, chosen.evict_heaviest(replay_entry), packet);
    admission = attempt();
  }
  if (admission == Admission::remembered && keeps_traces_)
    keep(memory, std::array{chosen.trace_of(replay_entry)}, packet);
  return admission;
}

void LastChecks::keep(Memory memory, std::span<const DuplicateMemory::Trace> traces,
                      const scheme::Packet& packet) {
  if (!keeps_traces_) return;
  const scheme::ReplayEntry& entry = packet.replay_entry;
  for (const DuplicateMemory::Trace& trace : traces)
    new_traces_.push_back(
        {{memory, trace, packet.share}, entry.generated, entry.present - (most_offset_ - least_offset_)});
}

bool LastChecks::is_wanted_again(const scheme::Packet& packet, SteadyTime arrival,
                                 WantedRepeats wanted) const {
  if (packet.label) return false;
  if (packet.replay_entry.is_standing) return wanted.of_standing_messages;
  return wanted.copies &&
         copies_.is_first_copy(message_id(packet.replay_entry), packet.record.hearing.heard_by, arrival);
}

std::optional<Refusal> LastChecks::refuse_early(const scheme::Packet& packet, SteadyTime arrival,
                                                WantedRepeats wanted) const {
  // A repeated revocation list is checked again, because there may have been no room to apply the first.
  if (packet.replay_entry.is_revocation_list || packet.opt_ins.has(Outcome::duplicate) ||
      !is_repeat(packet) || is_wanted_again(packet, arrival, wanted))
    return std::nullopt;
  return duplicate(packet);
}

std::optional<Refusal> LastChecks::check(scheme::Packet& packet, SteadyTime arrival, bool late,
                                         WantedRepeats wanted) {
  scheme::Record& record = packet.record;
  record.message_id = message_id(packet.replay_entry);
  const Memory memory = memory_for(packet);
  const Verdict signature = record.signature;
  const bool is_deliverable = !late && (signature == Verdict::valid || memory == not_signed);
  scheme::Labels labels;
  if (packet.label) labels.add(packet.label->outcome);

  if (is_repeat(packet)) {
    if (is_deliverable && packet.opt_ins.has(Outcome::duplicate))
      record.labels = labels.add(Outcome::duplicate);
    if (is_deliverable && is_wanted_again(packet, arrival, wanted)) {
      record.repeat = {record.is_standing, record.proves};
      if (!record.is_standing) copies_.note_copy(record.message_id, record.hearing.heard_by);
    }
    return duplicate(packet);
  }
  if (packet.refusal_unless_repeat) return packet.refusal_unless_repeat;
  if (signature == Verdict::invalid) {
    return Refusal{Outcome::bad_signature, "the signature does not match the message and its signer"};
  }
  if (!is_deliverable) return Refusal{Outcome::overload, "there was no time or room to check the signature"};
  if (const char* doubt = possible_replay_from_past_runs(packet, arrival))
    return Refusal{Outcome::overload, doubt};
  const Admission admission = remember(memory, packet);
  if (admission != Admission::remembered) return Refusal{Outcome::overload, reason_for(admission)};
  if (wanted.copies && !packet.label)
    copies_.note_original(record.message_id, record.hearing.heard_by, arrival);
  record.labels = labels;
  return std::nullopt;
}

}  // namespace v2xauth::pipeline
