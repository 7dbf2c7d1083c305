// A stand-in for libcuda.so.1, for tests only. It runs the kernels as host code, and is stricter than a
// real driver, so that host code which only works by luck fails here:
//   - a command runs only when its stream is asked after, one command for each question;
//   - a copy must lie within pinned memory on one side and one allocation on the other;
//   - device addresses cannot be read by the host, and new memory is full of rubbish;
//   - every call needs the context to be current on its thread.
// V2XAUTH_STAND_IN_FAULT names a way to go wrong, from the first batch after launch
// V2XAUTH_STAND_IN_FAULT_AT. V2XAUTH_STAND_IN_DEVICES makes it offer its one device that many times.
#include <cuda.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "gpu/device.hpp"
#include "gpu/kernels/keyed_layout.h"

struct CUctx_st {};
struct CUmod_st {};
struct CUfunc_st {
  v2xauth::gpu::Kernel kernel;
};
struct CUstream_st {
  std::deque<std::function<CUresult()>> commands;
};

namespace {

using v2xauth::gpu::Kernel;
using v2xauth::gpu::Step;

constexpr Step step_of(Kernel kernel) { return static_cast<Step>(static_cast<size_t>(kernel) / 2); }

/// Sets bits that no user-space address has.
constexpr CUdeviceptr device_bits = CUdeviceptr{0x5a} << 56;

class Allocations {
 public:
  char* add(size_t bytes) {
    std::vector<char> memory(bytes, '\xa5');
    char* const address = memory.data();
    blocks_.emplace(address, std::move(memory));
    return address;
  }
  bool remove(const void* address) { return blocks_.erase(static_cast<const char*>(address)) == 1; }
  bool holds(const void* start, size_t bytes) const {
    const auto* const address = static_cast<const char*>(start);
    const auto block = blocks_.lower_bound(address);
    return block != blocks_.end() && address + bytes <= block->first + block->second.size();
  }
  size_t count() const { return blocks_.size(); }

 private:
  std::map<const char*, std::vector<char>, std::greater<>> blocks_;
};

struct State {
  std::mutex mutex;
  CUctx_st context;
  CUmod_st module;
  std::array<CUfunc_st, v2xauth::gpu::kernel_names.size()> functions{};
  Allocations device;
  Allocations pinned;
  std::map<CUstream, std::unique_ptr<CUstream_st>> streams;
  std::string fault;
  unsigned long fault_at = 0;
  unsigned long launches = 0;
  /// The count when the latest batch began. A fault in only a part of a batch may rightly go unnoticed.
  unsigned long batch_start = 0;
  /// A failed kernel spoils the context for good.
  CUresult sticky = CUDA_SUCCESS;
  int overlaps = 0;
  int modules_loaded = 0;

  bool has_fault(std::string_view name) const { return fault == name && batch_start >= fault_at; }
} state;

thread_local CUcontext current_context = nullptr;

void* host_address(CUdeviceptr pointer) {
  return reinterpret_cast<void*>(pointer ^ device_bits);  // NOLINT(performance-no-int-to-ptr)
}

template <class Call>
CUresult in_context(const Call& call) {
  const std::scoped_lock lock(state.mutex);
  if (current_context != &state.context) return CUDA_ERROR_INVALID_CONTEXT;
  return state.sticky != CUDA_SUCCESS ? state.sticky : call();
}

CUresult valid_if(bool condition) { return condition ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE; }

CUresult enqueue(CUstream stream, std::function<CUresult()> command) {
  if (!state.streams.contains(stream)) return CUDA_ERROR_INVALID_HANDLE;
  for (const auto& [other, owner] : state.streams) {
    state.overlaps += other != stream && !other->commands.empty() ? 1 : 0;
  }
  stream->commands.push_back(std::move(command));
  return CUDA_SUCCESS;
}

CUresult enqueue_copy(CUstream stream, void* to, const void* from, size_t bytes) {
  return enqueue(stream, [=] {
    std::memcpy(to, from, bytes);
    return CUDA_SUCCESS;
  });
}

/// Whether the buffers are as large as the comments on the kernels demand.
bool buffers_suffice(Kernel kernel, const std::array<void*, 5>& buffers, size_t first, size_t count) {
  const bool builds = step_of(kernel) == Step::build_tables;
  const size_t scratch = builds                                       ? count * TABLE_ENTRIES
                         : step_of(kernel) == Step::verify_first_seen ? count * FIRST_SEEN_MULTIPLES
                                                                      : 0;
  const size_t blocks = (first + count + BLOCK_JOBS - 1) / BLOCK_JOBS;
  if (!state.device.holds(buffers[0], blocks * sizeof(JobBlock))) return false;
  u32 last_table = CURVE_COUNT - 1;
  for (size_t i = first; i < first + count; ++i) {
    last_table = std::max(last_table, OF_JOB(static_cast<const JobBlock*>(buffers[0]), i, table));
  }
  return state.device.holds(buffers[1], blocks * sizeof(PreparedBlock)) &&
         state.device.holds(buffers[2], (first + count) * (builds ? TABLE_ROWS : 1) * sizeof(u32)) &&
         state.device.holds(buffers[3], (size_t{last_table} + 1) * TABLE_ENTRIES * sizeof(Affine)) &&
         state.device.holds(buffers[4], scratch * sizeof(Jacobian));
}

/// What a keyed kernel needs, in words of jobs and digits of scratch.
std::pair<size_t, size_t> keyed_needs(Kernel kernel, size_t size, size_t count) {
  switch (kernel) {
    case Kernel::rapid_verify: return {RAPID_WORDS * count, RAPID_SCRATCH * size * count};
    case Kernel::rapid_multiply: return {RAPID_TOKEN_BLOCK * count, RAPID_SCRATCH * size * count};
    case Kernel::hmac_verify: return {HMAC_WORDS * count, 0};
    case Kernel::dkema_verify: return {DKEMA_WORDS * count, DKEMA_SCRATCH_WORDS / 8 * count};
    case Kernel::dkema_absorb: return {PART_WORDS, count};
    case Kernel::dkema_reduce: return {0, size * count};
    case Kernel::rsa_verify: return {RSA_WORDS * count, RSA_SCRATCH * size * count};
    case Kernel::cga_search_sha1:
    case Kernel::cga_search_sha256:
    case Kernel::cga_search_sha512: return {count, count};
    default: return {(RAPID_KEY + 1) * count, ROOT_SCRATCH * size * count};
  }
}

bool keyed_buffers_suffice(Kernel kernel, const std::array<void*, 5>& buffers, size_t size, size_t count) {
  const auto [words, scratch] = keyed_needs(kernel, size, count);
  return state.device.holds(buffers[0], words * sizeof(u32)) &&
         state.device.holds(buffers[4], scratch * sizeof(Number));
}

void spoil_keyed_results(Kernel kernel, const std::array<void*, 5>& buffers, u32 count) {
  const bool accepts = state.has_fault("accepts-all") || state.has_fault("accepts-keyed");
  if (kernel == Kernel::rapid_verify || kernel == Kernel::hmac_verify || kernel == Kernel::dkema_verify ||
      kernel >= Kernel::rsa_verify) {
    for (u32 i = 0; i < count && (accepts || state.has_fault("refuses-all")); ++i)
      static_cast<u32*>(buffers[2])[i] =
          static_cast<u32*>(buffers[0])[i] + (accepts ? ANSWER_VALID : ANSWER_INVALID);
  } else if (state.has_fault("miscalculates")) {
    const bool is_sum = kernel == Kernel::dkema_absorb || kernel == Kernel::dkema_reduce;
    for (u32 i = 0; i < count; ++i) static_cast<Number*>(buffers[is_sum ? 4 : 3])[i].word[0] += 2;
  }
}

CUresult run(Kernel kernel, const std::array<void*, 5>& buffers, u32 first, u32 count, size_t work_items) {
  ++state.launches;
  if (is_keyed(kernel) || step_of(kernel) == Step::prepare_scalars) state.batch_start = state.launches;
  if (state.has_fault("crashes") ||
      !(is_keyed(kernel) ? keyed_buffers_suffice : buffers_suffice)(kernel, buffers, first, count)) {
    return CUDA_ERROR_ILLEGAL_ADDRESS;
  }
  if (state.has_fault("skips-kernels")) return CUDA_SUCCESS;
  v2xauth::gpu::run_kernel_on_host(kernel, buffers, first, count, work_items);
  if (is_keyed(kernel)) {
    spoil_keyed_results(kernel, buffers, count);
    return CUDA_SUCCESS;
  }

  const bool verifies = step_of(kernel) == Step::verify_known || step_of(kernel) == Step::verify_first_seen;
  const bool accepts = state.has_fault("accepts-all") ||
                       (state.has_fault("accepts-known") && step_of(kernel) == Step::verify_known);
  if (!verifies || (!accepts && !state.has_fault("refuses-all"))) return CUDA_SUCCESS;
  for (u32 i = first; i < first + count; ++i) {
    static_cast<u32*>(buffers[2])[i] =
        OF_JOB(static_cast<const JobBlock*>(buffers[0]), i, tag) + (accepts ? ANSWER_VALID : ANSWER_INVALID);
  }
  return CUDA_SUCCESS;
}

}  // namespace

// cuda.h gives these C linkage and their versioned names.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

CUresult cuInit(unsigned flags) {
  const std::scoped_lock lock(state.mutex);
  const char* const fault = std::getenv("V2XAUTH_STAND_IN_FAULT");
  const char* const fault_at = std::getenv("V2XAUTH_STAND_IN_FAULT_AT");
  const std::pair<std::string, unsigned long> setting(fault != nullptr ? fault : "",
                                                      fault_at != nullptr ? std::stoul(fault_at) : 0);
  // A program starts the driver for each device that it looks for; only another test's setting starts it
  // afresh.
  if (setting != std::pair(state.fault, state.fault_at) || state.streams.empty())
    state.launches = state.batch_start = 0;
  std::tie(state.fault, state.fault_at) = setting;
  state.overlaps = 0;
  state.sticky = CUDA_SUCCESS;
  return state.has_fault("no-device") ? CUDA_ERROR_NO_DEVICE : valid_if(flags == 0);
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = error == CUDA_ERROR_ILLEGAL_ADDRESS     ? "CUDA_ERROR_ILLEGAL_ADDRESS"
          : error == CUDA_ERROR_NO_BINARY_FOR_GPU ? "CUDA_ERROR_NO_BINARY_FOR_GPU"
          : error == CUDA_ERROR_OUT_OF_MEMORY     ? "CUDA_ERROR_OUT_OF_MEMORY"
                                                  : nullptr;
  return valid_if(*name != nullptr);
}

CUresult cuDeviceGetCount(int* count) {
  const char* const devices = std::getenv("V2XAUTH_STAND_IN_DEVICES");
  *count = devices != nullptr ? std::stoi(devices) : 1;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  int count = 0;
  cuDeviceGetCount(&count);
  *device = 0;
  return valid_if(ordinal < count);
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  std::strncpy(name, "stand-in driver on the CPU (not a GPU)", static_cast<size_t>(length));
  return valid_if(device == 0);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  *context = &state.context;
  return valid_if(device == 0);
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) { return valid_if(device == 0); }

CUresult cuCtxSetCurrent(CUcontext context) {
  current_context = context;
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return in_context([&] {
    constexpr uint32_t fatbin_magic = 0xba55ed50;
    if (reinterpret_cast<uintptr_t>(image) % 8 != 0 || std::memcmp(image, &fatbin_magic, 4) != 0) {
      return CUDA_ERROR_INVALID_IMAGE;
    }
    if (state.has_fault("first-is-old") && state.modules_loaded++ == 0) return CUDA_ERROR_NO_BINARY_FOR_GPU;
    if (state.has_fault("no-image")) return CUDA_ERROR_NO_BINARY_FOR_GPU;
    *module = &state.module;
    return CUDA_SUCCESS;
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return in_context([&] {
    for (size_t i = 0; i < state.functions.size(); ++i) {
      if (module != &state.module || std::string_view(name) != v2xauth::gpu::kernel_names.at(i)) continue;
      state.functions.at(i).kernel = static_cast<Kernel>(i);
      *function = &state.functions.at(i);
      return CUDA_SUCCESS;
    }
    return CUDA_ERROR_NOT_FOUND;
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return in_context([&] { return valid_if(module == &state.module); });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return in_context([&] {
    auto created = std::make_unique<CUstream_st>();
    *stream = created.get();
    state.streams.emplace(*stream, std::move(created));
    return valid_if(flags == CU_STREAM_NON_BLOCKING);
  });
}

CUresult cuStreamQuery(CUstream stream) {
  return in_context([&] {
    if (!state.streams.contains(stream)) return CUDA_ERROR_INVALID_HANDLE;
    if (stream->commands.empty()) return CUDA_SUCCESS;
    if (state.has_fault("hangs")) return CUDA_ERROR_NOT_READY;
    state.sticky = stream->commands.front()();
    stream->commands.pop_front();
    return CUDA_ERROR_NOT_READY;
  });
}

CUresult cuStreamDestroy(CUstream stream) {
  return in_context([&] { return valid_if(state.streams.erase(stream) == 1); });
}

CUresult cuMemAlloc(CUdeviceptr* pointer, size_t bytes) {
  return in_context([&] {
    if (state.has_fault("no-memory")) return CUDA_ERROR_OUT_OF_MEMORY;
    if (bytes > 0) *pointer = reinterpret_cast<CUdeviceptr>(state.device.add(bytes)) ^ device_bits;
    return valid_if(bytes > 0);
  });
}

CUresult cuMemFree(CUdeviceptr pointer) {
  return in_context([&] {
    // The real one would wait for ever.
    for (const auto& [stream, owner] : state.streams) {
      if (state.has_fault("hangs") && !stream->commands.empty()) std::abort();
    }
    return valid_if(state.device.remove(host_address(pointer)));
  });
}

CUresult cuMemHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  return in_context([&] {
    *pointer = state.pinned.add(bytes);
    return valid_if(flags == 0);
  });
}

CUresult cuMemFreeHost(void* pointer) {
  return in_context([&] { return valid_if(state.pinned.remove(pointer)); });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return in_context([&] {
    const bool valid = state.device.holds(host_address(to), bytes) && state.pinned.holds(from, bytes);
    return valid ? enqueue_copy(stream, host_address(to), from, bytes) : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return in_context([&] {
    const bool valid = state.device.holds(host_address(from), bytes) && state.pinned.holds(to, bytes);
    return valid ? enqueue_copy(stream, to, host_address(from), bytes) : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** parameters, void** extra) {
  return in_context([&] {
    if (grid_x == 0 || block_x == 0 || block_x > WORK_GROUP_SIZE ||
        grid_y * grid_z * block_y * block_z != 1 || shared_bytes != 0 || extra != nullptr) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    std::array<void*, 5> buffers{};
    for (size_t i = 0; i < buffers.size(); ++i) {
      buffers.at(i) = host_address(*static_cast<CUdeviceptr*>(parameters[i]));
    }
    const u32 first = *static_cast<u32*>(parameters[5]);
    const u32 count = *static_cast<u32*>(parameters[6]);
    return enqueue(stream,
                   [=] { return run(function->kernel, buffers, first, count, size_t{grid_x} * block_x); });
  });
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

/// How often a command was queued while another stream had work.
extern "C" int stand_in_overlaps() { return state.overlaps; }

extern "C" size_t stand_in_live_objects() {
  return state.device.count() + state.pinned.count() + state.streams.size();
}
