#pragma once

#include <algorithm>
#include <any>
#include <utility>

#include "io/netlink/link_watch.hpp"
#include "pipeline/pipeline.hpp"

namespace v2xauth::io {

/// A live input, which watches its own descriptor and passes what arrives to the pipeline.
class Source : public Interface {
 public:
  /// Passes on the kernel's count of drops, and retries whatever failed. Called each second
  /// while there is traffic or needs_refresh(), before statistics are read, when any link changes, and after
  /// a reload.
  virtual void refresh() = 0;
  virtual bool is_open() const { return true; }
  /// True while something has failed that no event will announce the end of.
  virtual bool needs_refresh() const { return false; }
  /// Reads a bounded number of frames, and returns whether more may be waiting.
  virtual bool read() = 0;
  /// Whether a turn has left frames waiting since the last call.
  bool take_backlog() { return std::exchange(has_backlog_, false); }
  /// Stops the source for good. Returns a handle that is slow to free, so that another thread can free it.
  virtual std::shared_ptr<void> close() { return nullptr; }

 protected:
  void take_turn() { has_backlog_ = read(); }

  /// Both clocks, read once for a burst of frames.
  struct Clocks {
    WallTime wall = wall_now();
    SteadyTime steady = steady_now();
  };

  /// Stamps a frame with the kernel's time of reception. Time spent in the kernel's buffer counts against
  /// the deadline; a step of the wall clock can shorten a deadline, but never move it beyond a full one.
  static void stamp(link::Frame& frame, WallTime received, const Clocks& now) {
    frame.received = received;
    frame.arrival =
        now.steady - std::clamp<Microseconds>(now.wall - received, Microseconds(0), std::chrono::hours(24));
  }

 private:
  bool has_backlog_ = false;
};

class DatagramReader;

struct SourceContext {
  EventLoop& loop;
  pipeline::Pipeline& pipeline;
  bool promiscuous;
  size_t capture_buffer_bytes;
  /// Returns the link watch, and starts it on first use. Any change of a link then calls Source::refresh().
  std::function<LinkWatch&()> links;
  /// True at start-up, when opening a source may take tens of milliseconds and an Error stops the daemon.
  bool is_starting = true;
  /// The buffers that all UDP inputs share. The first such input makes them.
  mutable std::shared_ptr<DatagramReader> datagram_reader;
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
