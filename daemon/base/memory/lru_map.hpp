#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace v2xauth {

/// A map of at most `capacity` entries that evicts the least recently used. Entries are contiguous, because
/// each packet looks into several such maps while they are out of the CPU cache. A pointer or reference to a
/// value is valid until the next insertion.
template <class Key, class Value, class Hash = std::hash<Key>>
class LruMap {
 public:
  explicit LruMap(size_t capacity) : capacity_(capacity) {}

  /// Finding an entry counts as using it.
  Value* find(const Key& key) {
    const Place place = *link_to(key);
    if (place == none) return nullptr;
    unlink_from_lru(place);
    make_newest(place);
    return &entries_[place].value;
  }

  /// Like find(), but changes nothing, so several threads may call it at once.
  const Value* peek(const Key& key) const {
    Place place = buckets_[hash_(key) & (buckets_.size() - 1)];
    while (place != none && !(entries_[place].key == key)) place = entries_[place].next;
    return place != none ? &entries_[place].value : nullptr;
  }

  /// Returns the value for `key`, after inserting `value` if there was none.
  Value& find_or_insert(const Key& key, Value value) {
    if (Value* found = find(key)) return *found;
    if (size_ >= capacity_ && size_ > 0) erase(Key(entries_[entries_[none].newer].key));
    if (size_ == buckets_.size() / 2) double_buckets();
    if (unused_ == none) {
      unused_ = static_cast<Place>(entries_.size());
      entries_.emplace_back();
    }
    const Place place = unused_;
    unused_ = entries_[place].next;
    entries_[place] = {.key = key, .value = std::move(value)};
    *link_to(key) = place;
    make_newest(place);
    ++size_;
    return entries_[place].value;
  }

  void erase(const Key& key) {
    Place* const link = link_to(key);
    const Place place = *link;
    if (place == none) return;
    *link = entries_[place].next;
    unlink_from_lru(place);
    entries_[place] = {.next = unused_};
    unused_ = place;
    --size_;
  }

  void clear() {
    size_ = 0;
    entries_.assign(1, {});
    buckets_.assign(buckets_.size(), none);
    unused_ = none;
  }

  /// Visits the values, least recently used first.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (Place place = entries_[none].newer; place != none; place = entries_[place].newer)
      visit(entries_[place].value);
  }

  size_t size() const { return size_; }
  /// The value that is next to be evicted. The map must not be empty.
  const Value& oldest() const { return entries_[entries_[none].newer].value; }

 private:
  using Place = uint32_t;
  /// The index of a sentinel entry. It ends each bucket's chain, and joins the ends of the circular LRU list.
  static constexpr Place none = 0;

  struct Entry {
    /// The next entry in the same bucket, or in the free list.
    Place next = none;
    Place older = none;
    Place newer = none;
    Key key{};
    Value value{};
  };

  /// The link that points to the key's entry, or else the last link of its bucket.
  Place* link_to(const Key& key) {
    Place* link = &buckets_[hash_(key) & (buckets_.size() - 1)];
    while (*link != none && !(entries_[*link].key == key)) link = &entries_[*link].next;
    return link;
  }

  void unlink_from_lru(Place place) {
    const Entry& entry = entries_[place];
    entries_[entry.older].newer = entry.newer;
    entries_[entry.newer].older = entry.older;
  }

  void make_newest(Place place) {
    entries_[place].older = entries_[none].older;
    entries_[place].newer = none;
    entries_[entries_[none].older].newer = place;
    entries_[none].older = place;
  }

  void double_buckets() {
    buckets_.assign(2 * buckets_.size(), none);
    for (Place place = entries_[none].newer; place != none; place = entries_[place].newer) {
      entries_[place].next = none;
      *link_to(entries_[place].key) = place;
    }
  }

  size_t capacity_;
  size_t size_ = 0;
  Hash hash_;
  std::vector<Entry> entries_ = std::vector<Entry>(1);
  /// The size is a power of two.
  std::vector<Place> buckets_ = std::vector<Place>(2);
  Place unused_ = none;
};

}  // namespace v2xauth
