#pragma once

#include <array>
#include <chrono>
#include <memory>
#include <string>

#include "base/error.hpp"
#include "base/handle.hpp"

namespace v2xauth::gpu {

enum class Step : uint8_t { prepare_scalars, prepare_keys, verify_known, verify_first_seen, build_tables };

/// The kernels of kernels/ecdsa.h, by step and then by curve, followed by those of the other schemes.
inline constexpr std::array kernel_names = {"p256_prepare_scalars",
                                            "brainpool_prepare_scalars",
                                            "p256_prepare_keys",
                                            "brainpool_prepare_keys",
                                            "p256_verify_known",
                                            "brainpool_verify_known",
                                            "p256_verify_first_seen",
                                            "brainpool_verify_first_seen",
                                            "p256_build_tables",
                                            "brainpool_build_tables",
                                            "rapid_verify",
                                            "rapid_multiply",
                                            "rapid_half_roots",
                                            "rapid_join_roots",
                                            "hmac_verify",
                                            "dkema_verify",
                                            "dkema_absorb",
                                            "dkema_reduce",
                                            "rsa_verify",
                                            "cga_search_sha1",
                                            "cga_search_sha256",
                                            "cga_search_sha512"};

constexpr size_t ecdsa_kernel_count = 10;

/// An index into kernel_names.
enum class Kernel : uint8_t {
  rapid_verify = ecdsa_kernel_count,
  rapid_multiply,
  rapid_half_roots,
  rapid_join_roots,
  hmac_verify,
  dkema_verify,
  dkema_absorb,
  dkema_reduce,
  rsa_verify,
  cga_search_sha1,
  cga_search_sha256,
  cga_search_sha512,
};

constexpr bool is_keyed(Kernel kernel) { return static_cast<size_t>(kernel) >= ecdsa_kernel_count; }

// Selects an ECDSA kernel.
constexpr Kernel kernel_for(Step step, size_t curve) {
  return static_cast<Kernel>(2 * static_cast<size_t>(step) + curve);
}

/// While one stream copies, the other computes.
constexpr size_t stream_count = 2;

/// A handle to device memory. Buffers are numbered in order of allocation.
using Buffer = size_t;

/// KERNEL_PARAMETERS of kernels/layout.h, or KEYED_PARAMETERS, which has `size` for `first`.
struct KernelArguments {
  std::array<Buffer, 5> buffers;
  uint32_t first;
  uint32_t count;
};

/// The first device of a driver has the driver's name, and the others a number after it.
inline std::string backend_name(const std::string& driver, size_t index) {
  return index == 0 ? driver : driver + std::to_string(index);
}

/// There is no such device or driver, as opposed to one that is there and fails.
class NoDevice : public Error {
 public:
  using Error::Error;
};

/// This device is full, reserved or too old. The driver's other devices may still work.
class UnusableDevice : public Error {
 public:
  using Error::Error;
};

struct DeviceInfo {
  std::string backend;
  std::string name;
  /// False for a device that the CPU emulates, which is good only for tests.
  bool is_gpu = true;

  std::string description() const { return is_gpu ? name : name + " (not a GPU)"; }
};

/// Some drivers compile each kernel at its first launch.
constexpr std::chrono::seconds start_up_time_limit{180};

/// Freeing memory waits for the commands that use it, which a hung device never finishes. So a device that is
/// still busy after this time is closed without freeing anything.
constexpr std::chrono::milliseconds closing_time_limit{200};

inline std::chrono::seconds usual_time_limit(const DeviceInfo& info) {
  return std::chrono::seconds(info.is_gpu ? 2 : 30);
}

/// The little that the back end needs of CUDA or OpenCL. Every call throws Error if the driver fails.
/// Commands return at once, and those of a stream run in order. All memory lasts as long as the device.
class Device : public Interface {
 public:
  virtual DeviceInfo info() const = 0;

  virtual Buffer allocate(size_t bytes) = 0;
  /// Page-locked host memory, which the device can copy while kernels run. Every copy must use such memory.
  virtual void* allocate_pinned(size_t bytes) = 0;

  virtual void upload(size_t stream, Buffer to, size_t offset, const void* pinned, size_t bytes) = 0;
  virtual void download(size_t stream, void* pinned, Buffer from, size_t bytes) = 0;
  virtual void launch(size_t stream, Kernel kernel, const KernelArguments& arguments, size_t work_groups) = 0;
  /// Whether all commands of the stream have finished. Never blocks.
  virtual bool is_idle(size_t stream) = 0;
};

/// Sleeps until the stream is idle, and throws Error after `limit`. Drivers' own waits spin without a limit.
void wait_until_idle(Device& device, size_t stream, std::chrono::milliseconds limit);

/// Runs the kernels as plain C++ on the calling thread, where debuggers and sanitizers reach them.
std::unique_ptr<Device> open_host_device();
/// Both open device `index` of their driver, counted from 0, or throw an Error that says why they cannot.
/// OpenCL falls back to other kinds of device only if it has no GPU.
std::unique_ptr<Device> open_cuda_device(size_t index, const std::string& driver = "libcuda.so.1");
std::unique_ptr<Device> open_opencl_device(size_t index, bool gpus_only);

/// Runs a kernel's work items one after another. `buffers` is KernelArguments::buffers as addresses.
void run_kernel_on_host(Kernel kernel, const std::array<void*, 5>& buffers, uint32_t first, uint32_t count,
                        size_t work_items);

}  // namespace v2xauth::gpu
