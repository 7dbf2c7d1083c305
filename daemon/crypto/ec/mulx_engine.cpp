#if defined(__x86_64__)

#include "crypto/ec/mulx_arithmetic.hpp"
#include "crypto/ec/scalar_engine.hpp"

namespace v2xauth::crypto::ec {

std::unique_ptr<Engine> make_mulx_engine(Curve curve) { return make_scalar_engine<MulxArithmetic>(curve); }

}  // namespace v2xauth::crypto::ec

#endif
