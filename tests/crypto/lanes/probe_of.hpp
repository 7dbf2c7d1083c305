#pragma once

#include "crypto/ec/lanes/lane_ladder.hpp"
#include "crypto/ec/lanes/lane_sums.hpp"
#include "tests/crypto/lanes/probe.hpp"

namespace v2xauth::test {

template <class I, crypto::Instructions Name>
class ProbeOf final : public LaneProbe {
 public:
  Layout layout() const override { return {Name, I::width, I::limb_bits, I::limbs, I::needs_carried}; }

  Lanes apply(Operation operation, const Lanes& a, const Lanes& b, const Lanes& c) const override {
    const Element x = packed(a), y = packed(b), z = packed(c);
    switch (operation) {
      case Operation::add: return unpacked(L::add(x, y));
      case Operation::subtract_weight_1: return unpacked(L::template subtract<1>(x, y));
      case Operation::subtract_weight_2: return unpacked(L::template subtract<2>(x, y));
      case Operation::multiply: return unpacked(L::multiply(x, y));
      case Operation::square: return unpacked(L::square(x));
      case Operation::multiply_subtract: return unpacked(L::multiply_subtract(x, y, z));
      case Operation::square_subtract: return unpacked(L::square_subtract(x, z));
      case Operation::reduce: return unpacked(L::reduced(x));
      case Operation::negate: break;
    }
    return unpacked(L::negated_where(y[0], x));
  }

  unsigned maybe_zero(const Lanes& a) const override { return L::maybe_zero(packed(a)); }

  Lanes load(unsigned shift, const Numbers& numbers) const override {
    return load_with<L::spare_bits>(shift, numbers);
  }
  Numbers store(unsigned shift, const Lanes& a) const override { return store_with<L::spare_bits>(shift, a); }

  std::vector<Affine> add_points(std::span<const Affine> a, std::span<const Affine> b) override {
    std::vector<Affine> sums(a.size());
    std::vector<typename crypto::ec::AffineAdder<G>::Pair> pairs(a.size());
    for (size_t i = 0; i < a.size(); ++i) pairs[i] = {&a[i], &b[i], &sums[i]};
    adder_.add(pairs);
    return sums;
  }

  std::vector<U256> verify_known(Tasks tasks, const crypto::ec::Table& generator) override {
    G::compared.clear();
    sums_.verify(reader_.read(tasks), generator, adder_);
    return G::compared;
  }

  std::vector<U256> verify_first_seen(Tasks tasks, const crypto::ec::Table& generator) override {
    std::vector<U256> left_over;
    for (const auto& signature : ladder_.verify(reader_.read(tasks), generator, adder_))
      left_over.push_back(signature.r);
    return left_over;
  }

 private:
  using L = crypto::lanes::LaneField<I>;
  using Element = typename L::Element;
  using P256 = crypto::ec::Group<crypto::ec::NistP256, crypto::ec::PortableArithmetic>;

  /// LaneSums makes this comparison only for a signature that it does again.
  struct G : P256 {
    static inline std::vector<U256> compared;

    static bool x_matches(const P256::Jacobian& point, const U256& r) {
      compared.push_back(r);
      return P256::x_matches(point, r);
    }
  };

  static Element packed(const Lanes& lanes) {
    Element element{};
    for (size_t i = 0; i < I::limbs; ++i) {
      for (size_t lane = 0; lane < I::width; ++lane) element[i][lane] = lanes[lane][i];
    }
    return element;
  }

  static Lanes unpacked(const Element& element) {
    Lanes lanes{};
    for (size_t i = 0; i < I::limbs; ++i) {
      for (size_t lane = 0; lane < I::width; ++lane) lanes[lane][i] = element[i][lane];
    }
    return lanes;
  }

  template <unsigned Shift>
  static Lanes load_with(unsigned shift, const Numbers& numbers) {
    if constexpr (Shift > 0) {
      if (shift < Shift) return load_with<Shift - 1>(shift, numbers);
    }
    typename L::template EachLane<const U256*> places;
    for (size_t lane = 0; lane < I::width; ++lane) places[lane] = &numbers[lane];
    return unpacked(L::template load<Shift>(places));
  }

  template <unsigned Shift>
  static Numbers store_with(unsigned shift, const Lanes& a) {
    if constexpr (Shift > 0) {
      if (shift < Shift) return store_with<Shift - 1>(shift, a);
    }
    Numbers numbers{};
    typename L::template EachLane<U256*> places;
    for (size_t lane = 0; lane < I::width; ++lane) places[lane] = &numbers[lane];
    L::template store<Shift>(packed(a), places);
    return numbers;
  }

  crypto::ec::SignatureReader<G> reader_;
  crypto::lanes::LaneAdder<L, G> adder_;
  crypto::lanes::LaneSums<L, G> sums_;
  crypto::lanes::LaneLadder<L, G> ladder_;
};

}  // namespace v2xauth::test
