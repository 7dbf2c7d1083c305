#if defined(__x86_64__)

#include <immintrin.h>

#include "crypto/ec/mulx_arithmetic.hpp"
#include "crypto/lanes/target.hpp"

V2XAUTH_BEGIN_TARGET("avx512f,avx512ifma,bmi2")

#include "crypto/lanes/ifma.hpp"
#include "crypto/lanes/lane_engine.hpp"

namespace v2xauth::crypto::ec {

std::unique_ptr<Engine> make_ifma_engine() {
  return std::unique_ptr<Engine>(new lanes::LaneEngine<lanes::Ifma, MulxArithmetic>());
}

}  // namespace v2xauth::crypto::ec

V2XAUTH_END_TARGET

#endif
