#pragma once

#include <memory>
#include <optional>

#include "crypto/backend.hpp"
#include "gpu/device.hpp"

namespace v2xauth::gpu {

struct KeyedOptions {
  /// Device memory for the tables of all Rapid keys. If they do not fit, they are uploaded repeatedly.
  size_t key_table_bytes = size_t{8} << 20;
  /// Whether the keys of MACs may go to the device.
  bool takes_secrets = true;
  /// Whether the device gets Rapid jobs. If not, their kernel need not be compiled and tested.
  bool takes_public_keys = true;
};

struct GpuOptions {
  /// Device memory for tables, including one for each curve's generator. The default is the largest
  /// allocation that OpenCL guarantees.
  size_t table_bytes = size_t{128} << 20;
  /// The defaults of `jobs_per_launch` and `time_limit` depend on the kind of device.
  std::optional<size_t> jobs_per_launch;
  std::optional<std::chrono::milliseconds> time_limit;
  /// If absent, the device does only ECDSA.
  std::optional<KeyedOptions> keyed;
};

/// The back end for any device. Throws Error unless the device accepts the good known answers and
/// refuses the bad ones, with and without tables.
std::unique_ptr<crypto::Backend> make_gpu_backend(std::unique_ptr<Device> device, const GpuOptions& options);

/// Mixes jobs with known answers into every batch, at random places: one or two valid jobs, and a corrupted
/// copy of a job from the batch. verify() throws Error if the device answers any of them wrongly.
///
/// This catches a kernel that has begun to accept or refuse everything, but not a single wrong answer.
std::unique_ptr<crypto::Backend> with_spot_checks(std::unique_ptr<crypto::Backend> device);

}  // namespace v2xauth::gpu
