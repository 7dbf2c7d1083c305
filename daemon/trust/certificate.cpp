#include "trust/certificate.hpp"

#include <utility>

#include "crypto/hash.hpp"
#include "crypto/p256/keys.hpp"
#include "trust/dot2_signature.hpp"

namespace v2xauth::trust {
namespace {

HashedId8 last_eight(ByteView hash) {
  HashedId8 id{};
  std::copy(hash.end() - sizeof id, hash.end(), id.begin());
  return id;
}

wire::Certificate read_fields(ByteView canonical) {
  Reader in(canonical);
  return wire::read_certificate(in);
}

std::optional<crypto::PublicKey> p256_key(const wire::Certificate& fields) {
  using Form = wire::CurvePoint::Form;
  const wire::CurvePoint& point = fields.key;
  if (fields.implicit || point.curve != wire::Curve::nist_p256 || point.form == Form::x_only) {
    return std::nullopt;
  }
  return crypto::p256::decompress(to_bytes32(point.x), point.form == Form::odd_y);
}

}  // namespace

HashedId8 hashed_id8(ByteView canonical, wire::Curve key_curve) {
  if (wire::has_384_bits(key_curve)) return last_eight(crypto::sha384(canonical));
  return last_eight(crypto::sha256(canonical));
}

Certificate::Certificate(Bytes canonical)
    : canonical_(std::move(canonical)),
      fields_(read_fields(canonical_)),
      hash_(crypto::sha256(canonical_)),
      id_(hashed_id8(canonical_, fields_.key.curve)) {}

const std::optional<crypto::PublicKey>& Certificate::key() const {
  if (!std::exchange(key_derived_, true)) key_ = p256_key(fields_);
  return key_;
}

crypto::EcdsaJob Certificate::signature_job() const {
  const Certificate& signer = is_anchor ? *this : *issuer;
  const Bytes32 digest = signed_digest(fields_.to_be_signed, is_anchor ? crypto::sha256({}) : signer.hash_);
  return trust::signature_job(signer.key().value(), digest, fields_.signature);
}

}  // namespace v2xauth::trust
