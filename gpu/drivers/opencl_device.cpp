#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <deque>
#include <vector>

#include "gpu/device.hpp"
#include "gpu/drivers/embedded_file.hpp"
#include "gpu/drivers/shared_library.hpp"
#include "gpu/kernels/layout.h"

V2XAUTH_EMBED_FILE(v2xauth_opencl_source, V2XAUTH_OPENCL_SOURCE);

namespace v2xauth::gpu {
namespace {

struct Driver {
  SharedLibrary library;
  V2XAUTH_IMPORT(clGetPlatformIDs);
  V2XAUTH_IMPORT(clGetDeviceIDs);
  V2XAUTH_IMPORT(clGetDeviceInfo);
  V2XAUTH_IMPORT(clCreateContext);
  V2XAUTH_IMPORT(clReleaseContext);
  V2XAUTH_IMPORT(clCreateCommandQueue);
  V2XAUTH_IMPORT(clReleaseCommandQueue);
  V2XAUTH_IMPORT(clCreateProgramWithSource);
  V2XAUTH_IMPORT(clBuildProgram);
  V2XAUTH_IMPORT(clGetProgramBuildInfo);
  V2XAUTH_IMPORT(clReleaseProgram);
  V2XAUTH_IMPORT(clCreateKernel);
  V2XAUTH_IMPORT(clSetKernelArg);
  V2XAUTH_IMPORT(clReleaseKernel);
  V2XAUTH_IMPORT(clCreateBuffer);
  V2XAUTH_IMPORT(clReleaseMemObject);
  V2XAUTH_IMPORT(clEnqueueMapBuffer);
  V2XAUTH_IMPORT(clEnqueueUnmapMemObject);
  V2XAUTH_IMPORT(clEnqueueWriteBuffer);
  V2XAUTH_IMPORT(clEnqueueReadBuffer);
  V2XAUTH_IMPORT(clEnqueueNDRangeKernel);
  V2XAUTH_IMPORT(clFlush);
  V2XAUTH_IMPORT(clFinish);
  V2XAUTH_IMPORT(clGetEventInfo);
  V2XAUTH_IMPORT(clWaitForEvents);
  V2XAUTH_IMPORT(clReleaseEvent);
};

void check(cl_int status, const char* action) {
  if (status != CL_SUCCESS) {
    throw Error(std::string(action) + " failed with OpenCL error " + std::to_string(status));
  }
}

class OpenClDevice final : public Device {
 public:
  /// Separate from the constructor, so that the destructor frees whatever was made before a failure.
  void open(size_t index, bool gpus_only) {
    std::vector<cl_device_id> devices = find_devices(CL_DEVICE_TYPE_GPU);
    is_gpu_ = !devices.empty();
    if (!is_gpu_ && !gpus_only && index == 0) devices = find_devices(CL_DEVICE_TYPE_ALL);
    if (index >= devices.size())
      throw NoDevice(gpus_only ? "no driver offers a GPU" : "no driver offers a device");
    index_ = index;
    device_ = devices[index];
    check(cl_.clGetDeviceInfo(device_, CL_DEVICE_NAME, name_.size() - 1, name_.data(), nullptr),
          "naming the device");

    cl_int status = CL_SUCCESS;
    context_ = cl_.clCreateContext(nullptr, 1, &device_, nullptr, nullptr, &status);
    check(status, "making a context");
    for (Stream& stream : streams_) {
      stream.queue = cl_.clCreateCommandQueue(context_, device_, 0, &status);
      check(status, "making a queue");
    }
    build_kernels();
  }

  ~OpenClDevice() override {
    try {
      for (size_t stream = 0; stream < streams_.size(); ++stream)
        wait_until_idle(*this, stream, closing_time_limit);
    } catch (const std::exception&) {
      return;
    }
    for (const auto& [buffer, memory] : mappings_) {
      cl_.clEnqueueUnmapMemObject(streams_[0].queue, buffer, memory, 0, nullptr, nullptr);
    }
    for (const Stream& stream : streams_) {
      if (stream.queue == nullptr) continue;
      cl_.clFinish(stream.queue);
      for (cl_event event : stream.pending) cl_.clReleaseEvent(event);
      cl_.clReleaseCommandQueue(stream.queue);
    }
    for (cl_mem buffer : buffers_) cl_.clReleaseMemObject(buffer);
    for (cl_kernel kernel : kernels_) cl_.clReleaseKernel(kernel);
    if (program_ != nullptr) cl_.clReleaseProgram(program_);
    if (context_ != nullptr) cl_.clReleaseContext(context_);
  }

  DeviceInfo info() const override { return {backend_name("opencl", index_), name_.data(), is_gpu_}; }

  Buffer allocate(size_t bytes) override { return create_buffer(CL_MEM_READ_WRITE, bytes); }

  /// OpenCL has no call to pin memory, but drivers pin a mapped buffer that they allocated on the host.
  void* allocate_pinned(size_t bytes) override {
    const Buffer buffer = create_buffer(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes);
    cl_int status = CL_SUCCESS;
    void* const memory =
        cl_.clEnqueueMapBuffer(streams_[0].queue, buffers_[buffer], CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                               bytes, 0, nullptr, nullptr, &status);
    check(status, "mapping pinned memory");
    mappings_.emplace_back(buffers_[buffer], memory);
    return memory;
  }

  void upload(size_t stream, Buffer to, size_t offset, const void* pinned, size_t bytes) override {
    submit(stream, "copying to the device", [&](cl_command_queue queue, cl_event* event) {
      return cl_.clEnqueueWriteBuffer(queue, buffers_.at(to), CL_FALSE, offset, bytes, pinned, 0, nullptr,
                                      event);
    });
  }

  void download(size_t stream, void* pinned, Buffer from, size_t bytes) override {
    submit(stream, "copying from the device", [&](cl_command_queue queue, cl_event* event) {
      return cl_.clEnqueueReadBuffer(queue, buffers_.at(from), CL_FALSE, 0, bytes, pinned, 0, nullptr, event);
    });
  }

  void launch(size_t stream, Kernel which, const KernelArguments& arguments, size_t work_groups) override {
    cl_kernel kernel = kernels_.at(static_cast<size_t>(which));
    cl_uint index = 0;
    const auto pass = [&](size_t size, const void* value) {
      check(cl_.clSetKernelArg(kernel, index++, size, value), "passing an argument");
    };
    for (const Buffer buffer : arguments.buffers) pass(sizeof(cl_mem), &buffers_.at(buffer));
    pass(sizeof arguments.first, &arguments.first);
    pass(sizeof arguments.count, &arguments.count);
    const size_t group_size = WORK_GROUP_SIZE;
    const size_t work_items = work_groups * group_size;
    submit(stream, "launching a kernel", [&](cl_command_queue queue, cl_event* event) {
      return cl_.clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &work_items, &group_size, 0, nullptr,
                                        event);
    });
  }

  bool is_idle(size_t stream) override {
    for (std::deque<cl_event>& pending = streams_.at(stream).pending; !pending.empty(); pending.pop_front()) {
      cl_int state = CL_QUEUED;
      check(cl_.clGetEventInfo(pending.front(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                               nullptr),
            "asking after a command");
      if (state > CL_COMPLETE) return false;
      check(state, "running a command");
      // This wait returns at once, but only a wait guarantees that the command's writes are visible.
      check(cl_.clWaitForEvents(1, &pending.front()), "finishing a command");
      cl_.clReleaseEvent(pending.front());
    }
    return true;
  }

 private:
  struct Stream {
    cl_command_queue queue = nullptr;
    std::deque<cl_event> pending;
  };

  /// Mesa lists a card under its OpenCL 1.1 driver ahead of the newer ones.
  bool is_too_old(cl_device_id device) const {
    std::array<char, 256> version{};
    cl_.clGetDeviceInfo(device, CL_DEVICE_OPENCL_C_VERSION, version.size() - 1, version.data(), nullptr);
    return std::string_view(version.data()) < "OpenCL C 1.2";
  }

  /// Returns the devices of the first driver that has any, since two drivers can list the same GPU.
  std::vector<cl_device_id> find_devices(cl_device_type type) const {
    std::array<cl_platform_id, 16> platforms{};
    // A loader that finds no driver reports an error of its own, and leaves the list empty.
    cl_.clGetPlatformIDs(platforms.size(), platforms.data(), nullptr);
    for (cl_platform_id platform : platforms) {
      std::vector<cl_device_id> devices(16);
      cl_uint count = 0;
      if (platform != nullptr && cl_.clGetDeviceIDs(platform, type, static_cast<cl_uint>(devices.size()),
                                                    devices.data(), &count) == CL_SUCCESS) {
        devices.resize(std::min<size_t>(count, devices.size()));
        std::erase_if(devices, [&](cl_device_id device) { return is_too_old(device); });
        if (!devices.empty()) return devices;
      }
    }
    return {};
  }

  void build_kernels() {
    cl_int status = CL_SUCCESS;
    const char* source = v2xauth_opencl_source;
    program_ = cl_.clCreateProgramWithSource(context_, 1, &source, nullptr, &status);
    check(status, "reading the kernels");
    if (cl_.clBuildProgram(program_, 1, &device_, "-cl-std=CL1.2", nullptr, nullptr) != CL_SUCCESS) {
      size_t length = 0;
      cl_.clGetProgramBuildInfo(program_, device_, CL_PROGRAM_BUILD_LOG, 0, nullptr, &length);
      std::vector<char> log(length + 1);
      cl_.clGetProgramBuildInfo(program_, device_, CL_PROGRAM_BUILD_LOG, length, log.data(), nullptr);
      throw Error(std::string("the driver cannot compile the kernels: ") + log.data());
    }
    for (const char* name : kernel_names) {
      cl_kernel kernel = cl_.clCreateKernel(program_, name, &status);
      check(status, "finding a kernel");
      kernels_.push_back(kernel);
    }
  }

  Buffer create_buffer(cl_mem_flags flags, size_t bytes) {
    cl_int status = CL_SUCCESS;
    cl_mem buffer = cl_.clCreateBuffer(context_, flags, bytes, nullptr, &status);
    check(status, "allocating memory");
    buffers_.push_back(buffer);
    return buffers_.size() - 1;
  }

  template <class Enqueue>
  void submit(size_t index, const char* action, const Enqueue& enqueue) {
    Stream& stream = streams_.at(index);
    cl_event event = nullptr;
    check(enqueue(stream.queue, &event), action);
    stream.pending.push_back(event);
    check(cl_.clFlush(stream.queue), action);  // Without a flush, a driver may never start the command.
  }

  Driver cl_{SharedLibrary("libOpenCL.so.1")};
  size_t index_ = 0;
  cl_device_id device_ = nullptr;
  bool is_gpu_ = false;
  std::array<char, 1024> name_{};
  cl_context context_ = nullptr;
  cl_program program_ = nullptr;
  std::vector<cl_kernel> kernels_;
  std::array<Stream, stream_count> streams_;
  std::vector<cl_mem> buffers_;
  std::vector<std::pair<cl_mem, void*>> mappings_;
};

}  // namespace

std::unique_ptr<Device> open_opencl_device(size_t index, bool gpus_only) {
  auto device = std::make_unique<OpenClDevice>();
  device->open(index, gpus_only);
  return device;
}

}  // namespace v2xauth::gpu
