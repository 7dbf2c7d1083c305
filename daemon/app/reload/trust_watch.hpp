#pragma once

#include "io/loop/background_task.hpp"

namespace v2xauth::app {

/// Notices changes in the trust directory and in those of signers, by comparing their stamp. It looks when
/// inotify reports a change, so an idle daemon can sleep. It also looks each second while there is traffic,
/// because inotify misses changes that are made on another machine or by a mount.
class TrustWatch {
 public:
  /// `on_change` is called once the files have stopped changing, and then at each check until set_known().
  TrustWatch(io::EventLoop& loop, std::function<void()> on_change);

  /// Sets the directories to watch, and the stamp of what was loaded from them.
  void set_known(std::vector<std::filesystem::path> directories, const Bytes32& stamp);
  /// Starts a check if one is due, and returns when the next is due.
  SteadyTime review(SteadyTime now, bool has_traffic);

 private:
  struct Look {
    Bytes32 stamp;
    /// False if inotify could not watch everything.
    bool is_watched;
  };

  void compare(const Look& look);

  std::function<void()> on_change_;
  std::vector<std::filesystem::path> directories_;
  Bytes32 known_{};
  Bytes32 last_seen_{};
  int restless_looks_ = 0;
  /// True if the running check began before set_known(), so that its result must be ignored.
  bool is_look_outdated_ = false;
  SteadyTime next_look_;
  /// True unless the last look found no change, and inotify has reported none since.
  bool is_in_doubt_ = true;
  FileDescriptor inotify_;
  std::optional<io::EventLoop::Watch> events_;
  io::BackgroundTask<Look> look_;
};

}  // namespace v2xauth::app
