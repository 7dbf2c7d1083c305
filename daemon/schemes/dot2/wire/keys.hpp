#pragma once

#include <initializer_list>

#include "base/reader.hpp"
#include "crypto/curve.hpp"

/// Keys, signatures and curve points of IEEE 1609.2. Every view points into the bytes that were read.
namespace v2xauth::dot2::wire {

using crypto::HashAlgorithm;

/// An EccP256CurvePoint or EccP384CurvePoint.
struct CurvePoint {
  enum class Form : uint8_t { x_only, fill, even_y, odd_y, uncompressed };

  Curve curve = Curve::nist_p256;
  /// As sent, and as it must be hashed.
  Form form = Form::x_only;
  Form canonical_form = Form::x_only;
  ByteView x;
  /// The point as sent. On a 384-bit curve this starts with the length of the open type around it, which
  /// also counts `bytes_after`.
  ByteView encoding;
  size_t bytes_after = 0;

  bool is_canonical() const { return form == canonical_form; }
  /// Empty unless it was sent whole. Signatures cover its parity at most.
  ByteView y() const { return form == Form::uncompressed ? encoding.last(x.size()) : ByteView(); }
};

struct Signature {
  CurvePoint r;
  ByteView s;

  Curve curve() const { return r.curve; }
};

HashAlgorithm read_hash_algorithm(Reader& in);
Signature read_signature(Reader& in);
CurvePoint read_verification_key(Reader& in);
/// It lies on the issuer's curve, which the certificate does not name. The result says P-256.
CurvePoint read_reconstruction_value(Reader& in);
CurvePoint read_public_encryption_key(Reader& in);

/// `encoding` with each of `points` in canonical form: keys compressed, and a signature's r as x alone.
/// The points lie inside it, in order; one that is absent is passed over.
void write_with_canonical_points(ByteView encoding, std::initializer_list<CurvePoint> points,
                                 Bytes& canonical);

}  // namespace v2xauth::dot2::wire
