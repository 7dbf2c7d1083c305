#include "app/config/config.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "app/config/config_file.hpp"
#include "base/text.hpp"
#include "io/log.hpp"
#include "verifier/backends.hpp"

namespace v2xauth::app {
namespace {

/// An input that is named twice would receive every frame twice.
void remove_repeats(std::vector<std::string>& names) {
  for (auto name = names.begin(); name != names.end(); ++name) {
    names.erase(std::remove(name + 1, names.end(), *name), names.end());
  }
}

/// Parses --key. A key that the file also lists keeps its updates, or the flag would undo revocations.
keyed::KeySetting key_flag(std::string_view text, const std::vector<keyed::KeySetting>& configured) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || colon == 0)
    throw Error(fmt::format("--key {0}: say which PSIDs it may speak for, as in {0}:32,36", text));
  keyed::KeySetting key{.file = text.substr(0, colon)};
  for (const keyed::KeySetting& other : configured) {
    std::error_code missing;
    if (equivalent(other.file, key.file, missing))
      key = {.file = other.file, .update_psid = other.update_psid, .update_file = other.update_file};
  }
  for (const std::string_view psid : split(text.substr(colon + 1), ','))
    key.psids.push_back(psid_flag("--key", psid));
  return key;
}

std::vector<link::NamedRegion> countries_flag(const std::vector<std::string>& values) {
  std::vector<link::NamedRegion> countries;
  try {
    for (const std::string& value : values) {
      for (const std::string_view name : split(value, ',')) countries.push_back(link::region_named(name));
    }
  } catch (const Error& error) {
    throw Error(fmt::format("--country: {}", error.what()));
  }
  return countries;
}

}  // namespace

uint64_t checked_psid(std::string_view text) {
  const std::optional<uint64_t> psid = link::parse_psid(text);
  if (!psid)
    throw Error(fmt::format("\"{}\" is not a PSID: give a number below 2^32, or one of {}", text,
                            fmt::join(link::service_names(), ", ")));
  if (const std::string doubt = link::doubt_about_psid(*psid); !doubt.empty()) io::log::warning(doubt);
  return *psid;
}

uint64_t psid_flag(std::string_view flag, std::string_view text) {
  try {
    return checked_psid(text);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", flag, error.what()));
  }
}

JudgingClock parse_clock(const std::string& text) {
  if (const auto clock = JudgingClock::parse(text)) return *clock;
  throw Error(fmt::format(
      "\"{}\" is not a clock: give capture, message, now, or a time such as 2024-07-30T10:46:17Z", text));
}

std::string checked_metrics_address(std::string text) {
  if (lower_case(text) == "off") return "off";
  io::tcp_address(text);
  return text;
}

std::string checked_web_address(std::string_view text) {
  std::string url(trimmed(text));
  if (url.find("://") == std::string::npos) url.insert(0, "https://");
  while (url.ends_with('/')) url.pop_back();
  const bool has_web_scheme =
      strncasecmp(url.c_str(), "http://", 7) == 0 || strncasecmp(url.c_str(), "https://", 8) == 0;
  if (has_web_scheme && printable(url) == url && url.find_first_of(" ?#") == std::string::npos) return url;
  throw Error(fmt::format(
      "\"{}\" is not an HTTP or HTTPS address without a query, such as https://ra.example.com", text));
}

std::string checked_list_series(std::string_view text) {
  const std::optional<Bytes> series = from_hex(text);
  if (series && series->size() == 8) return to_hex(*series);
  throw Error(fmt::format("\"{}\" is not a series of 16 hex digits, such as 0348000000000000", text));
}

verifier::Settings verifier_settings(const Config& config, JudgingClock clock, bool is_live) {
  // One core is left for the main thread. More threads than partitions could share only the signatures.
  verifier::Settings settings = static_cast<const verifier::Settings&>(config);
  settings.is_live = is_live;
  settings.policy.clock = clock;
  settings.keeps_frames = is_live && config.journal.is_enabled && config.journal.keep_frames != "none";
  if (settings.threads == 0) settings.threads = std::min(verifier::core_count(), limits::partitions) - 1;
  return settings;
}

std::filesystem::path state_directory_of(const Config& config) {
  if (!config.state_directory.empty()) return config.state_directory;
  // systemd joins several directories with colons.
  const char* const given = secure_getenv("STATE_DIRECTORY");
  if (given != nullptr && *given != '\0') return split(given, ':')[0];
  return config.socket + ".state";
}

Config load_config(const ConfigFlags& flags) {
  std::vector<std::string> mistakes;
  Config config = load_config(flags, mistakes);
  if (!mistakes.empty()) throw ConfigErrors(std::move(mistakes));
  return config;
}

Config load_config(const ConfigFlags& flags, std::vector<std::string>& mistakes) {
  Config config = flags.file ? read_config_file(*flags.file, mistakes) : Config();
  size_t input_count = 0;
  for (const io::InputKind& kind : io::input_kinds()) {
    std::vector<std::string>& addresses = config.inputs.at(kind.setting);
    if (const auto given = flags.inputs.find(kind.setting);
        given != flags.inputs.end() && !given->second.empty())
      std::ranges::for_each(addresses = given->second, kind.check);
    input_count += addresses.size();
    remove_repeats(addresses);
  }
  if (input_count > limits::sources)
    throw Error(fmt::format("there may be at most {} interfaces and UDP addresses", limits::sources));
  if (flags.trust_directory) config.trust_directory = *flags.trust_directory;
  if (flags.state_directory) config.state_directory = *flags.state_directory;
  if (!flags.countries.empty()) config.policy.site.countries = countries_flag(flags.countries);
  if (flags.keys.size() > limits::keys)
    throw Error(fmt::format("there may be at most {} keys", limits::keys));
  std::vector<keyed::KeySetting> keys;
  keys.reserve(flags.keys.size());
  for (const std::string& key : flags.keys) keys.push_back(key_flag(key, config.keys));
  if (!keys.empty()) config.keys = std::move(keys);
  if (flags.clock) config.clock = parse_clock(*flags.clock);
  if (flags.clock_offset_ms) config.clock_offsets[""] = from_milliseconds(*flags.clock_offset_ms);
  if (flags.no_send) config.takes_neighbor_discovery = {{"", false}};
  if (flags.backend) config.backend = *flags.backend;
  if (flags.threads) config.threads = *flags.threads;
  if (flags.expiry_ms) config.expiry = from_milliseconds(*flags.expiry_ms);
  if (flags.socket) io::unix_address(config.socket = *flags.socket);
  if (flags.control) io::unix_address(config.control.socket = *flags.control);
  if (flags.metrics) config.metrics = checked_metrics_address(*flags.metrics);
  return config;
}

std::vector<std::string> keep_start_up_settings(Config& next, const Config& running) {
  std::vector<std::string> differing;
  const auto keep = [&](const std::string& name, const auto& /*values*/, Takes takes, auto& changed,
                        const auto& in_force) {
    if (takes == Takes::restart && std::exchange(changed, in_force) != in_force) differing.push_back(name);
  };
  for_each_setting(keep, next, running);
  return differing;
}

}  // namespace v2xauth::app
