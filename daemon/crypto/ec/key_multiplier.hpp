#pragma once

#include "crypto/ec/table_builder.hpp"

namespace v2xauth::crypto::ec {

/// scalar * (factor * point + issuer) is (scalar * factor) * point + scalar * issuer, so an implicit key need
/// never be reconstructed. Returns scalar * factor mod n.
template <class G>
typename G::Element times_factor(const typename G::Element& scalar, const PublicKey& key) {
  using S = typename G::Scalars;
  using Element = typename G::Element;
  Element factor{};
  if constexpr (Element::bits == 256)
    factor = reduce_once(Element::from_bytes(key.factor), 0, S::modulus.value);
  return S::multiply(S::from_plain(scalar), factor);
}

/// Fixed-window scalar multiplication, for keys that have no precomputed table.
template <class G>
class KeyMultiplier {
 public:
  using Element = typename G::Element;

  /// scalar * key, for a scalar from 1 to n - 1. The result is infinity if, and only if, the key is invalid.
  /// `issuer` is the table of an implicit key's issuer, if there is one.
  typename G::Jacobian multiply(const PublicKey& key, const Element& scalar, const Table& issuer = {}) {
    typename G::Jacobian sum;
    if (!read_points(key, issuer.entries == nullptr)) return sum;
    builder_.build(points_, shape, 1, multiples_);
    std::array<OddDigits<typename G::Parameters>, 2> digits = {{{scalar, shape}, {scalar, shape}}};
    if (key.is_implicit) digits[0] = {times_factor<G>(scalar, key), shape};

    for (size_t row = shape.rows(); row-- > 0;) {
      for (size_t point = 0; point < points_.size(); ++point) {
        const auto digit = digits[point][row];
        G::add_in_place(sum,
                        G::negated_if(digit.negative, multiples_[point * shape.row_size() + digit.column]));
      }
      for (unsigned bit = 0; row > 0 && bit < shape.window; ++bit) G::double_in_place(sum);
    }
    if (key.is_implicit && issuer.entries != nullptr) add_multiple<G>(sum, issuer, scalar);
    return sum;
  }

  std::optional<typename G::Affine> point_of(const PublicKey& key) {
    if (!key.is_implicit) return read_points(key, false) ? std::optional(points_[0]) : std::nullopt;
    const typename G::Jacobian point = multiply(key, {1});
    return point.z.is_zero() ? std::nullopt : std::optional(G::to_affine(point));
  }

 private:
  static constexpr TableShape shape{5, Element::bits};

  /// Sets `points_` to the key's point and, if it has one that is wanted, its issuer's. False if either is
  /// invalid.
  bool read_points(const PublicKey& key, bool with_issuer) {
    using Form = PublicKey::Form;
    points_.clear();
    const auto add = [&](const std::optional<typename G::Affine>& point) {
      if (point) points_.push_back(*point);
      return point.has_value();
    };
    const Element x = Element::from_bytes(key.x);
    if (!add(key.form == Form::whole ? G::point_at(x, Element::from_bytes(key.y))
                                     : G::decompress(x, key.form == Form::odd_y))) {
      return false;
    }
    if constexpr (Element::bits == 256) {
      if (key.is_implicit)
        return !with_issuer || add(G::decompress(Element::from_bytes(key.issuer_x), key.issuer_y_is_odd));
    }
    return !key.is_implicit;
  }

  std::vector<typename G::Affine> points_;
  std::array<typename G::Affine, 2 * shape.row_size()> multiples_;
  TableBuilder<G> builder_;
};

}  // namespace v2xauth::crypto::ec
