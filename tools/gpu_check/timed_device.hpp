#pragma once

#include <algorithm>
#include <map>

#include "gpu/device.hpp"
#include "gpu/kernels/layout.h"

namespace v2xauth::gpu_check {

/// While `timing` is set, runs each kernel alone and records how long it took from launch to end.
class TimedDevice final : public gpu::Device {
 public:
  struct Total {
    size_t launches = 0;
    size_t jobs = 0;
    double seconds = 0;
  };

  bool timing = false;
  /// While this is set, nothing is copied or run, and every answer is "valid". That leaves only the host's
  /// time.
  bool answers_at_once = false;
  std::map<gpu::Kernel, Total> totals;

  explicit TimedDevice(std::unique_ptr<gpu::Device> device) : device_(std::move(device)) {}

  gpu::DeviceInfo info() const override { return device_->info(); }
  gpu::Buffer allocate(size_t bytes) override { return device_->allocate(bytes); }
  void* allocate_pinned(size_t bytes) override { return device_->allocate_pinned(bytes); }
  void upload(size_t stream, gpu::Buffer to, size_t offset, const void* pinned, size_t bytes) override {
    if (answers_at_once) {
      last_tag_ = static_cast<const JobBlock*>(pinned)->tag[0];
    } else {
      device_->upload(stream, to, offset, pinned, bytes);
    }
  }
  void download(size_t stream, void* pinned, gpu::Buffer from, size_t bytes) override {
    if (answers_at_once) {
      std::fill_n(static_cast<u32*>(pinned), bytes / sizeof(u32), last_tag_ + ANSWER_VALID);
    } else {
      device_->download(stream, pinned, from, bytes);
    }
  }
  bool is_idle(size_t stream) override { return device_->is_idle(stream); }

  void launch(size_t stream, gpu::Kernel kernel, const gpu::KernelArguments& arguments,
              size_t work_groups) override {
    if (answers_at_once) return;
    if (timing) wait_for_all_streams();
    const auto start = std::chrono::steady_clock::now();
    device_->launch(stream, kernel, arguments, work_groups);
    if (!timing) return;
    wait_for_all_streams();
    Total& total = totals[kernel];
    total.seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    total.jobs += arguments.count;
    ++total.launches;
  }

 private:
  void wait_for_all_streams() {
    for (size_t stream = 0; stream < gpu::stream_count; ++stream) {
      gpu::wait_until_idle(*device_, stream, std::chrono::minutes(1));
    }
  }

  std::unique_ptr<gpu::Device> device_;
  u32 last_tag_ = 0;
};

}  // namespace v2xauth::gpu_check
