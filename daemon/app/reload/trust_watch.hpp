#pragma once

#include "io/loop/background_task.hpp"

namespace v2xauth::app {

/// Notices changes in the trust directory by polling. inotify is not used, because it sees neither changes
/// behind a symbolic link nor a directory that is replaced.
class TrustWatch {
 public:
  /// `on_change` is called once the files have stopped changing, and then at each check until set_known().
  TrustWatch(io::EventLoop& loop, std::function<void()> on_change);

  /// Sets the directory to watch, and the stamp of what was loaded from it. An empty path ends the watch.
  void set_known(std::filesystem::path directory, const Bytes32& stamp);
  /// Starts a check if one is due, and returns when the next is due.
  SteadyTime review(SteadyTime now);

 private:
  void compare(const Bytes32& stamp);

  std::function<void()> on_change_;
  std::filesystem::path directory_;
  Bytes32 known_{};
  Bytes32 last_seen_{};
  int restless_looks_ = 0;
  /// True if the running check began before set_known(), so that its result must be ignored.
  bool is_look_outdated_ = false;
  SteadyTime next_look_;
  io::BackgroundTask<Bytes32> look_;
};

}  // namespace v2xauth::app
