#include "tests/crypto/lanes/ifma_model.hpp"
#include "tests/crypto/lanes/probe_of.hpp"

namespace v2xauth::test {

std::unique_ptr<LaneProbe> make_ifma_model_probe() {
  return std::make_unique<ProbeOfAllCurves<crypto::Instructions::portable, IfmaModel>>();
}

}  // namespace v2xauth::test
