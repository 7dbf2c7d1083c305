#pragma once

#include <filesystem>
#include <vector>

#include "base/limits.hpp"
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

  bool operator==(const SignerSetting&) const = default;
};

struct SigningSettings {
  /// Empty if the daemon does not sign.
  std::string socket;
  /// Who may connect besides the daemon's own user. Empty for nobody.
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
  /// Empty for the one that goes with the socket for records.
  std::string socket;
  /// As for signing.
  std::string group;

  bool operator==(const ControlSettings&) const = default;
};

inline std::string control_socket_beside(const std::string& socket) { return socket + ".control"; }

/// Where in the file the settings stand that name a file or group, as "FILE, line N: KEY: ".
class Places {
 public:
  void add(const std::string& value, std::string place) { by_value_.emplace(value, std::move(place)); }
  /// Empty for a value that came from a flag.
  std::string of(const std::string& value) const {
    return by_value_.contains(value) ? by_value_.at(value) : "";
  }

  /// Moving a line changes no setting.
  bool operator==(const Places& /*other*/) const { return true; }

 private:
  std::map<std::string, std::string> by_value_;
};

/// Everything that an operator can set. config/v2xauth.toml describes each, and a test holds it to the
/// defaults here.
struct Config : verifier::Settings {
  std::vector<std::string> interfaces;
  std::vector<std::string> udp;
  bool promiscuous = true;
  size_t capture_buffer_mib = 16;

  bool watches_trust = true;
  /// Empty for the default, which state_directory_of() gives.
  std::filesystem::path state_directory;
  NeighbourSettings neighbours;
  /// The default depends on the input.
  std::optional<JudgingClock> clock;

  std::string socket = default_socket;
  size_t max_clients = 512;
  size_t client_queue_kib = 1024;
  std::vector<io::ForwardSetting> forwards;
  ControlSettings control;
  /// An address, or "off". Without one, the default is used if it is free.
  std::optional<std::string> metrics;

  std::string log_level = "info";

  std::vector<SignerSetting> signers;
  SigningSettings sign;

  Places places;

  bool operator==(const Config&) const = default;
};

/// The command line's part of the configuration. What is given here overrides the file.
struct ConfigFlags {
  std::optional<std::string> file;
  std::vector<std::string> interfaces;
  std::vector<std::string> udp;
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

constexpr double a_year_ms = 366.0 * 24 * 3600 * 1000;
constexpr double least_expiry_ms = 0.001;
constexpr double most_expiry_ms = 60'000;

inline Microseconds from_milliseconds(double milliseconds) {
  return std::chrono::round<Microseconds>(std::chrono::duration<double, std::milli>(milliseconds));
}

/// Throws an Error that lists the choices.
JudgingClock parse_clock(const std::string& text);

/// In decimal, or in hex after 0x. Throws an Error that names the flag.
uint64_t psid_flag(std::string_view flag, std::string_view text);

/// Returns the text, or throws Error unless it is an address or "off".
std::string checked_metrics_address(std::string text);

/// The verifier's part of the configuration, for frames that are judged by this clock. The programs always
/// have a worker: to them, no threads means the default number.
verifier::Settings verifier_settings(const Config& config, JudgingClock clock, bool is_live);

/// The setting, else the directory that systemd gives the service, else one beside the socket.
std::filesystem::path state_directory_of(const Config& config);

/// Throws Error for a bad flag, and ConfigErrors for a bad file.
Config load_config(const ConfigFlags& flags);
/// Goes on past mistakes in the file, and adds them to the list.
Config load_config(const ConfigFlags& flags, std::vector<std::string>& mistakes);

/// Gives `next` the running daemon's values of the settings that only a restart changes. Returns the names of
/// those that differed.
std::vector<std::string> keep_start_up_settings(Config& next, const Config& running);

}  // namespace v2xauth::app
