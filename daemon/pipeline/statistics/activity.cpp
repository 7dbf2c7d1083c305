#include "pipeline/statistics/activity.hpp"

#include "link/services/services.hpp"

namespace v2xauth::pipeline {

void Activity::note(const scheme::Record& record) {
  const Outcome outcome = record.outcome;
  if (outcome == Outcome::ignored) return;
  last_heard = record.received;
  if (outcome == Outcome::verified) last_verified = record.received;
  if (!record.age || record.is_standing ||
      (outcome != Outcome::verified && outcome != Outcome::duplicate && outcome != Outcome::stale &&
       outcome != Outcome::future))
    return;
  Ages& ages = link::is_signed_at_the_roadside(record.psid.value_or(0)) ? of_the_roadside_ : of_vehicles_;
  ages.seconds[ages.count++ % ages.seconds.size()] = static_cast<float>(in_seconds(*record.age));
  ages.latest = record.received;
}

Microseconds Activity::Ages::quantile(double share) const {
  std::array sorted = seconds;
  const auto filled = static_cast<ptrdiff_t>(std::min(count, sorted.size()));
  float* const place = sorted.data() + static_cast<ptrdiff_t>(share * static_cast<double>(filled));
  std::nth_element(sorted.data(), place, sorted.data() + filled);
  return std::chrono::round<Microseconds>(std::chrono::duration<double>(-*place));
}

std::vector<const Activity::Ages*> Activity::telling_ages() const {
  constexpr size_t least_messages = 5;
  const std::optional<WallTime> latest = std::max(of_vehicles_.latest, of_the_roadside_.latest);
  std::vector<const Ages*> telling;
  for (const Ages* ages : {&of_vehicles_, &of_the_roadside_}) {
    if (ages->count >= least_messages &&
        !(latest && ages->latest && *latest - *ages->latest > std::chrono::minutes(1)))
      telling.push_back(ages);
  }
  return telling;
}

std::optional<Microseconds> Activity::clock_skew() const {
  if (const std::optional<Microseconds> wrong = wrong_clock()) return wrong;
  const Ages& most = of_vehicles_.count >= of_the_roadside_.count ? of_vehicles_ : of_the_roadside_;
  return most.count > 0 ? std::optional(most.quantile(0.5)) : std::nullopt;
}

std::optional<Microseconds> Activity::wrong_clock() const {
  constexpr std::chrono::seconds tolerated{2};
  for (const Ages* ages : telling_ages()) {
    if (ages->quantile(0.4) < -tolerated || ages->quantile(0.6) > tolerated) return ages->quantile(0.5);
  }
  return std::nullopt;
}

}  // namespace v2xauth::pipeline
