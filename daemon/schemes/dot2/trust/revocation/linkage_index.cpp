#include "schemes/dot2/trust/revocation/linkage_index.hpp"

#include <bit>

#include "base/error.hpp"
#include "base/memory/page_buffer.hpp"

namespace v2xauth::dot2 {
namespace {

/// Two periods overlap at the turn of a week, and the next one is expanded in advance.
constexpr size_t periods_kept = 3;
/// Counted in hashes or AES key schedules. This much takes about as long as verifying under a new key.
constexpr size_t quick_work = 512;

}  // namespace

unsigned likely_period(const wire::RevocationList& list, WallTime time) {
  constexpr link::ItsTime week = 7 * 24 * 3600 * link::its_second;
  // US providers count from 2015-01-06, and `v2xauth pki` from the start of ITS time.
  constexpr std::array<link::ItsTime, 2> first_weeks = {347'619'603 * link::its_second, 0};
  // Devices hold certificates for at most three years ahead, so no list reaches back further.
  constexpr unsigned most_weeks_back = 3 * 53;
  const link::ItsTime now = link::to_its_time(time);
  const auto weeks_since = [&](link::ItsTime start) {
    return static_cast<unsigned>(now > start ? (now - start) / week : 0);
  };
  for (const link::ItsTime first_week : first_weeks) {
    const unsigned period = weeks_since(first_week);
    if (period >= list.period && period - list.period <= weeks_since(list.issued) + most_weeks_back)
      return period;
  }
  return list.period + weeks_since(list.issued) + 1;
}

/// The revoked values of one period, in a table with linear probing that takes five bytes for each value.
///
/// A slot holds the number of a device, counted from 1 so that zero is empty, and above it as many bits of
/// the value as still fit. A match is therefore only a candidate, which the caller confirms from the seeds.
class LinkageIndex::Period {
 public:
  /// `devices` must outlive the table.
  Period(unsigned period, std::span<const wire::LinkageEntry> devices, size_t values)
      : number(period),
        devices_(devices),
        device_mask_(static_cast<uint32_t>(std::bit_ceil(devices.size() + 1) - 1)),
        memory_((values + values / 4 + 1) * sizeof(uint32_t), values > 100'000),
        table_(memory_.as<uint32_t>()) {}

  void add(const wire::LinkageEntry& device, std::span<const LinkageValue> values) {
    for (const LinkageValue& value : values) __builtin_prefetch(&table_[home_of(value)], 1);
    // The previous call's slots are in the CPU cache by now.
    insert_waiting();
    waiting_device_ = &device;
    waiting_.assign(values.begin(), values.end());
  }

  void insert_waiting() {
    // A device that is listed many times must not make one long run of slots.
    const auto covers = [&](const wire::LinkageEntry& other) {
      return &other != waiting_device_ && other.seeds == waiting_device_->seeds &&
             other.last_index >= waiting_device_->last_index;
    };
    for (const LinkageValue& value : waiting_) {
      uint32_t& slot = find(value, covers);
      if (slot == 0) slot = tag_of(value) | static_cast<uint32_t>(waiting_device_ - devices_.data() + 1);
    }
    waiting_.clear();
  }

  /// Returns the first slot whose device may have this value and satisfies `accept`, or else an empty one.
  template <class Accept>
  uint32_t& find(ByteView value, const Accept& accept) const {
    const uint32_t tag = tag_of(value);
    for (size_t place = home_of(value);; place = place + 1 < table_.size() ? place + 1 : 0) {
      uint32_t& slot = table_[place];
      if (slot == 0 || ((slot & ~device_mask_) == tag && accept(devices_[(slot & device_mask_) - 1])))
        return slot;
    }
  }

  unsigned number;
  std::vector<LinkageSeeds> groups;

 private:
  size_t home_of(ByteView value) const { return big_endian(value.first(4)) * table_.size() >> 32; }
  uint32_t tag_of(ByteView value) const {
    return static_cast<uint32_t>(big_endian(value.last(4))) & ~device_mask_;
  }

  std::span<const wire::LinkageEntry> devices_;
  uint32_t device_mask_;
  PageBuffer memory_;
  std::span<uint32_t> table_;
  const wire::LinkageEntry* waiting_device_ = nullptr;
  std::vector<LinkageValue> waiting_;
};

LinkageIndex::LinkageIndex(const wire::RevocationList& list, bool has_deadlines, unsigned period_in_use)
    : first_period_(list.period),
      devices_(list.devices),
      groups_(list.groups),
      has_deadlines_(has_deadlines),
      periods_(periods_kept) {
  for (const auto* entries : {&devices_, &groups_}) {
    for (const wire::LinkageEntry& entry : *entries)
      last_period_ = std::max<unsigned>(last_period_, entry.last_period);
  }
  const unsigned later = std::max(first_period_ + 1, period_in_use);
  if (!has_deadlines || is_quick_to_expand(later)) return;
  for (const unsigned period : {later - 1, later}) keep(expand(period));
}

bool LinkageIndex::is_quick_to_expand(unsigned period) const {
  return (devices_.size() + groups_.size()) * 2 * (period - first_period_ + 2) <= quick_work;
}

LinkageIndex::PeriodPtr LinkageIndex::expand(unsigned period) const {
  try {
    return expand_or_throw(period);
  } catch (const std::bad_alloc&) {
    return nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}

LinkageIndex::PeriodPtr LinkageIndex::keep(const PeriodPtr& period) {
  return period ? periods_.find_or_insert(period->number, period) : nullptr;
}

/// Editions of the standard differ on whether j starts at 0 or 1, so 0 to jmax inclusive are expanded.
LinkageIndex::PeriodPtr LinkageIndex::expand_or_throw(unsigned period) const {
  size_t values = 0;
  for (const wire::LinkageEntry& device : devices_)
    values += period <= device.last_period ? device.last_index + 1U : 0;
  const auto expanded = std::make_shared<Period>(period, devices_, values);
  LinkageGenerator generator;
  for (const wire::LinkageEntry& device : devices_) {
    if (period > device.last_period || abandoned_) continue;
    expanded->add(device,
                  generator.values(evolved(device.seeds, period - first_period_), 0, device.last_index + 1U));
  }
  expanded->insert_waiting();
  for (const wire::LinkageEntry& group : groups_) {
    if (period <= group.last_period && !abandoned_)
      expanded->groups.push_back(evolved(group.seeds, period - first_period_));
  }
  return expanded;
}

void LinkageIndex::expand_in_background(unsigned period) {
  if (upcoming_.valid() || period > last_period_ || periods_.find(period) != nullptr) return;
  try {
    upcoming_ = std::async(std::launch::async, [this, period] { return expand(period); });
  } catch (const std::system_error&) {
    return;  // No thread could be started. The next look-up tries again.
  }
}

LinkageIndex::PeriodPtr LinkageIndex::find_period(unsigned period, bool is_genuine) {
  if (upcoming_.valid() && upcoming_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
    keep(upcoming_.get());
  const PeriodPtr* kept = periods_.find(period);
  if (kept == nullptr && is_quick_to_expand(period) && (is_genuine || !has_deadlines_))
    return is_genuine ? keep(expand(period)) : expand(period);
  if (has_deadlines_) {
    if (is_genuine && !is_quick_to_expand(period + 1))
      expand_in_background(kept == nullptr ? period : period + 1);
  } else if (!is_genuine && period > first_period_ + 1 && !is_quick_to_expand(period)) {
    return nullptr;  // Whether another partition has expanded the period by now must not change an outcome.
  } else if (kept == nullptr) {
    return keep(expand(period));
  }
  return kept != nullptr ? *kept : nullptr;
}

RevocationStatus LinkageIndex::look_up(const wire::Linkage& linkage, bool is_genuine) {
  if (linkage.period < first_period_ || linkage.period > last_period_) return RevocationStatus::clear;
  const std::scoped_lock lock(mutex_);
  const PeriodPtr period = find_period(linkage.period, is_genuine);
  if (!period) return RevocationStatus::unknown;
  // Anyone can repeat a revoked value, so live traffic must be genuine before it gets a long confirmation.
  const unsigned age = linkage.period - first_period_;
  const bool may_confirm = is_genuine || !has_deadlines_ || size_t{2} * age <= quick_work;
  const auto has_the_value = [&](const wire::LinkageEntry& device) {
    return !may_confirm ||
           std::ranges::any_of(generator_.values(evolved(device.seeds, age), 0, device.last_index + 1U),
                               [&](const LinkageValue& value) { return same_bytes(value, linkage.value); });
  };
  if (period->find(linkage.value, has_the_value) != 0)
    return may_confirm ? RevocationStatus::revoked : RevocationStatus::unknown;
  if (linkage.group_value.empty()) return RevocationStatus::clear;

  // A group's index has 32 bits, so its values cannot be precomputed.
  if (!is_genuine && 2 * period->groups.size() > (has_deadlines_ ? 0 : quick_work))
    return RevocationStatus::unknown;
  for (const LinkageSeeds& seeds : period->groups) {
    if (same_bytes(generator_.values(seeds, linkage.group_index, 1)[0], linkage.group_value))
      return RevocationStatus::revoked;
  }
  return RevocationStatus::clear;
}

}  // namespace v2xauth::dot2
