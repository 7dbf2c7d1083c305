#pragma once

#include <algorithm>
#include <cstring>

#include "base/bytes.hpp"
#include "base/handle.hpp"
#include "base/memory/salted_hash.hpp"
#include "crypto/curve.hpp"

namespace v2xauth::crypto {

/// A big-endian number in the first number_bytes() bytes of its curve. The rest are zero.
using CurveNumber = std::array<uint8_t, 48>;

/// Pads a short number with leading zeros. Cuts a long one to its leftmost bytes, as ECDSA does a digest.
inline CurveNumber to_curve_number(Curve curve, ByteView bytes) {
  CurveNumber number{};
  if (bytes.size() == sizeof(Bytes32) && !has_384_bits(curve)) {  // A copy of fixed length needs no call.
    std::memcpy(number.data(), bytes.data(), sizeof(Bytes32));
    return number;
  }
  const size_t size = std::min(bytes.size(), number_bytes(curve));
  std::copy_n(bytes.begin(), size, number.begin() + static_cast<ptrdiff_t>(number_bytes(curve) - size));
  return number;
}

inline ByteView bytes_of(Curve curve, const CurveNumber& number) {
  return {number.data(), number_bytes(curve)};
}

/// A key as a certificate gives it. Back ends decompress and validate the point, so that the thread which
/// reads packets does no curve arithmetic.
struct PublicKey {
  enum class Form : uint8_t { whole, even_y, odd_y };

  CurveNumber x{};
  /// Zero unless the form is `whole`.
  CurveNumber y{};
  Curve curve = Curve::nist_p256;
  Form form = Form::whole;

  /// For an implicit (ECQV) certificate, which exists only on 256-bit curves. The key is then
  /// factor * (the point above) + the issuer's point.
  bool is_implicit = false;
  bool issuer_y_is_odd = false;
  Bytes32 issuer_x{};
  Bytes32 factor{};

  bool operator==(const PublicKey& other) const { return std::memcmp(this, &other, sizeof other) == 0; }
};
static_assert(std::has_unique_object_representations_v<PublicKey>);

/// factor * point + issuer, for an explicit issuer's key in compressed form.
inline PublicKey implicit_key(PublicKey point, const Bytes32& factor, const PublicKey& issuer) {
  point.curve = issuer.curve;
  point.is_implicit = true;
  point.issuer_y_is_odd = issuer.form == PublicKey::Form::odd_y;
  std::copy_n(issuer.x.begin(), point.issuer_x.size(), point.issuer_x.begin());
  point.factor = factor;
  return point;
}

/// The issuer's key that an implicit key contains.
inline PublicKey issuer_of(const PublicKey& key) {
  PublicKey issuer{.curve = key.curve,
                   .form = key.issuer_y_is_odd ? PublicKey::Form::odd_y : PublicKey::Form::even_y};
  std::ranges::copy(key.issuer_x, issuer.x.begin());
  return issuer;
}

struct PublicKeyHash {
  SaltedHash salted;

  /// Only certified keys that have made a valid signature are stored, so few can be made to share these
  /// bytes.
  size_t operator()(const PublicKey& key) const {
    std::array<uint64_t, 2> words{};
    std::memcpy(words.data(), &key.x[8], sizeof words[0]);
    std::memcpy(&words[1], key.factor.data(), sizeof words[1]);
    return salted(words[0] ^ words[1]);
  }
};

/// One ECDSA check. It is plain data that points to nothing, so a packet can be freed while a slow back
/// end still holds its jobs. The numbers may be out of range.
struct EcdsaJob {
  PublicKey key;
  CurveNumber digest{};
  CurveNumber r{};
  CurveNumber s{};
  /// False if anyone could have created the key. Such a job cannot get its key a first table.
  bool has_trusted_key = true;
  /// The key is not trusted yet, but may be by the time that the job runs, since its certificate is being
  /// checked. If a trusted job has brought the same key meanwhile, this one counts as trusted too.
  bool awaits_trust = false;
};

/// Zero is "unchecked", so that memory which nobody wrote never reads as a good signature. A key that is
/// not a point of its curve gives `bad_key`, whatever the signature.
enum class Verdict : uint8_t { unchecked, invalid, valid, bad_key };

constexpr Verdict verdict_of(bool is_valid) { return is_valid ? Verdict::valid : Verdict::invalid; }

constexpr std::string_view name_of(Verdict verdict) {
  constexpr std::array<std::string_view, 4> names = {"unchecked", "invalid", "valid", "bad_key"};
  return names.at(static_cast<size_t>(verdict));
}

}  // namespace v2xauth::crypto
