#pragma once

#include <optional>

#include "crypto/backend.hpp"
#include "gpu/device.hpp"

namespace v2xauth::gpu {

struct KeyedOptions {
  /// For the hashes of all Rapid keys. With less, they are uploaded again and again.
  size_t key_table_bytes = size_t{8} << 20;
  /// Whether the keys of MACs may go to the device.
  bool takes_secrets = true;
  /// A kernel that will get no work need not be compiled and tested.
  bool takes_public_keys = true;
};

struct GpuOptions {
  /// Device memory for tables, of which the G of each curve always has one. The default is the largest
  /// allocation that OpenCL guarantees.
  size_t table_bytes = size_t{128} << 20;
  /// These two are chosen by the kind of device unless they are given.
  std::optional<size_t> jobs_per_launch;
  std::optional<std::chrono::milliseconds> time_limit;
  /// Without them, the device does only ECDSA.
  std::optional<KeyedOptions> keyed;
};

/// The back end for any device. Throws Error unless the device accepts the good known answers and
/// refuses the bad ones, with and without tables.
std::unique_ptr<crypto::Backend> make_gpu_backend(std::unique_ptr<Device> device, const GpuOptions& options);

}  // namespace v2xauth::gpu
