#pragma once

#include <filesystem>
#include <vector>

#include "app/journal/settings.hpp"
#include "base/limits.hpp"
#include "io/addresses.hpp"
#include "io/input/input_kinds.hpp"
#include "io/output/forward_setting.hpp"
#include "scheme/signer.hpp"
#include "verifier/settings.hpp"

namespace v2xauth::app {

constexpr const char* default_socket = "/run/v2xauth/v2xauthd.sock";
constexpr const char* default_metrics = "127.0.0.1:21609";
inline constexpr auto signing_gpu_names = std::to_array<std::string_view>({"none", "cuda", "opencl"});

struct SignerSetting {
  scheme::SignerFiles files;
  std::vector<uint64_t> psids;
  /// That of the station that it signs for, by which requests choose it. Entries with one name form one pool.
  std::string name;
  bool is_directory = false;

  bool operator==(const SignerSetting&) const = default;
};

struct SigningSettings {
  /// Empty if the daemon does not sign.
  std::string socket;
  /// The group that may connect, besides the daemon's own user. Empty for none.
  std::string group;
  std::string gpu = "none";

  bool operator==(const SigningSettings&) const = default;
};

struct NeighbourSettings {
  bool are_installed = false;
  Microseconds lifetime = std::chrono::minutes(10);

  bool operator==(const NeighbourSettings&) const = default;
};

struct ControlSettings {
  /// Empty for the default, which control_socket_beside() gives.
  std::string socket;
  /// The group that may connect, besides the daemon's own user. Empty for none.
  std::string group;

  bool operator==(const ControlSettings&) const = default;
};

/// For `v2xauth trust update`. The daemon itself fetches nothing.
struct UpdateSettings {
  std::vector<std::string> addresses;
  /// The series of the electors' list, in hex. Empty for the one in force, or else the usual one.
  std::string series;
  Microseconds timeout = std::chrono::seconds(30);

  bool operator==(const UpdateSettings&) const = default;
};

inline std::string control_socket_beside(const std::string& socket) { return socket + ".control"; }

/// Maps each file or group that the configuration names to its place, as "FILE, line N: KEY: ".
class Places {
 public:
  void add(const std::string& value, std::string place) { by_value_.emplace(value, std::move(place)); }
  /// Empty for a value that came from a flag.
  std::string of(const std::string& value) const {
    return by_value_.contains(value) ? by_value_.at(value) : "";
  }

  /// Always true, because moving a line changes no setting.
  bool operator==(const Places& /*other*/) const { return true; }

 private:
  std::map<std::string, std::string> by_value_;
};

/// Everything that an operator can set. config/v2xauth.toml describes each setting, and a test compares that
/// file with the defaults here.
struct Config : verifier::Settings {
  io::InputAddresses inputs = io::no_inputs();
  bool promiscuous = true;
  size_t capture_buffer_mib = 10;
  /// Zero if no sender is ever called silent.
  Microseconds silent_after = std::chrono::seconds(30);

  bool watches_trust = true;
  UpdateSettings update;
  /// Empty for the default, which state_directory_of() gives.
  std::filesystem::path state_directory;
  JournalSettings journal;
  NeighbourSettings neighbours;
  /// The default depends on the input.
  std::optional<JudgingClock> clock;

  std::string socket = default_socket;
  size_t max_clients = 512;
  size_t client_queue_kib = 1024;
  std::vector<io::ForwardSetting> forwards;
  ControlSettings control;
  /// An address, or "off". If absent, the default address is used if it is free.
  std::optional<std::string> metrics;

  std::string log_level = "info";

  std::vector<SignerSetting> signers;
  SigningSettings sign;

  Places places;

  bool operator==(const Config&) const = default;
};

/// The table of the daemon's settings, except for lists such as [[key]].
template <class Row, class... Configs>
void for_each_setting(const Row& row, Configs&... c) {
  using namespace value;
  using enum Takes;
  static constexpr auto log_levels = std::to_array<std::string_view>({"info", "warning", "error"});
  verifier::Settings::for_each(row, c...);
  for (const io::InputKind& kind : io::input_kinds())
    row("input." + kind.setting, kind, reload, c.inputs.at(kind.setting)...);
  row("input.promiscuous", Any{}, restart, c.promiscuous...);
  row("input.silent_after_ms", Milliseconds{0, a_year_ms}, reload, c.silent_after...);
  row("trust.watch", Any{}, reload, c.watches_trust...);
  row("trust.update_from", Text{Text::web_address}, reload, c.update.addresses...);
  row("trust.update_series", Text{Text::list_series}, reload, c.update.series...);
  row("trust.update_timeout_ms", Milliseconds{100, 3'600'000}, reload, c.update.timeout...);
  row("state.directory", Text{Text::path}, restart, c.state_directory...);
  row("journal.enabled", Any{}, restart, c.journal.is_enabled...);
  row("journal.max_mib", Count{1, 1 << 20}, restart, c.journal.max_mib...);
  row("journal.max_days", Count{1, 36500}, restart, c.journal.max_days...);
  row("journal.keep_frames", Choice{JournalSettings::frame_choices}, restart, c.journal.keep_frames...);
  row("verify.clock", Any{}, restart, c.clock...);
  row("memory.capture_buffer_mib", Count{1, 1024}, restart, c.capture_buffer_mib...);
  row("output.socket", Text{Text::socket_path}, restart, c.socket...);
  row("output.max_clients", Count{1, 65536}, restart, c.max_clients...);
  row("output.client_queue_kib", Count{0, 1 << 20}, restart, c.client_queue_kib...);
  row("log.level", Choice{log_levels}, reload, c.log_level...);
  row("control.socket", Text{Text::socket_path}, restart, c.control.socket...);
  row("control.group", Text{Text::plain, true}, restart, c.control.group...);
  row("metrics.address", Text{Text::metrics_address}, restart, c.metrics...);
  row("sign.socket", Text{Text::socket_path, true}, restart, c.sign.socket...);
  row("sign.group", Text{Text::plain, true}, restart, c.sign.group...);
  row("sign.gpu", Choice{signing_gpu_names}, restart, c.sign.gpu...);
  row("send.install_neighbours", Any{}, restart, c.neighbours.are_installed...);
  row("send.neighbour_lifetime_ms", Milliseconds{100, 86'400'000}, restart, c.neighbours.lifetime...);
}

/// The command line's part of the configuration. What is given here overrides the file.
struct ConfigFlags {
  std::optional<std::string> file;
  io::InputAddresses inputs;
  std::optional<std::string> trust_directory;
  std::optional<std::string> state_directory;
  std::vector<std::string> countries;
  /// Each as FILE:PSID,PSID.
  std::vector<std::string> keys;
  std::optional<std::string> clock;
  std::optional<double> clock_offset_ms;
  bool no_send = false;
  std::optional<std::string> backend;
  std::optional<size_t> threads;
  std::optional<double> expiry_ms;
  std::optional<std::string> socket;
  std::optional<std::string> control;
  std::optional<std::string> metrics;
};

inline Microseconds from_milliseconds(double milliseconds) {
  return std::chrono::round<Microseconds>(std::chrono::duration<double, std::milli>(milliseconds));
}

/// Throws an Error that lists the choices.
JudgingClock parse_clock(const std::string& text);

/// Parses a PSID's number or name, and logs a warning if it seems to be p-encoded. Throws Error.
uint64_t checked_psid(std::string_view text);
/// The same, with the flag's name in the Error.
uint64_t psid_flag(std::string_view flag, std::string_view text);

/// Returns the text, or throws Error unless it is an address or "off".
std::string checked_metrics_address(std::string text);

/// Returns the URL without a slash at its end, and with https:// if it had no scheme. Throws Error unless it
/// is one of HTTP or HTTPS.
std::string checked_web_address(std::string_view text);
/// Returns the text in lower case, or throws Error unless it is 16 hex digits.
std::string checked_list_series(std::string_view text);

/// The verifier's part of the configuration, with `clock` as its clock. Zero threads becomes the default
/// number.
verifier::Settings verifier_settings(const Config& config, JudgingClock clock, bool is_live);

/// Returns state.directory if set, else the directory that systemd provides, else one beside the socket.
std::filesystem::path state_directory_of(const Config& config);

/// Throws Error for a bad flag, and ConfigErrors for a bad file.
Config load_config(const ConfigFlags& flags);
/// Like the above, but adds the file's mistakes to `mistakes` and carries on.
Config load_config(const ConfigFlags& flags, std::vector<std::string>& mistakes);

/// Copies the settings that need a restart from `running` to `next`, and returns the names of those that
/// differed.
std::vector<std::string> keep_start_up_settings(Config& next, const Config& running);

}  // namespace v2xauth::app
