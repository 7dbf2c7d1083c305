#pragma once

#include "pipeline/statistics/senders.hpp"
#include "scheme/record.hpp"
#include "v2xauth.pb.h"

namespace v2xauth::io {

constexpr uint32_t protocol_version = 1;

/// The record's views point into `message` and `neighbor`. Throws Error for an outcome that this release does
/// not know.
scheme::Record from_protobuf(const v1::Record& message, scheme::NeighborFacts& neighbor);

/// Leaves out the outcomes that have not occurred.
v1::Counters to_protobuf(const pipeline::Outcomes& outcomes);
v1::Counters to_protobuf(const pipeline::Counters& counters, bool has_every_outcome = true);
v1::Sender to_protobuf(const pipeline::Sender& sender, const std::optional<pipeline::Diagnosis>& diagnosis);
v1::Statistics to_protobuf(const pipeline::Statistics& statistics);

/// Bounds and sum are divided by `per_unit`.
template <const auto& Bounds>
v1::Histogram to_protobuf(const pipeline::Buckets<Bounds>& buckets, double per_unit = 1) {
  v1::Histogram message;
  for (const uint64_t bound : Bounds) message.add_bounds(static_cast<double>(bound) / per_unit);
  for (const uint64_t count : buckets.counts) message.add_counts(count);
  message.set_sum(static_cast<double>(buckets.sum) / per_unit);
  return message;
}

inline int64_t to_protobuf(WallTime time) { return time.time_since_epoch().count(); }
inline WallTime time_from_protobuf(int64_t microseconds) { return WallTime(Microseconds(microseconds)); }

inline v1::Outcome to_protobuf(Outcome outcome) { return static_cast<v1::Outcome>(facts_of(outcome).number); }
scheme::Labels labels_among(const google::protobuf::RepeatedField<int>& outcomes);

}  // namespace v2xauth::io
