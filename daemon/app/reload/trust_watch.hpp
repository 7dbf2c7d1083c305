#pragma once

#include "io/loop/background_task.hpp"

namespace v2xauth::app {

/// Notices changes in the trust directory. It compares listings, since inotify sees neither what is behind a
/// link nor a directory that is replaced.
class TrustWatch {
 public:
  /// `on_change` is called once the files have come to rest, and again at each look until set_known().
  TrustWatch(io::EventLoop& loop, std::function<void()> on_change);

  /// An empty path ends the watching.
  void set_known(std::filesystem::path directory, const Bytes32& stamp);
  /// Looks if it is time to, and returns when it next is.
  SteadyTime review(SteadyTime now);

 private:
  void compare(const Bytes32& stamp);

  std::function<void()> on_change_;
  std::filesystem::path directory_;
  Bytes32 known_{};
  Bytes32 last_seen_{};
  int restless_looks_ = 0;
  /// The look that is under way began before set_known().
  bool is_look_outdated_ = false;
  SteadyTime next_look_;
  io::BackgroundTask<Bytes32> look_;
};

}  // namespace v2xauth::app
