#pragma once

#include <atomic>
#include <future>
#include <mutex>

#include "base/handle.hpp"
#include "base/memory/lru_map.hpp"
#include "schemes/dot2/trust/revocation/linkage.hpp"

namespace v2xauth::dot2 {

/// `unknown` means that the period has not been expanded. Such a message is never verified.
enum class RevocationStatus : uint8_t { clear, unknown, revoked };

/// Guesses the i-period (week) in use at `time`. A list does not say when its PKI began to count periods.
unsigned likely_period(const wire::RevocationList& list, WallTime time);

/// Looks up certificates among the linkage entries of one CRL (IEEE 1609.2, clause 5.1.3.4).
///
/// A look-up must expand all entries for the certificate's period, which costs time and memory. An attacker
/// can name any period, and even short lists add up, so live traffic triggers expansion only for certificates
/// known to be genuine. In a file, any certificate can trigger the first two periods and quick expansions.
class LinkageIndex : Pinned {
 public:
  /// With `has_deadlines`, a long list is expanded in advance, and later on a background thread. Expansion
  /// starts with the list's first two periods or, if they are later, `period_in_use` and the one before.
  LinkageIndex(const wire::RevocationList& list, bool has_deadlines, unsigned period_in_use);
  ~LinkageIndex() { abandoned_ = true; }

  /// Several threads may call this at once.
  RevocationStatus look_up(const wire::Linkage& linkage, bool is_genuine);

 private:
  class Period;
  using PeriodPtr = std::shared_ptr<const Period>;

  bool is_quick_to_expand(unsigned period) const;
  /// Returns null if memory runs out. A later look-up tries again.
  PeriodPtr expand(unsigned period) const;
  PeriodPtr expand_or_throw(unsigned period) const;
  PeriodPtr keep(const PeriodPtr& period);
  /// Returns null if the period is not expanded and may not be expanded now.
  PeriodPtr find_period(unsigned period, bool is_genuine);
  void expand_in_background(unsigned period);

  unsigned first_period_;
  unsigned last_period_ = 0;
  std::vector<wire::LinkageEntry> devices_;
  std::vector<wire::LinkageEntry> groups_;
  bool has_deadlines_;
  std::mutex mutex_;
  LinkageGenerator generator_;
  LruMap<unsigned, PeriodPtr> periods_;
  std::atomic<bool> abandoned_ = false;
  /// Declared last, so that its destructor waits for the thread while the other members still exist.
  std::future<PeriodPtr> upcoming_;
};

}  // namespace v2xauth::dot2
