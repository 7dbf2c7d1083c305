#include "pipeline/statistics/observations.hpp"

#include "link/services/services.hpp"

namespace v2xauth::pipeline {

void Observations::consume(const scheme::Record& record, SteadyTime /*deadline*/) {
  const Outcome outcome = record.outcome;
  if (outcome == Outcome::ignored) return;
  const bool is_verified = outcome == Outcome::verified;
  if (record.psid) ++outcomes_of(*record.psid, is_verified)[index_of(outcome)];

  auto entry = by_source_.find(record.origin);
  if (entry == by_source_.end()) entry = by_source_.emplace(record.origin, Activity()).first;
  entry->second.note(record);
}

Outcomes& Observations::outcomes_of(uint64_t psid, bool is_verified) {
  if (const auto known = by_psid_.find(psid); known != by_psid_.end()) return known->second;
  if (!link::service_of(psid).name.empty()) return by_psid_[psid];
  if (!is_verified || unnamed_psids_ == limits::unnamed_psids) return by_psid_[std::nullopt];
  ++unnamed_psids_;
  return by_psid_[psid];
}

}  // namespace v2xauth::pipeline
