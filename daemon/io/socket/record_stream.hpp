#pragma once

#include <set>

#include "base/limits.hpp"
#include "base/memory/lru_map.hpp"
#include "base/memory/salted_hash.hpp"
#include "io/socket/record_batch.hpp"

namespace v2xauth::io {

/// The union of all subscriptions.
struct Demand {
  struct Services {
    bool are_all = false;
    std::set<uint64_t> psids;

    void add(const Subscription& subscription);
    bool has(uint64_t psid) const { return are_all || psids.contains(psid); }
  };

  bool in_frame_order = false;
  bool in_signer_order = false;
  bool signed_bytes = false;
  bool traits = false;
  bool refusals = false;
  bool neighbor_discovery = false;
  Services messages;
  Services copies;

  void add(const Subscription& subscription);
};

inline bool is_message_for_clients(const scheme::Record& record) {
  return record.outcome == Outcome::verified || !record.labels.empty();
}

/// Gathers the records that clients may take, in one of the two orders that they can ask for.
class RecordStream {
 public:
  explicit RecordStream(bool is_early)
      : batch(std::make_shared<RecordBatch>(RecordBatch{.is_early = is_early})) {}

  void gather(const scheme::Record& record, SteadyTime deadline, const Demand& demand);

  std::shared_ptr<RecordBatch> batch;

 private:
  RecordBatch::StandingPlace place_of(uint64_t message_id);
  bool may_tell_of(Outcome refusal);

  LruMap<uint64_t, uint16_t, SaltedHash> standing_{limits::standing_messages};
  SteadyTime second_of_refusals_;
  std::array<size_t, outcome_count> refusals_told_{};
};

}  // namespace v2xauth::io
