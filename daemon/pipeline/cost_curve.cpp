#include "pipeline/cost_curve.hpp"

#include <algorithm>
#include <bit>

namespace v2xauth::pipeline {

void CostCurve::learn(size_t jobs, double seconds) {
  Point& point = points_.at(std::min<size_t>(std::bit_width(jobs), points_.size() - 1));
  if (point.jobs == 0) {
    point = {static_cast<double>(jobs), seconds};
    return;
  }
  // A thread that lost its core for a while says little about the next batch.
  constexpr double most_growth = 4;
  constexpr double weight = 0.25;
  point.jobs += weight * (static_cast<double>(jobs) - point.jobs);
  point.seconds += weight * (std::min(seconds, most_growth * point.seconds + 1e-6) - point.seconds);
}

double CostCurve::seconds_for(size_t jobs) const {
  if (jobs == 0) return 0;
  const auto size = static_cast<double>(jobs);
  const Point* below = nullptr;
  for (const Point& point : points_) {
    if (point.jobs == 0) continue;
    if (point.jobs < size) {
      below = &point;
    } else if (below == nullptr) {
      return point.seconds * std::min(1.0, 2 * size / point.jobs);
    } else {
      return below->seconds +
             (point.seconds - below->seconds) * (size - below->jobs) / (point.jobs - below->jobs);
    }
  }
  const Point& largest = below != nullptr ? *below : guess_;
  return largest.seconds * std::max(1.0, size / (2 * largest.jobs));
}

}  // namespace v2xauth::pipeline
