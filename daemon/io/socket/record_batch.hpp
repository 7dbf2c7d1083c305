#pragma once

#include <memory>
#include <string>
#include <vector>

#include "scheme/record.hpp"
#include "v2xauth.pb.h"

namespace v2xauth::io {

/// Records that were encoded once, for all clients to share.
struct RecordBatch {
  struct Entry {
    /// The record's fields lie at this place in `bytes`. Its signed_bytes field, if any, comes last.
    uint32_t start;
    uint32_t plain_size;
    uint32_t whole_size;
    bool is_neighbor_discovery;
    scheme::Labels labels;
    std::optional<uint64_t> psid;
    SteadyTime deadline;
  };

  /// Uses Record::encoded, if that is set.
  void add(const scheme::Record& record, SteadyTime deadline, bool with_signed_bytes);
  void clear() {
    entries.clear();
    bytes.clear();
    has_labels = false;
    last_deadline = {};
  }

  /// The batch is for the clients that have asked for each signer's order only.
  bool is_early = false;
  bool has_labels = false;
  SteadyTime last_deadline;
  std::vector<Entry> entries;
  std::string bytes;
};

/// What a client has asked for.
struct Subscription {
  explicit Subscription(const v1::Subscribe& request);

  bool takes_all_services() const { return psids.empty() && !names_neighbor_discovery; }
  bool takes(const RecordBatch::Entry& entry) const;
  size_t count_in(const RecordBatch& batch) const;

  /// Sorted.
  std::vector<uint64_t> psids;
  scheme::Labels labels;
  bool names_neighbor_discovery;
  bool with_signed_bytes;
  bool takes_several;
  bool is_early;
};

}  // namespace v2xauth::io
