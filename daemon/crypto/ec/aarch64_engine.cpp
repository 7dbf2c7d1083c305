#if defined(__aarch64__)

#include "crypto/ec/aarch64_arithmetic.hpp"
#include "crypto/ec/scalar_engine.hpp"

namespace v2xauth::crypto::ec {

std::unique_ptr<Engine> make_aarch64_engine(Curve curve) {
  return make_scalar_engine<Aarch64Arithmetic>(curve);
}

}  // namespace v2xauth::crypto::ec

#endif
