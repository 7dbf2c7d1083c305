// Under valgrind, memory that is marked undefined draws a complaint wherever it decides a branch or an
// address. So secrets are marked, and the complaints are counted.
#include <valgrind/memcheck.h>

#include <cstdio>

#include "crypto/cpu_keyed_verifier.hpp"
#include "gpu/keyed/devices.hpp"
#include "gpu/keyed/sample_key.hpp"
#include "schemes/keyed/hashchain/key.hpp"
#include "schemes/keyed/hashchain/key_tree.hpp"
#include "schemes/keyed/key_text.hpp"

namespace v2xauth::test {
namespace {

using crypto::Instructions;
using crypto::rsa::Number;

template <class Plain>
Plain secret(Plain value) {
  VALGRIND_MAKE_MEM_UNDEFINED(&value, sizeof value);
  return value;
}

/// The result must still depend on the secret, or the check has seen nothing.
template <class Plain>
bool is_secret(const Plain& value) {
  std::array<uint8_t, sizeof value> undefined_bits{};
  return VALGRIND_GET_VBITS(&value, undefined_bits.data(), sizeof value) == 1 &&
         undefined_bits != decltype(undefined_bits){};
}

bool use_hash_chain(Instructions instructions) {
  const auto chain =
      std::make_shared<keyed::HashChain>(keyed::ChainParameters{1, 1, 0, 1000, 2, 2}, secret(Bytes32{1}));
  const Bytes message(100);
  const std::vector jobs(3,
                         crypto::HmacJob{.key = {chain, &chain->key_at(3)}, .tag_size = 12, .data = message});
  std::array<crypto::Verdict, 3> verdicts{};
  crypto::CpuKeyedVerifier(instructions).verify(jobs, verdicts);
  return is_secret(verdicts) && is_secret(chain->key_at(0).tag(message));
}

bool enrol_and_write() {
  keyed::GroupAuthority authority;
  authority.depth = 3;
  authority.master = secret(Bytes32{2});
  const SecretBytes text = keyed::KeyTextWriter().bytes("path", keyed::enrol(authority, 5).path).finish();
  return is_secret(text[text.size() / 2]);
}

bool multiply_and_check_root(size_t bits, Instructions instructions) {
  const crypto::rsa::EquationForm form(gpu::SampleKey(bits).modulus(), 1);
  const Number hash{7};
  Number root = secret(Number{3});
  form.modulus.multiply(root.data(), root.data(), root.data(), instructions);
  return is_secret(crypto::rsa::holds({&form, root.data(), {hash.data()}}, instructions));
}

bool sign_with_rapid() {
  const crypto::RapidKey key(gpu::SampleKey(2048).modulus_bytes(), {}, {{Bytes{1}, Bytes{2}}, {Bytes{3}}});
  const std::vector<uint64_t> roots(key.table().begin(), key.table().end());
  VALGRIND_MAKE_MEM_UNDEFINED(roots.data(), key.table().size_bytes());
  const auto multiplier = make_cpu_multiplier(key);
  multiplier->use_table(roots);
  std::array numbers = {secret(Number{5}), secret(Number{6})};
  multiplier->multiply(numbers, std::vector{crypto::RapidEntries{1, 2}, crypto::RapidEntries{0, 2}});
  return is_secret(numbers);
}

bool take_root_in_kernels() {
  const gpu::SampleKey key(2048);
  std::array<Number, 1> numbers = {Number{9}};
  gpu::make_signing_device(gpu::open_host_device)
      ->make_root_taker(key.modulus(), secret(key.primes()))
      ->take_roots(numbers);
  return is_secret(numbers);
}

bool tag_with_dkema() { return is_secret(tag_of(crypto::dkema::Key(secret(Bytes32{3})), {}, Bytes(40))); }

template <class Work>
bool has_complaints_as_expected(const char* name, bool expects_some, const Work& work) {
  const unsigned before = VALGRIND_COUNT_ERRORS;
  const bool reached_the_result = work();
  const unsigned complaints = VALGRIND_COUNT_ERRORS - before;
  std::printf("%s: %u complaints%s\n", name, complaints,
              reached_the_result ? "" : ", and the secret was lost sight of");
  return expects_some ? complaints > 0 : complaints == 0 && reached_the_result;
}

int count_failures() {
  int failures = 0;
  const auto check = [&](const char* name, const auto& work) {
    failures += has_complaints_as_expected(name, false, work) ? 0 : 1;
  };
  std::vector<Instructions> all = {Instructions::portable};
#if defined(__x86_64__)
  // Valgrind runs adx, but does not say that it has it.
  if (__builtin_cpu_supports("bmi2")) all.push_back(Instructions::mulx);
#endif
  for (const Instructions instructions : all) {
    check("hash chain", [&] { return use_hash_chain(instructions); });
    for (const size_t bits : crypto::rsa::key_bits)
      check("checking a root", [&] { return multiply_and_check_root(bits, instructions); });
  }
  check("enrolling, and writing a key file", enrol_and_write);
  check("signing with Rapid", sign_with_rapid);
  check("taking a root in the kernels", take_root_in_kernels);
  // Its tables are part of its definition. It shows that this check can fail.
  return failures +
         (has_complaints_as_expected("DKEMA, which is known to have some", true, tag_with_dkema) ? 0 : 1);
}

}  // namespace
}  // namespace v2xauth::test

int main() { return v2xauth::test::count_failures(); }
