#pragma once

#include <variant>

#include "crypto/backend.hpp"
#include "crypto/keyed_jobs.hpp"

namespace v2xauth::crypto {

/// Any job, or none.
using Job = std::variant<std::monostate, EcdsaJob, RapidJob, HmacJob, DkemaJob, RsaJob, RareKeyJob>;

/// Jobs of one kind cost about the same, and a back end gets one kind in each call.
using JobKind = uint8_t;

/// Each curve has two kinds, since a key with earlier valid signatures probably has a precomputed table.
constexpr JobKind ecdsa_kinds = 2 * all_curves.size();
constexpr JobKind rapid_2048_kind = ecdsa_kinds;
constexpr JobKind rapid_3072_kind = ecdsa_kinds + 1;
constexpr JobKind hmac_kind = ecdsa_kinds + 2;
constexpr JobKind dkema_kind = ecdsa_kinds + 3;
constexpr JobKind rare_key_kind = ecdsa_kinds + 4;
/// RSA has a kind for each width.
constexpr JobKind first_rsa_kind = ecdsa_kinds + 5;
constexpr size_t job_kinds = first_rsa_kind + rsa::widths.size();

constexpr JobKind kind_of(Curve curve, bool has_known_key) {
  return static_cast<JobKind>(2 * index_of(curve) + (has_known_key ? 0 : 1));
}
constexpr bool key_is_known(JobKind kind) {
  return kind < ecdsa_kinds ? kind % 2 == 0 : kind < rare_key_kind;
}
constexpr Curve curve_of(JobKind kind) { return all_curves.at(kind / 2); }

/// `job` must not be empty.
JobKind kind_of(const Job& job, bool has_known_key);

/// False for an ECDSA job whose key anyone could have created.
inline bool has_trusted_key(const Job& job) {
  const auto* const ecdsa = std::get_if<EcdsaJob>(&job);
  return ecdsa == nullptr || ecdsa->has_trusted_key;
}

/// Whether the back end may be given jobs of this kind.
bool handles(Backend& backend, JobKind kind);

}  // namespace v2xauth::crypto
