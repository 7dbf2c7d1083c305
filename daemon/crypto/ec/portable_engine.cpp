#include "crypto/ec/portable_arithmetic.hpp"
#include "crypto/ec/scalar_engine.hpp"

namespace v2xauth::crypto::ec {

std::unique_ptr<Engine> make_portable_engine(Curve curve) {
  return make_scalar_engine<PortableArithmetic>(curve);
}

}  // namespace v2xauth::crypto::ec
