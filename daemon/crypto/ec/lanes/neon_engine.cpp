#if defined(__aarch64__)

#include "crypto/ec/aarch64_arithmetic.hpp"
#include "crypto/ec/lanes/lane_engine.hpp"
#include "crypto/ec/lanes/neon.hpp"

namespace v2xauth::crypto::ec {

std::unique_ptr<Engine> make_neon_engine(Curve curve) {
  return lanes::make_lane_engine<lanes::Neon, Aarch64Arithmetic>(curve);
}

}  // namespace v2xauth::crypto::ec

#endif
