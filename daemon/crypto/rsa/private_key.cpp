#include "crypto/rsa/private_key.hpp"

#include <openssl/core_names.h>
#include <openssl/rsa.h>

#include "base/error.hpp"
#include "crypto/openssl/curves.hpp"

namespace v2xauth::crypto::rsa {
namespace {

using openssl::Integer;
using openssl::parameter;
using openssl::require;

class OpenSslRootTaker final : public RootTaker {
 public:
  explicit OpenSslRootTaker(EVP_PKEY* key)
      : context_(EVP_PKEY_CTX_new_from_pkey(nullptr, key, nullptr)),
        hash_(static_cast<size_t>(EVP_PKEY_get_size(key))),
        root_(hash_.size()) {
    require(context_ && EVP_PKEY_sign_init(context_.get()) == 1 &&
                EVP_PKEY_CTX_set_rsa_padding(context_.get(), RSA_NO_PADDING) == 1,
            "start signing");
  }

  size_t best_batch() const override { return 8; }

  void take_roots(std::span<Number> numbers) override {
    for (Number& number : numbers) {
      to_big_endian(number, hash_);
      size_t size = root_.size();
      require(EVP_PKEY_sign(context_.get(), root_.data(), &size, hash_.data(), hash_.size()) == 1, "sign");
      number = from_big_endian(root_);
    }
    explicit_bzero(root_.data(), root_.size());
  }

 private:
  Handle<EVP_PKEY_CTX, EVP_PKEY_CTX_free> context_;
  Bytes hash_;
  Bytes root_;
};

void copy(const Integer& from, Number& to) {
  require(BN_bn2lebinpad(from.get(), reinterpret_cast<uint8_t*>(to.data()), sizeof to) > 0, "give a number");
}

}  // namespace

PrivateKey::PrivateKey(EVP_PKEY* key) : key_(key, EVP_PKEY_free) {
  if (key == nullptr || BN_is_word(parameter(key, OSSL_PKEY_PARAM_RSA_E).get(), public_exponent) == 0)
    throw Error("it holds no RSA private key with the exponent 65537");
}

PrivateKey PrivateKey::generate(size_t bits) {
  return PrivateKey(EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", bits));
}

PrivateKey PrivateKey::from_der(ByteView der) {
  const uint8_t* cursor = der.data();
  return PrivateKey(d2i_PrivateKey(EVP_PKEY_RSA, nullptr, &cursor, static_cast<long>(der.size())));
}

SecretBytes PrivateKey::to_der() const {
  SecretBytes der(static_cast<size_t>(std::max(0, i2d_PrivateKey(get(), nullptr))));
  uint8_t* cursor = der.data();
  require(!der.empty() && i2d_PrivateKey(get(), &cursor) > 0, "encode a private key");
  return der;
}

Bytes PrivateKey::modulus() const {
  const Integer n = parameter(get(), OSSL_PKEY_PARAM_RSA_N);
  Bytes bytes(static_cast<size_t>(BN_num_bytes(n.get())));
  BN_bn2bin(n.get(), bytes.data());
  return bytes;
}

std::unique_ptr<RootTaker> PrivateKey::make_root_taker() const {
  return std::make_unique<OpenSslRootTaker>(get());
}

/// Every number is marked constant-time, so OpenSSL divides and inverts as it does when it makes a key.
PrimeParts PrivateKey::prime_parts() const {
  const Handle<BN_CTX, BN_CTX_free> scratch(BN_CTX_secure_new());
  require(scratch != nullptr, "hold a number");
  const Integer n = parameter(get(), OSSL_PKEY_PARAM_RSA_N);
  const int half_bits = BN_num_bits(n.get()) / 2;
  const std::array primes = {parameter(get(), OSSL_PKEY_PARAM_RSA_FACTOR1),
                             parameter(get(), OSSL_PKEY_PARAM_RSA_FACTOR2)};
  const auto times_power_of_r = [&](const BIGNUM* number, int power, const Integer& modulus, Number& out) {
    const Integer result(BN_secure_new());
    require(result != nullptr, "hold a number");
    BN_set_flags(result.get(), BN_FLG_CONSTTIME);
    require(BN_lshift(result.get(), number, power * half_bits) == 1 &&
                BN_mod(result.get(), result.get(), modulus.get(), scratch.get()) == 1,
            "divide");
    copy(result, out);
  };

  PrimeParts parts;
  for (size_t i = 0; i < parts.size(); ++i) {
    const Integer& prime = primes.at(i);
    const Integer& other = primes.at(1 - i);
    if (BN_num_bits(prime.get()) != half_bits) throw Error("a GPU needs a key of two primes of equal length");
    copy(prime, parts[i].prime);
    times_power_of_r(BN_value_one(), 2, prime, parts[i].r_squared);
    times_power_of_r(BN_value_one(), 3, prime, parts[i].r_cubed);
    copy(parameter(get(), i == 0 ? OSSL_PKEY_PARAM_RSA_EXPONENT1 : OSSL_PKEY_PARAM_RSA_EXPONENT2),
         parts[i].exponent);
    const Integer weight(BN_mod_inverse(nullptr, other.get(), prime.get(), scratch.get()));
    require(weight && BN_mul(weight.get(), weight.get(), other.get(), scratch.get()) == 1, "invert a prime");
    times_power_of_r(weight.get(), 2, n, parts[i].weight);
  }
  return parts;
}

}  // namespace v2xauth::crypto::rsa
