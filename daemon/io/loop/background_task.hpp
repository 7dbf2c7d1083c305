#pragma once

#include <sys/eventfd.h>

#include <future>

#include "base/error.hpp"
#include "base/handle.hpp"
#include "io/loop/event_loop.hpp"

namespace v2xauth::io {

/// Runs slow work on another thread, one task at a time, and passes the result to the event loop. The
/// destructor waits for the thread, so declare this object after everything that the work uses.
template <class Result>
class BackgroundTask {
 public:
  /// `on_done` gets a ready future, which throws what the work threw. The handler may start the next task.
  BackgroundTask(EventLoop& loop, std::function<void(std::future<Result>)> on_done)
      : watch_(loop, done_.get(), [this, report = std::move(on_done)](uint32_t) {
          eventfd_t count = 0;
          if (eventfd_read(done_.get(), &count) == 0) report(std::move(result_));
        }) {}

  bool is_running() const { return result_.valid(); }

  /// If no thread can be started, the future throws an Error that says so.
  template <class Work>
  void start(Work work) {
    try {
      result_ = std::async(std::launch::async, [this, run = std::move(work)]() mutable {
        const Handle<FileDescriptor, signal> however_it_ends(&done_);
        return run();
      });
    } catch (const std::system_error& error) {
      std::promise<Result> failed;
      failed.set_exception(
          std::make_exception_ptr(Error(std::string("cannot start a thread: ") + error.what())));
      result_ = failed.get_future();
      signal(&done_);
    }
  }

 private:
  static void signal(FileDescriptor* event) { eventfd_write(event->get(), 1); }

  FileDescriptor done_{eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)};
  EventLoop::Watch watch_;
  std::future<Result> result_;
};

}  // namespace v2xauth::io
