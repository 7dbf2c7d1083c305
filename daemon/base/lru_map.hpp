#pragma once

#include <functional>
#include <list>
#include <unordered_map>
#include <utility>

namespace v2xauth {

/// A map of at most `capacity` entries that drops the one least recently used.
template <class Key, class Value, class Hash = std::hash<Key>>
class LruMap {
 public:
  explicit LruMap(size_t capacity) : capacity_(capacity) {}
  // A copy's index would point into the original.
  LruMap(LruMap&&) noexcept = default;
  LruMap& operator=(LruMap&&) noexcept = default;
  ~LruMap() = default;

  /// Finding an entry counts as using it.
  Value* find(const Key& key) {
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    by_use_.splice(by_use_.begin(), by_use_, found->second);
    return &found->second->second;
  }

  /// The entry for `key`, which is `value` only if there was none.
  Value& find_or_insert(const Key& key, const Value& value) {
    if (Value* found = find(key)) return *found;
    if (index_.size() < capacity_ || by_use_.empty()) {
      by_use_.emplace_front(key, value);
      index_.emplace(key, by_use_.begin());
    } else {  // The oldest entry's nodes serve the new one.
      auto node = index_.extract(by_use_.back().first);
      by_use_.splice(by_use_.begin(), by_use_, node.mapped());
      by_use_.front() = {key, value};
      node.key() = key;
      index_.insert(std::move(node));
    }
    return by_use_.front().second;
  }

  void erase(const Key& key) {
    const auto found = index_.find(key);
    if (found == index_.end()) return;
    by_use_.erase(found->second);
    index_.erase(found);
  }

  size_t size() const { return index_.size(); }

 private:
  using Entries = std::list<std::pair<Key, Value>>;

  size_t capacity_;
  Entries by_use_;
  std::unordered_map<Key, typename Entries::iterator, Hash> index_;
};

}  // namespace v2xauth
