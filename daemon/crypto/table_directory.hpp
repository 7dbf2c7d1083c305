#pragma once

#include <deque>
#include <mutex>
#include <optional>

#include "base/memory/lru_map.hpp"
#include "crypto/job.hpp"

namespace v2xauth::crypto {

/// Decides which keys get precomputed tables, and where in a fixed number of blocks. A block holds one large
/// table, or a small one in each of its cells. The directory holds no table itself, so the CPU and GPU back
/// ends both use this class. It is thread-safe, and takes its lock twice for each batch.
///
/// Only valid signatures earn or keep a table. A key evicts another only if the other was unused for all the
/// time that the new key spent earning its table, so more signers than slots cause no thrashing.
class TableDirectory {
 public:
  static constexpr uint32_t cells_per_block = 8;
  /// Valid signatures before a key gets a table. Building a small one costs a few checks without.
  static constexpr unsigned signatures_to_earn = 3;
  /// After this many valid signatures a key is established: it asks for a large table, and is hard to evict.
  static constexpr unsigned signatures_to_grow = 24;
  /// An unused established key keeps its slot while other keys make this many valid signatures. That is more
  /// than a flood of new keys can get verified between two messages of a vehicle.
  static constexpr uint64_t established_silence = 16384;

  enum class Size : uint8_t { none, small, large };

  struct Slot {
    uint32_t cell = 0;
    Size size = Size::none;

    uint32_t block() const { return cell / cells_per_block; }
  };

  struct Assignment {
    PublicKey key;
    Slot slot;
    /// The key's smaller table, if it has one.
    Slot replaced;
  };

  /// Keys of 384 bits get only large tables, whatever `has_small_tables` says. The first `head_starts` keys
  /// ask for a table with their first valid signature.
  TableDirectory(size_t block_count, bool has_small_tables, size_t head_starts = 0);

  /// Finds each job's table, and keeps it from being reassigned until release().
  void acquire(std::span<const EcdsaJob> jobs, std::span<Slot> slots);
  void release(std::span<const EcdsaJob> jobs, std::span<const Slot> slots,
               std::span<const Verdict> verdicts);

  /// A table that should be built. The slot belongs to the caller until publish(). Meanwhile the key keeps
  /// any smaller table that it has, and the caller may read that.
  /// It gives up for now after `most_refusals` requests that have found no place.
  std::optional<Assignment> next_to_build(size_t most_refusals = SIZE_MAX);
  void publish(const Assignment& built);

 private:
  /// Logical time, counted in valid signatures.
  using Tick = uint64_t;

  struct Standing {
    /// When the key last asked for a table, or was first heard.
    Tick since = 0;
    uint64_t signatures = 0;

    bool is_established() const { return signatures >= signatures_to_grow; }
  };

  /// A large table is recorded in the first cell of its block, and the other cells are then empty.
  struct Cell {
    Size size = Size::none;
    /// The batches and builders using the cell. An empty cell has some if its key has just got a large table.
    unsigned holders = 0;
    Tick last_used = 0;
    Standing standing;
  };

  struct Request {
    PublicKey key;
    Standing standing;
    Size size;
  };

  void credit(const PublicKey& key, Standing& standing, std::deque<Request>& requests);
  bool can_be_small(const PublicKey& key) const { return has_small_tables_ && !has_384_bits(key.curve); }

  std::optional<Slot> find_place(const Request& request, Size size_held);
  std::optional<Slot> find_idle(Size size, Tick since);
  std::optional<uint32_t> shrink_a_table();
  bool is_idle(const Cell& cell, Tick since) const;
  void vacate(uint32_t cell);

  std::mutex mutex_;
  size_t block_count_;
  bool has_small_tables_;
  size_t head_starts_;
  Tick now_ = 0;
  /// `cells_` and `keys_` grow by whole blocks, so that memory is not touched before it is needed.
  std::vector<Cell> cells_;
  std::vector<PublicKey> keys_;
  /// The tables that are completely built. The capacity is unlimited, so the map evicts nothing.
  LruMap<PublicKey, Slot, PublicKeyHash> slot_of_{SIZE_MAX};
  LruMap<PublicKey, Standing, PublicKeyHash> candidates_;
  /// Requests for a key's first table, served first, and for a larger one. Each holds about one per cell.
  std::deque<Request> first_requests_;
  std::deque<Request> growth_requests_;
};

}  // namespace v2xauth::crypto
