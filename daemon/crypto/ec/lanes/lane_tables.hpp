#pragma once

#include "crypto/ec/lanes/lane_adder.hpp"
#include "crypto/ec/lanes/lane_jacobian.hpp"

namespace v2xauth::crypto::lanes {

/// Builds the tables of several keys side by side, one in each lane. The scalar version is ec::TableBuilder.
template <class L, class G>
class LaneTables {
 public:
  using Affine = typename G::Affine;

  /// Writes the first `rows` rows of a table for each lane of `points`, which it uses up. `place_of(i)` is
  /// where the table of the i-th of those lanes starts.
  template <class PlaceOf>
  void build(std::span<LaneJacobian<L>> points, ec::TableShape shape, size_t rows, LaneAdder<L, G>& adder,
             const PlaceOf& place_of) {
    const size_t groups = points.size();
    find_powers_of_two(points, rows * shape.window, adder);
    const auto power = [&](size_t i, unsigned bit) -> const LanePoint<L>& {
      return powers_[(i / groups * shape.window + bit) * groups + i % groups];
    };

    // Column c of row r is at (c * rows + r) * groups. A row that holds the odd multiples below 2^bit doubles
    // in length by adding 2^bit to each.
    const size_t column_size = rows * groups;
    entries_.resize(std::max(entries_.size(), column_size * shape.row_size()));
    addends_.resize(entries_.size() / 2);
    doubtful_.clear();
    for (size_t i = 0; i < column_size; ++i) entries_[i].assign(power(i, 0));
    for (unsigned bit = 1; bit < shape.window; ++bit) {
      const size_t filled = column_size << (bit - 1);
      for (size_t i = 0; i < filled; ++i) {
        entries_[filled + i].assign(entries_[i]);
        addends_[i].assign(i < column_size ? power(i, bit) : addends_[i - column_size]);
      }
      adder.add(&entries_[filled], addends_.data(), filled,
                [&](size_t i) { doubtful_.push_back(i % (groups * L::width)); });
    }

    for (size_t group = 0; group < groups; ++group) {
      typename L::template EachLane<Affine*> places;
      for (size_t lane = 0; lane < L::width; ++lane) places[lane] = place_of(group * L::width + lane);
      for (size_t row = 0; row < rows; ++row) {
        for (size_t column = 0; column < shape.row_size(); ++column) {
          entries_[column * column_size + row * groups + group].store(places);
          for (Affine*& place : places) ++place;
        }
      }
    }
    // A sum may have failed in these. Their first entry is the key, which took no sum.
    for (const size_t i : doubtful_) {
      const Affine key = *place_of(i);
      scalar_builder_.build({&key, 1}, shape, rows, {place_of(i), rows * shape.row_size()});
    }
  }

 private:
  using Element = typename L::Element;

  /// Puts 2^i * points[g] at powers_[i * groups + g], with one inversion for all. No z is zero, because the
  /// group's order is an odd prime.
  void find_powers_of_two(std::span<LaneJacobian<L>> points, size_t count, LaneAdder<L, G>& adder) {
    const size_t groups = points.size();
    powers_.resize(std::max(powers_.size(), count * groups));
    // A LanePoint is (x / w^2, twice_y / 2w^3), for w = z * 2^scale_bits.
    const auto write = [&](size_t i, Element& w) {
      if (i > 0 && i % groups == 0) ec::in_pieces(points, groups_in_step, LaneJacobian<L>::double_all);
      const LaneJacobian<L>& power = points[i % groups];
      L::assign(powers_[i].x, power.x);
      L::multiply(powers_[i].y, power.twice_y, L::template power_of_two<-1>());
      L::assign(w, L::template shifted_up<L::scale_bits>(power.z));
    };
    adder.inverter().invert(count * groups, write, [&](size_t first, std::span<Element> scales) {
      LanePoint<L>* const block = &powers_[first];
      for (size_t i = 0; i < scales.size(); ++i) {
        L::multiply(block[i].y, block[i].y, scales[i]);
        L::square(scales[i], scales[i]);
      }
      for (size_t i = 0; i < scales.size(); ++i) {
        L::multiply(block[i].x, block[i].x, scales[i]);
        L::multiply(block[i].y, block[i].y, scales[i]);
      }
    });
  }

  std::vector<LanePoint<L>> powers_;
  std::vector<LanePoint<L>> entries_;
  std::vector<LanePoint<L>> addends_;
  std::vector<size_t> doubtful_;
  ec::TableBuilder<G> scalar_builder_;
};

}  // namespace v2xauth::crypto::lanes
