#include "gpu/device.hpp"

static thread_local uint32_t host_work_item;

#include "gpu/kernels/cga.h"
#include "gpu/kernels/dkema.h"
#include "gpu/kernels/ecdsa.h"
#include "gpu/kernels/rapid.h"
#include "gpu/kernels/rsa.h"

namespace v2xauth::gpu {
namespace {

constexpr std::array ecdsa_kernels = {
    p256_prepare_scalars, brainpool_prepare_scalars, p256_prepare_keys,      brainpool_prepare_keys,
    p256_verify_known,    brainpool_verify_known,    p256_verify_first_seen, brainpool_verify_first_seen,
    p256_build_tables,    brainpool_build_tables};
constexpr std::array keyed_kernels = {rapid_verify, rapid_multiply,  rapid_half_roots,  rapid_join_roots,
                                      hmac_verify,  dkema_verify,    dkema_absorb,      dkema_reduce,
                                      rsa_verify,   cga_search_sha1, cga_search_sha256, cga_search_sha512};
static_assert(ecdsa_kernels.size() == ecdsa_kernel_count &&
              ecdsa_kernel_count + keyed_kernels.size() == kernel_names.size());

}  // namespace

void run_kernel_on_host(Kernel kernel, const std::array<void*, 5>& buffers, uint32_t first, uint32_t count,
                        size_t work_items) {
  const auto place = static_cast<size_t>(kernel);
  // Run backwards, so that a kernel which depends on the order of its work items fails here too.
  for (size_t item = work_items; item-- > 0;) {
    host_work_item = static_cast<uint32_t>(item);
    if (is_keyed(kernel)) {
      keyed_kernels.at(place - ecdsa_kernel_count)(
          static_cast<u32*>(buffers[0]), static_cast<Number*>(buffers[1]), static_cast<u32*>(buffers[2]),
          static_cast<Number*>(buffers[3]), static_cast<Number*>(buffers[4]), first, count);
    } else {
      ecdsa_kernels.at(place)(static_cast<const JobBlock*>(buffers[0]),
                              static_cast<PreparedBlock*>(buffers[1]), static_cast<u32*>(buffers[2]),
                              static_cast<Affine*>(buffers[3]), static_cast<Jacobian*>(buffers[4]), first,
                              count);
    }
  }
}

}  // namespace v2xauth::gpu
