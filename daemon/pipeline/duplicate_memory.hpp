#pragma once

#include <functional>
#include <queue>
#include <vector>

#include "base/page_buffer.hpp"
#include "base/salted_hash.hpp"
#include "base/time.hpp"

namespace v2xauth::pipeline {

/// The fingerprints of verified messages, in 32 to 48 bytes each.
///
/// An entry is forgotten only when its room is needed and it is no longer fresh. If the clock then steps
/// back, the message is fresh again, so anything as old as a forgotten entry is `too_old` to be called
/// new. Two messages with one 64-bit fingerprint make a false duplicate, never a false "verified".
class DuplicateMemory {
 public:
  enum class Admission : uint8_t { remembered, full, too_old };

  /// Huge pages make look-ups cheaper, but the first use of each can stall a packet.
  explicit DuplicateMemory(size_t capacity, bool huge_pages = false);

  bool contains(uint64_t fingerprint) const { return table_[position_of(nonzero(fingerprint))] != empty; }
  /// Inlined at once, or GCC takes it for a function without effect and drops the call.
  [[gnu::always_inline]] void prefetch(uint64_t fingerprint) const {
    __builtin_prefetch(&table_[home_of(nonzero(fingerprint))]);
  }

  /// For a fingerprint that is not contained.
  Admission remember(uint64_t fingerprint, WallTime fresh_until, WallTime present);

 private:
  static constexpr uint64_t empty = 0;

  struct Entry {
    WallTime fresh_until;
    uint64_t key;

    bool operator>(const Entry& other) const { return fresh_until > other.fresh_until; }
  };

  static uint64_t nonzero(uint64_t fingerprint) { return fingerprint == empty ? 1 : fingerprint; }
  size_t home_of(uint64_t key) const { return hash_(key) & mask_; }
  /// Where the key is, or the empty place where it would go.
  size_t position_of(uint64_t key) const;
  void erase(uint64_t key);

  size_t capacity_;
  SaltedHash hash_;
  PageBuffer memory_;
  std::span<uint64_t> table_;  // Linear probing, never more than half full.
  size_t mask_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> by_expiry_;
  WallTime forgotten_until_ = WallTime::min();
};

}  // namespace v2xauth::pipeline
