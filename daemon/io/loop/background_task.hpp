#pragma once

#include <sys/eventfd.h>

#include <future>

#include "base/error.hpp"
#include "base/handle.hpp"
#include "io/loop/event_loop.hpp"

namespace v2xauth::io {

/// Does slow work on another thread, one piece at a time, and hands the result back to the loop. Its end
/// waits for the thread, so it must be declared after all that the work uses.
template <class Result>
class BackgroundTask {
 public:
  /// The future is ready, and throws what the work threw. The handler may start the next piece.
  BackgroundTask(EventLoop& loop, std::function<void(std::future<Result>)> on_done)
      : watch_(loop, done_.get(), [this, report = std::move(on_done)](uint32_t) {
          eventfd_t count = 0;
          if (eventfd_read(done_.get(), &count) == 0) report(std::move(result_));
        }) {}

  bool is_running() const { return result_.valid(); }

  /// If there is no thread to be had, that is what the future throws.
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
