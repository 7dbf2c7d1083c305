#include "app/config.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/config_file.hpp"
#include "base/limits.hpp"
#include "io/addresses.hpp"

namespace v2xauth::app {
namespace {

/// A source that is named twice would hear every frame twice.
void remove_repeats(std::vector<std::string>& names) {
  for (auto name = names.begin(); name != names.end(); ++name) {
    names.erase(std::remove(name + 1, names.end(), *name), names.end());
  }
}

}  // namespace

JudgingClock parse_clock(const std::string& text) {
  if (const auto clock = JudgingClock::parse(text)) return *clock;
  throw Error(fmt::format(
      "\"{}\" is not a clock: give capture, message, now, or a time such as 2024-07-30T10:46:17Z", text));
}

Config load_config(const ConfigFlags& flags) {
  Config config = flags.file ? read_config_file(*flags.file) : Config();
  for (const std::string& name : flags.interfaces) io::check_interface_name(name);
  for (const std::string& address : flags.udp) io::udp_input(address);
  if (flags.socket) io::unix_address(*flags.socket);

  if (!flags.interfaces.empty()) config.interfaces = flags.interfaces;
  if (!flags.udp.empty()) config.udp = flags.udp;
  if (flags.trust_directory) config.trust_directory = *flags.trust_directory;
  if (flags.clock) config.clock = parse_clock(*flags.clock);
  if (flags.clock_offset_ms) config.clock_offsets[""] = from_milliseconds(*flags.clock_offset_ms);
  if (flags.backend) config.backend = *flags.backend;
  if (flags.threads) config.threads = *flags.threads;
  if (flags.expiry_ms) config.expiry = from_milliseconds(*flags.expiry_ms);
  if (flags.socket) config.socket = *flags.socket;

  if (config.interfaces.size() + config.udp.size() > limits::sources) {
    throw Error(fmt::format("there may be at most {} interfaces and UDP addresses", limits::sources));
  }
  remove_repeats(config.interfaces);
  remove_repeats(config.udp);
  return config;
}

}  // namespace v2xauth::app
