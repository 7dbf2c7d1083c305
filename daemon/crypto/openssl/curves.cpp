#include "crypto/openssl/curves.hpp"

#include <openssl/core_names.h>
#include <openssl/objects.h>
#include <openssl/param_build.h>
#include <openssl/pem.h>

#include "base/error.hpp"

namespace v2xauth::crypto::openssl {
namespace {

using Point = Handle<EC_POINT, EC_POINT_free>;

/// Null if the curve has no such point. `y` is empty in a compressed form.
Point decode(const EC_GROUP* group, PublicKey::Form form, ByteView x, ByteView y = {}) {
  using Form = PublicKey::Form;
  Bytes encoded = {static_cast<uint8_t>(form == Form::whole ? 4 : form == Form::odd_y ? 3 : 2)};
  append(encoded, x);
  append(encoded, y);
  Point point(EC_POINT_new(group));
  require(point != nullptr, "make a point");
  if (EC_POINT_oct2point(group, point.get(), encoded.data(), encoded.size(), nullptr) != 1) return nullptr;
  return point;
}

}  // namespace

void require(bool succeeded, const char* action) {
  if (!succeeded) throw Error(std::string("OpenSSL failed to ") + action);
}

const EC_GROUP* group_of(Curve curve) {
  using Group = Handle<EC_GROUP, EC_GROUP_free>;
  static const auto groups = [] {
    std::array<Group, all_curves.size()> all;
    for (const CurveFacts& facts : curve_table) {
      const int nist_id = EC_curve_nist2nid(facts.name.data());
      all.at(index_of(facts.curve))
          .reset(EC_GROUP_new_by_curve_name(nist_id != NID_undef ? nist_id : OBJ_sn2nid(facts.name.data())));
    }
    return all;
  }();
  const EC_GROUP* group = groups.at(index_of(curve)).get();
  if (group == nullptr) throw Error("this OpenSSL lacks the curve " + std::string(name_of(curve)));
  return group;
}

Integer parameter(const EVP_PKEY* key, const char* name) {
  BIGNUM* number = nullptr;
  require(EVP_PKEY_get_bn_param(key, name, &number) == 1, "give a part of a key");
  BN_set_flags(number, BN_FLG_CONSTTIME);
  return Integer(number);
}

Integer to_integer(ByteView big_endian) {
  Integer integer(BN_bin2bn(big_endian.data(), static_cast<int>(big_endian.size()), nullptr));
  require(integer != nullptr, "make a number");
  return integer;
}

CurveNumber from_integer(Curve curve, const BIGNUM* integer) {
  CurveNumber number{};
  require(BN_bn2binpad(integer, number.data(), static_cast<int>(number_bytes(curve))) >= 0, "write a number");
  return number;
}

Bytes encoded_point(const PublicKey& key) {
  using Form = PublicKey::Form;
  const EC_GROUP* group = group_of(key.curve);
  Point point = decode(group, key.form, bytes_of(key.curve, key.x),
                       key.form == Form::whole ? bytes_of(key.curve, key.y) : ByteView());
  if (!point) return {};

  if (key.is_implicit) {
    const Point issuer = decode(group, key.issuer_y_is_odd ? Form::odd_y : Form::even_y, key.issuer_x);
    if (!issuer) return {};
    Point sum(EC_POINT_new(group));
    require(sum &&
                EC_POINT_mul(group, sum.get(), nullptr, point.get(), to_integer(key.factor).get(), nullptr) ==
                    1 &&
                EC_POINT_add(group, sum.get(), sum.get(), issuer.get(), nullptr) == 1,
            "reconstruct a key");
    if (EC_POINT_is_at_infinity(group, sum.get()) == 1) return {};
    point = std::move(sum);
  }

  Bytes encoded(1 + 2 * number_bytes(key.curve));
  require(EC_POINT_point2oct(group, point.get(), POINT_CONVERSION_UNCOMPRESSED, encoded.data(),
                             encoded.size(), nullptr) == encoded.size(),
          "write a point");
  return encoded;
}

Key make_key(Curve curve, ByteView point, const BIGNUM* secret) {
  const std::string_view name = name_of(curve);
  const Handle<OSSL_PARAM_BLD, OSSL_PARAM_BLD_free> builder(OSSL_PARAM_BLD_new());
  require(builder &&
              OSSL_PARAM_BLD_push_utf8_string(builder.get(), OSSL_PKEY_PARAM_GROUP_NAME, name.data(),
                                              name.size()) == 1 &&
              OSSL_PARAM_BLD_push_octet_string(builder.get(), OSSL_PKEY_PARAM_PUB_KEY, point.data(),
                                               point.size()) == 1 &&
              (secret == nullptr || OSSL_PARAM_BLD_push_BN_pad(builder.get(), OSSL_PKEY_PARAM_PRIV_KEY,
                                                               secret, number_bytes(curve)) == 1),
          "describe a key");
  return key_from("EC", builder.get());
}

SecretBytes private_pem(const EVP_PKEY* key) {
  const Handle<BIO, BIO_free> output(BIO_new(BIO_s_secmem()));
  require(output && PEM_write_bio_PrivateKey(output.get(), key, nullptr, nullptr, 0, nullptr, nullptr) == 1,
          "encode a private key");
  SecretBytes pem(BIO_ctrl_pending(output.get()));
  BIO_read(output.get(), pem.data(), static_cast<int>(pem.size()));
  return pem;
}

Key key_from(const char* type, OSSL_PARAM_BLD* parts) {
  const Handle<OSSL_PARAM, OSSL_PARAM_free> parameters(OSSL_PARAM_BLD_to_param(parts));
  const Handle<EVP_PKEY_CTX, EVP_PKEY_CTX_free> importer(EVP_PKEY_CTX_new_from_name(nullptr, type, nullptr));
  EVP_PKEY* key = nullptr;
  require(parameters && importer && EVP_PKEY_fromdata_init(importer.get()) == 1 &&
              EVP_PKEY_fromdata(importer.get(), &key, EVP_PKEY_KEYPAIR, parameters.get()) == 1,
          "take a key");
  return Key(key);
}

}  // namespace v2xauth::crypto::openssl
