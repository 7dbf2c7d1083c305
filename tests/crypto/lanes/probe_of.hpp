#pragma once

#include "crypto/ec/lanes/lane_engine.hpp"
#include "tests/crypto/lanes/probe.hpp"

namespace v2xauth::test {

template <class I>
class FieldProbeOf final : public FieldProbe {
 public:
  Layout layout() const override {
    crypto::ec::U384 prime{};
    std::ranges::copy(I::prime.value.limb, prime.limb.begin());
    return {prime,    Number::bits,     I::width,     I::limb_bits,
            I::limbs, I::needs_carried, L::room_bits, {0, x_shift, y_shift}};
  }

  Element apply(Operation operation, const Element& a, const Element& b, const Element& c) const override {
    typename L::Element x = packed(a);
    const typename L::Element y = packed(b), z = packed(c);
    switch (operation) {
      case Operation::add: return unpacked(L::add(x, y));
      case Operation::subtract_weight_1: return unpacked(L::template subtract<1>(x, y));
      case Operation::subtract_weight_2: return unpacked(L::template subtract<2>(x, y));
      case Operation::subtract_half_the_room: return unpacked(L::template subtract<2, 2>(x, y));
      case Operation::multiply: L::multiply(x, x, y); break;
      case Operation::square: L::square(x, x); break;
      case Operation::multiply_subtract: L::multiply_subtract(x, x, y, z); break;
      case Operation::square_subtract: L::square_subtract(x, x, z); break;
      case Operation::multiply_add_twice: L::multiply_add(x, x, y, z, z); break;
      case Operation::square_add_less_thrice: L::square_add_less_thrice(x, x, y, z); break;
      case Operation::reduce: return unpacked(L::reduced(x));
      case Operation::negate: return unpacked(L::negated_where(y[0], x));
    }
    return unpacked(x);
  }

  unsigned maybe_zero(const Element& a) const override { return L::maybe_zero(packed(a)); }

  Element load(int shift, const Numbers& numbers) const override {
    typename L::template EachLane<Number> narrow;
    typename L::template EachLane<const Number*> places;
    for (size_t lane = 0; lane < I::width; ++lane) {
      std::memcpy(&narrow[lane], &numbers[lane], sizeof(Number));
      places[lane] = &narrow[lane];
    }
    if (shift == x_shift) return unpacked(L::template load<x_shift>(places));
    return unpacked(shift == y_shift ? L::template load<y_shift>(places) : L::template load<0>(places));
  }

  Numbers store(int shift, const Element& a) const override {
    typename L::template EachLane<Number> narrow;
    typename L::template EachLane<Number*> places;
    for (size_t lane = 0; lane < I::width; ++lane) places[lane] = &narrow[lane];
    if (shift == x_shift) L::template store<x_shift>(packed(a), places);
    if (shift == y_shift) L::template store<y_shift>(packed(a), places);
    if (shift == 0) L::template store<0>(packed(a), places);
    Numbers numbers{};
    for (size_t lane = 0; lane < I::width; ++lane) std::memcpy(&numbers[lane], &narrow[lane], sizeof(Number));
    return numbers;
  }

 private:
  using L = crypto::lanes::LaneField<I, true>;
  using Number = typename L::Number;
  static constexpr int x_shift = crypto::lanes::LanePoint<L>::x_shift;
  static constexpr int y_shift = crypto::lanes::LanePoint<L>::y_shift;

  [[gnu::noinline]] static typename L::Element packed(const Element& from) {
    typename L::Element element{{}, from.bounds};
    for (size_t i = 0; i < I::limbs; ++i) {
      for (size_t lane = 0; lane < I::width; ++lane) element[i][lane] = from.lanes[lane][i];
    }
    return element;
  }

  [[gnu::noinline]] static Element unpacked(const typename L::Element& from) {
    Element element{.bounds = from.bounds};
    for (size_t i = 0; i < I::limbs; ++i) {
      for (size_t lane = 0; lane < I::width; ++lane) element.lanes[lane][i] = from[i][lane];
    }
    return element;
  }
};

/// `I` is for P-256, and `Others` are the same instructions for other curves.
template <crypto::Instructions Name, class I, class... Others>
class ProbeOf final : public LaneProbe {
 public:
  ProbeOf() {
    instructions = Name;
    fields.emplace_back(static_cast<FieldProbe*>(new FieldProbeOf<I>()));
    (fields.emplace_back(static_cast<FieldProbe*>(new FieldProbeOf<Others>())), ...);
  }

  std::vector<Affine> add_points(std::span<const Affine> a, std::span<const Affine> b) override {
    std::vector<Affine> sums(a.size());
    std::vector<typename crypto::ec::AffineAdder<G>::Pair> pairs(a.size());
    for (size_t i = 0; i < a.size(); ++i) pairs[i] = {&a[i], &b[i], &sums[i]};
    adder_.add(pairs);
    return sums;
  }

  std::vector<U256> verify_known(Tasks tasks, const crypto::ec::Table& generator) override {
    G::compared.clear();
    sums_.verify(reader_.read(tasks), generator);
    return G::compared;
  }

  void verify_spread(Tasks tasks, const crypto::ec::Table& generator) override {
    spread_.verify(reader_.read(tasks), generator);
  }

  std::vector<U256> verify_first_seen(Tasks tasks, const crypto::ec::Table& generator) override {
    std::vector<U256> left_over;
    for (const auto& signature : ladder_.verify(reader_.read(tasks), generator, adder_))
      left_over.push_back(signature.r);
    return left_over;
  }

 private:
  using L = crypto::lanes::LaneField<I, true>;
  using P256 = crypto::ec::Group<crypto::ec::NistP256, crypto::ec::PortableArithmetic>;

  /// LaneSums makes this comparison only for a signature that it does again.
  struct G : P256 {
    static inline std::vector<U256> compared;

    static bool x_matches(const P256::Jacobian& point, const U256& r) {
      compared.push_back(r);
      return P256::x_matches(point, r);
    }
  };

  crypto::ec::SignatureReader<G> reader_;
  crypto::lanes::LaneAdder<L, G> adder_;
  crypto::lanes::LaneSums<L, G> sums_;
  crypto::lanes::LaneSpread<L, G> spread_;
  crypto::lanes::LaneLadder<L, G> ladder_;
};

template <crypto::Instructions Name, template <const auto&> class I>
using ProbeOfAllCurves = ProbeOf<Name, I<crypto::ec::NistP256::prime>, I<crypto::ec::BrainpoolP256r1::prime>,
                                 I<crypto::ec::BrainpoolP384r1::prime>, I<crypto::ec::NistP384::prime>>;

}  // namespace v2xauth::test
