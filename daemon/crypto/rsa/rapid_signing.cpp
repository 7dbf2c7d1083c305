#include "crypto/rsa/rapid_signing.hpp"

namespace v2xauth::crypto {
namespace {

class CpuMultiplier final : public RootMultiplier {
 public:
  explicit CpuMultiplier(const RapidKey& key)
      : modulus_(key.modulus()), positions_(key.positions()), correction_(signing_correction(key)) {}

  void use_table(std::span<const uint64_t> roots) override { roots_ = roots; }

  /// A message's entries are public, so indexing the table by them leaks nothing.
  void multiply(std::span<rsa::Number> numbers, std::span<const RapidEntries> entries) override {
    for (size_t i = 0; i < numbers.size(); ++i) {
      uint64_t* const product = numbers[i].data();
      for (const uint16_t entry : std::span(entries[i]).first(positions_))
        modulus_.multiply(product, product, &roots_[entry * modulus_.limbs()], instructions_);
      modulus_.multiply(product, product, correction_.data(), instructions_);
    }
  }

 private:
  rsa::Modulus modulus_;
  size_t positions_;
  rsa::Number correction_;
  std::span<const uint64_t> roots_;
  Instructions instructions_ = this_processor().instructions.back();
};

}  // namespace

std::unique_ptr<RootMultiplier> make_cpu_multiplier(const RapidKey& key) {
  return std::make_unique<CpuMultiplier>(key);
}

}  // namespace v2xauth::crypto
