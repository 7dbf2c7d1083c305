#include "crypto/table_directory.hpp"

#include <bit>

#include "base/memory/prefetch.hpp"

namespace v2xauth::crypto {
namespace {

/// This is the first look at a job since another stage wrote it.
constexpr size_t prefetch_lead = 4;

/// How many keys without a table have their valid signatures counted.
size_t candidates_for(size_t blocks) {
  return std::clamp<size_t>(2 * blocks * TableDirectory::cells_per_block, 512, 16384);
}

/// Finding a slot scans all cells, so a key that gets none asks less and less often.
bool is_time_to_ask(uint64_t signatures) {
  constexpr uint64_t step = TableDirectory::signatures_to_grow;
  if (signatures == TableDirectory::signatures_to_earn) return true;
  return signatures % step == 0 && (std::has_single_bit(signatures / step) || signatures / step % 16 == 0);
}

}  // namespace

TableDirectory::TableDirectory(size_t block_count, bool has_small_tables, size_t head_starts)
    : block_count_(block_count),
      has_small_tables_(has_small_tables),
      head_starts_(std::min(head_starts, block_count * cells_per_block)),
      candidates_(candidates_for(block_count)) {}

void TableDirectory::acquire(std::span<const EcdsaJob> jobs, std::span<Slot> slots) {
  const std::scoped_lock lock(mutex_);
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (i + prefetch_lead < jobs.size()) prefetch(&jobs[i + prefetch_lead], sizeof(EcdsaJob));
    const bool may_have_table = jobs[i].has_trusted_key || jobs[i].awaits_trust;
    const Slot* const found = may_have_table ? slot_of_.peek(jobs[i].key) : nullptr;
    slots[i] = found != nullptr ? *found : Slot();
    if (slots[i].size != Size::none) ++cells_[slots[i].cell].holders;
  }
}

void TableDirectory::release(std::span<const EcdsaJob> jobs, std::span<const Slot> slots,
                             std::span<const Verdict> verdicts) {
  if (block_count_ == 0) return;
  const std::scoped_lock lock(mutex_);
  for (size_t i = 0; i < jobs.size(); ++i) {
    Cell* cell = slots[i].size != Size::none ? &cells_[slots[i].cell] : nullptr;
    if (cell != nullptr) --cell->holders;
    const bool is_trusted = jobs[i].has_trusted_key || cell != nullptr ||
                            (jobs[i].awaits_trust && candidates_.peek(jobs[i].key) != nullptr);
    if (verdicts[i] != Verdict::valid || !is_trusted) continue;
    ++now_;
    if (cell == nullptr) {
      credit(jobs[i].key, candidates_.find_or_insert(jobs[i].key, {.since = now_}), first_requests_);
    } else if (cell->size == Size::small) {
      cell->last_used = now_;
      credit(jobs[i].key, cell->standing, growth_requests_);
    } else if (cell->size == Size::large) {
      cell->last_used = now_;
      ++cell->standing.signatures;
    }
  }
}

void TableDirectory::credit(const PublicKey& key, Standing& standing, std::deque<Request>& requests) {
  const bool has_head_start = ++standing.signatures == 1 && head_starts_ > 0 && can_be_small(key);
  if (has_head_start) --head_starts_;
  if (!has_head_start && !is_time_to_ask(standing.signatures)) return;
  if (requests.size() >= block_count_ * cells_per_block) return;
  const Size size = standing.is_established() || !can_be_small(key) ? Size::large : Size::small;
  requests.push_back({key, standing, size});
  standing.since = now_;
}

std::optional<TableDirectory::Assignment> TableDirectory::next_to_build(size_t most_refusals) {
  const std::scoped_lock lock(mutex_);
  for (size_t refused = 0; refused < most_refusals && (!first_requests_.empty() || !growth_requests_.empty());
       ++refused) {
    std::deque<Request>& requests = first_requests_.empty() ? growth_requests_ : first_requests_;
    const Request request = requests.front();
    requests.pop_front();
    const Slot* const found = slot_of_.peek(request.key);
    const Slot held = found != nullptr ? *found : Slot();
    if (held.size != Size::none) ++cells_[held.cell].holders;
    if (const std::optional<Slot> slot = find_place(request, held.size)) {
      cells_[slot->cell] = {.size = slot->size,
                            .holders = 1,
                            .last_used = now_,
                            .standing = {now_, request.standing.signatures}};
      keys_[slot->cell] = request.key;
      return Assignment{request.key, *slot, held};
    }
    if (held.size != Size::none) --cells_[held.cell].holders;
  }
  return std::nullopt;
}

void TableDirectory::publish(const Assignment& built) {
  const std::scoped_lock lock(mutex_);
  --cells_[built.slot.cell].holders;
  if (built.replaced.size != Size::none) --cells_[built.replaced.cell].holders;
  candidates_.erase(built.key);
  Slot& slot = slot_of_.find_or_insert(built.key, {});
  // Two threads may have built for one key.
  Slot spare = built.slot;
  if (spare.size > slot.size) std::swap(spare, slot);
  if (spare.size != Size::none) cells_[spare.cell].size = Size::none;
}

std::optional<TableDirectory::Slot> TableDirectory::find_place(const Request& request, Size size_held) {
  if (size_held >= request.size) return std::nullopt;
  std::optional<Slot> slot = find_idle(request.size, request.standing.since);
  if (slot || size_held != Size::none) return slot;

  // A small table in place of none gains far more than a large one in place of a small one.
  const Size least = can_be_small(request.key) ? Size::small : Size::large;
  if (least != request.size) slot = find_idle(least, request.standing.since);
  if (slot || !request.standing.is_established()) return slot;
  const std::optional<uint32_t> cell = shrink_a_table();
  return cell ? std::optional(Slot{*cell, least}) : std::nullopt;
}

bool TableDirectory::is_idle(const Cell& cell, Tick since) const {
  if (cell.holders > 0) return false;
  if (cell.size == Size::none) return true;
  return cell.last_used < since &&
         (!cell.standing.is_established() || cell.last_used + established_silence < now_);
}

/// Frees and returns a slot: the first empty one, else one in a new block, else the least recently used.
std::optional<TableDirectory::Slot> TableDirectory::find_idle(Size size, Tick since) {
  constexpr Tick in_use = UINT64_MAX;
  const uint32_t width = size == Size::large ? cells_per_block : 1;
  uint32_t best = 0;
  Tick best_last_used = in_use;
  for (uint32_t first = 0; first < cells_.size() && best_last_used != 0;) {
    Tick last_used = 0;
    for (const Cell& cell : std::span(cells_).subspan(first, width)) {
      last_used = std::max(last_used, !is_idle(cell, since)     ? in_use
                                      : cell.size == Size::none ? 0
                                                                : cell.last_used);
    }
    if (last_used < best_last_used) {
      best = first;
      best_last_used = last_used;
    }
    first += cells_[first].size == Size::large ? cells_per_block : width;
  }

  if (best_last_used != 0 && cells_.size() < block_count_ * cells_per_block) {
    best = static_cast<uint32_t>(cells_.size());
    cells_.resize(best + cells_per_block);
    keys_.resize(cells_.size());
  } else if (best_last_used == in_use) {
    return std::nullopt;
  }
  for (uint32_t cell = best; cell < best + width; ++cell) vacate(cell);
  return Slot{best, size};
}

/// Frees the block of the least recently used large table, and queues its key first for a small table.
std::optional<uint32_t> TableDirectory::shrink_a_table() {
  std::optional<uint32_t> best;
  for (uint32_t first = 0; first < cells_.size(); first += cells_per_block) {
    const Cell& cell = cells_[first];
    if (cell.size == Size::large && cell.holders == 0 && can_be_small(keys_[first]) &&
        (!best || cell.last_used < cells_[*best].last_used))
      best = first;
  }
  if (!best) return std::nullopt;
  first_requests_.push_front({keys_[*best], cells_[*best].standing, Size::small});
  vacate(*best);
  return best;
}

void TableDirectory::vacate(uint32_t cell) {
  if (cells_[cell].size != Size::none) slot_of_.erase(keys_[cell]);
  cells_[cell].size = Size::none;
}

}  // namespace v2xauth::crypto
