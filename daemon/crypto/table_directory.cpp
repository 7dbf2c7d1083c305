#include "crypto/table_directory.hpp"

namespace v2xauth::crypto {
namespace {

constexpr size_t max_candidates = 16384;

}  // namespace

TableDirectory::TableDirectory(size_t slot_count) : slot_count_(slot_count), candidates_(max_candidates) {}

void TableDirectory::acquire(std::span<const EcdsaJob> jobs, std::span<Slot> slots) {
  const std::scoped_lock lock(mutex_);
  for (size_t i = 0; i < jobs.size(); ++i) {
    const auto found = slot_of_.find(jobs[i].key);
    slots[i] = found != slot_of_.end() && owners_[found->second].built ? found->second : no_slot;
    if (slots[i] != no_slot) ++owners_[slots[i]].holders;
  }
}

void TableDirectory::release(std::span<const EcdsaJob> jobs, std::span<const Slot> slots,
                             std::span<const Verdict> verdicts) {
  if (slot_count_ == 0) return;
  const std::scoped_lock lock(mutex_);
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (slots[i] != no_slot) --owners_[slots[i]].holders;
    if (verdicts[i] != Verdict::valid) continue;
    ++now_;
    if (slots[i] != no_slot) {
      owners_[slots[i]].last_used = now_;
    } else {
      credit(jobs[i].key);
    }
  }
}

void TableDirectory::credit(const PublicKey& key) {
  Candidate& candidate = candidates_.find_or_insert(key, {.since = now_});
  if (++candidate.signatures < signatures_to_earn) return;
  if (earners_.size() < slot_count_) earners_.push_back({key, candidate.since});
  candidates_.erase(key);
}

std::optional<TableDirectory::Assignment> TableDirectory::next_to_build() {
  const std::scoped_lock lock(mutex_);
  while (!earners_.empty()) {
    const Earner earner = earners_.front();
    earners_.pop_front();
    if (slot_of_.contains(earner.key)) continue;
    const Slot slot = vacate_slot_idle_since(earner.since);
    if (slot == no_slot) continue;
    owners_[slot] = {.key = earner.key, .last_used = now_};
    slot_of_.emplace(earner.key, slot);
    return Assignment{earner.key, slot};
  }
  return std::nullopt;
}

void TableDirectory::publish(const Assignment& built) {
  const std::scoped_lock lock(mutex_);
  owners_[built.slot].built = true;
}

TableDirectory::Slot TableDirectory::vacate_slot_idle_since(Tick tick) {
  if (owners_.size() < slot_count_) {
    owners_.emplace_back();
    return static_cast<Slot>(owners_.size() - 1);
  }
  Slot idlest = no_slot;
  for (Slot slot = 0; slot < owners_.size(); ++slot) {
    const Owner& owner = owners_[slot];
    if (owner.built && owner.holders == 0 && owner.last_used < tick) {
      tick = owner.last_used;
      idlest = slot;
    }
  }
  if (idlest != no_slot) slot_of_.erase(owners_[idlest].key);
  return idlest;
}

}  // namespace v2xauth::crypto
