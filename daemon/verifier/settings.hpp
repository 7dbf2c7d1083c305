#pragma once

#include <bit>
#include <filesystem>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "pipeline/statistics/senders.hpp"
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
  pipeline::ByName<bool> takes_neighbor_discovery = {{"", true}};
  /// A sender's site needs only its position here.
  pipeline::SenderSettings senders;
  bool only_listed_senders = false;
  /// These two are as in pipeline::PipelineSettings.
  bool splits_datagrams = true;
  bool keeps_frames = false;

  /// One of backend_names.
  std::string backend = "auto";
  /// The number of CPU workers beside the caller's thread.
  size_t threads = 0;
  double cpu_share = 1;
  double gpu_share = 1;
  /// DENM, and signal requests in Europe and in the US.
  std::vector<uint64_t> urgent_psids = {37, 140, 2113686};
  bool on_demand = false;

  /// Zero stands for a size that suits the back ends.
  size_t queue_frames = 0;
  size_t certificates = limits::default_certificates;
  size_t signer_tables_mib = 112;
  bool huge_pages = true;
  size_t duplicate_entries = limits::default_duplicate_entries;
  size_t duplicate_entries_per_signer = limits::default_duplicate_entries_per_signer;

  bool operator==(const Settings&) const = default;

  template <class Row, class... All>
  static void for_each(const Row& row, All&... c) {
    using namespace value;
    using enum Takes;
    row("trust.directory", Text{Text::path, true}, reload, c.trust_directory...);
    row("input.only_listed_senders", Any{}, reload, c.only_listed_senders...);
    row("site.position", Any{}, reload, c.policy.site.position...);
    row("site.country", Any{}, reload, c.policy.site.countries...);
    row("verify.backend", Choice{backend_names}, restart, c.backend...);
    row("verify.threads", Count{0, limits::threads}, restart, c.threads...);
    row("verify.expiry_ms", Milliseconds{least_expiry_ms, most_expiry_ms}, restart, c.expiry...);
    row("verify.cpu_share", Any{}, restart, c.cpu_share...);
    row("verify.gpu_share", Any{}, restart, c.gpu_share...);
    row("verify.urgent_psids", Any{}, reload, c.urgent_psids...);
    row("verify.on_demand", Any{}, reload, c.on_demand...);
    row("memory.queue_frames", Count{0, 1 << 20}, restart, c.queue_frames...);
    row("memory.certificates", Count{64, 1 << 20}, restart, c.certificates...);
    row("memory.signer_tables_mib", Count{0, 1 << 16}, restart, c.signer_tables_mib...);
    row("memory.huge_pages", Any{}, restart, c.huge_pages...);
    row("memory.duplicate_entries", Count{1, 1 << 28}, restart, c.duplicate_entries...);
    row("memory.duplicate_entries_per_signer", Count{1, 1 << 28}, restart, c.duplicate_entries_per_signer...);
    row("send.enabled", Any{}, reload, c.takes_neighbor_discovery.at("")...);
    row("send.max_skew_ms", Milliseconds{0, a_year_ms}, reload, c.policy.freshness.neighbor_discovery...);
    send::Settings::for_each(row, c.send...);
  }

  /// How many partitions the signers are divided into. It does not depend on the threads, so neither does any
  /// outcome. Small stores are divided less, since each part must have room for its share of a busy road.
  size_t partitions() const {
    return std::bit_floor(std::clamp<size_t>(
        std::min(certificates / 256,
                 duplicate_entries / std::max<size_t>(duplicate_entries_per_signer, 16384)),
        1, limits::partitions));
  }
  /// Says which settings in one section of the configuration contradict each other.
  std::vector<std::string> conflicts_in(std::string_view section) const {
    return section == "send" ? send.conflicts() : std::vector<std::string>();
  }
  /// Gives a service's SSP bits other meanings. Throws Error if that is not possible.
  void set_ssp_bits(uint64_t psid, std::vector<std::string> names) {
    const dot2::content::SspTable* const standard = dot2::content::standard_ssp_table(psid);
    if (standard == nullptr) throw Error("only PSIDs 36, 37 and 137 to 140 have a table of SSP bits");
    dot2.ssp_tables[psid] = standard->with_bits(std::move(names));
  }
  /// The names of the schemes that are switched off, by input.
  pipeline::ByName<std::vector<std::string_view>> disabled_schemes() const;
};

}  // namespace v2xauth::verifier
