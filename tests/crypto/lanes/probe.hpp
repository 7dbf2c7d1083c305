#pragma once

#include <memory>

#include "crypto/ec/engine.hpp"
#include "crypto/ec/points.hpp"
#include "crypto/processor.hpp"

namespace v2xauth::test {

/// The lane code of one instruction set behind plain data, so that the tests need none of its instructions.
class LaneProbe {
 public:
  using U256 = crypto::ec::U256;
  using Limbs = std::array<uint64_t, 9>;
  using Lanes = std::array<Limbs, 8>;
  using Numbers = std::array<U256, 8>;
  using Affine = crypto::ec::AffinePoint<U256>;
  using Tasks = std::span<const crypto::ec::Task>;

  struct Layout {
    crypto::Instructions instructions;
    size_t width;
    int limb_bits;
    size_t limbs;
    bool needs_carried;

    int bits() const { return limb_bits * static_cast<int>(limbs); }
  };

  /// Those of LaneField. The mask of a negation is the lowest limb of b.
  enum class Operation : uint8_t {
    add,
    subtract_weight_1,
    subtract_weight_2,
    multiply,
    square,
    multiply_subtract,
    square_subtract,
    reduce,
    negate
  };

  virtual ~LaneProbe() = default;

  virtual Layout layout() const = 0;
  virtual Lanes apply(Operation operation, const Lanes& a, const Lanes& b, const Lanes& c) const = 0;
  virtual unsigned maybe_zero(const Lanes& a) const = 0;
  /// For the shifts from 0 up to the spare bits.
  virtual Lanes load(unsigned shift, const Numbers& numbers) const = 0;
  virtual Numbers store(unsigned shift, const Lanes& a) const = 0;

  /// a[i] + b[i], in the way that tables are built.
  virtual std::vector<Affine> add_points(std::span<const Affine> a, std::span<const Affine> b) = 0;
  /// With LaneSums. Returns the r of each signature that it did again.
  virtual std::vector<U256> verify_known(Tasks tasks, const crypto::ec::Table& generator) = 0;
  /// With LaneLadder. Returns the r of each signature that it left over.
  virtual std::vector<U256> verify_first_seen(Tasks tasks, const crypto::ec::Table& generator) = 0;
};

std::unique_ptr<LaneProbe> make_portable_probe();
std::unique_ptr<LaneProbe> make_avx2_probe();
std::unique_ptr<LaneProbe> make_ifma_probe();

/// Those that this processor can run.
inline std::vector<std::unique_ptr<LaneProbe>> lane_probes() {
  std::vector<std::unique_ptr<LaneProbe>> probes;
  probes.push_back(make_portable_probe());
#if defined(__x86_64__)
  if (crypto::this_processor().has(crypto::Instructions::avx2)) probes.push_back(make_avx2_probe());
  if (crypto::this_processor().has(crypto::Instructions::ifma)) probes.push_back(make_ifma_probe());
#endif
  return probes;
}

}  // namespace v2xauth::test
