#pragma once

#include <algorithm>
#include <any>

#include "io/netlink/link_watch.hpp"
#include "pipeline/pipeline.hpp"

namespace v2xauth::io {

/// A live input, which watches its own descriptor and passes what arrives to the pipeline.
class Source : public Interface {
 public:
  /// Passes on the kernel's count of drops, and retries whatever failed. Called each second, before
  /// statistics are read, when any link changes, and after a reload.
  virtual void refresh() = 0;
  virtual bool is_open() const { return true; }
  /// Reads up to frames_per_turn frames, and returns whether more may be waiting.
  virtual bool read() = 0;
  /// Stops the source for good. Returns a handle that is slow to free, so that another thread can free it.
  virtual std::shared_ptr<void> close() { return nullptr; }

 protected:
  /// The most frames to read before other descriptors get their turn.
  static constexpr int frames_per_turn = 64;

  /// Stamps a frame with the kernel's time of reception. Time spent in the kernel's buffer counts against
  /// the deadline; a step of the wall clock can shorten a deadline, but never move it beyond a full one.
  static void stamp(link::Frame& frame, WallTime received) {
    const Microseconds waited =
        std::clamp<Microseconds>(wall_now() - received, Microseconds(0), std::chrono::hours(24));
    frame.received = received;
    frame.arrival = steady_now() - waited;
  }
};

struct SourceContext {
  EventLoop& loop;
  pipeline::Pipeline& pipeline;
  bool promiscuous;
  size_t capture_buffer_bytes;
  /// Returns the link watch, and starts it on first use. Any change of a link then calls Source::refresh().
  std::function<LinkWatch&()> links;
  /// True at start-up, when opening a source may take tens of milliseconds and an Error stops the daemon.
  bool is_starting = true;
};

/// Inputs that are ready to be opened.
struct InputPlan {
  struct Input {
    std::function<std::unique_ptr<Source>(const SourceContext&)> open;
    /// A resource that the next plan may take over, such as a bound socket.
    std::any held;
  };

  std::map<std::string, Input> by_name;
  std::vector<std::string> warnings;
};

}  // namespace v2xauth::io
