#include "pipeline/duplicate_memory.hpp"

#include <bit>

namespace v2xauth::pipeline {

DuplicateMemory::DuplicateMemory(size_t capacity, bool huge_pages)
    : capacity_(capacity),
      memory_(std::bit_ceil(2 * capacity) * sizeof(uint64_t), huge_pages),
      table_(memory_.as<uint64_t>()),
      mask_(table_.size() - 1) {
  std::vector<Entry> entries;
  entries.reserve(capacity);  // Growing later would stall a packet.
  by_expiry_ = decltype(by_expiry_)({}, std::move(entries));
}

DuplicateMemory::Admission DuplicateMemory::remember(uint64_t fingerprint, WallTime fresh_until,
                                                     WallTime present) {
  if (fresh_until <= forgotten_until_) return Admission::too_old;
  if (by_expiry_.size() == capacity_) {
    const Entry oldest = by_expiry_.top();
    if (oldest.fresh_until >= present) return Admission::full;
    forgotten_until_ = oldest.fresh_until;
    erase(oldest.key);
    by_expiry_.pop();
  }
  const uint64_t key = nonzero(fingerprint);
  table_[position_of(key)] = key;
  by_expiry_.push({fresh_until, key});
  return Admission::remembered;
}

size_t DuplicateMemory::position_of(uint64_t key) const {
  size_t position = home_of(key);
  while (table_[position] != empty && table_[position] != key) position = (position + 1) & mask_;
  return position;
}

void DuplicateMemory::erase(uint64_t key) {
  // Every later key whose search passes the hole moves back into it, so that no search ends early.
  size_t hole = position_of(key);
  for (size_t next = (hole + 1) & mask_; table_[next] != empty; next = (next + 1) & mask_) {
    const size_t from_home = (next - home_of(table_[next])) & mask_;
    if (from_home >= ((next - hole) & mask_)) {
      table_[hole] = table_[next];
      hole = next;
    }
  }
  table_[hole] = empty;
}

}  // namespace v2xauth::pipeline
