#pragma once

#include <map>
#include <set>

#include "base/bytes.hpp"
#include "gpu/device.hpp"

namespace v2xauth::gpu_check {

/// Wraps a simulator, which is too slow for the whole workload. The host runs everything, and the simulator
/// repeats the first work group of each kernel's first launch, which throws Error if the two results differ.
class SamplingDevice final : public gpu::Device {
 public:
  explicit SamplingDevice(std::unique_ptr<gpu::Device> simulator) : simulator_(std::move(simulator)) {}

  size_t kernels_sampled() const { return sampled_.size(); }

  gpu::DeviceInfo info() const override { return host_->info(); }
  gpu::Buffer allocate(size_t bytes) override;
  void* allocate_pinned(size_t bytes) override { return host_->allocate_pinned(bytes); }
  void upload(size_t stream, gpu::Buffer to, size_t offset, const void* pinned, size_t bytes) override {
    host_->upload(stream, to, offset, pinned, bytes);
  }
  void download(size_t stream, void* pinned, gpu::Buffer from, size_t bytes) override {
    host_->download(stream, pinned, from, bytes);
  }
  void launch(size_t stream, gpu::Kernel kernel, const gpu::KernelArguments& arguments,
              size_t work_groups) override;
  bool is_idle(size_t /*stream*/) override { return true; }

 private:
  struct Copy {
    gpu::Buffer on_simulator;
    std::span<uint8_t> pinned;
  };

  // Both return the contents of the kernel's buffers, concatenated.
  Bytes host_memory(const gpu::KernelArguments& arguments);
  Bytes memory_after_simulating(gpu::Kernel kernel, const gpu::KernelArguments& arguments);

  std::unique_ptr<gpu::Device> host_ = gpu::open_host_device();
  std::unique_ptr<gpu::Device> simulator_;
  std::map<gpu::Buffer, Copy> copies_;
  std::set<gpu::Kernel> sampled_;
};

}  // namespace v2xauth::gpu_check
