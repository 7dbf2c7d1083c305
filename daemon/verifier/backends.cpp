#include "verifier/backends.hpp"

#include <algorithm>

#include "crypto/openssl/backend.hpp"

namespace v2xauth::verifier {

pipeline::Backends open_device_backends(const Settings& settings,
                                        const std::optional<gpu::KeyedOptions>& keyed, const Log& log) {
  pipeline::Backends backends;
  use_devices(settings.backend, log, [&](std::unique_ptr<gpu::Device> device) {
    backends.push_back(gpu::with_spot_checks(gpu::make_gpu_backend(
        std::move(device), {.table_bytes = settings.signer_tables_mib << 20, .keyed = keyed})));
  });
  return backends;
}

std::shared_ptr<crypto::CpuTables> cpu_tables_for(const Settings& settings) {
  if (settings.backend == "openssl") return nullptr;
  return crypto::make_cpu_tables({.table_bytes = settings.signer_tables_mib << 20,
                                  .huge_pages = settings.huge_pages,
                                  .signatures_before_growing = settings.is_live ? 0U : 2000U,
                                  .has_deadlines = settings.is_live});
}

pipeline::Backends open_backends(const Settings& settings, const keyed::KeyRing& keys,
                                 const std::shared_ptr<crypto::CpuTables>& tables, const Log& log) {
  std::optional<gpu::KeyedOptions> keyed;
  // Secrets go to a device only if the operator has named it.
  if (!keys.empty() || std::ranges::any_of(settings.takes_neighbor_discovery,
                                           [](const auto& entry) { return entry.second; })) {
    // A reload can bring the daemon a larger key, and the default size has room for any single key.
    const size_t least_room = settings.is_live && !keys.empty() ? gpu::KeyedOptions().key_table_bytes : 0;
    keyed = {.key_table_bytes = std::max(keys.table_bytes(), least_room),
             .takes_secrets = !keys.empty() && settings.backend != "auto",
             .takes_public_keys = !keys.empty()};
  }
  pipeline::Backends backends;
  if (settings.backend != "auto" || settings.gpu_share > 0)
    backends = open_device_backends(settings, keyed, log);
  for (size_t i = settings.threads + 1; i > 0; --i)
    backends.push_back(tables ? crypto::make_cpu_backend(tables) : crypto::make_openssl_backend());

  return backends;
}

}  // namespace v2xauth::verifier
