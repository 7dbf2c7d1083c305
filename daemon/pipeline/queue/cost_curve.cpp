#include "pipeline/queue/cost_curve.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace v2xauth::pipeline {

void CostCurve::learn(size_t jobs, double seconds) {
  const auto size = static_cast<double>(jobs);
  // Outliers are capped, because a batch whose thread was preempted says little about the next.
  constexpr double most_growth = 4;
  const auto is_seen = [](const Point& point) { return point.jobs > 0; };
  if (std::ranges::any_of(points_, is_seen)) {
    const auto larger = std::ranges::find_if(points_, [&](const Point& point) { return point.jobs >= size; });
    seconds = std::min(seconds,
                       most_growth * (larger != points_.end() ? larger->seconds : seconds_for(jobs)) + 1e-6);
  }

  constexpr double weight = 0.25;
  Point& point = points_.at(std::min<size_t>(std::bit_width(jobs), points_.size() - 1));
  if (!is_seen(point)) point = {size, seconds};
  point = {std::lerp(point.jobs, size, weight), std::lerp(point.seconds, seconds, weight)};
  // Old points expire, because too high an estimate would prevent the batch size that could correct it.
  constexpr unsigned batches_remembered = 128;
  for (Point& other : points_) {
    if (++other.age > batches_remembered) other = {};
  }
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
