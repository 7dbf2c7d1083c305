#if defined(__x86_64__)

#include <immintrin.h>

#include "crypto/ec/lanes/target.hpp"
#include "crypto/ec/mulx_arithmetic.hpp"

V2XAUTH_BEGIN_TARGET("avx512f,avx512dq,avx512ifma,bmi2")

#include "crypto/ec/lanes/ifma.hpp"
#include "crypto/ec/lanes/lane_engine.hpp"

namespace v2xauth::crypto::ec {

std::unique_ptr<Engine> make_ifma_engine(Curve curve) {
  return lanes::make_lane_engine<lanes::Ifma, MulxArithmetic>(curve);
}

}  // namespace v2xauth::crypto::ec

V2XAUTH_END_TARGET

#endif
