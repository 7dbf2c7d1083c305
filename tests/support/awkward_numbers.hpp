#pragma once

#include <bit>
#include <random>

#include "crypto/ec/number.hpp"
#include "tests/support/big_number.hpp"

namespace v2xauth::test {

template <size_t N>
Big big(const crypto::ec::Number<N>& number) {
  return Big(ByteView(number.to_bytes()).first(8 * N));
}

/// Words of all zeros and all ones make the rare carries common.
template <size_t N>
std::vector<crypto::ec::Number<N>> awkward_numbers(const crypto::ec::Modulus<N>& modulus) {
  std::vector<crypto::ec::Number<N>> numbers = {{0}, {1}, {2}, modulus.value, modulus.value};
  subtract_in_place(numbers[3], {1});
  subtract_in_place(numbers[4], {2});
  std::mt19937 random(3);
  while (numbers.size() < 80) {
    std::array<uint32_t, 2 * N> words{};
    for (uint32_t& word : words)
      word = std::array<uint32_t, 5>{0, 1, ~0U, ~1U, static_cast<uint32_t>(random())}.at(random() % 5);
    const auto number = std::bit_cast<crypto::ec::Number<N>>(words);
    if (less(number, modulus.value)) numbers.push_back(number);
  }
  return numbers;
}

}  // namespace v2xauth::test
