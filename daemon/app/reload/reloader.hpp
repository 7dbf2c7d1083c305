#pragma once

#include "app/engine.hpp"
#include "app/reload/trust_watch.hpp"

namespace v2xauth::app {

/// Reloads on SIGHUP, on a request to the control socket, and when the trust directory changes. Files are
/// read on another thread, so packets do not wait for them.
class Reloader {
 public:
  /// Throws Error if the control socket cannot be made.
  Reloader(ConfigFlags flags, Engine& engine, const Bytes32& trust_stamp, io::EventLoop& loop);

  void ask();
  /// Checks the trust directory if that is due, and returns when to call again.
  SteadyTime review(SteadyTime now, bool has_traffic) { return watch_.review(now, has_traffic); }
  /// No reload is applied after this call.
  void stop() { is_stopped_ = true; }

  void add_counts_to(v1::Service& service) const;

 private:
  using Asker = std::weak_ptr<io::ClientConnection*>;

  struct Attempt {
    /// At most one of `change` and `partial_change` is set.
    std::optional<Engine::Change> change;
    std::optional<Engine::PartialChange> partial_change;
    std::vector<std::string> problems;
    /// The trust directory's stamp at the time of the attempt. The stamp in `change` takes precedence.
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
