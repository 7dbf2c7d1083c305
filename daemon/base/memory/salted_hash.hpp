#pragma once

#include <cstdint>
#include <random>

namespace v2xauth {

/// Spreads 64-bit keys over a table in a way that senders cannot predict, so that they cannot choose
/// keys that pile up in one bucket.
class SaltedHash {
 public:
  SaltedHash() : SaltedHash(random_seed()) {}
  /// One seed always gives the same hash. The state directory relies on that.
  explicit SaltedHash(uint64_t seed) {
    std::mt19937_64 numbers(seed);
    salt_ = numbers();
    multiplier_ = numbers() | 1;
  }

  static uint64_t random_seed() {
    // Making a device asks the processor what it can do, which is slow in a virtual machine.
    thread_local std::random_device entropy;
    return std::uniform_int_distribution<uint64_t>()(entropy);
  }

  size_t operator()(uint64_t key) const {
    constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return fold(fold(key ^ salt_, multiplier_), golden_ratio);
  }

 private:
  static uint64_t fold(uint64_t a, uint64_t b) {
    const __uint128_t product = static_cast<__uint128_t>(a) * b;
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
  }

  uint64_t salt_;
  uint64_t multiplier_;
};

}  // namespace v2xauth
