#if defined(__x86_64__)

#include <immintrin.h>

#include "crypto/ec/lanes/target.hpp"
#include "crypto/ec/mulx_arithmetic.hpp"

V2XAUTH_BEGIN_TARGET("avx2,bmi2")

#include "crypto/ec/lanes/avx2.hpp"
#include "crypto/ec/lanes/lane_engine.hpp"

namespace v2xauth::crypto::ec {

std::unique_ptr<Engine> make_avx2_engine(Curve curve) {
  return lanes::make_lane_engine<lanes::Avx2, MulxArithmetic>(curve);
}

}  // namespace v2xauth::crypto::ec

V2XAUTH_END_TARGET

#endif
