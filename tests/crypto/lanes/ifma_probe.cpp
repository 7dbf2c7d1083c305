#if defined(__x86_64__)

#include <immintrin.h>

#include "crypto/ec/lanes/target.hpp"
#include "tests/crypto/lanes/probe.hpp"

V2XAUTH_BEGIN_TARGET("avx512f,avx512dq,avx512ifma,bmi2")

#include "crypto/ec/lanes/ifma.hpp"
#include "tests/crypto/lanes/probe_of.hpp"

namespace v2xauth::test {

std::unique_ptr<LaneProbe> make_ifma_probe() {
  return std::unique_ptr<LaneProbe>(new ProbeOfAllCurves<crypto::Instructions::ifma, crypto::lanes::Ifma>());
}

}  // namespace v2xauth::test

V2XAUTH_END_TARGET

#endif
