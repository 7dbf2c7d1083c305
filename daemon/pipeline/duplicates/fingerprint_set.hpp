#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace v2xauth::pipeline {

/// An open-addressing set of uniform 64-bit values, at 11 to 22 bytes each. 0 and 1 count as the same value.
class FingerprintSet {
 public:
  size_t size() const { return size_; }

  bool contains(uint64_t value) const { return table_[position_of(nonzero(value))] != 0; }

  /// `value` must not be in the set yet.
  void insert(uint64_t value) {
    if (4 * ++size_ > 3 * table_.size()) {
      std::vector<uint64_t> old(2 * table_.size());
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
    if (std::ranges::none_of(table_, [&](uint64_t value) { return value != 0 && test(value); })) return 0;
    FingerprintSet rest;
    for_each([&](uint64_t value) {
      if (!test(value)) rest.insert(value);
    });
    std::swap(*this, rest);
    return rest.size_ - size_;
  }

 private:
  static uint64_t nonzero(uint64_t value) { return std::max<uint64_t>(value, 1); }

  /// Where the value is, or the empty place where it would go.
  size_t position_of(uint64_t value) const {
    const size_t mask = table_.size() - 1;
    size_t position = value & mask;
    while (table_[position] != 0 && table_[position] != value) position = (position + 1) & mask;
    return position;
  }

  std::vector<uint64_t> table_ = std::vector<uint64_t>(4);
  size_t size_ = 0;
};

}  // namespace v2xauth::pipeline
