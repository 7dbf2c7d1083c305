#pragma once

#include <openssl/bn.h>

#include <memory>

#include "crypto/job.hpp"

namespace v2xauth::test {

/// OpenSSL's integers with operators, as a reference that shares no code with the product.
class Big {
 public:
  Big(uint64_t value = 0) { BN_set_word(get(), value); }
  explicit Big(ByteView big_endian) {
    BN_bin2bn(big_endian.data(), static_cast<int>(big_endian.size()), get());
  }
  explicit Big(const BIGNUM* number) { BN_copy(get(), number); }

  static Big power_of_two(int exponent) {
    Big result;
    BN_set_bit(result.get(), exponent);
    return result;
  }

  BIGNUM* get() const { return number_.get(); }
  bool is_odd() const { return BN_is_odd(get()) != 0; }
  crypto::CurveNumber bytes(Curve curve = Curve::nist_p256) const {
    crypto::CurveNumber bytes{};
    if (BN_is_negative(get()) != 0 ||
        BN_bn2binpad(get(), bytes.data(), static_cast<int>(number_bytes(curve))) < 0) {
      throw std::range_error("it does not fit the curve");
    }
    return bytes;
  }

  Big operator+(const Big& b) const { return apply(BN_add, get(), b.get()); }
  Big operator-(const Big& b) const { return apply(BN_sub, get(), b.get()); }
  Big operator*(const Big& b) const { return apply(BN_mul, get(), b.get(), context()); }
  /// Never negative.
  Big operator%(const Big& b) const { return apply(BN_nnmod, get(), b.get(), context()); }
  Big inverse(const Big& modulus) const { return apply(BN_mod_inverse, get(), modulus.get(), context()); }
  bool operator==(const Big& b) const { return BN_cmp(get(), b.get()) == 0; }
  bool operator<(const Big& b) const { return BN_cmp(get(), b.get()) < 0; }

  static BN_CTX* context() {
    static const std::shared_ptr<BN_CTX> shared(BN_CTX_new(), BN_CTX_free);
    return shared.get();
  }

 private:
  template <class Function, class... Arguments>
  static Big apply(Function function, Arguments... arguments) {
    Big result;
    if (!function(result.get(), arguments...)) throw std::domain_error("OpenSSL's arithmetic failed");
    return result;
  }

  std::shared_ptr<BIGNUM> number_{BN_new(), BN_free};
};

}  // namespace v2xauth::test
