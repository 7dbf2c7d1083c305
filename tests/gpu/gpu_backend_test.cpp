#include "gpu/gpu_backend.hpp"

#include <thread>

#include "gpu/drivers/shared_library.hpp"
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
