#include "gpu/device.hpp"

#include <thread>

namespace v2xauth::gpu {

void wait_until_idle(Device& device, size_t stream, std::chrono::milliseconds limit) {
  constexpr std::chrono::microseconds shortest_sleep(20);
  // Only the sleeps count, so that a suspended or starved process does not blame the device.
  for (std::chrono::microseconds slept{}; !device.is_idle(stream);) {
    if (slept > limit)
      throw Error("the device gave no answer within " + std::to_string(limit.count()) + " ms");
    const std::chrono::microseconds sleep = std::max(shortest_sleep, slept / 16);
    std::this_thread::sleep_for(sleep);
    slept += sleep;
  }
}

#if !defined(V2XAUTH_WITH_CUDA)
std::unique_ptr<Device> open_cuda_device(size_t /*index*/, const std::string& /*driver*/) {
  throw NoDevice("this build has no CUDA, because it was made without a usable nvcc");
}
#endif

#if !defined(V2XAUTH_WITH_OPENCL)
std::unique_ptr<Device> open_opencl_device(size_t /*index*/, bool /*gpus_only*/) {
  throw NoDevice("this build has no OpenCL, because its headers were not found");
}
#endif

}  // namespace v2xauth::gpu
