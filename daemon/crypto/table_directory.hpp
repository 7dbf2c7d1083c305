#pragma once

#include <deque>
#include <mutex>
#include <optional>

#include "base/lru_map.hpp"
#include "crypto/job.hpp"

namespace v2xauth::crypto {

/// Decides which keys get one of a fixed number of table slots. It holds no table itself, so the CPU and
/// GPU back ends share it. Thread-safe, with two locks for each batch.
///
/// Only good signatures earn or keep a table. A key takes an occupied slot only if the owner was silent
/// for all the time that the newcomer spent earning it, so more signers than slots cause no thrashing.
class TableDirectory {
 public:
  using Slot = uint32_t;
  static constexpr Slot no_slot = UINT32_MAX;
  /// A table costs about ten checks without one, and a signer heard five times is seldom gone by the 15th.
  static constexpr unsigned signatures_to_earn = 5;

  struct Assignment {
    PublicKey key;
    Slot slot;
  };

  explicit TableDirectory(size_t slot_count);

  /// Finds each job's table, and keeps it from being reassigned until release().
  void acquire(std::span<const EcdsaJob> jobs, std::span<Slot> slots);
  void release(std::span<const EcdsaJob> jobs, std::span<const Slot> slots,
               std::span<const Verdict> verdicts);

  /// A table that should be built. The slot belongs to the caller until publish().
  std::optional<Assignment> next_to_build();
  void publish(const Assignment& built);

 private:
  /// Time is counted in good signatures.
  using Tick = uint64_t;

  struct Owner {
    PublicKey key;
    Tick last_used = 0;
    unsigned holders = 0;
    bool built = false;
  };
  struct Candidate {
    Tick since = 0;
    unsigned signatures = 0;
  };
  struct Earner {
    PublicKey key;
    Tick since;
  };

  void credit(const PublicKey& key);
  Slot vacate_slot_idle_since(Tick tick);

  std::mutex mutex_;
  size_t slot_count_;
  Tick now_ = 0;
  std::vector<Owner> owners_;
  std::unordered_map<PublicKey, Slot, PublicKeyHash> slot_of_;
  LruMap<PublicKey, Candidate, PublicKeyHash> candidates_;
  std::deque<Earner> earners_;  // At most slot_count_.
};

}  // namespace v2xauth::crypto
