#pragma once

#include <map>
#include <tuple>

#include "base/limits.hpp"
#include "pipeline/duplicates/fingerprint_set.hpp"
#include "pipeline/duplicates/signer_quota.hpp"
#include "scheme/scheme.hpp"

namespace v2xauth::pipeline {

/// The fingerprints of delivered messages.
///
/// They lie in slices by the time at which they go stale, which every copy shares. So a look-up touches one
/// small table, and a whole slice is forgotten at once. That happens only when its room is needed and
/// none of it is fresh. A step of the clock can make it fresh again, so the times that were forgotten are
/// kept, and a message from one of them is never called new.
///
/// When all is fresh, a signer can be evicted instead. Its entries go, and a bar takes their place: no
/// message of that signer which goes stale as early as they do is called new.
///
/// An entry is 20 bits of a salted hash of the signer, its tag, and 44 of the fingerprint. Two messages with
/// one entry, or two signers with one tag, make a false refusal, never a false "verified".
class DuplicateMemory {
 public:
  enum class Admission : uint8_t { remembered, full, over_quota, barred, forgotten_time };

  /// A slice is a 16th to a 32nd as wide as its messages live, and a quarter of a second at least. Its width
  /// is a power of two, and it starts at a multiple of that.
  struct Span {
    static constexpr unsigned least_width_bits = 18;

    WallTime last;
    WallTime first;

    static Span of(const scheme::ReplayEntry& entry);
    bool operator<(const Span& other) const {
      return std::tie(last, first) < std::tie(other.last, other.first);
    }
  };

  /// An entry or a bar, as it is kept across a restart. A bar's key is a tag in the place that an entry has
  /// it.
  struct Trace {
    uint64_t key;
    Span span;
    bool is_bar = false;
  };
  static constexpr uint32_t tag_of(uint64_t key) { return static_cast<uint32_t>(key >> fingerprint_bits); }

  DuplicateMemory(size_t capacity, size_t entries_per_signer, size_t signers = limits::default_certificates,
                  uint64_t seed = SaltedHash::random_seed())
      : capacity_(capacity), entries_per_signer_(entries_per_signer), hash_(seed), quota_(signers) {}

  bool contains(const scheme::ReplayEntry& entry) const;

  /// For a message that is not contained. Sources' clocks may differ by up to `clock_spread`.
  Admission remember(const scheme::ReplayEntry& entry, Microseconds clock_spread = {});
  Trace trace_of(const scheme::ReplayEntry& entry) const { return {key_of(entry), Span::of(entry)}; }
  /// Takes back a trace of a memory that had the same seed. Bars must come first.
  void restore(const Trace& trace, WallTime present);

  // These two return the bars that they have made.

  std::vector<Trace> evict(std::span<const uint64_t> signers);
  /// Makes room for the message at the cost of those who hold over twice as much as its signer, if any do.
  std::vector<Trace> evict_heaviest(const scheme::ReplayEntry& entry);

 private:
  static constexpr unsigned fingerprint_bits = 44;
  static constexpr size_t tag_count = size_t{1} << (64 - fingerprint_bits);

  struct Slice {
    FingerprintSet fingerprints;
    WallTime fresh_from = WallTime::max();
  };
  struct Bar {
    /// That of its latest entry.
    Span span{};
    /// The signer's share while the bar stands, so that it cannot fill the memory again at once.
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
  size_t entries_per_signer_;
  size_t size_ = 0;
  SaltedHash hash_;
  std::map<Span, Slice> slices_;
  /// From the first to the last microsecond of each stretch. They neither overlap nor touch.
  std::map<WallTime, WallTime> forgotten_;
  SignerQuota quota_;
  /// By tag.
  std::map<uint32_t, Bar> bars_;
  /// The tags with the most entries, the heaviest last. Counting reads every entry, so it is done again only
  /// after many new ones.
  std::vector<Holding> census_;
  size_t entries_until_census_ = 0;
};

}  // namespace v2xauth::pipeline
