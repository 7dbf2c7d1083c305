#include <thread>

#include "gpu/drivers/shared_library.hpp"
#include "gpu/gpu_backend.hpp"
#include "gpu/known_answers.hpp"
#include "tests/support/catch.hpp"

namespace v2xauth::test {
namespace {

TEST_CASE("a missing CUDA driver is no device rather than a failure") {
  CHECK_THROWS_AS(gpu::open_cuda_device(0, "libno-such-driver.so.1"), gpu::NoDevice);
}

TEST_CASE("a device without room for tables still passes its self-test") {
  const auto backend = gpu::make_gpu_backend(gpu::open_host_device(), {.table_bytes = 0});
  CHECK_NOTHROW(gpu::check_known_answers(*backend));
  CHECK(backend->maintain() == crypto::Maintenance::none);
}

TEST_CASE("batches that are submitted ahead get their own verdicts through the spot checks") {
  const auto backend = gpu::with_spot_checks(
      gpu::make_gpu_backend(gpu::open_host_device(), {.table_bytes = 1 << 20, .jobs_per_launch = 40}));
  const std::vector<gpu::KnownAnswer> known = gpu::known_answers();
  // More batches than streams, and one that takes several launches.
  const std::array<size_t, 3> sizes = {5, 100, 33};
  std::array<std::vector<crypto::EcdsaJob>, sizes.size()> jobs;
  std::array<std::vector<crypto::Verdict>, sizes.size()> verdicts;
  std::array<std::vector<crypto::Verdict>, sizes.size()> expected;
  for (size_t batch = 0, next = 0; batch < sizes.size(); ++batch) {
    while (jobs.at(batch).size() < sizes.at(batch)) {
      const gpu::KnownAnswer& answer = known[next++ % known.size()];
      jobs.at(batch).push_back(answer.job);
      expected.at(batch).push_back(answer.verdict);
    }
    verdicts.at(batch).resize(sizes.at(batch));
    backend->submit(jobs.at(batch), verdicts.at(batch));
  }
  for (size_t batch = 0; batch < sizes.size(); ++batch) {
    backend->collect();
    CHECK(verdicts.at(batch) == expected.at(batch));
  }
}

#ifdef V2XAUTH_STAND_IN_CUDA

using namespace std::chrono_literals;

std::unique_ptr<crypto::Backend> stand_in(const char* fault, int from_launch = 0,
                                          std::chrono::milliseconds limit = 60s) {
  setenv("V2XAUTH_STAND_IN_FAULT", fault, 1);
  setenv("V2XAUTH_STAND_IN_FAULT_AT", std::to_string(from_launch).c_str(), 1);
  return gpu::make_gpu_backend(gpu::open_cuda_device(0, V2XAUTH_STAND_IN_CUDA),
                               {.table_bytes = 4 << 20, .jobs_per_launch = 128, .time_limit = limit});
}

void verify_good_signatures(crypto::Backend& backend, size_t count) {
  const std::vector<crypto::EcdsaJob> jobs(count, gpu::known_answers().front().job);
  std::vector<crypto::Verdict> verdicts(count);
  backend.verify(jobs, verdicts);
  if (verdicts != std::vector(count, crypto::Verdict::valid)) {
    throw std::logic_error("a good signature was refused");
  }
}

TEST_CASE("a device that goes wrong at start-up gets no traffic") {
  const auto [fault, complaint] = GENERATE(table<const char*, const char*>({
      {"accepts-all", "with new keys: it calls a changed digest valid"},
      {"accepts-known", "with known keys: it calls a changed digest valid"},
      {"refuses-all", "it calls an ordinary signature invalid"},
      {"skips-kernels", "left a job unanswered"},
      {"crashes", "CUDA_ERROR_ILLEGAL_ADDRESS"},
      {"no-image", "CUDA_ERROR_NO_BINARY_FOR_GPU"},
      {"no-memory", "CUDA_ERROR_OUT_OF_MEMORY"},
      {"no-device", "finds no GPU"},
  }));
  CHECK_THROWS_WITH(stand_in(fault), mentions(complaint));
}

TEST_CASE("a device that hangs is given up on") {
  CHECK_THROWS_WITH(stand_in("hangs", 0, 50ms), mentions("no answer within 50 ms"));
}

TEST_CASE("a device that shares its GPU with a hung one closes without waiting for it") {
  auto sibling = stand_in("");
  CHECK_THROWS_WITH(stand_in("hangs", 0, 50ms), mentions("no answer"));
  sibling.reset();
}

TEST_CASE("a device has its next batch before the first is collected and has timed itself") {
  const gpu::SharedLibrary driver(V2XAUTH_STAND_IN_CUDA);
  const auto backend = stand_in("");
  CHECK(backend->jobs_per_second() > 0);
  const int overlaps_before = driver.function<int()>("stand_in_overlaps")();
  std::vector jobs(2, std::vector(3, gpu::known_answers().front().job));
  std::vector verdicts(2, std::vector<crypto::Verdict>(3));
  for (size_t batch = 0; batch < 2; ++batch) backend->submit(jobs[batch], verdicts[batch]);
  CHECK(driver.function<int()>("stand_in_overlaps")() > overlaps_before);
  for (size_t batch = 0; batch < 2; ++batch) backend->collect();
  CHECK(verdicts == std::vector(2, std::vector(3, crypto::Verdict::valid)));
}

TEST_CASE("answers left from an earlier launch are not taken for new ones") {
  const auto backend = stand_in("skips-kernels", 80);
  CHECK_THROWS_WITH(
      [&] {
        for (int launch = 0; launch < 80; ++launch) verify_good_signatures(*backend, 1);
      }(),
      mentions("left a job unanswered"));
}

TEST_CASE("the CUDA host code overlaps its streams and works from another thread and frees everything") {
  const gpu::SharedLibrary driver(V2XAUTH_STAND_IN_CUDA);
  const size_t objects_before = driver.function<size_t()>("stand_in_live_objects")();
  auto backend = stand_in("");
  const int overlaps_before = driver.function<int()>("stand_in_overlaps")();
  std::thread([&] { verify_good_signatures(*backend, 500); }).join();
  CHECK(driver.function<int()>("stand_in_overlaps")() > overlaps_before);
  backend.reset();
  CHECK(driver.function<size_t()>("stand_in_live_objects")() == objects_before);
}

#endif

}  // namespace
}  // namespace v2xauth::test
