#pragma once

#include <sys/epoll.h>

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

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
  void run_once(SteadyTime until) {
    wait(until);
    dispatch();
  }
  /// The two halves of run_once(), for a loop whose handlers need a lock. Whoever holds that lock may change
  /// the Watches while another thread waits.
  void wait(SteadyTime until);
  void dispatch();
  /// Counts the calls of dispatch(), from 1.
  uint64_t turns() const { return turns_; }

  /// Has the loop's thread run `task`. Any thread may call this. The caller must bound what it posts.
  void post(std::function<void()> task);

 private:
  FileDescriptor epoll_;
  /// Tokens are never reused, so an event cannot reach the next owner of a descriptor's number.
  std::unordered_map<uint64_t, std::shared_ptr<Handler>> handlers_;
  uint64_t next_token_ = 0;
  uint64_t turns_ = 0;
  std::vector<epoll_event> ready_;

  std::mutex mutex_;
  std::vector<std::function<void()>> posted_;
  FileDescriptor has_posts_;
  std::optional<Watch> post_watch_;
};

}  // namespace v2xauth::io
