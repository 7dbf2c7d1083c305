#pragma once

#include <memory>

#include "crypto/ec/lanes/bounds.hpp"

/// The lane code of each instruction set behind plain data, so that the tests need none of its instructions.
/// It checks its bounds at every call.
namespace v2xauth::test {

class FieldProbe : public Interface {
 public:
  using Limbs = std::array<uint64_t, 14>;
  using Lanes = std::array<Limbs, 8>;
  using Numbers = std::array<crypto::ec::U384, 8>;

  struct Element {
    Lanes lanes{};
    crypto::lanes::Bounds bounds;
  };

  struct Layout {
    crypto::ec::U384 prime;
    int number_bits;
    size_t width;
    int limb_bits;
    size_t limbs;
    bool needs_carried;
    int room_bits;
    /// Those with which numbers are loaded and stored.
    std::array<int, 3> shifts;

    int bits() const { return limb_bits * static_cast<int>(limbs); }
  };

  /// Those of LaneField. The mask of a negation is the lowest limb of b.
  enum class Operation : uint8_t {
    add,
    subtract_weight_1,
    subtract_weight_2,
    subtract_half_the_room,
    multiply,
    square,
    multiply_subtract,
    square_subtract,
    multiply_add_twice,
    square_add_less_thrice,
    reduce,
    negate
  };

  virtual Layout layout() const = 0;
  virtual Element apply(Operation operation, const Element& a, const Element& b, const Element& c) const = 0;
  virtual unsigned maybe_zero(const Element& a) const = 0;
  virtual Element load(int shift, const Numbers& numbers) const = 0;
  virtual Numbers store(int shift, const Element& a) const = 0;
};

/// The formulas are the same on all curves, so this has only P-256.
class LaneProbe : public Interface {
 public:
  using U256 = crypto::ec::U256;
  using Affine = crypto::ec::AffinePoint<U256>;
  using Tasks = std::span<const crypto::ec::Task>;

  crypto::Instructions instructions = crypto::Instructions::portable;
  /// One for each curve that these instructions serve.
  std::vector<std::unique_ptr<FieldProbe>> fields;

  size_t width() const { return fields[0]->layout().width; }

  /// a[i] + b[i], in the way that tables are built.
  virtual std::vector<Affine> add_points(std::span<const Affine> a, std::span<const Affine> b) = 0;
  /// With LaneSums. Returns the r of each signature that it did again.
  virtual std::vector<U256> verify_known(Tasks tasks, const crypto::ec::Table& generator) = 0;
  virtual void verify_spread(Tasks tasks, const crypto::ec::Table& generator) = 0;
  /// With LaneLadder. Returns the r of each signature that it left over.
  virtual std::vector<U256> verify_first_seen(Tasks tasks, const crypto::ec::Table& generator) = 0;
};

std::unique_ptr<LaneProbe> make_portable_probe();
std::unique_ptr<LaneProbe> make_avx2_probe();
std::unique_ptr<LaneProbe> make_ifma_probe();
std::unique_ptr<LaneProbe> make_ifma_model_probe();

/// Those that this processor can run.
inline std::vector<std::unique_ptr<LaneProbe>> lane_probes() {
  std::vector<std::unique_ptr<LaneProbe>> probes;
  probes.push_back(make_portable_probe());
#if defined(__x86_64__)
  if (crypto::this_processor().has(crypto::Instructions::avx2)) probes.push_back(make_avx2_probe());
  if (crypto::this_processor().has(crypto::Instructions::ifma)) probes.push_back(make_ifma_probe());
#endif
  if (probes.back()->instructions != crypto::Instructions::ifma) probes.push_back(make_ifma_model_probe());
  return probes;
}

}  // namespace v2xauth::test
