#include "gpu/device.hpp"

#include <thread>

namespace v2xauth::gpu {

void wait_until_idle(Device& device, size_t stream, std::chrono::milliseconds limit) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds shortest_sleep(20);
  const Clock::time_point start = Clock::now();
  while (true) {
    // Read before asking: if this process was frozen in between, the device was not to blame.
    const Clock::duration waited = Clock::now() - start;
    if (device.is_idle(stream)) return;
    if (waited > limit) {
      throw Error("the device gave no answer within " + std::to_string(limit.count()) + " ms");
    }
    std::this_thread::sleep_for(std::max<Clock::duration>(shortest_sleep, waited / 32));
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
