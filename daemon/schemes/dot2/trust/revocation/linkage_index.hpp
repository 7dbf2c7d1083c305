#pragma once

#include <atomic>
#include <future>

#include "base/memory/lru_map.hpp"
#include "schemes/dot2/trust/revocation/linkage.hpp"

namespace v2xauth::dot2 {

/// `unknown` says that the work was not done. It never lets a message be verified.
enum class Listing : uint8_t { clear, unknown, revoked };

/// The period that certificates probably name at that time. Periods are weeks, but a list does not say when
/// its PKI began to count them.
unsigned likely_period(const wire::RevocationList& list, WallTime time);

/// Finds certificates among the linkage entries of one list.
///
/// That takes the values of all entries in the certificate's period, which for a long list is work and
/// memory. A stranger can name any period, and short lists add up. So under deadlines, work is done only for
/// a certificate that is known to be real. In a file, anyone also gets the first two periods, and what is
/// quick.
class LinkageIndex {
 public:
  /// With `has_deadlines`, a long list is expanded ahead of need and on a thread of its own. It starts
  /// with its first two periods or, if they are later, the one in use and the one before.
  LinkageIndex(const wire::RevocationList& list, bool has_deadlines, unsigned period_in_use);
  LinkageIndex(const LinkageIndex&) = delete;
  LinkageIndex& operator=(const LinkageIndex&) = delete;
  ~LinkageIndex() { abandoned_ = true; }

  Listing look_up(const wire::Linkage& linkage, bool is_real);

 private:
  class Period;
  using PeriodPtr = std::shared_ptr<const Period>;

  bool is_quick_to_expand(unsigned period) const;
  /// Null if there is no memory for it. A later look-up tries again.
  PeriodPtr expand(unsigned period) const;
  PeriodPtr expand_or_throw(unsigned period) const;
  PeriodPtr keep(const PeriodPtr& period);
  /// Null if it is not at hand.
  PeriodPtr find_period(unsigned period, bool is_real);
  void expand_in_background(unsigned period);

  unsigned first_period_;
  unsigned last_period_ = 0;
  std::vector<wire::LinkageEntry> devices_;
  std::vector<wire::LinkageEntry> groups_;
  bool has_deadlines_;
  LinkageGenerator generator_;
  LruMap<unsigned, PeriodPtr> periods_;
  std::atomic<bool> abandoned_ = false;
  /// Last, so that it is waited for while all that it reads still stands.
  std::future<PeriodPtr> upcoming_;
};

}  // namespace v2xauth::dot2
