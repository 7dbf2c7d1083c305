#pragma once

#include "crypto/ec/lanes/lane_ladder.hpp"

namespace v2xauth::crypto::lanes {

/// Builds the tables of several keys side by side, one in each lane. The scalar version is ec::TableBuilder.
template <class L, class G>
class LaneTables {
 public:
  /// `points` has the key of each table, and the last one in the spare lanes. Returns a bit for each lane in
  /// which a sum may have failed, and whose table must therefore be built again by the scalar code.
  unsigned build(const LaneJacobian<L>& points, std::span<const ec::Table> tables, LaneAdder<L, G>& adder) {
    const ec::TableShape shape = tables[0].shape;
    const size_t rows = shape.rows();
    find_powers_of_two(points, rows * shape.window);

    // Column c of row r is at c * rows + r. A row that holds the odd multiples below 2^bit doubles in length
    // by adding 2^bit to each.
    unsigned doubtful = 0;
    entries_.resize(shape.size());
    addends_.resize(shape.size() / 2);
    for (size_t row = 0; row < rows; ++row) entries_[row] = powers_[row * shape.window];
    for (unsigned bit = 1; bit < shape.window; ++bit) {
      const size_t filled = rows << (bit - 1);
      for (size_t i = 0; i < filled; ++i) {
        entries_[filled + i] = entries_[i];
        addends_[i] = powers_[i % rows * shape.window + bit];
      }
      adder.add(
          &entries_[filled], addends_.data(), filled, [&](size_t i) { doubtful |= 1U << i % L::width; },
          [](size_t) {});
    }

    for (size_t i = 0; i < shape.size(); ++i) {
      typename L::template EachLane<Affine*> places;
      for (size_t lane = 0; lane < L::width; ++lane)
        places[lane] = static_cast<Affine*>(tables[std::min(lane, tables.size() - 1)].entries) + i;
      entries_[i % shape.row_size() * rows + i / shape.row_size()].store(places);
    }
    return doubtful;
  }

 private:
  using Element = typename L::Element;

  /// P, 2P, 4P, ..., with one inversion for all. No z is zero, because the group's order is an odd prime.
  /// Each result is a product of factors below R / 2 and 2p, so it has weight 1 and is below 2p.
  void find_powers_of_two(LaneJacobian<L> power, size_t count) {
    powers_.resize(count);
    z_.resize(count);
    products_.resize(count);
    for (size_t i = 0; i < count; ++i) {
      if (i > 0) power.double_in_place();
      L::assign(powers_[i].x, power.x);
      L::multiply(powers_[i].y, power.twice_y, half_);
      L::assign(z_[i], power.z);
      i > 0 ? L::multiply(products_[i], products_[i - 1], power.z) : L::assign(products_[0], power.z);
    }

    // A LanePoint is (x / (2z)^2, y / (2z)^3), so the inverse is halved once for all.
    Element inverse = L::multiply(LaneAdder<L, G>::invert(products_[count - 1]), half_);
    for (size_t i = count; i-- > 0;) {
      const Element scale = i > 0 ? L::multiply(inverse, products_[i - 1]) : inverse;
      L::multiply(inverse, inverse, z_[i]);
      const Element scale_squared = L::square(scale);
      L::multiply(powers_[i].x, powers_[i].x, scale_squared);
      L::multiply(powers_[i].y, L::multiply(powers_[i].y, scale), scale_squared);
    }
  }

  Element half_ = L::broadcast(G::F::modulus.doubled(G::F::one, L::spare_bits - 1));
  std::vector<LanePoint<L>> powers_;
  std::vector<Element> z_;
  std::vector<Element> products_;
  std::vector<LanePoint<L>> entries_;
  std::vector<LanePoint<L>> addends_;
};

}  // namespace v2xauth::crypto::lanes
