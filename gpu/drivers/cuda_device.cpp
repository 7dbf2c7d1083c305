#include <cuda.h>

#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "base/time.hpp"
#include "gpu/device.hpp"
#include "gpu/drivers/embedded_file.hpp"
#include "gpu/drivers/shared_library.hpp"
#include "gpu/kernels/layout.h"

V2XAUTH_EMBED_FILE(v2xauth_cuda_image, V2XAUTH_CUDA_IMAGE);

namespace v2xauth::gpu {
namespace {

struct Driver {
  SharedLibrary library;
  V2XAUTH_IMPORT(cuInit);
  V2XAUTH_IMPORT(cuGetErrorName);
  V2XAUTH_IMPORT(cuDeviceGetCount);
  V2XAUTH_IMPORT(cuDeviceGet);
  V2XAUTH_IMPORT(cuDeviceGetName);
  V2XAUTH_IMPORT(cuDevicePrimaryCtxRetain);
  V2XAUTH_IMPORT(cuDevicePrimaryCtxRelease);
  V2XAUTH_IMPORT(cuCtxSetCurrent);
  V2XAUTH_IMPORT(cuModuleLoadData);
  V2XAUTH_IMPORT(cuModuleGetFunction);
  V2XAUTH_IMPORT(cuModuleUnload);
  V2XAUTH_IMPORT(cuStreamCreate);
  V2XAUTH_IMPORT(cuStreamQuery);
  V2XAUTH_IMPORT(cuStreamDestroy);
  V2XAUTH_IMPORT(cuMemAlloc);
  V2XAUTH_IMPORT(cuMemFree);
  V2XAUTH_IMPORT(cuMemHostAlloc);
  V2XAUTH_IMPORT(cuMemFreeHost);
  V2XAUTH_IMPORT(cuMemcpyHtoDAsync);
  V2XAUTH_IMPORT(cuMemcpyDtoHAsync);
  V2XAUTH_IMPORT(cuLaunchKernel);
};

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(const std::string& driver) : cuda_{SharedLibrary(driver)} {}

  /// Separate from the constructor, so that the destructor frees whatever was made before a failure.
  void open(size_t index) {
    index_ = index;
    const CUresult started = cuda_.cuInit(0);
    if (started == CUDA_ERROR_NO_DEVICE) throw NoDevice("the driver finds no GPU that this user may open");
    check(started, "starting the driver");
    int count = 0;
    check(cuda_.cuDeviceGetCount(&count), "counting the devices");
    if (index >= static_cast<size_t>(count)) throw NoDevice("the driver has no such GPU");
    check(cuda_.cuDeviceGet(&device_, static_cast<int>(index)), "finding a device");
    check(cuda_.cuDeviceGetName(name_.data(), static_cast<int>(name_.size() - 1), device_),
          "naming the device");
    try {
      load_kernels();
    } catch (const Error& error) {
      throw UnusableDevice(error.what());
    }
  }

  ~CudaDevice() override {
    if (context_ == nullptr) return;
    cuda_.cuCtxSetCurrent(context_);
    if (!wait_until_context_idle()) return;
    for (CUstream stream : streams_) {
      if (stream != nullptr) cuda_.cuStreamDestroy(stream);
    }
    for (const CUdeviceptr buffer : buffers_) cuda_.cuMemFree(buffer);
    for (void* memory : pinned_) cuda_.cuMemFreeHost(memory);
    if (module_ != nullptr) cuda_.cuModuleUnload(module_);
    cuda_.cuCtxSetCurrent(nullptr);
    cuda_.cuDevicePrimaryCtxRelease(device_);
  }

  DeviceInfo info() const override { return {backend_name("cuda", index_), name_.data()}; }

  Buffer allocate(size_t bytes) override {
    bind();
    CUdeviceptr buffer = 0;
    check(cuda_.cuMemAlloc(&buffer, bytes), "allocating device memory");
    buffers_.push_back(buffer);
    return buffers_.size() - 1;
  }

  void* allocate_pinned(size_t bytes) override {
    bind();
    void* memory = nullptr;
    check(cuda_.cuMemHostAlloc(&memory, bytes, 0), "allocating pinned memory");
    return pinned_.emplace_back(memory);
  }

  void upload(size_t stream, Buffer to, size_t offset, const void* pinned, size_t bytes) override {
    bind();
    check(cuda_.cuMemcpyHtoDAsync(buffers_.at(to) + offset, pinned, bytes, streams_.at(stream)),
          "copying to the device");
  }

  void download(size_t stream, void* pinned, Buffer from, size_t bytes) override {
    bind();
    check(cuda_.cuMemcpyDtoHAsync(pinned, buffers_.at(from), bytes, streams_.at(stream)),
          "copying from the device");
  }

  void launch(size_t stream, Kernel kernel, const KernelArguments& arguments, size_t work_groups) override {
    bind();
    KernelArguments values = arguments;  // The driver takes each argument by a non-const pointer.
    std::array<void*, 7> parameters{};
    for (size_t i = 0; i < values.buffers.size(); ++i) parameters.at(i) = &buffers_.at(values.buffers.at(i));
    parameters[5] = &values.first;
    parameters[6] = &values.count;
    check(
        cuda_.cuLaunchKernel(kernels_.at(static_cast<size_t>(kernel)), static_cast<unsigned>(work_groups), 1,
                             1, WORK_GROUP_SIZE, 1, 1, 0, streams_.at(stream), parameters.data(), nullptr),
        "launching a kernel");
  }

  bool is_idle(size_t stream) override {
    bind();
    const CUresult state = cuda_.cuStreamQuery(streams_.at(stream));
    if (state != CUDA_ERROR_NOT_READY) check(state, "running a kernel");
    return state == CUDA_SUCCESS;
  }

 private:
  void load_kernels() {
    check(cuda_.cuDevicePrimaryCtxRetain(&context_, device_), "making a context");
    bind();
    check(cuda_.cuModuleLoadData(&module_, v2xauth_cuda_image), "loading the kernels");
    for (size_t i = 0; i < kernels_.size(); ++i) {
      check(cuda_.cuModuleGetFunction(&kernels_.at(i), module_, kernel_names.at(i)), "finding a kernel");
    }
    for (CUstream& stream : streams_) {
      check(cuda_.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "making a stream");
    }
  }

  /// Waits briefly for the context to become idle, and returns whether it did. A free waits for every stream
  /// of the context, which all Devices on one GPU share, so the streams of abandoned Devices count too.
  bool wait_until_context_idle() {
    static std::mutex mutex;
    static std::map<CUcontext, std::vector<CUstream>> unfinished;
    const std::scoped_lock lock(mutex);
    std::vector<CUstream>& busy = unfinished[context_];
    busy.insert(busy.end(), streams_.begin(), streams_.end());
    for (const SteadyTime give_up = steady_now() + closing_time_limit;;
         std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
      std::erase_if(busy, [&](CUstream stream) {
        return stream == nullptr || cuda_.cuStreamQuery(stream) != CUDA_ERROR_NOT_READY;
      });
      if (busy.empty() || steady_now() > give_up) return busy.empty();
    }
  }

  /// A CUDA context is current per thread, and the device is opened on a different thread from its worker.
  void bind() { check(cuda_.cuCtxSetCurrent(context_), "entering the context"); }

  void check(CUresult result, const char* action) const {
    if (result == CUDA_SUCCESS) return;
    const char* name = nullptr;
    cuda_.cuGetErrorName(result, &name);
    throw Error(std::string(action) + " failed with " +
                (name != nullptr ? name : "error " + std::to_string(result)));
  }

  Driver cuda_;
  size_t index_ = 0;
  CUdevice device_ = 0;
  std::array<char, 256> name_{};
  CUcontext context_ = nullptr;
  CUmodule module_ = nullptr;
  std::array<CUfunction, kernel_names.size()> kernels_{};
  std::array<CUstream, stream_count> streams_{};
  std::vector<CUdeviceptr> buffers_;
  std::vector<void*> pinned_;
};

}  // namespace

std::unique_ptr<Device> open_cuda_device(size_t index, const std::string& driver) {
  auto device = std::make_unique<CudaDevice>(driver);
  device->open(index);
  return device;
}

}  // namespace v2xauth::gpu
