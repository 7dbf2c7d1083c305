#pragma once

#include <map>
#include <tuple>

#include "base/limits.hpp"
#include "pipeline/fingerprint_set.hpp"
#include "pipeline/signer_quota.hpp"
#include "schemes/scheme.hpp"

namespace v2xauth::pipeline {

/// The fingerprints of delivered messages.
///
/// They lie in slices by the time at which they go stale, which every copy shares. So a look-up touches one
/// small table, and a whole slice is forgotten at once. That happens only when its room is needed and
/// none of it is fresh. A step of the clock can make it fresh again, so the times that were forgotten are
/// kept, and a message from one of them is never called new.
///
/// Two messages with one 64-bit fingerprint make a false duplicate, never a false "verified".
class DuplicateMemory {
 public:
  enum class Admission : uint8_t { remembered, full, over_quota, forgotten_time };

  DuplicateMemory(size_t capacity, size_t entries_per_signer, size_t signers = limits::default_certificates)
      : capacity_(capacity), quota_(entries_per_signer, signers) {}

  bool contains(const schemes::Sighting& sighting) const;

  /// For a message that is not contained. Sources' clocks may differ by up to `clock_spread`.
  Admission remember(const schemes::Sighting& sighting, Microseconds clock_spread = {});

 private:
  /// A slice is a 16th to a 32nd as wide as its messages live, and a quarter of a second at least.
  struct Span {
    WallTime last;
    WallTime first;

    explicit Span(const schemes::Sighting& sighting);
    bool operator<(const Span& other) const {
      return std::tie(last, first) < std::tie(other.last, other.first);
    }
  };
  struct Slice {
    FingerprintSet fingerprints;
    WallTime fresh_from = WallTime::max();
  };

  bool has_room(bool needs_slice) const;
  bool forget_a_slice(WallTime present, Microseconds clock_spread);
  void note_forgotten(Span span, WallTime present);
  bool was_forgotten(Span span) const;

  size_t capacity_;
  size_t size_ = 0;
  SaltedHash hash_;
  std::map<Span, Slice> slices_;
  /// From the first to the last microsecond of each stretch. They neither overlap nor touch.
  std::map<WallTime, WallTime> forgotten_;
  SignerQuota quota_;
};

}  // namespace v2xauth::pipeline
