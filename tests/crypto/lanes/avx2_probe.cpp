#if defined(__x86_64__)

#include <immintrin.h>

#include "crypto/ec/lanes/target.hpp"
#include "tests/crypto/lanes/probe.hpp"

V2XAUTH_BEGIN_TARGET("avx2,bmi2")

#include "crypto/ec/lanes/avx2.hpp"
#include "tests/crypto/lanes/probe_of.hpp"

namespace v2xauth::test {

std::unique_ptr<LaneProbe> make_avx2_probe() {
  return std::unique_ptr<LaneProbe>(new ProbeOfAllCurves<crypto::Instructions::avx2, crypto::lanes::Avx2>());
}

}  // namespace v2xauth::test

V2XAUTH_END_TARGET

#endif
