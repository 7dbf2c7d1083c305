#pragma once

#include "app/engine.hpp"
#include "app/sender_watch.hpp"
#include "pipeline/statistics/history.hpp"
#include "pipeline/statistics/observations.hpp"

namespace v2xauth::app {

/// Gathers the statistics of a running engine.
class Monitor {
 public:
  explicit Monitor(Engine& engine);

  /// Keeps the history. Call it after each turn of the loop, and at the time that it returns, which is never
  /// once nothing arrives and all senders are silent.
  SteadyTime review(SteadyTime now);
  v1::Counters last_minute() const;
  v1::Statistics statistics();

 private:
  void add_history(v1::Service& service) const;
  void add_psids(v1::Service& service) const;
  void add_inputs(v1::Service& service) const;
  void add_trust(v1::Service& service) const;

  Engine& engine_;
  WallTime start_ = wall_now();
  pipeline::History history_{steady_now()};
  bool is_idle_ = true;
  pipeline::Observations observations_;
  SenderWatch senders_;
  SteadyTime senders_due_;
  uint64_t changes_seen_ = 0;
};

/// The table of statistics, which feeds both JSON and Prometheus. Each row has a statistic's
/// names, its help text, and its value, taken from the engine or from the fields of `statistics`.
void add_figures(Engine& engine, v1::Statistics& statistics);

}  // namespace v2xauth::app
