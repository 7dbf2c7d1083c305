#include <cstdlib>
#include <cstring>
#include <vector>

#include "base/handle.hpp"
#include "gpu/device.hpp"
#include "gpu/kernels/layout.h"

namespace v2xauth::gpu {
namespace {

class HostDevice final : public Device {
 public:
  DeviceInfo info() const override { return {"host", "the kernels as plain C++", false}; }

  Buffer allocate(size_t bytes) override {
    if (!memory_.emplace_back(std::malloc(bytes))) throw std::bad_alloc();
    return memory_.size() - 1;
  }
  void* allocate_pinned(size_t bytes) override { return address(allocate(bytes)); }

  void upload(size_t /*stream*/, Buffer to, size_t offset, const void* pinned, size_t bytes) override {
    std::memcpy(static_cast<char*>(address(to)) + offset, pinned, bytes);
  }
  void download(size_t /*stream*/, void* pinned, Buffer from, size_t bytes) override {
    std::memcpy(pinned, address(from), bytes);
  }
  void launch(size_t /*stream*/, Kernel kernel, const KernelArguments& arguments,
              size_t work_groups) override {
    std::array<void*, 5> buffers{};
    for (size_t i = 0; i < buffers.size(); ++i) buffers.at(i) = address(arguments.buffers.at(i));
    run_kernel_on_host(kernel, buffers, arguments.first, arguments.count, work_groups * WORK_GROUP_SIZE);
  }
  bool is_idle(size_t /*stream*/) override { return true; }

 private:
  void* address(Buffer buffer) const { return memory_.at(buffer).get(); }

  std::vector<Handle<void, std::free>> memory_;
};

}  // namespace

std::unique_ptr<Device> open_host_device() { return std::make_unique<HostDevice>(); }

}  // namespace v2xauth::gpu
