// Checks the arithmetic, hashing and verification that this processor gets against the answers on standard
// input. It needs no library, so it can be built for another processor. An argument names instructions to
// use whether or not the processor has them.
#include "crypto/cpu_backend.hpp"
#include "crypto/ec/aarch64_arithmetic.hpp"
#include "crypto/ec/mulx_arithmetic.hpp"
#include "crypto/ec/portable_arithmetic.hpp"
#include "crypto/hash/sha256/blocks.hpp"
#include "tests/processors/answers.hpp"

namespace v2xauth::test {
namespace {

namespace ec = crypto::ec;
using crypto::Instructions;

#if defined(__x86_64__)
template <const auto& M>
using TunedArithmetic = ec::MulxArithmetic<M>;
#else
template <const auto& M>
using TunedArithmetic = ec::Aarch64Arithmetic<M>;
#endif

template <class A>
bool agrees(const FieldAnswer& answer) {
  const auto a = A::Element::from_bytes(answer.a);
  const auto b = A::Element::from_bytes(answer.b);
  return A::add(a, b).to_bytes() == answer.sum && A::subtract(a, b).to_bytes() == answer.difference &&
         A::multiply(a, b).to_bytes() == answer.product && A::square(a).to_bytes() == answer.square;
}

template <template <const auto&> class Arithmetic>
void check_fields(const std::vector<FieldAnswer>& answers) {
  for (const FieldAnswer& answer : answers) {
    const bool is_right = ec::with_curve(answer.curve, [&]<class C>(C) {
      return answer.is_modulo_order ? agrees<Arithmetic<C::order>>(answer)
                                    : agrees<Arithmetic<C::prime>>(answer);
    });
    if (!is_right)
      throw std::runtime_error("wrong arithmetic on " + to_hex(answer.a) + " and " + to_hex(answer.b));
  }
  std::cout << "operand pairs: " << answers.size() << '\n';
}

void check_hashes(const std::vector<HashAnswer>& answers) {
  std::vector<ByteView> messages;
  messages.reserve(answers.size());
  for (const HashAnswer& answer : answers) messages.push_back(answer.message());
  for (const size_t batch : {1, 2, 3, 64}) {
    std::vector<Bytes32> digests(answers.size());
    for (size_t done = 0; done < answers.size(); done += batch) {
      const size_t count = std::min(batch, answers.size() - done);
      if (!crypto::sha::try_hash_interleaved({&messages[done], count}, {&digests[done], count})) {
        std::cout << "digests: 0\n";
        return;
      }
    }
    if (!std::ranges::equal(digests, answers, {}, {}, &HashAnswer::digest))
      throw std::runtime_error("a wrong digest");
  }
  std::cout << "digests: " << answers.size() << '\n';
}

/// In batches of 1, 2, 4 and so on, since the size of a batch chooses the code.
void check_verdicts(crypto::Backend& backend, const std::vector<SignatureAnswer>& answers) {
  std::vector<crypto::EcdsaJob> jobs;
  jobs.reserve(answers.size());
  for (const SignatureAnswer& answer : answers) jobs.push_back(answer.job);
  std::vector<crypto::Verdict> verdicts(jobs.size());
  for (size_t done = 0, count = 1; done < jobs.size(); done += count, count *= 2) {
    count = std::min(count, jobs.size() - done);
    backend.verify({&jobs[done], count}, {&verdicts[done], count});
  }
  for (size_t i = 0; i < answers.size(); ++i) {
    if (verdicts[i] == answers[i].verdict) continue;
    throw std::runtime_error(std::string(name_of(jobs[i].key.curve)) + ", " + answers[i].name.data() +
                             ": wrongly " + std::string(name_of(verdicts[i])));
  }
}

/// Gives a table to each key that has a good signature.
void earn_tables(crypto::Backend& backend, const std::vector<SignatureAnswer>& answers) {
  constexpr int signatures_enough_for_a_table = 30;
  std::vector<SignatureAnswer> earners;
  for (const SignatureAnswer& answer : answers) {
    const auto has_same_key = [&](const SignatureAnswer& other) { return other.job.key == answer.job.key; };
    if (answer.verdict == crypto::Verdict::valid && std::ranges::none_of(earners, has_same_key))
      earners.push_back(answer);
  }
  size_t building_steps = 0;
  for (int round = 0; round < signatures_enough_for_a_table; ++round) {
    check_verdicts(backend, earners);
    while (backend.maintain() != crypto::Maintenance::none) ++building_steps;
  }
  if (building_steps < earners.size()) throw std::runtime_error("some keys got no table");
  std::cout << "tables: " << earners.size() << '\n';
}

void check_signatures(Instructions instructions, const std::vector<SignatureAnswer>& answers) {
  const auto backend = crypto::make_cpu_backend(crypto::make_cpu_tables({.instructions = instructions}));
  check_verdicts(*backend, answers);
  earn_tables(*backend, answers);
  check_verdicts(*backend, answers);
  std::cout << "signatures: " << answers.size() << '\n';
}

Instructions instructions_named(std::string_view name) {
  for (size_t i = 0; i < crypto::instruction_names.size(); ++i) {
    if (crypto::instruction_names[i].name == name) return static_cast<Instructions>(i);
  }
  throw std::runtime_error("no instructions are called " + std::string(name));
}

void check(Instructions instructions) {
  std::cout << "instructions: " << name_of(instructions) << '\n';
  const auto fields = read_answers<FieldAnswer>();
  if (instructions == Instructions::portable) {
    check_fields<ec::PortableArithmetic>(fields);
  } else {
    check_fields<TunedArithmetic>(fields);
  }
  check_hashes(read_answers<HashAnswer>());
  check_signatures(instructions, read_answers<SignatureAnswer>());
}

}  // namespace
}  // namespace v2xauth::test

int main(int argc, char** argv) try {
  using namespace v2xauth;
  test::check(argc > 1 ? test::instructions_named(argv[1]) : crypto::fastest_instructions());
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
