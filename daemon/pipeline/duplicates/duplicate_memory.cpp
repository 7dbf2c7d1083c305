#include "pipeline/duplicates/duplicate_memory.hpp"

#include <bit>
#include <utility>

namespace v2xauth::pipeline {
namespace {

/// A few thousand slices can be fresh at once. The rest let a recording's times come in any order.
constexpr size_t most_slices = 16384;
constexpr size_t most_forgotten_stretches = 64;
constexpr Microseconds tick(1);
/// take_census() keeps at most this many signers, those with the most entries.
constexpr ptrdiff_t most_counted = 16384;

/// Nearly every message belongs in one of the latest slices, so these are tried before the tree is searched.
template <class Slices>
auto find_slice(Slices& slices, const DuplicateMemory::Span& span) {
  auto slice = slices.end();
  for (int tried = 0; tried < 2 && slice != slices.begin(); ++tried) {
    if (span < (--slice)->first) continue;
    return slice->first < span ? slices.end() : slice;
  }
  return slices.find(span);
}

}  // namespace

DuplicateMemory::Span DuplicateMemory::Span::of(const scheme::ReplayEntry& entry) {
  const auto lifetime = static_cast<uint64_t>(std::max<int64_t>(entry.lifetime.count(), 0));
  const auto width =
      static_cast<int64_t>(std::max<uint64_t>(std::bit_floor(lifetime / 16), 1 << least_width_bits));
  const WallTime first(Microseconds(entry.fresh_until.time_since_epoch().count() & -width));
  return {first + Microseconds(width) - tick, first};
}

uint64_t DuplicateMemory::key_of(const scheme::ReplayEntry& entry) const {
  constexpr uint64_t fingerprint_mask = (uint64_t{1} << fingerprint_bits) - 1;
  return (hash_(entry.signer) & ~fingerprint_mask) | (hash_(entry.fingerprint) & fingerprint_mask);
}

bool DuplicateMemory::contains(const scheme::ReplayEntry& entry) const {
  const auto slice = find_slice(slices_, Span::of(entry));
  return slice != slices_.end() && slice->second.fingerprints.contains(key_of(entry));
}

DuplicateMemory::Admission DuplicateMemory::remember(const scheme::ReplayEntry& entry,
                                                     Microseconds clock_spread) {
  const Span span = Span::of(entry);
  const uint64_t key = key_of(entry);
  size_t share = entries_per_signer_;
  if (const auto bar = bars_.find(tag_of(key)); bar != bars_.end()) {
    if (span.last <= bar->second.span.last) return Admission::barred;
    if (entry.present <= bar->second.span.last) share = std::min(share, bar->second.most_entries);
  }
  auto slice = find_slice(slices_, span);
  const bool needs_slice = slice == slices_.end();
  // A forgotten slice is never created again, so a slice that exists has lost no entry.
  if (needs_slice && was_forgotten(span)) return Admission::forgotten_time;
  if (!needs_slice) slice->second.fresh_from = std::min(slice->second.fresh_from, entry.fresh_from);
  // Slices that are not fresh give back the reserve. Doing so once for each new slice is often enough.
  while (needs_slice && size_ > capacity_ - reserve_ && forget_a_slice(entry.present, clock_spread)) {
  }
  while (!has_room(needs_slice)) {
    if (!forget_a_slice(entry.present, clock_spread)) return Admission::full;
    // The entry's own slice can be dropped only if the freshness window has grown past the replay window.
    if (!needs_slice && !slices_.contains(span)) return Admission::forgotten_time;
  }
  if (!quota_.take(tag_of(key), span.last, entry.present, share))
    return share < entries_per_signer_ ? Admission::barred : Admission::over_quota;

  if (needs_slice) slice = slices_.emplace(span, Slice{.fresh_from = entry.fresh_from}).first;
  slice->second.fingerprints.insert(key);
  ++size_;
  entries_until_census_ -= entries_until_census_ > 0 ? 1 : 0;
  return Admission::remembered;
}

void DuplicateMemory::restore(const Trace& trace, WallTime present) {
  const uint32_t tag = tag_of(trace.key);
  const Span span = trace.span;
  // The slice is created even for a barred entry, because a bar lasts only as long as its slices.
  Slice& slice = slices_[span];
  // A lifetime is at most 32 widths, and starts after 1970.
  const Microseconds width = std::min(span.last - span.first, span.first.time_since_epoch() / 32);
  slice.fresh_from = span.first - 32 * width - std::chrono::hours(1);
  if (trace.is_bar) {
    Bar& bar = bars_[tag];
    bar = {std::max(bar.span, span), entries_per_signer_};
    return;
  }
  const auto bar = bars_.find(tag);
  if ((bar != bars_.end() && span.last <= bar->second.span.last) || slice.fingerprints.contains(trace.key))
    return;
  slice.fingerprints.insert(trace.key);
  ++size_;
  quota_.take(tag, span.last, present, SIZE_MAX);
}

std::vector<DuplicateMemory::Trace> DuplicateMemory::evict(std::span<const uint64_t> signers) {
  std::vector<uint32_t> tags;
  for (const uint64_t signer : signers) tags.push_back(tag_of(key_of({.signer = signer})));
  return evict_tags(tags);
}

std::vector<DuplicateMemory::Trace> DuplicateMemory::evict_heaviest(const scheme::ReplayEntry& entry) {
  if (entries_until_census_ == 0) take_census();
  const size_t own = quota_.held_by(tag_of(key_of(entry)), entry.present);
  // An eviction scans every entry, so each one frees room for many messages.
  std::vector<uint32_t> tags;
  for (size_t freed = 0; freed <= capacity_ / 16 && !census_.empty() && census_.back().entries > 2 * own;
       census_.pop_back()) {
    tags.push_back(census_.back().tag);
    freed += census_.back().entries;
  }
  return evict_tags(tags);
}

void DuplicateMemory::take_census() {
  // A counter for every tag would take 4 MiB on each thread, so the tags are counted one range at a time.
  constexpr uint32_t range_size = 1 << 16;
  std::array<std::vector<uint16_t>, tag_count / range_size> ranges;
  for (const auto& [span, slice] : slices_) {
    slice.fingerprints.for_each([&](uint64_t key) {
      ranges[tag_of(key) / range_size].push_back(static_cast<uint16_t>(tag_of(key) % range_size));
    });
  }
  census_.clear();
  std::vector<uint32_t> counters(range_size);
  for (uint32_t range = 0; range < ranges.size(); ++range) {
    for (const uint16_t place : ranges[range]) ++counters[place];
    for (const uint16_t place : ranges[range]) {
      // A bar in place of a single entry would save nothing.
      if (const uint32_t entries = std::exchange(counters[place], 0); entries > 1)
        census_.push_back({range * range_size + place, entries});
    }
  }
  if (census_.size() > most_counted) {
    const auto first_kept = census_.end() - most_counted;
    std::ranges::nth_element(census_, first_kept, {}, &Holding::entries);
    census_ = {first_kept, census_.end()};
  }
  std::ranges::sort(census_, {}, &Holding::entries);
  entries_until_census_ = capacity_ / 64 + 1;
}

std::vector<DuplicateMemory::Trace> DuplicateMemory::evict_tags(const std::vector<uint32_t>& tags) {
  if (tags.empty() || slices_.empty()) return {};
  // A bar older than every slice is redundant: its messages are now refused as `forgotten_time`.
  std::erase_if(bars_, [&](const auto& bar) { return bar.second.span.last < slices_.begin()->first.last; });
  std::vector<bool> is_evicted(tag_count);
  for (const uint32_t tag : tags) is_evicted[tag] = true;
  std::map<uint32_t, Bar> made;
  for (auto& entry : slices_) {
    FingerprintSet& fingerprints = entry.second.fingerprints;
    fingerprints.for_each([&](uint64_t key) {
      if (!is_evicted[tag_of(key)]) return;
      Bar& bar = made[tag_of(key)];
      bar = {entry.first, bar.most_entries + 1};
    });
    size_ -= fingerprints.erase_if([&](uint64_t key) { return is_evicted[tag_of(key)]; });
  }
  std::vector<Trace> traces;
  for (const auto& [tag, bar] : made) {
    bars_[tag] = bar;
    traces.push_back({uint64_t{tag} << fingerprint_bits, bar.span, true});
  }
  return traces;
}

bool DuplicateMemory::has_room(bool needs_slice) const {
  return size_ < capacity_ && (!needs_slice || slices_.size() < most_slices);
}

/// Drops the stalest slice, or else a slice that lies in the future because the clock has stepped back.
bool DuplicateMemory::forget_a_slice(WallTime present, Microseconds clock_spread) {
  auto slice = slices_.begin();
  if (slice->first.last >= present - clock_spread) {
    const auto lies_ahead = [&](const auto& entry) {
      return entry.second.fresh_from > present + clock_spread;
    };
    const auto found = std::find_if(slices_.rbegin(), slices_.rend(), lies_ahead);
    if (found == slices_.rend()) return false;
    slice = std::prev(found.base());
  }
  note_forgotten(slice->first, present);
  size_ -= slice->second.fingerprints.size();
  slices_.erase(slice);
  return true;
}

void DuplicateMemory::note_forgotten(Span span, WallTime present) {
  for (auto stretch = forgotten_.begin(); stretch != forgotten_.end();) {
    if (stretch->first > span.last + tick || stretch->second + tick < span.first) {
      ++stretch;
      continue;
    }
    span.first = std::min(span.first, stretch->first);
    span.last = std::max(span.last, stretch->second);
    stretch = forgotten_.erase(stretch);
  }
  forgotten_.emplace(span.first, span.last);
  if (forgotten_.size() <= most_forgotten_stretches) return;

  // Merge the two closest ranges, but never across the gap that holds the present.
  const auto gap_after = [&](auto stretch) {
    const WallTime end = std::next(stretch)->first;
    return stretch->second <= present && present <= end ? Microseconds::max() : end - stretch->second;
  };
  auto narrowest = forgotten_.begin();
  for (auto stretch = narrowest; std::next(stretch) != forgotten_.end(); ++stretch) {
    if (gap_after(stretch) < gap_after(narrowest)) narrowest = stretch;
  }
  narrowest->second = std::next(narrowest)->second;
  forgotten_.erase(std::next(narrowest));
}

/// Adjacent ranges are merged, so a forgotten slice lies wholly within one of them.
bool DuplicateMemory::was_forgotten(Span span) const {
  const auto after = forgotten_.upper_bound(span.first);
  return after != forgotten_.begin() && std::prev(after)->second >= span.last;
}

}  // namespace v2xauth::pipeline
