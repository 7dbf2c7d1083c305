#pragma once

#include "crypto/ec/lanes/lane_points.hpp"

namespace v2xauth::crypto::lanes {

/// The point (x / z^2, twice_y / 2z^3) on the scalar code's curve, not on that of LanePoint. Adding equal or
/// opposite points makes z zero, and z then stays zero.
///
/// x and z have weight 1, twice_y has weight 2, and x stays below a quarter of the room. The formulas take
/// several points in step, so each point keeps its own intermediate results.
template <class L>
class LaneJacobian {
 public:
  using Element = typename L::Element;
  using Affine = typename LanePoint<L>::Affine;
  using Points = std::span<LaneJacobian>;

  Element x;
  Element twice_y;
  Element z;

  /// Takes one term for each lane.
  [[gnu::noinline]] void load(const Term<Affine>* terms) {
    addend_.load(terms);
    L::assign(x, addend_.x);
    L::assign(twice_y, L::reduced(L::plus(addend_.y, addend_.y)));
    L::assign(z, L::template power_of_two<-L::scale_bits>());
  }

  [[gnu::noinline]] static void double_all(Points points) {
    in_step(
        points,
        [](LaneJacobian& p) {
          L::square(p.z_squared_, p.z);
          L::square(p.square_, p.twice_y);
          L::multiply(p.z, p.twice_y, p.z);
        },
        [](LaneJacobian& p) {
          L::multiply(p.rise_, L::template subtract<1>(p.x, p.z_squared_), L::add(p.x, p.z_squared_));
          L::multiply(p.scaled_x_, p.x, p.square_);
        },
        [](LaneJacobian& p) {
          L::assign(p.rise_, L::reduced(L::plus(L::plus(p.rise_, p.rise_), p.rise_)));
          L::square(p.scaled_y_, p.square_);
        },
        [](LaneJacobian& p) { L::square_subtract(p.x, p.rise_, L::plus(p.scaled_x_, p.scaled_x_)); },
        [](LaneJacobian& p) {
          L::multiply_subtract(p.twice_y, twice(p.rise_), L::template subtract<1>(p.scaled_x_, p.x),
                               p.scaled_y_);
        });
  }

  /// Takes one term for each lane of each point.
  [[gnu::noinline]] static void add_all(Points points, const Term<Affine>* terms) {
    in_step(
        points,
        [&](LaneJacobian& p) {
          // On the curve of a LanePoint, this is the z of the same point.
          L::assign(p.z_cubed_, L::template shifted_up<L::scale_bits>(p.z));
          L::square(p.z_squared_, p.z_cubed_);
          p.addend_.load(std::exchange(terms, terms + L::width));
        },
        [](LaneJacobian& p) {
          L::multiply(p.z_cubed_, p.z_squared_, twice(p.z_cubed_));
          L::multiply_subtract(p.run_, p.addend_.x, p.z_squared_, p.x);
        },
        [](LaneJacobian& p) { L::multiply_subtract(p.rise_, p.addend_.y, p.z_cubed_, p.twice_y); });
    finish_additions(points);
  }

  /// Adds to each lane the lane whose number differs by `bit`.
  void add_other_lane(size_t bit) {
    Element other_z, other_squared, other_cubed, other_x, other_y;
    L::square(z_squared_, z);
    L::assign_exchanged(bit, other_z, z);
    L::multiply(z_cubed_, z_squared_, z);
    L::assign_exchanged(bit, other_squared, z_squared_);
    // Both points are brought to the same z, each in its own lane.
    L::multiply(z, z, other_z);
    L::multiply(x, x, other_squared);
    L::assign_exchanged(bit, other_cubed, z_cubed_);
    L::multiply(twice_y, twice_y, other_cubed);
    L::assign_exchanged(bit, other_x, x);
    L::assign(run_, L::reduced(L::template subtract<1>(other_x, x)));
    L::assign_exchanged(bit, other_y, twice_y);
    L::assign(rise_, L::reduced(L::template subtract<1>(other_y, twice_y)));
    finish_additions({this, 1});
  }

  /// Takes the coordinates of `other` in the lanes where the mask is all ones.
  void assign_where(typename L::Vector mask, const LaneJacobian& other) {
    L::assign_where(mask, x, other.x);
    L::assign_where(mask, twice_y, other.twice_y);
    L::assign_where(mask, z, other.z);
  }

  /// The x and z of each lane, which is all that the scalar code needs to compare a point with r.
  typename L::template EachLane<ec::JacobianPoint<typename L::Number>> without_y() const {
    const auto xs = from_lanes<L>(x);
    const auto zs = from_lanes<L>(z);
    typename L::template EachLane<ec::JacobianPoint<typename L::Number>> points;
    for (size_t lane = 0; lane < L::width; ++lane) points[lane] = {xs[lane], {}, zs[lane]};
    return points;
  }

 private:
  V2XAUTH_INLINE Element twice(const Element& a) { return L::add(a, a); }

  /// `run_` and `rise_` are the differences in x and in twice_y, both at each point's own z.
  [[gnu::noinline]] static void finish_additions(Points points) {
    in_step(
        points,
        [](LaneJacobian& p) {
          const Element twice_run = twice(p.run_);
          L::square(p.square_, twice_run);
          L::multiply(p.z, p.z, twice_run);
        },
        [](LaneJacobian& p) {
          L::multiply(p.run_, p.run_, p.square_);
          L::multiply(p.scaled_x_, p.x, p.square_);
        },
        [](LaneJacobian& p) {
          L::square_subtract(p.x, p.rise_, L::plus(L::plus(p.scaled_x_, p.scaled_x_), p.run_));
          L::multiply(p.scaled_y_, p.twice_y, p.run_);
        },
        [](LaneJacobian& p) {
          L::multiply_subtract(p.twice_y, p.rise_, L::template subtract<1>(p.scaled_x_, p.x), p.scaled_y_);
        },
        [](LaneJacobian& p) { L::assign(p.twice_y, twice(p.twice_y)); });
  }

  LanePoint<L> addend_;
  Element z_squared_;
  Element z_cubed_;
  Element run_;
  Element rise_;
  /// The square of twice the run, which in a doubling is twice_y.
  Element square_;
  Element scaled_x_;
  Element scaled_y_;
};

}  // namespace v2xauth::crypto::lanes
