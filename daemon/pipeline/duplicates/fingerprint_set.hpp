#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace v2xauth::pipeline {

/// An open-addressing set of uniform 64-bit values, at 11 to 15 bytes each. 0 and 1 count as the same value.
class FingerprintSet {
 public:
  FingerprintSet() : FingerprintSet(0) {}
  explicit FingerprintSet(size_t expected) : table_(expected * 4 / 3 + 4) {}

  size_t size() const { return size_; }

  bool contains(uint64_t value) const { return table_[position_of(nonzero(value))] != 0; }

  /// `value` must not be in the set yet.
  void insert(uint64_t value) {
    if (4 * ++size_ > 3 * table_.size()) {
      // Fingerprints take much of the daemon's memory, so a large table grows by only a third.
      std::vector<uint64_t> old(table_.size() * 4 / 3 + 24);
      old.swap(table_);
      for (const uint64_t kept : old) {
        if (kept != 0) table_[position_of(kept)] = kept;
      }
    }
    table_[position_of(nonzero(value))] = nonzero(value);
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const uint64_t value : table_) {
      if (value != 0) visit(value);
    }
  }

  /// Returns the number of values erased.
  template <class Test>
  size_t erase_if(const Test& test) {
    const auto erased = static_cast<size_t>(
        std::ranges::count_if(table_, [&](uint64_t value) { return value != 0 && test(value); }));
    if (erased == 0) return 0;
    // The values come in the table's order, and would pile up at the start of one that had yet to grow.
    FingerprintSet rest(size_ - erased);
    for_each([&](uint64_t value) {
      if (!test(value)) rest.insert(value);
    });
    *this = std::move(rest);
    return erased;
  }

 private:
  static uint64_t nonzero(uint64_t value) { return std::max<uint64_t>(value, 1); }

  /// Where the value is, or the empty place where it would go.
  size_t position_of(uint64_t value) const {
    size_t position = (value & UINT32_MAX) * table_.size() >> 32;
    while (table_[position] != 0 && table_[position] != value)
      position = position + 1 < table_.size() ? position + 1 : 0;
    return position;
  }

  std::vector<uint64_t> table_;
  size_t size_ = 0;
};

}  // namespace v2xauth::pipeline
