#include "schemes/dot2/trust/certificate.hpp"

#include "base/format_detail.hpp"
#include "crypto/curve_facts.hpp"
#include "crypto/hash/hash.hpp"

namespace v2xauth::dot2 {
namespace {

using crypto::CurveNumber;
using crypto::PublicKey;

template <class Id>
Id end_of(Curve curve, const CurveNumber& hash) {
  Id id{};
  const ByteView end = crypto::bytes_of(curve, hash).last(id.size());
  std::copy(end.begin(), end.end(), id.begin());
  return id;
}

wire::Certificate read_fields(ByteView canonical) {
  Reader in(canonical);
  return wire::read_certificate(in);
}

std::optional<PublicKey> key_at(const wire::CurvePoint& point) {
  using Form = wire::CurvePoint::Form;
  if (point.form == Form::x_only) return std::nullopt;
  return PublicKey{.x = crypto::to_curve_number(point.curve, point.x),
                   .curve = point.curve,
                   .form = point.form == Form::odd_y ? PublicKey::Form::odd_y : PublicKey::Form::even_y};
}

}  // namespace

HashedId8 hashed_id8(ByteView canonical, Curve key_curve) {
  return end_of<HashedId8>(key_curve, crypto::hash_for(key_curve, canonical));
}

HashedId8 id_of(const wire::Certificate& certificate) {
  return hashed_id8(wire::canonical_encoding(certificate), certificate.key.curve);
}

Detail describe(const Certificate& certificate) {
  if (certificate.fields().issuing.empty()) return "the certificate";
  return Detail("authority ") += hex_detail(certificate.id());
}

Certificate::Certificate(Bytes canonical)
    : canonical_(std::move(canonical)),
      fields_(read_fields(canonical_)),
      hash_(crypto::hash_for(fields_.key.curve, canonical_)),
      id_(end_of<HashedId8>(fields_.key.curve, hash_)) {
  if (fields_.implicit) {
    signature_state = SignatureState::valid;
  } else {
    key_ = key_at(fields_.key);
  }
}

const std::vector<HashedId10>& Certificate::aliases() const {
  if (!aliases_.empty()) return aliases_;
  if (fields_.implicit) return aliases_ = {end_of<HashedId10>(fields_.key.curve, hash_)};

  const Curve curve = fields_.signature.curve();
  const CurveNumber r =
      crypto::reduced_mod_order(curve, crypto::to_curve_number(curve, fields_.signature.r.x));
  const CurveNumber s = crypto::to_curve_number(curve, fields_.signature.s);
  for (const std::optional<CurveNumber>& other_r : {std::optional(r), crypto::plus_order(curve, r)}) {
    if (!other_r) continue;
    for (const CurveNumber& other_s : {s, crypto::negated_mod_order(curve, s)}) {
      // A canonical certificate ends with the signature's r and s.
      Bytes twin(canonical_.begin(), canonical_.end() - static_cast<ptrdiff_t>(2 * number_bytes(curve)));
      append(twin, crypto::bytes_of(curve, *other_r));
      append(twin, crypto::bytes_of(curve, other_s));
      aliases_.push_back(end_of<HashedId10>(fields_.key.curve, crypto::hash_for(fields_.key.curve, twin)));
    }
  }
  return aliases_;
}

bool Certificate::is_known_as(ByteView id) const {
  return std::any_of(aliases().begin(), aliases().end(), [&](const HashedId10& alias) {
    return same_bytes(ByteView(alias).last(id.size()), id);
  });
}

const std::optional<PublicKey>& Certificate::key() const {
  if (!key_ && fields_.implicit && issuer) key_ = key_under(*issuer);
  return key_;
}

std::optional<PublicKey> Certificate::key_under(const Certificate& authority) const {
  const std::optional<PublicKey> point = key_at(fields_.key);
  if (!point || authority.fields_.implicit || !authority.key_ || has_384_bits(authority.key_->curve))
    return std::nullopt;
  const Curve curve = authority.key_->curve;
  const CurveNumber factor = signed_digest(curve, fields_.to_be_signed, authority.hash_);
  return implicit_key(*point, to_bytes32(crypto::bytes_of(curve, factor)), *authority.key_);
}

crypto::EcdsaJob Certificate::signature_job() const {
  const PublicKey& signing_key = (is_anchor ? *this : *issuer).key().value();
  const Curve curve = signing_key.curve;
  const CurveNumber digest =
      signed_digest(curve, fields_.to_be_signed, is_anchor ? crypto::hash_for(curve, {}) : issuer->hash_);
  return dot2::signature_job(signing_key, digest, fields_.signature);
}

using crypto::CurveNumber;

CurveNumber signed_digest(Curve curve, ByteView to_be_signed, const CurveNumber& signer_hash) {
  const CurveNumber data_hash = crypto::hash_for(curve, to_be_signed);
  std::array<uint8_t, 2 * sizeof(CurveNumber)> both;
  std::copy(data_hash.begin(), data_hash.end(), both.begin());
  std::copy(signer_hash.begin(), signer_hash.end(),
            both.begin() + static_cast<ptrdiff_t>(number_bytes(curve)));
  return crypto::hash_for(curve, ByteView(both).first(2 * number_bytes(curve)));
}

crypto::EcdsaJob signature_job(const crypto::PublicKey& key, const CurveNumber& digest,
                               const wire::Signature& signature) {
  const Curve curve = key.curve;
  if (signature.curve() != curve) return {key, digest};
  // The packet carries the x coordinate of the point R, which must be reduced modulo n to give r.
  return {key, digest, crypto::reduced_mod_order(curve, crypto::to_curve_number(curve, signature.r.x)),
          crypto::to_curve_number(curve, signature.s)};
}

}  // namespace v2xauth::dot2
