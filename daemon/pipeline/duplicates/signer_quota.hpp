#pragma once

#include <vector>

#include "base/memory/lru_map.hpp"
#include "base/memory/salted_hash.hpp"
#include "base/time.hpp"

namespace v2xauth::pipeline {

/// Counts each signer's fresh entries in a duplicate memory. The counts serve only fairness, so they may be
/// dropped: for a signer that has long been silent, or when the clock steps back.
class SignerQuota {
 public:
  explicit SignerQuota(size_t signers_counted) : signers_(signers_counted) {}

  size_t held_by(uint64_t signer, WallTime present) { return up_to_date(signer, present).total; }

  /// Counts an entry that stays until `until`, unless the signer has `most` already.
  bool take(uint64_t signer, WallTime until, WallTime present, size_t most) {
    Held& held = up_to_date(signer, present);
    if (held.total >= most) return false;

    auto place = held.by_end.end();
    while (place != held.by_end.begin() && std::prev(place)->until >= until) --place;
    if (place == held.by_end.end() || place->until != until) place = held.by_end.insert(place, {until});
    ++place->count;
    ++held.total;
    return true;
  }

 private:
  struct Share {
    WallTime until;
    size_t count = 0;
  };
  struct Held {
    WallTime last_present;
    size_t total = 0;
    /// Sorted by `until`, with at most one element for each slice of the memory.
    std::vector<Share> by_end;
  };

  Held& up_to_date(uint64_t signer, WallTime present) {
    Held& held = signers_.find_or_insert(signer, {});
    if (present < held.last_present - std::chrono::minutes(1)) held = {};
    held.last_present = present;
    while (!held.by_end.empty() && held.by_end.front().until < present) {
      held.total -= held.by_end.front().count;
      held.by_end.erase(held.by_end.begin());
    }
    return held;
  }

  LruMap<uint64_t, Held, SaltedHash> signers_;
};

}  // namespace v2xauth::pipeline
