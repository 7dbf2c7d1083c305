#pragma once

#include <deque>

#include "pipeline/statistics/statistics.hpp"

namespace v2xauth::pipeline {

struct Period {
  std::chrono::nanoseconds length{};
  Counters counters;
};

/// The totals of the last minute, second by second.
class History {
 public:
  explicit History(SteadyTime start) : marks_{{start, {}}} {}

  /// Adds the seconds in which mark() was not called, because nothing was counted.
  void skip_idle_seconds(SteadyTime now) {
    constexpr std::chrono::seconds second{1};
    if (now - marks_.back().time > minute + second) marks_ = {{now - minute, marks_.back().total}};
    while (now - marks_.back().time >= second)
      mark(marks_.back().time + second, Counters(marks_.back().total));
  }
  SteadyTime latest_mark() const { return marks_.back().time; }
  /// Whether anything was counted since the latest mark.
  bool is_behind(const Counters& total) const {
    const Counters& marked = marks_.back().total;
    return total.received != marked.received || total.kernel_drops != marked.kernel_drops ||
           marked.in_flight > 0;
  }

  /// Call it once a second, while is_behind().
  void mark(SteadyTime now, const Counters& total) {
    marks_.push_back({now, total});
    while (marks_.size() > 2 && (marks_.size() > most_marks || now - marks_[1].time >= minute))
      marks_.pop_front();
  }

  /// The completed seconds, oldest first.
  std::vector<Period> seconds() const {
    std::vector<Period> periods;
    for (size_t i = 1; i < marks_.size(); ++i) periods.push_back(between(marks_[i - 1], marks_[i]));
    return periods;
  }
  /// The sum of the completed seconds and the current one.
  Period last_minute(SteadyTime now, const Counters& total) const {
    return between(marks_.front(), {now, total});
  }

 private:
  static constexpr std::chrono::seconds minute{60};
  static constexpr size_t most_marks = 61;

  struct Mark {
    SteadyTime time;
    Counters total;
  };

  static Period between(const Mark& start, const Mark& end) {
    return {end.time - start.time, end.total.since(start.total)};
  }

  std::deque<Mark> marks_;
};

}  // namespace v2xauth::pipeline
