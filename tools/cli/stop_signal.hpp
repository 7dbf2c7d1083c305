#pragma once

#include <csignal>

namespace v2xauth::cli {

/// Notes SIGINT and SIGTERM, so that a command can finish its output. A second one ends the process.
class StopSignal {
 public:
  StopSignal() {
    struct sigaction action {};
    action.sa_handler = [](int) { raised_ = 1; };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
  }

  static bool is_raised() { return raised_ != 0; }
  explicit operator bool() const { return is_raised(); }

 private:
  static inline volatile std::sig_atomic_t raised_ = 0;
};

}  // namespace v2xauth::cli
