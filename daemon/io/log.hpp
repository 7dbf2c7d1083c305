#pragma once

#include <string>

#include "base/log_level.hpp"
#include "base/time.hpp"

/// Messages for the operator, on standard error. Any thread may log, and any text: it is made printable.
namespace v2xauth::io::log {

using Level = LogLevel;

/// In the journal, which has the time already, lines start with their priority instead.
void start_for_daemon(Level least);
void set_level(Level least);
/// Without times, and with the program's name in front.
void start_for_command(const std::string& program);

/// Gives the lines that are still queued a second, and returns the status. If standard error takes nothing,
/// it ends the process with that status, since a return from main() would wait for ever.
int finish(int exit_status) noexcept;

void write(Level level, std::string_view message);
inline void info(std::string_view message) { write(Level::info, message); }
inline void warning(std::string_view message) { write(Level::warning, message); }
inline void error(std::string_view message) { write(Level::error, message); }

/// One kind of message that others can provoke. It passes at most once in ten seconds, and then says how
/// many were held back. For one thread.
class RateLimited {
 public:
  /// `make_message` runs only if the message passes.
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
