#include "verifier/backends.hpp"

#include <fmt/format.h>
#include <glob.h>
#include <sched.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "gpu/keyed/devices.hpp"

namespace v2xauth::verifier {
namespace {

/// Checked before OpenCL is asked for a GPU, since that loads every driver, and a CPU driver costs 100 MiB.
bool has_gpu_device_node() {
  glob_t found{};
  const bool any =
      glob("/dev/{dri/renderD*,nvidia0,kfd,mali*,galcore,kgsl-3d*,dxg}", GLOB_BRACE, nullptr, &found) == 0;
  globfree(&found);
  return any;
}

struct DeviceKind {
  std::string_view name;
  std::unique_ptr<gpu::Device> (*open)(size_t index, bool gpus_only);
};

/// `auto` tries these in order and stops at the first that works, since one GPU usually supports both.
constexpr std::array device_kinds = {
    DeviceKind{"cuda", [](size_t index, bool) { return gpu::open_cuda_device(index); }},
    DeviceKind{"opencl",
               [](size_t index, bool gpus_only) {
                 if (gpus_only && !has_gpu_device_node()) throw gpu::NoDevice("there is no GPU");
                 return gpu::open_opencl_device(index, gpus_only);
               }},
};

/// Opens every device of one kind. Returns whether at least one is in use.
bool use_all(const DeviceKind& kind, bool automatic, const Log& log, const DeviceUse& use) {
  bool is_any_in_use = false;
  for (size_t index = 0; index < limits::devices; ++index) {
    bool is_open = false;
    try {
      std::unique_ptr<gpu::Device> device = kind.open(index, automatic);
      is_open = true;
      use(std::move(device));
      is_any_in_use = true;
    } catch (const Error& error) {
      const bool is_absent = dynamic_cast<const gpu::NoDevice*>(&error) != nullptr;
      if (is_absent && (automatic || index > 0)) break;
      const std::string problem = fmt::format("cannot use the {} back end: {}",
                                              gpu::backend_name(std::string(kind.name), index), error.what());
      if (!automatic) throw Error(problem);
      log(LogLevel::warning, problem);
      // Stop if the driver itself has failed, rather than this one device.
      if (!is_open && dynamic_cast<const gpu::UnusableDevice*>(&error) == nullptr) break;
    }
  }
  return is_any_in_use;
}

}  // namespace

size_t core_count() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? static_cast<size_t>(CPU_COUNT(&allowed)) : 1;
}

void use_devices(const std::string& backend, const Log& log, const DeviceUse& use) {
  const bool automatic = backend == "auto";
  for (const DeviceKind& kind : device_kinds) {
    if ((automatic || backend == kind.name) && use_all(kind, automatic, log, use)) return;
  }
}

std::shared_ptr<crypto::SigningDevice> signing_device(const std::string& driver) {
  const auto* const kind = std::ranges::find(device_kinds, driver, &DeviceKind::name);
  if (kind == device_kinds.end()) return nullptr;
  return gpu::make_signing_device([kind] {
    try {
      return kind->open(0, false);
    } catch (const Error& error) {
      throw Error(fmt::format("cannot use {}: {}", kind->name, error.what()));
    }
  });
}

}  // namespace v2xauth::verifier
