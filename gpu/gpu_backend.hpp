#pragma once

#include <optional>

#include "crypto/backend.hpp"
#include "gpu/device.hpp"

namespace v2xauth::gpu {

struct GpuOptions {
  /// Device memory for tables, of which the G of each curve always has one. The default is the largest
  /// allocation that OpenCL guarantees.
  size_t table_bytes = size_t{128} << 20;
  /// These two are chosen by the kind of device unless they are given.
  std::optional<size_t> jobs_per_launch;
  std::optional<std::chrono::milliseconds> time_limit;
};

/// The back end for any device. Throws Error unless the device accepts the good known answers and
/// refuses the bad ones, with and without tables.
std::unique_ptr<crypto::Backend> make_gpu_backend(std::unique_ptr<Device> device, const GpuOptions& options);

}  // namespace v2xauth::gpu
