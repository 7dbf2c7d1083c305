// Writes OpenSSL's answers to standard output. With an argument N, only each Nth signature is kept.
#include "crypto/ec/curves.hpp"
#include "crypto/hash/hash.hpp"
#include "crypto/openssl/backend.hpp"
#include "tests/processors/answers.hpp"
#include "tests/support/awkward_numbers.hpp"
#include "tests/support/big_number.hpp"
#include "tests/support/crafted_signatures.hpp"

namespace v2xauth::test {
namespace {

namespace ec = crypto::ec;

template <size_t N>
void add_field(std::vector<FieldAnswer>& answers, Curve curve, bool is_order, const ec::Modulus<N>& modulus) {
  const Big m = big(modulus.value);
  const Big r_inverse = Big::power_of_two(64 * N).inverse(m);
  const auto add = [&](const Big& a, const Big& b) {
    const auto reduced = [&](const Big& number) { return (number % m).bytes(curve); };
    answers.push_back({curve, is_order, reduced(a), reduced(b), reduced(a + b), reduced(a - b),
                       reduced(a * b * r_inverse), reduced(a * a * r_inverse)});
  };
  const auto awkward = awkward_numbers(modulus);
  for (const auto& a : awkward) {
    for (const auto& b : awkward) add(big(a), big(b));
  }
  std::mt19937_64 random(1);
  for (int i = 0; i < 1000; ++i) {
    std::array<ec::Number<N>, 2> operands;
    for (ec::Number<N>& operand : operands) std::ranges::generate(operand.limb, std::ref(random));
    add(big(operands[0]), big(operands[1]));
  }
}

std::vector<FieldAnswer> field_answers() {
  std::vector<FieldAnswer> answers;
  for (const Curve curve : all_curves) {
    ec::with_curve(curve, [&]<class C>(C) {
      add_field(answers, curve, false, C::prime);
      add_field(answers, curve, true, C::order);
    });
  }
  return answers;
}

/// Every length, and then lengths in no order, of which many are a single block.
std::vector<HashAnswer> hash_answers() {
  std::mt19937 random(2);
  std::vector<HashAnswer> answers(2000);
  for (size_t i = 0; i < answers.size(); ++i) {
    HashAnswer& answer = answers[i];
    const size_t longest = answer.bytes.size();
    answer.length = static_cast<uint16_t>(i <= longest ? i : random() % 2 == 0 ? 64 : random() % longest);
    for (uint8_t& byte : answer.bytes) byte = static_cast<uint8_t>(random());
    answer.digest = crypto::sha256(answer.message());
  }
  return answers;
}

std::vector<SignatureAnswer> signature_answers(size_t stride) {
  const auto openssl = crypto::make_openssl_backend();
  std::vector<SignatureAnswer> answers;
  for (const Curve curve : all_curves) {
    const std::vector<gpu::KnownAnswer> crafted = crafted_signatures(curve, 2);
    for (size_t i = 0; i < crafted.size(); i += stride) {
      SignatureAnswer& answer = answers.emplace_back(SignatureAnswer{.job = crafted[i].job});
      crafted[i].name.copy(answer.name.data(), answer.name.size() - 1);
      openssl->verify({&answer.job, 1}, {&answer.verdict, 1});
    }
  }
  return answers;
}

}  // namespace
}  // namespace v2xauth::test

int main(int argc, char** argv) try {
  using namespace v2xauth::test;
  write_answers(field_answers());
  write_answers(hash_answers());
  write_answers(signature_answers(argc > 1 ? std::stoul(argv[1]) : 1));
  return std::cout.flush() ? 0 : 2;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
