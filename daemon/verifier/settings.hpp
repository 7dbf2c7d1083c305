#pragma once

#include <filesystem>

#include "base/limits.hpp"
#include "pipeline/statistics/statistics.hpp"
#include "scheme/policy.hpp"
#include "schemes/dot2/settings.hpp"
#include "schemes/keyed/key_setting.hpp"
#include "schemes/send/settings.hpp"

namespace v2xauth::verifier {

inline constexpr auto backend_names =
    std::to_array<std::string_view>({"auto", "cpu", "cuda", "opencl", "openssl"});

/// All settings of a Verifier. config/v2xauth.toml describes the daemon's configuration keys for them.
struct Settings {
  /// If true, frames have a deadline and refused frames get no signature check. If false, there is no
  /// deadline, and every signature whose key is known is checked.
  bool is_live = false;
  Microseconds expiry = std::chrono::milliseconds(100);

  /// Empty if there is no trust directory.
  std::filesystem::path trust_directory;
  std::vector<keyed::KeySetting> keys;
  scheme::Policy policy;
  dot2::Settings dot2;
  send::Settings send;
  /// Both maps are keyed by the input's name (`origin` in records). The empty name is the default.
  pipeline::ByName<Microseconds> clock_offsets;
  pipeline::ByName<bool> send_switches = {{"", true}};

  /// One of backend_names.
  std::string backend = "auto";
  /// The number of CPU workers. With 0, signatures are checked on the caller's thread.
  size_t threads = 0;
  double cpu_share = 1;
  double gpu_share = 1;
  /// DENM, and signal requests in Europe and in the US.
  std::vector<uint64_t> urgent_psids = {37, 140, 2113686};
  bool on_demand = false;

  size_t queue_frames = 8192;
  size_t certificates = limits::default_certificates;
  size_t signer_tables_mib = 112;
  bool huge_pages = true;
  size_t duplicate_entries = limits::default_duplicate_entries;
  size_t duplicate_entries_per_signer = limits::default_duplicate_entries_per_signer;

  bool operator==(const Settings&) const = default;
};

}  // namespace v2xauth::verifier
