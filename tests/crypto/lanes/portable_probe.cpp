#include "crypto/ec/lanes/portable.hpp"
#include "tests/crypto/lanes/probe_of.hpp"

namespace v2xauth::test {

std::unique_ptr<LaneProbe> make_portable_probe() {
  return std::make_unique<ProbeOf<crypto::Instructions::portable, crypto::lanes::Portable>>();
}

}  // namespace v2xauth::test
