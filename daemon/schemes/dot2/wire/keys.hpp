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
  /// The form that was sent, and the form that is hashed.
  Form form = Form::x_only;
  Form canonical_form = Form::x_only;
  ByteView x;
  /// The point as sent. On a 384-bit curve this starts with the length of the open type around it, which
  /// also counts `bytes_after`.
  ByteView encoding;
  size_t bytes_after = 0;

  bool is_canonical() const { return form == canonical_form; }
  /// Returns y if the point was sent uncompressed. No signature covers more of y than its parity.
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
/// The point lies on the issuer's curve, which the certificate does not name. The result always says P-256.
CurvePoint read_reconstruction_value(Reader& in);
CurvePoint read_public_encryption_key(Reader& in);

/// Copies `encoding` with `points` in canonical form (IEEE 1609.2, clause 6.1.2): keys compressed, and a
/// signature's r as x-only. The points must lie inside `encoding`, in order. Absent points are skipped.
void write_with_canonical_points(ByteView encoding, std::initializer_list<CurvePoint> points,
                                 Bytes& canonical);

}  // namespace v2xauth::dot2::wire
