#pragma once

#include <iostream>

#include "crypto/job.hpp"

/// Questions with OpenSSL's answers, as they pass to a program that has no OpenSSL. Both sides are
/// little-endian with the same layout, so the records travel as they lie in memory.
namespace v2xauth::test {

struct FieldAnswer {
  Curve curve;
  bool is_modulo_order;
  crypto::CurveNumber a, b;
  /// Products are Montgomery products, and the square is that of a.
  crypto::CurveNumber sum, difference, product, square;
};

struct HashAnswer {
  uint16_t length;
  std::array<uint8_t, 330> bytes;
  Bytes32 digest;

  ByteView message() const { return ByteView(bytes).first(length); }
};

struct SignatureAnswer {
  /// Ends with a zero.
  std::array<char, 80> name;
  crypto::EcdsaJob job;
  crypto::Verdict verdict;
};

template <class Answer>
void write_answers(const std::vector<Answer>& answers) {
  const uint64_t count = answers.size();
  std::cout.write(reinterpret_cast<const char*>(&count), sizeof count);
  std::cout.write(reinterpret_cast<const char*>(answers.data()), count * sizeof(Answer));
}

template <class Answer>
std::vector<Answer> read_answers() {
  uint64_t count = 0;
  std::cin.read(reinterpret_cast<char*>(&count), sizeof count);
  std::vector<Answer> answers(count);
  std::cin.read(reinterpret_cast<char*>(answers.data()), count * sizeof(Answer));
  if (!std::cin || count == 0) throw std::runtime_error("the answers are cut short");
  return answers;
}

}  // namespace v2xauth::test
