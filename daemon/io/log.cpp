#include "io/log.hpp"

#include <spdlog/async.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <unistd.h>

#include <future>

#include "base/text.hpp"

namespace v2xauth::io::log {
namespace {

spdlog::level::level_enum to_spdlog(Level level) {
  if (level == Level::info) return spdlog::level::info;
  return level == Level::warning ? spdlog::level::warn : spdlog::level::err;
}

/// JOURNAL_STREAM is inherited, so it counts only if it names this process's standard error.
bool writes_to_journal() {
  const char* const stream = secure_getenv("JOURNAL_STREAM");
  struct stat file {};
  return stream != nullptr && fstat(STDERR_FILENO, &file) == 0 &&
         stream == fmt::format("{}:{}", file.st_dev, file.st_ino);
}

std::string_view priority_prefix(Level level) {
  static const bool is_wanted = writes_to_journal();
  if (!is_wanted) return {};
  return level == Level::info ? "<6>" : level == Level::warning ? "<4>" : "<3>";
}

void set_pattern(const char* outside_the_journal) {
  spdlog::set_pattern(writes_to_journal() ? "%v" : outside_the_journal, spdlog::pattern_time_type::utc);
}

}  // namespace

void start_for_daemon(Level least) {
  // A separate thread writes the log, so that a full pipe or a stopped terminal cannot delay a packet.
  constexpr size_t queued_messages = 1024;
  spdlog::init_thread_pool(queued_messages, 1);
  spdlog::set_default_logger(spdlog::create_async_nb<spdlog::sinks::stderr_sink_mt>("daemon"));
  set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v");
  set_level(least);
}

void set_level(Level least) { spdlog::set_level(to_spdlog(least)); }

void start_for_command(const std::string& program) {
  spdlog::set_default_logger(
      std::make_shared<spdlog::logger>(program, std::make_shared<spdlog::sinks::stderr_sink_mt>()));
  set_pattern("%n: %l: %v");
}

int finish(int exit_status) noexcept {
  try {
    // The logger is held until its thread has been joined, so that it plainly outlives the last write.
    const std::shared_ptr<spdlog::logger> logger = spdlog::default_logger();
    const std::future<void> written = std::async(std::launch::async, spdlog::shutdown);
    if (written.wait_for(std::chrono::seconds(1)) != std::future_status::ready) std::_Exit(exit_status);
  } catch (const std::exception&) {
    std::_Exit(exit_status);
  }
  return exit_status;
}

void write(Level level, std::string_view message) {
  spdlog::log(to_spdlog(level), "{}{}", priority_prefix(level), printable(message));
}

}  // namespace v2xauth::io::log
