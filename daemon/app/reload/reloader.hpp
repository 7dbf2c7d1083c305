#pragma once

#include "app/engine.hpp"
#include "app/reload/trust_watch.hpp"

namespace v2xauth::app {

/// Reloads when it is asked to, on the control socket or otherwise, and when the trust directory changes.
/// Files are read on another thread, so packets do not wait for them.
class Reloader {
 public:
  /// Throws Error if the control socket cannot be made.
  Reloader(ConfigFlags flags, Engine& engine, const Bytes32& trust_stamp, io::EventLoop& loop);

  void ask();
  /// Returns when to call it again.
  SteadyTime review(SteadyTime now) { return watch_.review(now); }
  /// Nothing is put in force after this.
  void stop() { is_stopped_ = true; }

  void add_counts_to(v1::Service& service) const;

 private:
  using Asker = std::weak_ptr<io::ClientConnection*>;

  struct Attempt {
    /// One of these two at most.
    std::optional<Engine::Change> change;
    std::optional<Engine::PartialChange> partial_change;
    std::vector<std::string> problems;
    /// Of the directory as it was tried, unless `change` has it.
    std::optional<Bytes32> trust_stamp;
  };

  void listen(io::EventLoop& loop);
  void answer(io::ClientConnection& client, const v1::Request& request);
  void start();
  Attempt attempt(const verifier::TrustSettings& in_force) const;
  void finish(std::future<Attempt> result);
  v1::Reloaded conclude(Attempt attempt);
  void watch_from(const Bytes32& stamp);
  std::string trust_summary() const;

  const ConfigFlags flags_;
  Engine& engine_;
  TrustWatch watch_;
  std::optional<io::ClientPool> control_;
  /// The files may change again while they are being read, so a request waits for a reload that starts after
  /// it.
  bool is_asked_again_ = false;
  std::vector<Asker> waiting_;
  std::vector<Asker> being_served_;
  bool is_stopped_ = false;
  uint64_t applied_ = 0;
  uint64_t refused_ = 0;
  bool was_last_refused_ = false;
  io::BackgroundTask<Attempt> task_;
};

}  // namespace v2xauth::app
