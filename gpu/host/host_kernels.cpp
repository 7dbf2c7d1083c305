#include "gpu/host/host_kernels.hpp"

static thread_local uint32_t host_work_item;

#include "gpu/kernels/ecdsa.h"

namespace v2xauth::gpu {

void run_kernel_on_host(Kernel kernel, const std::array<void*, 5>& buffers, uint32_t first, uint32_t count,
                        size_t work_items) {
  constexpr std::array kernels = {p256_prepare_scalars,   brainpool_prepare_scalars,   p256_prepare_keys,
                                  brainpool_prepare_keys, p256_verify_known,           brainpool_verify_known,
                                  p256_verify_first_seen, brainpool_verify_first_seen, p256_build_tables,
                                  brainpool_build_tables};
  static_assert(kernels.size() == kernel_names.size());
  // Backwards, so that a kernel which counts on the order of its work items fails here too.
  for (size_t item = work_items; item-- > 0;) {
    host_work_item = static_cast<uint32_t>(item);
    kernels.at(static_cast<size_t>(kernel))(static_cast<const JobBlock*>(buffers[0]),
                                            static_cast<PreparedBlock*>(buffers[1]),
                                            static_cast<u32*>(buffers[2]), static_cast<Affine*>(buffers[3]),
                                            static_cast<Jacobian*>(buffers[4]), first, count);
  }
}

}  // namespace v2xauth::gpu
