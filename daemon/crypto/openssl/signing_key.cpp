#include "crypto/openssl/signing_key.hpp"

#include <openssl/core_names.h>
#include <openssl/pem.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "crypto/openssl/curves.hpp"

namespace v2xauth::crypto {
namespace {

using openssl::parameter;
using openssl::require;

Curve curve_of(const EVP_PKEY* key) {
  std::array<char, 32> name{};
  if (key != nullptr && EVP_PKEY_get_group_name(key, name.data(), name.size(), nullptr) == 1) {
    for (const Curve curve : all_curves) {
      if (OBJ_sn2nid(name.data()) == EC_GROUP_get_curve_name(openssl::group_of(curve))) return curve;
    }
  }
  throw Error("not an unencrypted private key on P-256, P-384, brainpoolP256r1 or brainpoolP384r1");
}

}  // namespace

SigningKey::SigningKey(EVP_PKEY* key) : key_(key, EVP_PKEY_free), public_key_{.curve = curve_of(key)} {
  context_.reset(EVP_PKEY_CTX_new_from_pkey(nullptr, key, nullptr), EVP_PKEY_CTX_free);
  require(context_ && EVP_PKEY_sign_init(context_.get()) == 1, "start signing");
  public_key_.x = openssl::from_integer(curve(), parameter(key, OSSL_PKEY_PARAM_EC_PUB_X).get());
  public_key_.y = openssl::from_integer(curve(), parameter(key, OSSL_PKEY_PARAM_EC_PUB_Y).get());
}

SigningKey SigningKey::generate(Curve curve) {
  return SigningKey(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", std::string(name_of(curve)).c_str()));
}

SigningKey SigningKey::from_file(ByteView content) {
  constexpr uint8_t der_sequence = 0x30;
  if (const uint8_t* der = content.data(); !content.empty() && content[0] == der_sequence) {
    if (EVP_PKEY* const key = d2i_AutoPrivateKey(nullptr, &der, static_cast<long>(content.size())))
      return SigningKey(key);
  }
  const SecretBytes pem = as_secret_text(content);
  const Handle<BIO, BIO_free> input(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
  return SigningKey(input ? PEM_read_bio_PrivateKey(input.get(), nullptr, openssl::no_password, nullptr)
                          : nullptr);
}

SecretBytes SigningKey::to_pem() const { return openssl::private_pem(key_.get()); }

PublicKey SigningKey::compressed_key() const {
  const bool is_odd = (bytes_of(curve(), public_key_.y).back() & 1) != 0;
  return {.x = public_key_.x,
          .curve = curve(),
          .form = is_odd ? PublicKey::Form::odd_y : PublicKey::Form::even_y};
}

EcdsaJob SigningKey::sign(const CurveNumber& digest) const {
  if (const size_t size = number_bytes(curve()); token_) {
    const Bytes both = token_->sign(bytes_of(curve(), digest));
    if (both.size() != 2 * size) throw Error("the token's key is not on " + std::string(name_of(curve())));
    return {public_key_, digest, to_curve_number(curve(), ByteView(both).first(size)),
            to_curve_number(curve(), ByteView(both).last(size))};
  }
  std::array<uint8_t, openssl::der_signature_bytes> der{};
  size_t length = der.size();
  require(EVP_PKEY_sign(context_.get(), der.data(), &length, digest.data(), number_bytes(curve())) == 1,
          "sign");
  const uint8_t* cursor = der.data();
  const Handle<ECDSA_SIG, ECDSA_SIG_free> signature(
      d2i_ECDSA_SIG(nullptr, &cursor, static_cast<long>(length)));
  require(signature != nullptr, "read its own signature");
  return {public_key_, digest, openssl::from_integer(curve(), ECDSA_SIG_get0_r(signature.get())),
          openssl::from_integer(curve(), ECDSA_SIG_get0_s(signature.get()))};
}

SigningKey SigningKey::derived(Curve curve, ByteView base, ByteView expansion, ByteView factor,
                               ByteView addend) {
  const EC_GROUP* group = openssl::group_of(curve);
  const BIGNUM* order = EC_GROUP_get0_order(group);
  BN_MONT_CTX* mod_order = EC_GROUP_get_mont_data(group);
  const Handle<BN_CTX, BN_CTX_free> scratch(BN_CTX_secure_new());
  // These are the calls with which OpenSSL's own signing avoids branches on a secret.
  const auto reduced = [&](ByteView bytes) {
    openssl::Integer number = openssl::to_integer(bytes);
    BN_set_flags(number.get(), BN_FLG_CONSTTIME);
    require(scratch && BN_from_montgomery(number.get(), number.get(), mod_order, scratch.get()) == 1 &&
                BN_to_montgomery(number.get(), number.get(), mod_order, scratch.get()) == 1,
            "reduce a number");
    return number;
  };
  const openssl::Integer secret = reduced(base);
  const openssl::Integer multiplier = reduced(factor);
  const Handle<EC_POINT, EC_POINT_free> point(EC_POINT_new(group));
  Bytes encoded(1 + 2 * number_bytes(curve));
  require(BN_mod_add_quick(secret.get(), secret.get(), reduced(expansion).get(), order) == 1 &&
              BN_to_montgomery(multiplier.get(), multiplier.get(), mod_order, scratch.get()) == 1 &&
              BN_mod_mul_montgomery(secret.get(), secret.get(), multiplier.get(), mod_order, scratch.get()) ==
                  1 &&
              BN_mod_add_quick(secret.get(), secret.get(), reduced(addend).get(), order) == 1 && point &&
              EC_POINT_mul(group, point.get(), secret.get(), nullptr, nullptr, scratch.get()) == 1 &&
              EC_POINT_point2oct(group, point.get(), POINT_CONVERSION_UNCOMPRESSED, encoded.data(),
                                 encoded.size(), scratch.get()) == encoded.size(),
          "derive a private key");
  return SigningKey(openssl::make_key(curve, encoded, secret.get()).release());
}

SigningKey SigningKey::reconstructed(const Bytes32& factor, const SigningKey& issuer) const {
  const auto secret_of = [&](const SigningKey& key) {
    return Secret<CurveNumber>(
        openssl::from_integer(curve(), parameter(key.key_.get(), OSSL_PKEY_PARAM_PRIV_KEY).get()));
  };
  return derived(curve(), bytes_of(curve(), secret_of(*this)), {}, factor,
                 bytes_of(curve(), secret_of(issuer)));
}

}  // namespace v2xauth::crypto
