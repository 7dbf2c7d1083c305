#include <algorithm>
#include <fstream>
#include <iterator>

#include "base/memory/page_buffer.hpp"
#include "crypto/cpu_backend.hpp"
#include "crypto/ec/engine.hpp"
#include "crypto/openssl/backend.hpp"
#include "crypto/openssl/signing_key.hpp"
#include "crypto/table_directory.hpp"
#include "gpu/gpu_backend.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/crafted_signatures.hpp"

namespace v2xauth::test {
namespace {

using Cases = std::vector<gpu::KnownAnswer>;

void expect_verdicts(crypto::Backend& backend, const Cases& cases, size_t batch) {
  std::vector<crypto::EcdsaJob> jobs;
  for (const gpu::KnownAnswer& known : cases) jobs.push_back(known.job);
  std::vector<crypto::Verdict> verdicts(jobs.size());
  for (size_t done = 0; done < jobs.size(); done += batch) {
    const size_t count = std::min(batch, jobs.size() - done);
    backend.verify(std::span(jobs).subspan(done, count), std::span(verdicts).subspan(done, count));
  }
  for (size_t i = 0; i < cases.size(); ++i) {
    CAPTURE(batch, i, cases[i].name, name_of(cases[i].job.key.curve));
    REQUIRE(verdicts[i] == cases[i].verdict);
  }
}

/// Gives a table to each key that has a good signature in `cases`.
void earn_tables(crypto::Backend& backend, const Cases& cases, unsigned signatures) {
  Cases earners;
  for (const gpu::KnownAnswer& known : cases) {
    const auto same_key = [&](const gpu::KnownAnswer& other) { return other.job.key == known.job.key; };
    if (known.verdict != crypto::Verdict::valid || std::any_of(earners.begin(), earners.end(), same_key)) {
      continue;
    }
    earners.insert(earners.end(), signatures, known);
  }
  expect_verdicts(backend, earners, 256);
  while (backend.maintain() != crypto::Maintenance::none) {
  }
}

/// With no tables, with small ones for some keys and then for all, and with large ones.
void expect_agreement(crypto::Backend& backend, Cases cases) {
  std::erase_if(cases, [&](const gpu::KnownAnswer& known) { return !backend.handles(known.job.key.curve); });
  std::mt19937 random(7);
  std::shuffle(cases.begin(), cases.end(), random);
  expect_verdicts(backend, cases, 1000);
  constexpr unsigned for_small = crypto::TableDirectory::signatures_to_earn;
  earn_tables(backend, {cases.begin(), cases.begin() + static_cast<ptrdiff_t>(cases.size() / 8)}, for_small);
  expect_verdicts(backend, cases, 61);
  earn_tables(backend, cases, for_small);
  if (!backend.is_device()) {
    for (const size_t batch : {1, 64}) expect_verdicts(backend, cases, batch);
    earn_tables(backend, cases, crypto::TableDirectory::signatures_to_grow);
  }
  for (const size_t batch : {1, 2, 7, 64, 1000}) {
    std::shuffle(cases.begin(), cases.end(), random);
    expect_verdicts(backend, cases, batch);
  }
}

std::unique_ptr<crypto::Backend> make_backend(const std::string& name) {
  const auto cpu = [](const crypto::CpuOptions& options) {
    return crypto::make_cpu_backend(crypto::make_cpu_tables(options));
  };
  if (name == "openssl") return crypto::make_openssl_backend();
  for (const crypto::Instructions instructions : crypto::this_processor().instructions) {
    if (name == name_of(instructions)) return cpu({.instructions = instructions});
  }
  if (name == "cpu, small table for G") return cpu({.table_bytes = 32 << 20, .has_deadlines = true});
  if (name == "cpu, growing table for G") return cpu({.signatures_before_growing = 2000});
  if (name == "cpu, three tables") return cpu({.table_bytes = 3 << 18});
  if (name == "cpu, no tables") return cpu({.table_bytes = 0});
  if (name == "host kernels") return gpu::make_gpu_backend(gpu::open_host_device(), {});
  if (name == "host kernels, three tables") {
    return gpu::make_gpu_backend(gpu::open_host_device(), {.table_bytes = 5 << 18});
  }
  if (name == "opencl") return gpu::make_gpu_backend(gpu::open_opencl_device(0, false), {});
#ifdef V2XAUTH_STAND_IN_CUDA
  if (name == "cuda") {
    return gpu::make_gpu_backend(gpu::open_cuda_device(0, V2XAUTH_STAND_IN_CUDA), {.jobs_per_launch = 130});
  }
#endif
  throw std::invalid_argument(name);
}

std::vector<std::string> backend_names() {
  std::vector<std::string> names = {"openssl",
                                    "cpu, growing table for G",
                                    "cpu, small table for G",
                                    "cpu, three tables",
                                    "cpu, no tables",
                                    "host kernels",
                                    "host kernels, three tables",
                                    "opencl"};
  for (const crypto::Instructions instructions : crypto::this_processor().instructions)
    names.emplace_back(name_of(instructions));
#ifdef V2XAUTH_STAND_IN_CUDA
  names.emplace_back("cuda");
#endif
  return names;
}

TEST_CASE("every back end agrees with OpenSSL on random and crafted signatures in mixed batches") {
  Cases cases = gpu::known_answers();
  for (const Curve curve : all_curves) {
    for (const gpu::KnownAnswer& known : crafted_signatures(curve, 1)) cases.push_back(known);
  }
  expect_verdicts(*crypto::make_openssl_backend(), cases, 7);
  for (const std::string& name : backend_names()) {
    CAPTURE(name);
    if (name != "openssl") expect_agreement(*make_backend(name), cases);
  }
}

TEST_CASE("every back end gives the results of the published vectors") {
  const Cases cases = published_signatures();
  if (cases.empty()) SKIP_TEST("the corpus is absent");
  REQUIRE(cases.size() == 38);
  for (const std::string& name : backend_names()) {
    CAPTURE(name);
    expect_agreement(*make_backend(name), cases);
  }
}

TEST_CASE("a widened table equals one that is built from its key") {
  const Curve curve = GENERATE(from_range(all_curves));
  const unsigned window = GENERATE(2U, 8U, 10U);
  const crypto::PublicKey key = crypto::SigningKey::generate(curve).compressed_key();
  const crypto::ec::TableShape shape{window, static_cast<unsigned>(8 * number_bytes(curve))};
  const auto start_of = [](const PageBuffer& memory) { return memory.as<uint8_t>().data(); };
  const PageBuffer built(shape.bytes(), false);
  crypto::ec::make_portable_engine(curve)->build_rows(key, {start_of(built), shape}, 0, shape.rows());

  for (const crypto::Instructions instructions : crypto::this_processor().instructions) {
    CAPTURE(name_of(curve), window, name_of(instructions));
    const PageBuffer narrow_memory(2 * shape.bytes(), false);
    const PageBuffer widened(shape.bytes(), false);
    const crypto::ec::Table narrow{start_of(narrow_memory), {window / 2, shape.bits}};
    const auto engine = crypto::ec::make_engine(curve, instructions);
    engine->build_rows(key, narrow, 0, 2 * shape.rows());
    engine->widen_rows(narrow, {start_of(widened), shape}, 0, 3);
    engine->widen_rows(narrow, {start_of(widened), shape}, 3, shape.rows() - 3);
    CHECK(same_bytes(widened.as<uint8_t>(), built.as<uint8_t>()));
  }
}

TEST_CASE("the CPU back end builds tables within its budget and none when that is 0") {
  const auto [table_bytes, room] = GENERATE(table<size_t, size_t>({{0, 0}, {1 << 18, 8}}));
  const auto backend = crypto::make_cpu_backend(crypto::make_cpu_tables({.table_bytes = table_bytes}));
  std::vector<crypto::SigningKey> keys;
  while (keys.size() < 10) keys.push_back(crypto::SigningKey::generate());
  size_t steps = 0;
  for (int round = 0; round < 20; ++round) {
    for (const crypto::SigningKey& key : keys) {
      expect_verdicts(*backend, {{"good", key.sign({1}), crypto::Verdict::valid}}, 1);
    }
    while (backend->maintain() != crypto::Maintenance::none) ++steps;
  }
  // One step can build several tables side by side.
  CHECK(steps <= room);
  CHECK((steps > 0) == (room > 0));
}

TEST_CASE("strangers with implicit keys earn a table for their issuer, and only by good signatures") {
  const Curve curve = GENERATE(Curve::nist_p256, Curve::brainpool_p256r1);
  const auto issuer = crypto::SigningKey::generate(curve);
  Cases good, forged;
  for (uint8_t i = 1; i <= 30; ++i) {
    const auto request = crypto::SigningKey::generate(curve);
    crypto::EcdsaJob job = request.reconstructed({i}, issuer).sign({i});
    job.key = implicit_key(request.compressed_key(), {i}, issuer.compressed_key());
    good.push_back({"good", job, crypto::Verdict::valid});
    job.key.factor.back() ^= 1;
    forged.push_back({"another certificate", job, crypto::Verdict::invalid});
  }
  for (const crypto::Instructions instructions : crypto::this_processor().instructions) {
    const auto backend = crypto::make_cpu_backend(
        crypto::make_cpu_tables({.table_bytes = 1 << 20, .instructions = instructions}));
    expect_verdicts(*backend, forged, 30);
    CHECK(backend->maintain() == crypto::Maintenance::none);
    expect_verdicts(*backend, good, 30);
    // The first step builds the small table, and the rest the large one.
    CHECK(backend->maintain() == crypto::Maintenance::pressing);
    for (const size_t batch : {1, 30}) expect_verdicts(*backend, forged, batch);
    while (backend->maintain() != crypto::Maintenance::none) {
    }
    for (const size_t batch : {1, 30}) expect_verdicts(*backend, good, batch);
  }
}

#if defined(__x86_64__)
bool kernel_lists(const std::string& flag) {
  std::ifstream processors("/proc/cpuinfo");
  return std::count(std::istream_iterator<std::string>(processors), {}, flag) > 0;
}

// The other tests try each set of instructions that is found. These two say if the processor lacks one.

TEST_CASE("AVX2 is found and so is tested") {
  REQUIRE(crypto::this_processor().has(crypto::Instructions::avx2) == kernel_lists("avx2"));
  SKIP_WITHOUT(crypto::Instructions::avx2);
}

TEST_CASE("AVX-512 IFMA is found and so is tested") {
  REQUIRE(crypto::this_processor().has(crypto::Instructions::ifma) == kernel_lists("avx512ifma"));
  SKIP_WITHOUT(crypto::Instructions::ifma);
}
#endif

}  // namespace
}  // namespace v2xauth::test
