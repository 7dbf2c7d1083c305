#include "pipeline/statistics/activity.hpp"

#include "link/services/services.hpp"

namespace v2xauth::pipeline {

void Activity::note(const scheme::Record& record) {
  const Outcome outcome = record.outcome;
  if (outcome == Outcome::ignored) return;
  last_heard = record.received;
  if (outcome == Outcome::verified) last_verified = record.received;
  if (!record.age || record.is_standing ||
      (outcome != Outcome::verified && outcome != Outcome::stale && outcome != Outcome::future))
    return;
  Ages& ages = link::is_signed_at_the_roadside(record.psid.value_or(0)) ? of_the_roadside_ : of_vehicles_;
  ages.seconds[ages.count++ % ages.seconds.size()] = static_cast<float>(in_seconds(*record.age));
  ages.latest = record.received;
}

std::optional<Microseconds> Activity::clock_skew() const {
  std::optional<Microseconds> worst;
  const std::optional<WallTime> latest = std::max(of_vehicles_.latest, of_the_roadside_.latest);
  for (Ages ages : {of_vehicles_, of_the_roadside_}) {
    if (ages.count == 0 || (latest && ages.latest && *latest - *ages.latest > std::chrono::minutes(1)))
      continue;
    const std::span<float> filled = std::span(ages.seconds).first(std::min(ages.count, ages.seconds.size()));
    const auto middle = filled.begin() + std::ssize(filled) / 2;
    std::ranges::nth_element(filled, middle);
    const auto skew = std::chrono::round<Microseconds>(std::chrono::duration<double>(-*middle));
    if (!worst || std::chrono::abs(skew) > std::chrono::abs(*worst)) worst = skew;
  }
  return worst;
}

}  // namespace v2xauth::pipeline
