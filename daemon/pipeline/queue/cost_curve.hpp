#pragma once

#include <array>
#include <cstddef>

namespace v2xauth::pipeline {

/// Estimates a back end's time for a batch of one job kind from the batch size. It learns from past batches.
class CostCurve {
 public:
  struct Point {
    double jobs = 0;
    double seconds = 0;
    /// Batches since the last of this size.
    unsigned age = 0;
  };

  CostCurve() = default;
  /// `guess` is the estimate until the first batch has been measured.
  explicit CostCurve(Point guess) : guess_(guess) {}

  void learn(size_t jobs, double seconds);
  void forget() { points_ = {}; }

  /// The estimate is optimistic: a batch up to twice the largest so far is assumed to cost no more. A
  /// device's small batches are nearly all overhead, so without this it would never be given large ones.
  double seconds_for(size_t jobs) const;

 private:
  Point guess_;
  /// A running mean for each power of two of the size. `jobs` is zero where no batch has been seen.
  std::array<Point, 18> points_{};
};

}  // namespace v2xauth::pipeline
