// Checks and times every kernel on one device. It uses no library, so that it builds wherever nvcc does.
#include <algorithm>
#include <cstdio>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "crypto/cpu_backend.hpp"
#include "gpu/gpu_backend.hpp"
#include "gpu/keyed/devices.hpp"
#include "tools/gpu_check/checks.hpp"
#include "tools/gpu_check/sampling_device.hpp"
#include "tools/gpu_check/timed_device.hpp"

namespace v2xauth::gpu_check {
namespace {

using crypto::EcdsaJob;
using crypto::Verdict;

constexpr const char* usage =
    "Usage: tools/gpu-check [cuda | opencl | host] [--quick | --sample]\n"
    "Checks every kernel against the CPU back end, and times it. The default device is cuda.\n"
    "--sample runs only a few jobs of each kernel there, which suits a simulator.\n"
    "Exits 0 if all answers are right, 1 if the device fails, and 2 if there is no device.\n";

struct Workload {
  std::vector<EcdsaJob> jobs;
  std::vector<Verdict> expected;
};

/// Every eleventh signature has one bit flipped, in each field by turns. The keys stay valid, so that all of
/// them earn tables. The known answers cover a key that is off the curve.
Workload make_workload(size_t count, size_t keys) {
  Workload workload{synthetic_signatures(count, keys, 1), std::vector<Verdict>(count, Verdict::valid)};
  for (size_t i = 0; i < count; i += 11) {
    EcdsaJob& job = workload.jobs[i];
    const std::array fields = {&job.digest, &job.r, &job.s};
    fields.at(i % fields.size())->at(i % 32) ^= static_cast<uint8_t>(1U << i % 8);
    workload.expected[i] = Verdict::invalid;
  }
  std::vector<Verdict> on_cpu(count);
  const auto cpu = crypto::make_cpu_backend(crypto::make_cpu_tables({}));
  for (size_t done = 0; done < count; done += cpu->best_batch()) {
    const size_t batch = std::min(cpu->best_batch(), count - done);
    cpu->verify(std::span(workload.jobs).subspan(done, batch), std::span(on_cpu).subspan(done, batch));
    cpu->maintain();
  }
  if (on_cpu != workload.expected) {
    throw Error("the CPU back end disagrees with how the signatures were made");
  }
  return workload;
}

/// Runs the workload in batches, up to `most_batches`, and returns the seconds that one took.
double run_checked(crypto::Backend& backend, const Workload& workload, size_t batch, size_t most_batches) {
  const size_t batches = std::min(most_batches, workload.jobs.size() / batch);
  std::vector<Verdict> verdicts(batches * batch);
  const SteadyTime start = steady_now();
  for (size_t done = 0; done < verdicts.size(); done += batch) {
    backend.verify(std::span(workload.jobs).subspan(done, batch), std::span(verdicts).subspan(done, batch));
  }
  const double seconds = in_seconds(steady_now() - start);
  const auto wrong = std::mismatch(verdicts.begin(), verdicts.end(), workload.expected.begin()).first;
  if (wrong != verdicts.end()) {
    throw Error("signature " + std::to_string(wrong - verdicts.begin()) + " was wrongly called " +
                std::string(name_of(*wrong)) + " in batches of " + std::to_string(batch));
  }
  return seconds / static_cast<double>(batches);
}

void time_batches(const char* keys, crypto::Backend& backend, const Workload& workload) {
  std::printf("\nWhole batches of %s keys, with packing and copies:\n  %8s %14s %14s\n", keys, "batch",
              "ms per batch", "signatures/s");
  for (size_t batch = 1; batch <= workload.jobs.size(); batch *= 8) {
    const double seconds = run_checked(backend, workload, batch, 8);
    std::printf("  %8zu %14.3f %14.0f\n", batch, 1e3 * seconds, static_cast<double>(batch) / seconds);
  }
}

/// Afterwards, the workload's keys have tables.
void time_kernels(crypto::Backend& backend, TimedDevice& device, const Workload& workload) {
  device.timing = true;
  run_checked(backend, workload, workload.jobs.size(), 1);
  while (backend.maintain() != crypto::Maintenance::none) {
  }
  run_checked(backend, workload, workload.jobs.size(), 1);
  device.timing = false;
}

void print_kernel_times(TimedDevice& device) {
  std::printf("\nEach kernel alone, from launch to end:\n  %-28s %9s %9s %14s %14s\n", "kernel", "launches",
              "jobs", "ms per launch", "jobs/s");
  for (size_t kernel = 0; kernel < gpu::kernel_names.size(); ++kernel) {
    const TimedDevice::Total& total = device.totals[static_cast<gpu::Kernel>(kernel)];
    if (total.launches == 0) throw Error(std::string(gpu::kernel_names.at(kernel)) + " never ran");
    std::printf("  %-28s %9zu %9zu %14.3f %14.0f\n", gpu::kernel_names.at(kernel), total.launches, total.jobs,
                1e3 * total.seconds / static_cast<double>(total.launches),
                static_cast<double>(total.jobs) / total.seconds);
  }
}

/// Times what the host does for a job with a known key: finding its table, packing it, and reading its
/// answer.
void time_host() {
  constexpr size_t keys = 350;
  constexpr size_t batch = 16384;
  auto owner = std::make_unique<TimedDevice>(gpu::open_host_device());
  TimedDevice& device = *owner;
  const auto backend = gpu::make_gpu_backend(std::move(owner), {.jobs_per_launch = batch});
  device.answers_at_once = true;
  std::vector<EcdsaJob> jobs = synthetic_signatures(keys, keys, 2);
  while (jobs.size() < batch) jobs.push_back(jobs[jobs.size() - keys]);
  std::vector<Verdict> verdicts(batch);

  std::vector<double> seconds;
  for (int round = 0; round < 21; ++round) {
    const SteadyTime start = steady_now();
    backend->submit(jobs, verdicts);
    backend->collect();
    seconds.push_back(in_seconds(steady_now() - start));
    while (backend->maintain() != crypto::Maintenance::none) {
    }
  }
  std::ranges::sort(seconds);
  std::printf("\nWith a device that answers at once, the host takes %.0f ns for a job with a known key.\n",
              1e9 * seconds[seconds.size() / 2] / batch);
}

/// A non-owning pointer to a device that the back end owns.
std::shared_ptr<gpu::Device> borrowed(gpu::Device& device) { return {std::shared_ptr<void>(), &device}; }

void check_samples(std::unique_ptr<gpu::Device> opened) {
  std::printf("Device: %s\n", opened->info().name.c_str());
  auto owner = std::make_unique<SamplingDevice>(std::move(opened));
  SamplingDevice& device = *owner;
  const auto backend = gpu::make_gpu_backend(
      std::move(owner), {.table_bytes = 4 << 20, .jobs_per_launch = 128, .keyed = gpu::KeyedOptions()});
  check_signing(*gpu::make_signing_device([&] { return borrowed(device); }), 1, 40'000);
  check_search(*gpu::make_device_searcher(borrowed(device)), 100);
  if (device.kernels_sampled() != gpu::kernel_names.size()) throw Error("not every kernel has run");
  std::puts("\nPASSED: every kernel agrees with the host on a sample");
}

void check(std::unique_ptr<gpu::Device> opened, bool quick) {
  const gpu::DeviceInfo info = opened->info();
  std::printf("Device: %s, through %s\n", info.name.c_str(), info.backend.c_str());
  if (!info.is_gpu) std::puts("This is not a GPU: the times below say nothing about one.");
  const bool is_brief = quick || !info.is_gpu;
  const Workload workload = is_brief ? make_workload(512, 16) : make_workload(262144, 350);

  auto owner = std::make_unique<TimedDevice>(std::move(opened));
  TimedDevice& device = *owner;
  const auto backend = gpu::make_gpu_backend(std::move(owner), {.jobs_per_launch = workload.jobs.size() / 4,
                                                                .time_limit = std::chrono::minutes(3),
                                                                .keyed = gpu::KeyedOptions()});
  std::puts("Known answers: right");

  time_batches("first-seen", *backend, workload);
  time_kernels(*backend, device, workload);
  time_batches("known", *backend, workload);

  device.timing = true;
  check_keyed_verifying(*backend->keyed(), is_brief ? 100 : 16384);
  check_signing(*gpu::make_signing_device([&] { return borrowed(device); }), is_brief ? 6 : 4096,
                (is_brief ? 5 : 64) << 20);
  check_search(*gpu::make_device_searcher(borrowed(device)), is_brief ? 5000 : 1 << 26);
  print_kernel_times(device);
  time_host();
  std::printf("\nPASSED: %zu signatures, good and bad, agree with the CPU on every kernel\n",
              workload.jobs.size());
}

int run(std::span<char*> arguments) {
  std::string api = "cuda";
  std::string extent;
  for (const std::string argument : arguments) {
    if (argument == "--quick" || argument == "--sample") {
      extent = argument;
    } else if (argument == "cuda" || argument == "opencl" || argument == "host") {
      api = argument;
    } else if (argument == "--help") {
      std::fputs(usage, stdout);
      return 0;
    } else {
      std::fprintf(stderr, "gpu-check: unknown argument %s\n%s", printable(argument).c_str(), usage);
      return 2;
    }
  }
  try {
    auto device = api == "cuda"     ? gpu::open_cuda_device(0)
                  : api == "opencl" ? gpu::open_opencl_device(0, false)
                                    : gpu::open_host_device();
    extent == "--sample" ? check_samples(std::move(device)) : check(std::move(device), extent == "--quick");
    return 0;
  } catch (const std::exception& error) {
    const bool opened = dynamic_cast<const gpu::NoDevice*>(&error) == nullptr;
    std::fflush(stdout);
    std::fprintf(stderr, "%s %s device: %s\n", opened ? "FAILED on the" : "There is no", api.c_str(),
                 error.what());
    return opened ? 1 : 2;
  }
}

}  // namespace
}  // namespace v2xauth::gpu_check

int main(int argc, char** argv) { return v2xauth::gpu_check::run({argv + 1, argv + argc}); }
