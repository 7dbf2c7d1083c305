#pragma once

#include <array>
#include <cstddef>

namespace v2xauth::pipeline {

/// How long one back end takes for a batch of one kind of job, by its size, learned from the batches it does.
class CostCurve {
 public:
  struct Point {
    double jobs = 0;
    double seconds = 0;
    /// Batches since the last of this size.
    unsigned age = 0;
  };

  CostCurve() = default;
  /// `guess` stands until the first batch.
  explicit CostCurve(Point guess) : guess_(guess) {}

  void learn(size_t jobs, double seconds);
  void forget() { points_ = {}; }

  /// Beyond the largest batch so far, one of twice the size is taken to cost no more. Otherwise a device,
  /// whose small batches are nearly all overhead, would never be tried with large ones.
  double seconds_for(size_t jobs) const;

 private:
  Point guess_;
  /// A running mean for each doubling of the size. Those with no jobs have not been seen.
  std::array<Point, 18> points_{};
};

}  // namespace v2xauth::pipeline
