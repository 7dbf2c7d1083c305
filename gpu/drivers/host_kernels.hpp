#pragma once

#include "gpu/device.hpp"

namespace v2xauth::gpu {

/// Runs a kernel's work items one after another. `buffers` is KernelArguments::buffers as addresses.
void run_kernel_on_host(Kernel kernel, const std::array<void*, 5>& buffers, uint32_t first, uint32_t count,
                        size_t work_items);

}  // namespace v2xauth::gpu
