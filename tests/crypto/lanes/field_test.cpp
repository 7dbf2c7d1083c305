#include "crypto/ec/curves.hpp"
#include "tests/crypto/lanes/probe.hpp"
#include "tests/support/awkward_numbers.hpp"
#include "tests/support/catch.hpp"

namespace v2xauth::test {
namespace {

using Operation = LaneProbe::Operation;
using Lanes = LaneProbe::Lanes;
using Limbs = LaneProbe::Limbs;

Big shifted_down(const Big& number, int bits) {
  Big result;
  BN_rshift(result.get(), number.get(), bits);
  return result;
}

/// What lane_field.hpp allows of an operand: its value is below `limit`.
struct Bounds {
  uint64_t weight = 1;
  Big limit = Big::power_of_two(256);
};

/// Makes and reads the elements of one instruction set.
class Field {
 public:
  explicit Field(const LaneProbe& lanes) : probe(lanes) {}

  const LaneProbe& probe;
  const LaneProbe::Layout layout = probe.layout();
  const Big p = big(crypto::ec::NistP256::prime.value);
  const Big r = Big::power_of_two(layout.bits());
  /// Just under 1.001p.
  const Big little_over_p = p + shifted_down(p, 10);

  Big value(const Limbs& limbs) const {
    Big sum;
    for (size_t i = layout.limbs; i-- > 0;) sum = sum * (uint64_t{1} << layout.limb_bits) + limbs[i];
    return sum;
  }

  Limbs limbs_of(Big number) const {
    Limbs limbs{};
    for (size_t i = 0; i < layout.limbs; ++i, number = shifted_down(number, layout.limb_bits))
      limbs[i] =
          BN_get_word((i + 1 < layout.limbs ? number % (uint64_t{1} << layout.limb_bits) : number).get());
    return limbs;
  }

  uint64_t greatest_limb(uint64_t weight) const { return (weight << layout.limb_bits) - weight; }

  /// The top limb is left out, since the bound on the value covers it.
  bool has_weight(const Limbs& limbs, uint64_t weight) const {
    return *std::max_element(limbs.begin(), limbs.begin() + layout.limbs - 1) <= greatest_limb(weight);
  }

  /// What remains of a weight when the element is to be a factor.
  uint64_t as_factor(uint64_t weight) const { return layout.needs_carried ? 1 : weight; }

  /// A third have every limb at its greatest, and some at its least.
  Lanes extreme(const Bounds& bounds) {
    Lanes lanes{};
    for (Limbs& limbs : lanes) {
      const uint64_t style = random_() % 6;
      const auto up_to = [&](uint64_t most) {
        const std::array<uint64_t, 5> choices = {most, 0, most - 1, 1, random_() % (most + 1)};
        return choices.at(style < 3 ? style / 2 : random_() % choices.size());
      };
      const size_t top = layout.limbs - 1;
      for (size_t i = 0; i < top; ++i) limbs[i] = up_to(greatest_limb(bounds.weight));
      const Big room = shifted_down(bounds.limit - 1 - value(limbs), layout.bits() - layout.limb_bits);
      limbs[top] = up_to(BN_get_word(room.get()));
    }
    return lanes;
  }

  /// Calls `check(a, b, c, result)` with the values in each lane, once the result is seen to have the weight.
  template <class Check>
  void for_extremes(Operation operation, const std::array<Bounds, 3>& operands, uint64_t weight,
                    const Check& check) {
    for (size_t done = 0; done < 400; done += layout.width) {
      const Lanes a = extreme(operands[0]), b = extreme(operands[1]), c = extreme(operands[2]);
      const Lanes result = probe.apply(operation, a, b, c);
      for (size_t lane = 0; lane < layout.width; ++lane) {
        CAPTURE(operation, lane, a[lane], b[lane], c[lane], result[lane]);
        REQUIRE(has_weight(result[lane], weight));
        check(value(a[lane]), value(b[lane]), value(c[lane]), value(result[lane]));
      }
    }
  }

 private:
  std::mt19937_64 random_{1};
};

template <class Test>
void on_each_field(const Test& test) {
  for (const auto& probe : lane_probes()) {
    CAPTURE(name_of(probe->layout().instructions));
    Field field(*probe);
    test(field);
  }
}

TEST_CASE("lane sums and differences keep their bounds at the extremes") {
  on_each_field([](Field& f) {
    const Big half = shifted_down(f.r, 1);
    const Big quarter = shifted_down(f.r, 2);
    f.for_extremes(Operation::add, {{{3, half}, {3, half}}}, f.as_factor(6),
                   [](const Big& a, const Big& b, const Big&, const Big& sum) { REQUIRE(sum == a + b); });
    for (const uint64_t weight : {1, 2}) {
      f.for_extremes(weight == 1 ? Operation::subtract_weight_1 : Operation::subtract_weight_2,
                     {{{2, half}, {weight, quarter}}}, f.as_factor(2 + weight + 1),
                     [&](const Big& a, const Big& b, const Big&, const Big& difference) {
                       REQUIRE(difference % f.p == (a - b) % f.p);
                       REQUIRE(difference < a + quarter + f.p);
                     });
    }
  });
}

TEST_CASE("lane products equal OpenSSL's and keep their bounds at the extremes") {
  on_each_field([](Field& f) {
    const Bounds subtrahend = {3, shifted_down(f.r, 1) + 1};
    const auto factor = [&](uint64_t weight) { return Bounds{f.as_factor(weight), f.r}; };
    const auto expect = [&](const Big& result, const Big& product, const Big& less, const Big& excess) {
      REQUIRE((result + less) * f.r % f.p == product % f.p);
      REQUIRE(result * f.r < product + excess * f.r);
    };
    for (const uint64_t weight : {1, 2, 3, 6}) {
      const std::array operands = {factor(weight), factor(6 / weight), subtrahend};
      f.for_extremes(
          Operation::multiply, operands, 1,
          [&](const Big& a, const Big& b, const Big&, const Big& result) { expect(result, a * b, 0, f.p); });
      f.for_extremes(Operation::multiply_subtract, operands, 1,
                     [&](const Big& a, const Big& b, const Big& c, const Big& result) {
                       expect(result, a * b, c, f.p + f.little_over_p);
                     });
    }
    f.for_extremes(
        Operation::square, {factor(2)}, 1,
        [&](const Big& a, const Big&, const Big&, const Big& result) { expect(result, a * a, 0, f.p); });
    f.for_extremes(Operation::square_subtract, {factor(2), {}, subtrahend}, 1,
                   [&](const Big& a, const Big&, const Big& c, const Big& result) {
                     expect(result, a * a, c, f.p + f.little_over_p);
                   });
  });
}

TEST_CASE("reducing on lanes brings the heaviest elements close to p") {
  on_each_field([](Field& f) {
    f.for_extremes(Operation::reduce, {{{6, f.r}}}, 1,
                   [&](const Big& a, const Big&, const Big&, const Big& result) {
                     REQUIRE(result % f.p == a % f.p);
                     REQUIRE(result < f.little_over_p);
                   });
  });
}

TEST_CASE("only the chosen lanes are negated") {
  on_each_field([](Field& f) {
    const Big eighth = shifted_down(f.r, 3);
    for (unsigned chosen = 0; chosen < 256; ++chosen) {
      const Lanes a = f.extreme({1, eighth});
      Lanes masks{};
      for (size_t lane = 0; lane < masks.size(); ++lane) masks[lane][0] = 0 - uint64_t{chosen >> lane & 1};
      const Lanes result = f.probe.apply(Operation::negate, a, masks, {});
      for (size_t lane = 0; lane < f.layout.width; ++lane) {
        CAPTURE(chosen, lane, a[lane]);
        const Big expected = masks[lane][0] != 0 ? f.p - f.value(a[lane]) : f.value(a[lane]);
        REQUIRE(f.value(result[lane]) % f.p == expected % f.p);
        REQUIRE(f.value(result[lane]) < eighth + f.p);
        REQUIRE(f.has_weight(result[lane], f.as_factor(2)));
      }
    }
  });
}

TEST_CASE("every multiple of p below 64p is noticed, in its own lane alone") {
  on_each_field([](Field& f) {
    for (uint64_t multiple = 0; multiple < 64; ++multiple) {
      for (size_t lane = 0; lane < f.layout.width; ++lane) {
        Lanes a;
        a.fill(f.limbs_of(f.p * multiple + 64));
        a[lane] = f.limbs_of(f.p * multiple);
        a[lane][0] += multiple % 6 << f.layout.limb_bits;  // A carry that has yet to be passed on.
        a[lane][1] -= multiple % 6;
        CAPTURE(multiple, lane);
        REQUIRE(f.probe.maybe_zero(a) == 1U << lane);
      }
    }
  });
}

TEST_CASE("numbers are loaded into lanes exactly") {
  on_each_field([](Field& f) {
    auto awkward = awkward_numbers(crypto::ec::NistP256::prime);
    awkward.push_back({UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX});
    for (int shift = 0; shift <= f.layout.bits() - 256; ++shift) {
      for (size_t first = 0; first < awkward.size(); ++first) {
        LaneProbe::Numbers numbers;
        for (size_t lane = 0; lane < numbers.size(); ++lane)
          numbers[lane] = awkward[(first + lane) % awkward.size()];
        const Lanes loaded = f.probe.load(shift, numbers);
        for (size_t lane = 0; lane < f.layout.width; ++lane)
          REQUIRE(loaded[lane] == f.limbs_of(big(numbers[lane]) * Big::power_of_two(shift)));
      }
    }
  });
}

/// Values below R on either side of each multiple of p and of 2^256, where the last subtraction is decided.
std::vector<Lanes> beside_multiples(const Field& f, const Big& step) {
  std::vector<Lanes> all;
  for (const Big& unit : {f.p, Big::power_of_two(256)}) {
    for (Big multiple; multiple < f.r + 1; multiple = multiple + unit) {
      const std::array<Big, 5> near = {multiple - step, multiple - 1, multiple, multiple + 1,
                                       multiple + step};
      for (size_t first = 0; first < near.size(); ++first) {
        Lanes& lanes = all.emplace_back();
        for (size_t lane = 0; lane < lanes.size(); ++lane)
          lanes[lane] = f.limbs_of(near[(first + lane) % near.size()] % f.r);
      }
    }
  }
  return all;
}

TEST_CASE("lanes are stored fully reduced") {
  on_each_field([](Field& f) {
    for (int shift = 0; shift <= f.layout.bits() - 256; ++shift) {
      const Big divisor = Big::power_of_two(shift);
      const Big inverse = divisor.inverse(f.p);
      std::vector<Lanes> elements = beside_multiples(f, divisor);
      for (int i = 0; i < 200; ++i) elements.push_back(f.extreme({1, f.r}));
      for (const Lanes& a : elements) {
        const LaneProbe::Numbers stored = f.probe.store(shift, a);
        for (size_t lane = 0; lane < f.layout.width; ++lane) {
          CAPTURE(shift, lane, a[lane]);
          REQUIRE(big(stored[lane]) == f.value(a[lane]) * inverse % f.p);
        }
      }
    }
  });
}

}  // namespace
}  // namespace v2xauth::test
