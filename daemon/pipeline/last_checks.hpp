#pragma once

#include "pipeline/duplicates/past_runs.hpp"

namespace v2xauth::pipeline {

/// The checks that every scheme's packets end with: duplicate, signature and deadline.
class LastChecks {
 public:
  /// Gives the `ReplayEntry::signer` of the revoked signers. It may give none if no list has changed.
  using RevokedSigners = std::function<std::vector<uint64_t>()>;

  LastChecks(size_t duplicate_entries, size_t entries_per_signer, size_t signers,
             RevokedSigners revoked_signers);

  /// Before the first packet, and after allow_for(). The keeper must outlast the last check.
  void resume(PastRuns past, TraceKeeper& keeper);

  /// Takes note that a source's present is off by this much.
  void allow_for(Microseconds clock_offset);

  /// For a packet without a refusal: `duplicate` if it is a repeat that nobody gets, so that its signature
  /// need not be checked.
  std::optional<Refusal> refuse_early(const scheme::Packet& packet) const;

  /// For a packet without a refusal. If it passes, it is remembered and gets the labels that it is delivered
  /// under. A repeat that is delivered is still refused as `duplicate`.
  std::optional<Refusal> check(scheme::Packet& packet, SteadyTime arrival, bool late);

 private:
  /// None can crowd out another. Messages that stay fresh for long are kept apart from CAMs and BSMs, those
  /// whose senders chose how long from the rest, and those whose signers can be made up from those whose
  /// signers an anchor or the operator vouches for. The state directory has these numbers.
  enum Memory : uint8_t {
    brief,
    lasting,
    self_timed,
    revocation_lists,
    shared_key_brief,
    shared_key_lasting,
    unknown_issuer,
    not_signed,
    self_certified,
    memory_count
  };

  static Memory memory_for(const scheme::Packet& packet);
  bool is_repeat(const scheme::Packet& packet) const;

  const char* doubt_from_past_runs(const scheme::Packet& packet, SteadyTime arrival) const;
  DuplicateMemory::Admission remember(Memory memory, const scheme::ReplayEntry& replay_entry);
  void keep(Memory memory, std::span<const DuplicateMemory::Trace> traces,
            const scheme::ReplayEntry& replay_entry);

  std::function<DuplicateMemory(uint64_t seed)> make_memory_;
  RevokedSigners revoked_signers_;
  std::vector<DuplicateMemory> memories_;
  /// Without its traces, which are in the memories.
  PastRuns past_;
  TraceKeeper* keeper_ = nullptr;
  Microseconds least_offset_{};
  Microseconds most_offset_{};
};

}  // namespace v2xauth::pipeline
