#pragma once

#include <sys/epoll.h>

#include <functional>
#include <memory>
#include <unordered_map>

#include "base/files.hpp"
#include "base/time.hpp"

namespace v2xauth::io {

/// Level-triggered epoll for one thread. A handler does a bounded piece of work and returns, so that no
/// descriptor can starve the others.
class EventLoop {
 public:
  using Handler = std::function<void(uint32_t events)>;

  /// Watches a descriptor until destroyed, which must happen before the descriptor is closed. A handler may
  /// destroy any Watch, including its own.
  class Watch : Pinned {
   public:
    Watch(EventLoop& loop, int descriptor, Handler handler);
    ~Watch();

    /// A new Watch waits for EPOLLIN.
    void set_events(uint32_t events);

   private:
    EventLoop& loop_;
    int descriptor_;
    uint64_t token_;
    uint32_t events_ = EPOLLIN;
  };

  EventLoop();

  /// Sleeps until a descriptor is ready or the time is `until`, and runs the handlers.
  void run_once(SteadyTime until);

 private:
  FileDescriptor epoll_;
  /// Tokens are never reused, so an event cannot reach the next owner of a descriptor's number.
  std::unordered_map<uint64_t, std::shared_ptr<Handler>> handlers_;
  uint64_t next_token_ = 0;
};

}  // namespace v2xauth::io
