#include "io/log.hpp"

#include <spdlog/async.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "base/text.hpp"

namespace v2xauth::io::log {
namespace {

spdlog::level::level_enum to_spdlog(Level level) {
  if (level == Level::info) return spdlog::level::info;
  return level == Level::warning ? spdlog::level::warn : spdlog::level::err;
}

}  // namespace

void start_for_daemon(Level least) {
  // Written by a thread of its own, so that a full pipe or a stopped terminal cannot hold up a packet.
  constexpr size_t queued_messages = 1024;
  spdlog::init_thread_pool(queued_messages, 1);
  spdlog::set_default_logger(spdlog::create_async_nb<spdlog::sinks::stderr_sink_mt>("daemon"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
  spdlog::set_level(to_spdlog(least));
}

void start_for_command(const std::string& program) {
  spdlog::set_default_logger(
      std::make_shared<spdlog::logger>(program, std::make_shared<spdlog::sinks::stderr_sink_mt>()));
  spdlog::set_pattern("%n: %l: %v");
}

void write(Level level, std::string_view message) { spdlog::log(to_spdlog(level), "{}", printable(message)); }

}  // namespace v2xauth::io::log
