#pragma once

#include <algorithm>

#include "crypto/ec/affine_adder.hpp"
#include "crypto/ec/table.hpp"

namespace v2xauth::crypto::ec {

template <class G>
class TableBuilder {
 public:
  using Element = typename G::Element;
  using Affine = typename G::Affine;

  /// Writes the first `rows` rows of the table of each point, one point after another. The points must be
  /// on the curve.
  void build(std::span<const Affine> points, TableShape shape, size_t rows, std::span<Affine> out) {
    build(points, shape, rows, out, adder_);
  }

  /// Like the above, with the caller's adder.
  template <class Adder>
  void build(std::span<const Affine> points, TableShape shape, size_t rows, std::span<Affine> out,
             Adder& adder) {
    find_powers_of_two(points, rows * shape.window);
    const size_t row_count = points.size() * rows;
    for (size_t row = 0; row < row_count; ++row) out[row * shape.row_size()] = powers_[row * shape.window];

    // A row that holds the odd multiples below 2^bit doubles in length by adding 2^bit to each.
    for (unsigned bit = 1; bit < shape.window; ++bit) {
      const size_t filled = size_t{1} << (bit - 1);
      const size_t additions = row_count * filled;
      for (size_t done = 0; done < additions; done += additions_per_inversion) {
        pairs_.resize(std::min(additions_per_inversion, additions - done));
        for (size_t i = 0; i < pairs_.size(); ++i) {
          const size_t row = (done + i) >> (bit - 1);
          Affine* entry = &out[row * shape.row_size() + ((done + i) & (filled - 1))];
          pairs_[i] = {entry, &powers_[row * shape.window + bit], entry + filled};
        }
        adder.add(pairs_);
      }
    }
  }

  /// Writes rows of a table from those of one with half the window. With n for a narrow row's length, an odd
  /// digit is 2n * high + low or 2n * high - low, for two odd narrow digits.
  template <class Adder>
  void widen(const Table& narrow, const Table& wide, size_t first_row, size_t rows, Adder& adder) {
    const size_t n = narrow.shape.row_size();
    forks_.clear();
    for (size_t row = first_row; row < first_row + rows; ++row) {
      const Affine* const lows = static_cast<const Affine*>(narrow.entries) + 2 * row * n;
      for (size_t high = 0; high < n; ++high) {
        Affine* const middle = static_cast<Affine*>(wide.entries) + (2 * (row * n + high) + 1) * n;
        for (size_t low = 0; low < n; ++low)
          forks_.push_back({{&lows[n + high], &lows[low], middle + low}, middle - 1 - low});
        if (forks_.size() < additions_per_inversion / 2) continue;
        adder.add_and_subtract(forks_);
        forks_.clear();
      }
    }
    if (!forks_.empty()) adder.add_and_subtract(forks_);
  }

 private:
  using F = typename G::F;

  /// Enough additions to amortise the inversion, and few enough to stay in the cache.
  static constexpr size_t additions_per_inversion = 1024;

  /// P, 2P, 4P, ... for each point P, `count` of each.
  void find_powers_of_two(std::span<const Affine> points, size_t count) {
    powers_.clear();
    z_.clear();
    for (const Affine& point : points) {
      typename G::Jacobian power{point.x, point.y, F::one};
      for (size_t i = 0; i < count; ++i) {
        if (i > 0) G::double_in_place(power);
        powers_.push_back({power.x, power.y});
        z_.push_back(power.z);
      }
    }
    z_inverses_.resize(z_.size());
    invert_all<F>(z_, z_inverses_);
    for (size_t i = 0; i < powers_.size(); ++i)
      powers_[i] = G::scaled(powers_[i].x, powers_[i].y, z_inverses_[i]);
  }

  AffineAdder<G> adder_;
  std::vector<typename AffineAdder<G>::Pair> pairs_;
  std::vector<typename AffineAdder<G>::Fork> forks_;
  std::vector<Affine> powers_;
  std::vector<Element> z_;
  std::vector<Element> z_inverses_;
};

}  // namespace v2xauth::crypto::ec
