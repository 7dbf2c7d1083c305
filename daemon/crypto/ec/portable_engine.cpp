#include "crypto/ec/lanes/lane_engine.hpp"
#include "crypto/ec/lanes/portable.hpp"

namespace v2xauth::crypto::ec {

std::unique_ptr<Engine> make_portable_engine(Curve curve) {
  if (curve == Curve::nist_p256)
    return std::make_unique<lanes::LaneEngine<lanes::Portable, Group<NistP256, PortableArithmetic>>>();
  return make_scalar_engine<PortableArithmetic>(curve);
}

}  // namespace v2xauth::crypto::ec
