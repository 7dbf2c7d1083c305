#pragma once

#include "pipeline/duplicates/copy_memory.hpp"
#include "pipeline/duplicates/past_runs.hpp"

namespace v2xauth::pipeline {

/// Which duplicates some sink would take. They get all checks, the signature's included.
struct WantedRepeats {
  bool of_standing_messages = false;
  bool copies = false;
};

/// The checks that every scheme's packets end with: duplicate, signature and deadline. Each partition has
/// its own.
class LastChecks {
 public:
  /// Returns the `ReplayEntry::signer` of each revoked signer. It may return none if no list has changed.
  using RevokedSigners = std::function<std::vector<uint64_t>()>;

  /// Each memory holds `duplicate_entries`, and `reserve` more if all are fresh.
  LastChecks(size_t duplicate_entries, size_t reserve, size_t entries_per_signer, size_t signers,
             RevokedSigners revoked_signers);

  /// Call this after allow_for() and before the first packet. Then restore() all bars, and after them the
  /// partition's entries.
  void resume(const PastRuns& past);
  void restore(const KeptTrace& kept, WallTime now);
  /// Passes on the traces that check() has made since the last call, if resume() was called.
  void save_traces(TraceKeeper& keeper);

  /// Registers a source's clock offset, so that entries are kept until they are stale for every source.
  void allow_for(Microseconds clock_offset);

  /// Returns `duplicate` for a replay that no client gets, which saves verifying it. `packet` has no refusal.
  std::optional<Refusal> refuse_early(const scheme::Packet& packet, SteadyTime arrival,
                                      WantedRepeats wanted) const;

  /// Checks a packet that has no refusal yet. A packet that passes is remembered and gets its delivery
  /// labels. A replay is refused as `duplicate` even if it is delivered, under that label or as a
  /// Record::repeat.
  std::optional<Refusal> check(scheme::Packet& packet, SteadyTime arrival, bool late, WantedRepeats wanted);

 private:
  /// Each class of message has its own memory, so that none can crowd out another. The classes separate
  /// long-lived messages from CAMs and BSMs, sender-chosen lifetimes from the rest, and signers that anyone
  /// can create from trusted ones. The state directory stores these numbers, so they must not change.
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
  bool is_wanted_again(const scheme::Packet& packet, SteadyTime arrival, WantedRepeats wanted) const;

  const char* possible_replay_from_past_runs(const scheme::Packet& packet, SteadyTime arrival) const;
  DuplicateMemory::Admission remember(Memory memory, const scheme::Packet& packet);
  void keep(Memory memory, std::span<const DuplicateMemory::Trace> traces, const scheme::Packet& packet);

  struct NewTrace {
    KeptTrace kept;
    WallTime generated;
    WallTime stale_before;
  };

  std::function<DuplicateMemory(uint64_t seed)> make_memory_;
  RevokedSigners revoked_signers_;
  std::vector<DuplicateMemory> memories_;
  CopyMemory copies_{limits::copied_messages / limits::partitions};
  /// What earlier runs left, without their traces, which are in `memories_`.
  PastRuns past_;
  bool keeps_traces_ = false;
  std::vector<NewTrace> new_traces_;
  Microseconds least_offset_{};
  Microseconds most_offset_{};
};

}  // namespace v2xauth::pipeline
