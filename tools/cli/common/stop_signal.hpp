#pragma once

#include <csignal>
#include <tuple>

namespace v2xauth::cli {

/// Notes SIGINT and SIGTERM, so that a command can finish its output. A second one ends the process.
class StopSignal {
 public:
  /// Ctrl-C also ends the other commands of a shell pipeline. With `outlives_reader`, a write to the closed
  /// pipe then fails with an error instead of killing this process.
  explicit StopSignal(bool outlives_reader = false) {
    outlives_reader_ = outlives_reader ? 1 : 0;
    struct sigaction action {};
    action.sa_handler = [](int) {
      raised_ = 1;
      if (outlives_reader_ != 0) std::ignore = std::signal(SIGPIPE, SIG_IGN);
    };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
  }

  static bool is_raised() { return raised_ != 0; }
  explicit operator bool() const { return is_raised(); }

 private:
  static inline volatile std::sig_atomic_t raised_ = 0;
  static inline volatile std::sig_atomic_t outlives_reader_ = 0;
};

}  // namespace v2xauth::cli
