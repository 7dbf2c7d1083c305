#pragma once

#include "base/time.hpp"
#include "crypto/curve.hpp"
#include "crypto/rsa/signature_job.hpp"

namespace v2xauth::pipeline {

using Duration = SteadyTime::duration;
/// Jobs are numbered in order of arrival.
using JobNumber = uint64_t;

/// Jobs of one kind cost about the same.
using JobKind = uint8_t;
/// Two for each curve, and then those of the keyed jobs.
constexpr JobKind ecdsa_kinds = 2 * all_curves.size();
constexpr JobKind rapid_2048_kind = ecdsa_kinds;
constexpr JobKind rapid_3072_kind = ecdsa_kinds + 1;
constexpr JobKind hmac_kind = ecdsa_kinds + 2;
constexpr JobKind dkema_kind = ecdsa_kinds + 3;
constexpr JobKind rare_key_kind = ecdsa_kinds + 4;
/// One for each width.
constexpr JobKind first_rsa_kind = ecdsa_kinds + 5;
constexpr size_t job_kinds = first_rsa_kind + crypto::rsa::widths.size();
template <class Value>
using ByKind = std::array<Value, job_kinds>;

/// A key that has had good signatures before probably has a table.
constexpr JobKind kind_of(Curve curve, bool has_known_key) {
  return static_cast<JobKind>(2 * index_of(curve) + (has_known_key ? 0 : 1));
}
constexpr bool is_keyed(JobKind kind) { return kind >= ecdsa_kinds; }
constexpr bool key_is_known(JobKind kind) { return is_keyed(kind) ? kind < rare_key_kind : kind % 2 == 0; }
constexpr Curve curve_of(JobKind kind) { return all_curves.at(kind / 2); }

/// What a packet claims to be. Nothing of it is verified yet.
enum class Rank : uint8_t { urgent, urgent_from_stranger, proven, stranger, talkative };
constexpr size_t rank_count = 5;

/// All that is needed to decide when and where a job is done.
struct WaitingJob {
  JobNumber number = 0;
  SteadyTime deadline = SteadyTime::max();
  SteadyTime queued;
  uint16_t source = 0;
  Rank rank = Rank::proven;
  JobKind kind = 0;
  /// Otherwise a good signature says nothing for its sender.
  bool has_trusted_key = true;
};

}  // namespace v2xauth::pipeline
