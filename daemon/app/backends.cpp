#include "app/backends.hpp"

#include <algorithm>

#include "app/devices.hpp"
#include "crypto/cpu_backend.hpp"
#include "crypto/openssl/backend.hpp"
#include "gpu/spot_checks.hpp"

namespace v2xauth::app {
namespace {

/// One thread feeds them all, and cannot keep more than this busy.
constexpr int most_default_threads = 8;

size_t cpu_threads(const Config& config) {
  return config.threads > 0 ? config.threads : std::clamp<size_t>(core_count() - 1, 1, most_default_threads);
}

}  // namespace

pipeline::Backends open_device_backends(const Config& config, const std::optional<gpu::KeyedOptions>& keyed) {
  pipeline::Backends backends;
  use_devices(config.backend, [&](std::unique_ptr<gpu::Device> device) {
    backends.push_back(gpu::with_spot_checks(gpu::make_gpu_backend(
        std::move(device), {.table_bytes = config.signer_tables_mib << 20, .keyed = keyed})));
  });
  return backends;
}

pipeline::Backends open_backends(const Config& config, bool has_deadlines, const keyed::KeyRing& keys) {
  std::optional<gpu::KeyedOptions> keyed;
  // Secrets go to a device only if the operator has named it.
  if (!keys.empty() ||
      std::ranges::any_of(config.send_switches, [](const auto& entry) { return entry.second; })) {
    // A reload can bring the daemon a larger key, and the default has room for any one.
    const size_t least_room = has_deadlines && !keys.empty() ? gpu::KeyedOptions().rapid_table_bytes : 0;
    keyed = {.rapid_table_bytes = std::max(keys.rapid_table_bytes(), least_room),
             .takes_secrets = !keys.empty() && config.backend != "auto",
             .takes_rapid = !keys.empty()};
  }
  pipeline::Backends backends;
  if (config.backend != "auto" || config.gpu_share > 0) backends = open_device_backends(config, keyed);
  std::shared_ptr<crypto::CpuTables> tables;
  if (config.backend != "openssl") {
    tables = crypto::make_cpu_tables({.table_bytes = config.signer_tables_mib << 20,
                                      .huge_pages = config.huge_pages,
                                      .has_deadlines = has_deadlines});
  }
  for (size_t i = cpu_threads(config); i > 0; --i)
    backends.push_back(tables ? crypto::make_cpu_backend(tables) : crypto::make_openssl_backend());

  return backends;
}

}  // namespace v2xauth::app
