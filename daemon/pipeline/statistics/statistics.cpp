#include "pipeline/statistics/statistics.hpp"

#include <bit>
#include <numeric>
#include "base/memory/prefetch.hpp"

namespace v2xauth::pipeline {
namespace {

constexpr unsigned steps_per_doubling = 16;
constexpr std::array never_offered = {Outcome::ignored, Outcome::not_signed, Outcome::skipped,
                                      Outcome::duplicate};

/// Values below 32 have a bucket each. Above that, a bucket is a value's top five bits and their position.
size_t bucket_of(uint64_t value) {
  const auto shift = static_cast<size_t>(std::bit_width(value / (2 * uint64_t{steps_per_doubling})));
  return shift * steps_per_doubling + (value >> shift);
}

uint64_t largest_in(size_t bucket) {
  const size_t shift = std::max<size_t>(bucket / steps_per_doubling, 1) - 1;
  return ((bucket - shift * steps_per_doubling + 1) << shift) - 1;
}

std::optional<double> share(uint64_t part, uint64_t whole) {
  if (whole == 0) return std::nullopt;
  return static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

void LatencyHistogram::add(Microseconds latency) {
  latency = std::max(latency, Microseconds::zero());
  ++buckets_.at(std::min(bucket_of(static_cast<uint64_t>(latency.count())), buckets_.size() - 1));
  ++count_;
  max_ = std::max(max_, latency);
}

void LatencyHistogram::expect(Microseconds latency) const {
  prefetch(&count_, 1);
  prefetch(&buckets_.at(std::min(bucket_of(static_cast<uint64_t>(latency.count())), buckets_.size() - 1)), 1);
}

Microseconds LatencyHistogram::quantile(double fraction) const {
  uint64_t seen = 0;
  for (size_t bucket = 0; bucket + 1 < buckets_.size(); ++bucket) {
    seen += buckets_.at(bucket);
    if (static_cast<double>(seen) >= fraction * static_cast<double>(count_)) {
      return std::min(Microseconds(largest_in(bucket)), max_);
    }
  }
  return max_;
}

LatencyHistogram LatencyHistogram::since(const LatencyHistogram& earlier) const {
  LatencyHistogram later;
  later.count_ = count_ - earlier.count_;
  for (size_t bucket = 0; bucket < buckets_.size(); ++bucket) {
    later.buckets_.at(bucket) = buckets_.at(bucket) - earlier.buckets_.at(bucket);
    if (later.buckets_.at(bucket) > 0) later.max_ = std::min(Microseconds(largest_in(bucket)), max_);
  }
  return later;
}

Counters Counters::since(const Counters& earlier) const {
  Counters later{.kernel_drops = kernel_drops - earlier.kernel_drops,
                 .latency = latency.since(earlier.latency)};
  for (size_t i = 0; i < outcome_count; ++i)
    later.received += later.outcomes.at(i) = outcomes.at(i) - earlier.outcomes.at(i);
  return later;
}

uint64_t Counters::offered() const { return offered_in(outcomes) + in_flight + kernel_drops; }

uint64_t offered_in(const Outcomes& outcomes) {
  uint64_t offered = std::accumulate(outcomes.begin(), outcomes.end(), uint64_t{0});
  for (const Outcome outcome : never_offered) offered -= outcomes.at(index_of(outcome));
  return offered;
}

std::optional<double> verification_ratio_of(const Outcomes& outcomes) {
  return share(outcomes[index_of(Outcome::verified)], offered_in(outcomes));
}

std::optional<double> good_share_of(const Outcomes& outcomes) {
  const uint64_t duplicates = outcomes[index_of(Outcome::duplicate)];
  return share(outcomes[index_of(Outcome::verified)] + duplicates, offered_in(outcomes) + duplicates);
}

std::optional<double> Counters::verification_ratio() const {
  return share((*this)[Outcome::verified], offered());
}

std::optional<double> Counters::in_time_ratio() const { return share(offered() - lost(), offered()); }

}  // namespace v2xauth::pipeline
