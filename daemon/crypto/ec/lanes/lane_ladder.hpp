#pragma once

#include "crypto/ec/lanes/lane_adder.hpp"

namespace v2xauth::crypto::lanes {

/// The point (x / z^2, twice_y / 2z^3) on P-256 itself, not on the curve of LanePoint. Adding equal or
/// opposite points makes z zero, and z then stays zero.
///
/// x and z have weight 1, and twice_y has weight 2. They stay below R / 4, 1.7p and 6.2p.
template <class L>
struct LaneJacobian {
  using Element = typename L::Element;

  Element x;
  Element twice_y;
  Element z;

  /// `half` is 1 / 2, the z that undoes the scaling of a LanePoint.
  LaneJacobian(const LanePoint<L>& point, const Element& half)
      : x(point.x), twice_y(L::reduced(twice(point.y))), z(half) {}

  void double_in_place() {
    const Element z_squared = L::square(z);
    const Element four_y_squared = L::square(twice_y);
    L::multiply(z, twice_y, z);
    const Element third_of_slope = L::multiply(L::template subtract<1>(x, z_squared), L::add(x, z_squared));
    const Element scaled_x = L::multiply(x, four_y_squared);
    const Element slope = L::reduced(L::add(twice(third_of_slope), third_of_slope));
    const Element scaled_y = L::square(four_y_squared);
    L::square_subtract(x, slope, twice(scaled_x));
    L::multiply_subtract(twice_y, twice(slope), L::template subtract<1>(scaled_x, x), scaled_y);
  }

  void add(const LanePoint<L>& point) {
    const Element twice_z = twice(z);  // On the curve of a LanePoint, this is the z of the same point.
    const Element z_squared = L::square(twice_z);
    const Element z_cubed = L::multiply(z_squared, twice_z);
    const Element run = L::multiply_subtract(point.x, z_squared, x);
    const Element twice_rise = L::multiply_subtract(point.y, twice(z_cubed), twice_y);
    const Element four_run_squared = L::square(twice(run));
    L::multiply(z, twice_z, run);
    const Element four_run_cubed = L::multiply(run, four_run_squared);
    const Element scaled_x = L::multiply(x, four_run_squared);
    const Element scaled_y = L::multiply(twice_y, four_run_cubed);
    L::square_subtract(x, twice_rise, L::add(twice(scaled_x), four_run_cubed));
    twice_y = twice(L::multiply_subtract(twice_rise, L::template subtract<1>(scaled_x, x), scaled_y));
  }

 private:
  V2XAUTH_INLINE Element twice(const Element& a) { return L::add(a, a); }
};

/// Verifies signatures whose keys have no tables, one in each lane. The scalar version is ec::KeyMultiplier.
template <class L, class G>
class LaneLadder {
 public:
  using Signature = ec::Signature<G>;

  /// Returns the signatures left to the scalar code: invalid keys, and sums of equal or opposite points.
  std::span<const Signature> verify(std::span<const Signature> signatures, const ec::Table& generator,
                                    LaneAdder<L, G>& adder) {
    left_over_.clear();
    for (const bool implicit : {false, true}) {
      find_points(signatures, implicit);
      if (chosen_.empty()) continue;
      build_multiples(adder);
      for (size_t first = 0; first < chosen_.size(); first += L::width) verify_group(first, generator);
    }
    return left_over_;
  }

  /// Works out the points of up to L::width keys, for signatures whose u2 is 1. For the explicit keys and
  /// then for the implicit ones, it calls `use` with their signatures and their points, the last of which
  /// also fills the spare lanes. Returns the signatures that are left to the scalar code.
  template <class Use>
  std::span<const Signature> find_keys(std::span<const Signature> signatures, LaneAdder<L, G>& adder,
                                       const Use& use) {
    left_over_.clear();
    find_points(signatures, false);
    if (!chosen_.empty()) {
      typename L::template EachLane<Term> terms;
      for (size_t lane = 0; lane < L::width; ++lane)
        terms[lane] = {points_[std::min(lane, points_.size() - 1)], false};
      LanePoint<L> points;
      points.load(terms.data());
      use(chosen_, LaneJacobian<L>(points, half_));
    }

    find_points(signatures, true);
    if (chosen_.empty()) return left_over_;
    build_multiples(adder);
    const LaneJacobian<L> points = multiply_group(0);
    if (std::ranges::none_of(from_lanes<L>(points.z), &U256::is_zero)) {
      use(chosen_, points);
    } else {
      for (const Signature* signature : chosen_) left_over_.push_back(*signature);
    }
    return left_over_;
  }

 private:
  using Digits = ec::OddDigits<typename G::Parameters>;
  static constexpr ec::TableShape shape{5};

  /// Fills `chosen_` with the signatures that have valid keys of this kind, and `points_` with their points.
  void find_points(std::span<const Signature> signatures, bool implicit) {
    const auto is_of_kind = [&](const Signature& signature) {
      return signature.task->job->key.is_implicit == implicit;
    };
    points_each_ = implicit ? 2 : 1;
    roots_.clear();
    for (const Signature& signature : signatures) {
      const PublicKey& key = signature.task->job->key;
      if (is_of_kind(signature) && key.form != PublicKey::Form::whole)
        roots_.push_back(G::y_squared_over(U256::from_bytes(key.x)));
      if (is_of_kind(signature) && implicit)
        roots_.push_back(G::y_squared_over(U256::from_bytes(key.issuer_x)));
    }
    take_roots();

    chosen_.clear();
    points_.clear();
    auto root = roots_.begin();
    for (const Signature& signature : signatures) {
      if (!is_of_kind(signature)) continue;
      const PublicKey& key = signature.task->job->key;
      const U256 x = U256::from_bytes(key.x);
      const auto point = key.form == PublicKey::Form::whole
                             ? G::point_at(x, U256::from_bytes(key.y))
                             : G::point_with_root(x, *root++, key.form == PublicKey::Form::odd_y);
      const auto issuer =
          implicit ? G::point_with_root(U256::from_bytes(key.issuer_x), *root++, key.issuer_y_is_odd) : point;
      if (!point || !issuer) {
        left_over_.push_back(signature);
        continue;
      }
      chosen_.push_back(&signature);
      points_.push_back(*point);
      if (implicit) points_.push_back(*issuer);
    }
  }

  /// Takes the square roots of `roots_`, as the power (p + 1) / 4 = ((2^32 - 1) * 2^128 + 2^96 + 1) * 2^94.
  void take_roots() {
    using Element = typename L::Element;
    const auto squared = [](Element a, unsigned times) {
      while (times-- > 0) L::square(a, a);
      return a;
    };
    roots_.resize((roots_.size() + L::width - 1) / L::width * L::width);
    for (size_t first = 0; first < roots_.size(); first += L::width) {
      const Element a = L::reduced(to_lanes<L>(&roots_[first]));
      Element power = a;  // a^(2^ones - 1)
      for (unsigned ones = 1; ones < 32; ones *= 2) power = L::multiply(squared(power, ones), power);
      power = L::multiply(squared(L::multiply(squared(power, 32), a), 96), a);
      std::ranges::copy(from_lanes<L>(squared(power, 94)), &roots_[first]);
    }
  }

  void build_multiples(LaneAdder<L, G>& adder) {
    multiples_.resize(points_.size() * shape.row_size());
    builder_.build(points_, shape, 1, multiples_, adder);
  }

  /// u2 * key, for the chosen signatures from `first` on. The last signature also fills the spare lanes.
  LaneJacobian<L> multiply_group(size_t first) const {
    const auto place_of = [&](size_t lane) { return std::min(first + lane, chosen_.size() - 1); };
    typename L::template EachLane<std::array<Digits, 2>> digits;
    for (size_t lane = 0; lane < L::width; ++lane) {
      const Signature& signature = *chosen_[place_of(lane)];
      digits[lane][1] = digits[lane][0] = {signature.u2, shape};
      if (points_each_ == 2)
        digits[lane][0] = {ec::times_factor<G>(signature.u2, signature.task->job->key), shape};
    }
    LanePoint<L> addend;
    const auto load = [&](size_t row, size_t point) -> const LanePoint<L>& {
      typename L::template EachLane<Term> terms;
      for (size_t lane = 0; lane < L::width; ++lane) {
        const auto digit = digits[lane][point][row];
        terms[lane] = {multiples_[(place_of(lane) * points_each_ + point) * shape.row_size() + digit.column],
                       digit.negative};
      }
      addend.load(terms.data());
      return addend;
    };

    LaneJacobian<L> sum(load(shape.rows() - 1, 0), half_);
    for (size_t row = shape.rows(); row-- > 0;) {
      for (size_t point = row + 1 == shape.rows() ? 1 : 0; point < points_each_; ++point)
        sum.add(load(row, point));
      for (unsigned bit = 0; row > 0 && bit < shape.window; ++bit) sum.double_in_place();
    }
    return sum;
  }

  void verify_group(size_t first, const ec::Table& generator) {
    for (size_t lane = 0; lane < L::width; ++lane) {
      const Signature& signature = *chosen_[std::min(first + lane, chosen_.size() - 1)];
      size_t row = 0;
      ec::for_each_term<G>(generator, signature.u1, [&](const Affine& entry, bool negative) {
        (generator_terms_.at(row++)[lane] = {entry, negative}).prefetch();
      });
    }
    LaneJacobian<L> sum = multiply_group(first);
    LanePoint<L> addend;
    for (size_t row = 0; row < generator.shape.rows(); ++row) {
      addend.load(generator_terms_[row].data());
      sum.add(addend);
    }

    const auto x = from_lanes<L>(sum.x);
    const auto z = from_lanes<L>(sum.z);
    for (size_t lane = 0; lane < L::width && first + lane < chosen_.size(); ++lane) {
      const Signature& signature = *chosen_[first + lane];
      if (z[lane].is_zero()) {
        left_over_.push_back(signature);
      } else {
        signature.conclude(G::x_matches({x[lane], {}, z[lane]}, signature.r));
      }
    }
  }

  typename L::Element half_ = L::broadcast(G::F::modulus.doubled(G::F::one, L::spare_bits - 1));
  size_t points_each_ = 1;
  std::vector<const Signature*> chosen_;
  std::vector<Signature> left_over_;
  std::vector<U256> roots_;
  std::vector<Affine> points_;
  std::vector<Affine> multiples_;
  std::array<typename L::template EachLane<Term>, 32> generator_terms_;
  ec::TableBuilder<G> builder_;
};

}  // namespace v2xauth::crypto::lanes
