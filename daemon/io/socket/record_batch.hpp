#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/output/filter.hpp"
#include "v2xauth.pb.h"

namespace v2xauth::io {

/// Records that were encoded once, for all clients to share.
struct RecordBatch {
  enum class Kind : uint8_t {
    /// A verified or labelled message.
    message,
    /// A standing message again. It is for the clients that have not had it.
    repeat,
    /// A momentary message from a further sender.
    copy,
    refusal,
  };
  /// Each client has a bit for each place in the table of standing messages, which says that it has had that
  /// one.
  struct StandingPlace {
    uint16_t index;
    /// The place was another message's until now.
    bool is_new;
  };

  struct Entry {
    /// The record's fields lie at this place in `bytes`. Its signed_bytes field, if any, comes last.
    uint32_t start = 0;
    uint32_t plain_size = 0;
    uint32_t whole_size = 0;
    bool is_neighbor_discovery = false;
    Kind kind = Kind::message;
    /// The same frame has another entry, for the clients that take the label `duplicate`.
    bool has_labelled_twin = false;
    scheme::Labels labels;
    std::optional<StandingPlace> standing;
    std::optional<uint64_t> psid;
    SteadyTime deadline;
  };

  /// Uses Record::encoded, if that is set.
  Entry& add(const scheme::Record& record, Kind kind, SteadyTime deadline, bool with_signed_bytes);
  void clear() {
    entries.clear();
    traits.clear();
    bytes.clear();
    is_for_all = true;
    last_deadline = {};
  }

  /// The batch is for the clients that have asked for each signer's order only.
  bool is_early = false;
  /// It has only momentary messages that are verified.
  bool is_for_all = true;
  SteadyTime last_deadline;
  std::vector<Entry> entries;
  /// Indexed like `entries`, or empty if no subscription needs them.
  std::vector<Traits> traits;
  std::string bytes;
};

/// What a client has asked for.
struct Subscription {
  /// Throws Error for a filter that is not valid.
  explicit Subscription(const v1::Subscribe& request);

  bool takes_all_services() const { return filter.psids.empty() && !names_neighbor_discovery; }
  bool takes_all_of(const RecordBatch& batch) const {
    return batch.is_for_all && takes_all_services() && !takes_refusals && !filter.needs_traits();
  }
  bool takes(const RecordBatch& batch, size_t index) const;

  Filter filter;
  scheme::Labels labels;
  bool names_neighbor_discovery;
  bool with_signed_bytes;
  bool takes_several;
  bool is_early;
  bool takes_refusals;
};

}  // namespace v2xauth::io
