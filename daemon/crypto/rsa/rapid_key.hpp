#pragma once

#include "crypto/hash/sha256/blocks.hpp"
#include "crypto/rsa/equation.hpp"

namespace v2xauth::crypto {

using RapidSalt = std::array<uint8_t, 16>;
using RapidToken = std::array<uint8_t, 16>;

constexpr size_t most_rapid_positions = rsa::most_factors - 1;
constexpr size_t most_rapid_entries = 16384;
/// For each position of a message, the entry of the table that holds its value.
using RapidEntries = std::array<uint16_t, most_rapid_positions>;

/// A public key of Yavuz's Rapid Authentication, with the hash of every value that each position can have.
class RapidKey {
 public:
  using Values = std::vector<std::vector<Bytes>>;

  /// Throws Error for a bad modulus, or too many positions or values.
  RapidKey(ByteView modulus, const RapidSalt& salt, const Values& values);
  /// 32 positions of one byte each.
  static Values free_form_values();

  const rsa::EquationForm& form() const { return form_; }
  const rsa::Modulus& modulus() const { return form_.modulus; }
  size_t positions() const { return first_entries_.size(); }

  uint16_t entry_of(size_t position, size_t value) const {
    return static_cast<uint16_t>(first_entries_[position] + value);
  }
  size_t entry_count() const { return table_.size() / modulus().limbs(); }
  /// The hashes of all values, one after another.
  std::span<const uint64_t> table() const { return table_; }
  const uint64_t* hash_of(size_t entry) const { return &table_[entry * modulus().limbs()]; }

  rsa::Number hash_of(const RapidToken& token) const;
  /// The padded SHA-256 block from which each part of a token's hash comes. `counter_place` numbers the part.
  sha::Block block_of(const RapidToken& token) const;
  static constexpr size_t counter_place = 45;

  /// The table entries for a message under a free-form key: one for each byte of the message's digest.
  RapidEntries entries_of(const RapidToken& token, ByteView message) const;

 private:
  rsa::EquationForm form_;
  RapidSalt salt_;
  std::vector<uint16_t> first_entries_;
  std::vector<uint64_t> table_;
};

}  // namespace v2xauth::crypto
