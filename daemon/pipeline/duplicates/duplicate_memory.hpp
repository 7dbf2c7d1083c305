#pragma once

#include <map>
#include <tuple>

#include "base/limits.hpp"
#include "pipeline/duplicates/fingerprint_set.hpp"
#include "pipeline/duplicates/signer_quota.hpp"
#include "scheme/scheme.hpp"

namespace v2xauth::pipeline {

/// The replay cache: the fingerprints of delivered messages.
///
/// Entries are grouped into slices by the time at which they go stale, which is the same for every copy. So a
/// look-up touches one small table, and a whole slice is dropped at once, but only when room is needed and
/// none of it is fresh. A clock step can make it fresh again, so the dropped time ranges are kept, and their
/// messages are refused.
///
/// If every slice is fresh, a signer is evicted instead. A cut-off time (a "bar") replaces its entries, and
/// its messages that go stale by that time are refused.
///
/// An entry is 20 bits of a salted hash of the signer (the tag) and 44 bits of one of the fingerprint. A
/// collision in either can cause a false refusal, but never a false "verified".
class DuplicateMemory {
 public:
  enum class Admission : uint8_t { remembered, full, over_quota, barred, forgotten_time };

  /// A slice's time range. The width is a power of two, 1/32 to 1/16 of the messages' lifetime and at least a
  /// quarter of a second. The range starts at a multiple of its width.
  struct Span {
    static constexpr unsigned least_width_bits = 18;

    WallTime last;
    WallTime first;

    static Span of(const scheme::ReplayEntry& entry);
    bool operator<(const Span& other) const {
      return std::tie(last, first) < std::tie(other.last, other.first);
    }
  };

  /// The saved form of an entry or a bar, which survives a restart. A bar's key holds only the tag bits.
  struct Trace {
    uint64_t key;
    Span span;
    bool is_bar = false;
  };
  static constexpr uint32_t tag_of(uint64_t key) { return static_cast<uint32_t>(key >> fingerprint_bits); }

  /// Of the `capacity`, the `reserve` is only for fresh entries.
  DuplicateMemory(size_t capacity, size_t entries_per_signer, size_t signers = limits::default_certificates,
                  uint64_t seed = SaltedHash::random_seed(), size_t reserve = 0)
      : capacity_(capacity),
        reserve_(reserve),
        entries_per_signer_(entries_per_signer),
        hash_(seed),
        quota_(signers) {}

  bool contains(const scheme::ReplayEntry& entry) const;

  /// Adds an entry that must not be present yet. Sources' clocks may differ by up to `clock_spread`.
  Admission remember(const scheme::ReplayEntry& entry, Microseconds clock_spread = {});
  Trace trace_of(const scheme::ReplayEntry& entry) const { return {key_of(entry), Span::of(entry)}; }
  /// Loads a trace that was saved under the same seed. Bars must be loaded before entries.
  void restore(const Trace& trace, WallTime present);

  // Both evictions return the bars that they have created.

  std::vector<Trace> evict(std::span<const uint64_t> signers);
  /// Evicts signers that hold over twice as many entries as the signer of `entry`, if there are any.
  std::vector<Trace> evict_heaviest(const scheme::ReplayEntry& entry);

 private:
  static constexpr unsigned fingerprint_bits = 44;
  static constexpr size_t tag_count = size_t{1} << (64 - fingerprint_bits);

  struct Slice {
    FingerprintSet fingerprints;
    WallTime fresh_from = WallTime::max();
  };
  struct Bar {
    /// The slice of the signer's latest evicted entry.
    Span span{};
    /// The signer's quota while the bar lasts, so that it cannot fill the memory again at once.
    size_t most_entries = 0;
  };
  struct Holding {
    uint32_t tag;
    uint32_t entries;
  };

  uint64_t key_of(const scheme::ReplayEntry& entry) const;
  bool has_room(bool needs_slice) const;
  bool forget_a_slice(WallTime present, Microseconds clock_spread);
  void note_forgotten(Span span, WallTime present);
  bool was_forgotten(Span span) const;
  void take_census();
  std::vector<Trace> evict_tags(const std::vector<uint32_t>& tags);

  size_t capacity_;
  size_t reserve_;
  size_t entries_per_signer_;
  size_t size_ = 0;
  SaltedHash hash_;
  std::map<Span, Slice> slices_;
  /// The dropped time ranges, from first to last microsecond. Ranges neither overlap nor touch.
  std::map<WallTime, WallTime> forgotten_;
  SignerQuota quota_;
  /// Keyed by the signer's tag.
  std::map<uint32_t, Bar> bars_;
  /// The tags with the most entries, in ascending order. Counting scans every entry, so it is seldom redone.
  std::vector<Holding> census_;
  size_t entries_until_census_ = 0;
};

}  // namespace v2xauth::pipeline
