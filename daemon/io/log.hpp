#pragma once

#include <string>

#include "base/error.hpp"
#include "base/time.hpp"

/// Messages for the operator, on standard error. Any thread may log, and any text: it is made printable.
namespace v2xauth::io::log {

using Level = LogLevel;

/// Lines start with the time, or with their priority when they go to the journal, which adds the time.
void start_for_daemon(Level least);
void set_level(Level least);
/// Lines start with the program's name, and have no time.
void start_for_command(const std::string& program);

/// Waits up to a second for queued lines, and returns `exit_status`. If standard error is blocked, exits at
/// once with that status, because a return from main() would hang.
int finish(int exit_status) noexcept;

void write(Level level, std::string_view message);
inline void info(std::string_view message) { write(Level::info, message); }
inline void warning(std::string_view message) { write(Level::warning, message); }
inline void error(std::string_view message) { write(Level::error, message); }

/// Logs one kind of message that outsiders can provoke at most once in ten seconds, with a count of those
/// held back. Not thread-safe.
class RateLimited {
 public:
  /// `make_message` runs only if the message is logged.
  template <class MakeMessage>
  void write(Level level, const MakeMessage& make_message, SteadyTime now = steady_now()) {
    if (now < quiet_until_) {
      ++held_back_;
      return;
    }
    std::string message = make_message();
    if (held_back_ > 0) message += " (and " + std::to_string(held_back_) + " like it since the last report)";
    log::write(level, message);
    held_back_ = 0;
    quiet_until_ = now + std::chrono::seconds(10);
  }

 private:
  SteadyTime quiet_until_ = SteadyTime::min();
  uint64_t held_back_ = 0;
};

}  // namespace v2xauth::io::log
