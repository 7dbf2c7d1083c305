#include "schemes/dot2/wire/keys.hpp"

#include "schemes/dot2/wire/coer.hpp"

namespace v2xauth::dot2::wire {
namespace {

using Form = CurvePoint::Form;

Curve read_curve(Reader& in, bool has_extensions) {
  const auto* const facts = std::ranges::find(curve_table, coer::read_choice(in), &CurveFacts::dot2_tag);
  if (facts != curve_table.end() && (has_extensions || !facts->is_dot2_extension)) return facts->curve;
  in.unsupported("unknown curve");
  return Curve::nist_p256;
}

/// Reads a point and then `bytes_after` more, inside an open type if the curve is an extension.
CurvePoint read_point(Reader& in, Curve curve, size_t bytes_after = 0) {
  const ByteView start = in.rest();
  CurvePoint point{.curve = curve, .bytes_after = bytes_after};
  const auto read = [&] {
    const unsigned choice = coer::read_choice(in);
    point.form = point.canonical_form = static_cast<Form>(choice);
    if (point.form == Form::fill || point.form > Form::uncompressed) in.malformed("a curve point has no x");
    point.x = in.take(number_bytes(curve));
    if (point.form == Form::uncompressed) {
      in.skip(number_bytes(curve) - 1);
      point.canonical_form = (in.u8() & 1) != 0 ? Form::odd_y : Form::even_y;
    }
    in.skip(bytes_after);
  };
  if (facts_of(curve).is_dot2_extension) {
    coer::read_open_type(in, read);
  } else {
    read();
  }
  if (in.ok()) point.encoding = start.first(in.since(start).size() - bytes_after);
  return point;
}

}  // namespace

HashAlgorithm read_hash_algorithm(Reader& in) {
  const uint8_t value = in.u8();
  if (value > 1) in.unsupported("unknown hash algorithm");
  return value == 0 ? HashAlgorithm::sha256 : HashAlgorithm::sha384;
}

Signature read_signature(Reader& in) {
  const ByteView start = in.rest();
  const Curve curve = read_curve(in, true);
  Signature signature{.r = read_point(in, curve, number_bytes(curve))};
  signature.r.canonical_form = Form::x_only;
  if (in.ok()) signature.s = in.since(start).last(number_bytes(curve));
  return signature;
}

CurvePoint read_verification_key(Reader& in) { return read_point(in, read_curve(in, true)); }

CurvePoint read_reconstruction_value(Reader& in) { return read_point(in, Curve::nist_p256); }

CurvePoint read_public_encryption_key(Reader& in) {
  if (in.u8() >= 0x80) in.unsupported("unknown symmetric algorithm");
  return read_point(in, read_curve(in, false));
}

void write_with_canonical_points(ByteView encoding, std::initializer_list<CurvePoint> points,
                                 Bytes& canonical) {
  canonical.clear();
  canonical.reserve(encoding.size());
  for (const CurvePoint& point : points) {
    if (point.is_canonical()) continue;
    const auto before = static_cast<size_t>(point.encoding.data() - encoding.data());
    append(canonical, encoding.first(before));
    // The new length is at most 97, so one byte holds it.
    if (facts_of(point.curve).is_dot2_extension) {
      canonical.push_back(static_cast<uint8_t>(1 + point.x.size() + point.bytes_after));
    }
    canonical.push_back(0x80 | static_cast<uint8_t>(point.canonical_form));
    append(canonical, point.x);
    encoding = encoding.subspan(before + point.encoding.size());
  }
  append(canonical, encoding);
}

}  // namespace v2xauth::dot2::wire
