#include <cmath>

#include "tests/crypto/lanes/probe.hpp"
#include "tests/support/awkward_numbers.hpp"
#include "tests/support/catch.hpp"

namespace v2xauth::test {
namespace {

using Operation = FieldProbe::Operation;
using Limbs = FieldProbe::Limbs;

Big shifted_down(const Big& number, int bits) {
  Big result;
  BN_rshift(result.get(), number.get(), bits);
  return result;
}

/// What lane_field.hpp allows of an operand: a weight, and a value below 2^bits.
struct Allowed {
  uint64_t weight = 1;
  int bits = 256;
};

/// Makes and reads the elements of one field on one instruction set.
class Field {
 public:
  explicit Field(const FieldProbe& lanes) : probe(lanes) {}

  const FieldProbe& probe;
  const FieldProbe::Layout layout = probe.layout();
  const Big p = big(layout.prime);
  const Big r = Big::power_of_two(layout.bits());
  const int room = layout.number_bits + layout.room_bits;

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

  crypto::lanes::Bounds bounds_of(Allowed allowed) const {
    const auto top_word = static_cast<double>(layout.prime[layout.number_bits / 64 - 1]);
    return {static_cast<double>(allowed.weight),
            std::ldexp(0x1p64 / top_word, allowed.bits - layout.number_bits)};
  }

  /// The top limb has no weight, since the bound on the value covers it.
  bool keeps(const Limbs& limbs, crypto::lanes::Bounds bounds) const {
    return *std::max_element(limbs.begin(), limbs.begin() + layout.limbs - 1) <=
               greatest_limb(static_cast<uint64_t>(bounds.weight)) &&
           value(limbs) * (1U << 20) < p * static_cast<uint64_t>(bounds.value * 0x1p20 + 1);
  }

  /// A third have every limb at its greatest, and some at its least.
  FieldProbe::Element extreme(Allowed allowed) {
    FieldProbe::Element element{.bounds = bounds_of(allowed)};
    for (Limbs& limbs : std::span(element.lanes).first(layout.width)) {
      const uint64_t style = random_() % 6;
      const auto up_to = [&](uint64_t most) {
        const std::array<uint64_t, 5> choices = {most, 0, most - 1, 1, random_() % (most + 1)};
        return choices.at(style < 3 ? style / 2 : random_() % choices.size());
      };
      const size_t top = layout.limbs - 1;
      for (size_t i = 0; i < top; ++i) limbs[i] = up_to(greatest_limb(allowed.weight));
      const Big left =
          shifted_down(Big::power_of_two(allowed.bits) - 1 - value(limbs), layout.bits() - layout.limb_bits);
      limbs[top] = up_to(BN_get_word(left.get()));
    }
    return element;
  }

  /// `excess(a, b, c, result)` must be a multiple of p in each lane, and the result within the bounds that it
  /// claims.
  template <class Excess>
  void for_extremes(Operation operation, const std::array<Allowed, 3>& operands, const Excess& excess) {
    for (size_t done = 0; done < 200; done += layout.width) {
      const FieldProbe::Element a = extreme(operands[0]), b = extreme(operands[1]), c = extreme(operands[2]);
      const FieldProbe::Element result = probe.apply(operation, a, b, c);
      for (size_t lane = 0; lane < layout.width; ++lane) {
        CAPTURE(operation, lane, a.lanes[lane], b.lanes[lane], c.lanes[lane], result.lanes[lane]);
        REQUIRE(keeps(result.lanes[lane], result.bounds));
        REQUIRE(excess(value(a.lanes[lane]), value(b.lanes[lane]), value(c.lanes[lane]),
                       value(result.lanes[lane])) %
                    p ==
                0);
      }
    }
  }

 private:
  std::mt19937_64 random_{1};
};

template <class Test>
void on_each_field(const Test& test) {
  for (const auto& probe : lane_probes()) {
    for (size_t curve = 0; curve < probe->fields.size(); ++curve) {
      CAPTURE(name_of(probe->instructions), curve);
      Field field(*probe->fields[curve]);
      test(field);
    }
  }
}

TEST_CASE("lane sums, differences and reductions keep their bounds at the extremes") {
  on_each_field([](Field& f) {
    f.for_extremes(Operation::add, {{{3, f.room - 1}, {3, f.room - 1}}},
                   [](const Big& a, const Big& b, const Big&, const Big& sum) { return a + b - sum; });
    for (const uint64_t weight : {1, 2}) {
      f.for_extremes(
          weight == 1 ? Operation::subtract_weight_1 : Operation::subtract_weight_2,
          {{{2, f.room - 1}, {weight, f.room - 2}}},
          [](const Big& a, const Big& b, const Big&, const Big& difference) { return a - b - difference; });
    }
    f.for_extremes(
        Operation::subtract_half_the_room, {{{1, f.room - 2}, {2, f.room - 1}}},
        [](const Big& a, const Big& b, const Big&, const Big& difference) { return a - b - difference; });
    f.for_extremes(Operation::reduce, {{{6, f.room}}},
                   [](const Big& a, const Big&, const Big&, const Big& result) { return a - result; });
  });
}

TEST_CASE("lane products equal OpenSSL's and keep their bounds at the extremes") {
  on_each_field([](Field& f) {
    const Allowed subtrahend = {3, f.room - 1};
    const auto factor = [&](uint64_t weight) {
      return Allowed{f.layout.needs_carried ? 1 : weight, f.layout.bits()};
    };
    for (const uint64_t weight : {1, 2, 3, 6}) {
      const std::array operands = {factor(weight), factor(6 / weight), subtrahend};
      f.for_extremes(
          Operation::multiply, operands,
          [&](const Big& a, const Big& b, const Big&, const Big& result) { return a * b - result * f.r; });
      f.for_extremes(Operation::multiply_subtract, operands,
                     [&](const Big& a, const Big& b, const Big& c, const Big& result) {
                       return a * b - (result + c) * f.r;
                     });
    }
    f.for_extremes(
        Operation::square, {factor(2)},
        [&](const Big& a, const Big&, const Big&, const Big& result) { return a * a - result * f.r; });
    f.for_extremes(Operation::square_subtract, {factor(2), {}, subtrahend},
                   [&](const Big& a, const Big&, const Big& c, const Big& result) {
                     return a * a - (result + c) * f.r;
                   });
    f.for_extremes(Operation::multiply_add_twice, {factor(1), factor(6), {2, f.room - 1}},
                   [&](const Big& a, const Big& b, const Big& c, const Big& result) {
                     return a * b - (result - c - c) * f.r;
                   });
    f.for_extremes(Operation::square_add_less_thrice, {factor(2), {4, f.room}, {1, f.room - 2}},
                   [&](const Big& a, const Big& b, const Big& c, const Big& result) {
                     return a * a - (result - b + c * 3) * f.r;
                   });
  });
}

TEST_CASE("a checking build refuses an operand that could be too large or too heavy") {
  on_each_field([](Field& f) {
    const auto expect_refusal = [&](Operation operation, const std::array<Allowed, 3>& operands) {
      const auto zero = [&](size_t i) { return FieldProbe::Element{.bounds = f.bounds_of(operands.at(i))}; };
      CAPTURE(operation);
      CHECK_THROWS_AS(f.probe.apply(operation, zero(0), zero(1), zero(2)), std::logic_error);
    };
    expect_refusal(Operation::multiply, {{{7}}});
    expect_refusal(Operation::multiply, {{{}, {1, f.layout.bits() + 1}}});
    expect_refusal(Operation::square, {{{3}}});
    expect_refusal(Operation::subtract_weight_1, {{{}, {2}}});
    expect_refusal(Operation::subtract_weight_2, {{{}, {2, f.room - 1}}});
    expect_refusal(Operation::multiply_subtract, {{{}, {}, {4}}});
    expect_refusal(Operation::square_subtract, {{{}, {}, {1, f.room}}});
    expect_refusal(Operation::subtract_half_the_room, {{{}, {2, f.room}}});
    expect_refusal(Operation::multiply_add_twice, {{{}, {}, {3}}});
    expect_refusal(Operation::square_add_less_thrice, {{{}, {5}}});
    expect_refusal(Operation::square_add_less_thrice, {{{}, {}, {1, f.room - 1}}});
    expect_refusal(Operation::reduce, {{{1, f.room + 1}}});
    expect_refusal(Operation::negate, {{{1, f.room - 2}}});
  });
}

TEST_CASE("only the chosen lanes are negated") {
  on_each_field([](Field& f) {
    for (unsigned chosen = 0; chosen < 256; ++chosen) {
      const FieldProbe::Element a = f.extreme({1, f.room - 3});
      FieldProbe::Element masks;
      for (size_t lane = 0; lane < masks.lanes.size(); ++lane)
        masks.lanes[lane][0] = 0 - uint64_t{chosen >> lane & 1};
      const FieldProbe::Element result = f.probe.apply(Operation::negate, a, masks, {});
      for (size_t lane = 0; lane < f.layout.width; ++lane) {
        CAPTURE(chosen, lane, a.lanes[lane]);
        const Big expected =
            masks.lanes[lane][0] != 0 ? f.p - f.value(a.lanes[lane]) : f.value(a.lanes[lane]);
        REQUIRE(f.value(result.lanes[lane]) % f.p == expected % f.p);
        REQUIRE(f.keeps(result.lanes[lane], result.bounds));
      }
    }
  });
}

TEST_CASE("every multiple of p within the room is noticed, in its own lane alone") {
  on_each_field([](Field& f) {
    const auto most = static_cast<uint64_t>(f.bounds_of({1, f.room}).value);
    for (uint64_t step = 0; step <= 64; ++step) {
      const uint64_t multiple = most * step / 64;
      for (size_t lane = 0; lane < f.layout.width; ++lane) {
        FieldProbe::Element a{.bounds = f.bounds_of({6, f.room})};
        a.lanes.fill(f.limbs_of(f.p * multiple + 0x5555555));
        a.lanes[lane] = f.limbs_of(f.p * multiple);
        a.lanes[lane][0] += multiple % 6 << f.layout.limb_bits;  // A carry that has yet to be passed on.
        a.lanes[lane][1] -= multiple % 6;
        CAPTURE(multiple, lane);
        REQUIRE(f.probe.maybe_zero(a) == 1U << lane);
      }
    }
  });
}

TEST_CASE("numbers are loaded into lanes exactly") {
  std::mt19937_64 random(3);
  on_each_field([&](Field& f) {
    for (const int shift : f.layout.shifts) {
      for (int round = 0; round < 50; ++round) {
        FieldProbe::Numbers numbers{};
        for (crypto::ec::U384& number : numbers) {
          for (uint64_t& word : std::span(number.limb).first(f.layout.number_bits / 64))
            word = round == 0 ? UINT64_MAX : random();
        }
        const FieldProbe::Element loaded = f.probe.load(shift, numbers);
        for (size_t lane = 0; lane < f.layout.width; ++lane) {
          REQUIRE(loaded.lanes[lane] == f.limbs_of(big(numbers[lane]) * Big::power_of_two(shift)));
          REQUIRE(f.keeps(loaded.lanes[lane], loaded.bounds));
        }
      }
    }
  });
}

/// Values on either side of multiples of p and of the power of two above, where the last subtraction is
/// decided.
std::vector<FieldProbe::Element> beside_multiples(const Field& f, const Big& step) {
  std::vector<FieldProbe::Element> all;
  const auto most = static_cast<uint64_t>(f.bounds_of({1, f.room}).value);
  for (const Big& unit : {f.p, Big::power_of_two(f.layout.number_bits)}) {
    for (uint64_t times = 0; times <= most; times += 1 + times / 32) {
      const Big multiple = unit * times;
      const std::array<Big, 5> near = {multiple - step, multiple - 1, multiple, multiple + 1,
                                       multiple + step};
      for (size_t first = 0; first < near.size(); first += f.layout.width) {
        FieldProbe::Element& element =
            all.emplace_back(FieldProbe::Element{.bounds = f.bounds_of({1, f.room})});
        for (size_t lane = 0; lane < f.layout.width; ++lane)
          element.lanes[lane] = f.limbs_of(near[(first + lane) % near.size()] % Big::power_of_two(f.room));
      }
    }
  }
  return all;
}

TEST_CASE("lanes are stored fully reduced") {
  on_each_field([](Field& f) {
    for (const int shift : f.layout.shifts) {
      const Big divisor = Big::power_of_two(shift);
      const Big inverse = divisor.inverse(f.p);
      std::vector<FieldProbe::Element> elements = beside_multiples(f, divisor);
      for (int i = 0; i < 100; ++i) elements.push_back(f.extreme({6, f.room}));
      for (const FieldProbe::Element& a : elements) {
        const FieldProbe::Numbers stored = f.probe.store(shift, a);
        for (size_t lane = 0; lane < f.layout.width; ++lane) {
          CAPTURE(shift, lane, a.lanes[lane]);
          REQUIRE(big(stored[lane]) == f.value(a.lanes[lane]) * inverse % f.p);
        }
      }
    }
  });
}

}  // namespace
}  // namespace v2xauth::test
