#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <nlohmann/json.hpp>

#include "app/backends.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "crypto/cpu_backend.hpp"
#include "crypto/hash.hpp"
#include "crypto/openssl_backend.hpp"
#include "crypto/table_directory.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/output.hpp"

namespace v2xauth::cli {
namespace {

using crypto::Backend;
using crypto::EcdsaJob;
using Jobs = std::span<const EcdsaJob>;

constexpr size_t key_count = 350;
/// Their table entries fill 100 MiB, so the processor's cache cannot hold them from one pass to the next.
constexpr size_t signature_count = 32768;
/// Each timing takes about this long, which keeps it close in time to OpenSSL's.
constexpr double seconds_per_timing = 0.05;

struct Row {
  std::string name;
  std::string work;
  std::string backend;
  size_t batch;
  double seconds_each;
  double openssl_seconds_each;
  double speedup;
};

/// Keys are compressed, as certificates have them.
std::vector<EcdsaJob> make_signatures(Curve curve) {
  // The other curves take OpenSSL up to 40 times as long to sign with.
  const size_t count = curve == Curve::nist_p256 ? signature_count : signature_count / 8;
  std::vector<crypto::SigningKey> keys;
  for (size_t i = 0; i < key_count; ++i) keys.push_back(crypto::SigningKey::generate(curve));
  std::vector<EcdsaJob> jobs;
  for (size_t i = 0; i < count; ++i) {
    jobs.push_back(keys[i % key_count].sign(crypto::hash_for(curve, as_bytes(std::to_string(i)))));
    jobs.back().key = keys[i % key_count].compressed_key();
  }
  return jobs;
}

double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// What the kernel has granted, which can be less than was asked for.
size_t huge_page_mib() {
  std::ifstream memory("/proc/self/smaps_rollup");
  size_t kib = 0;
  for (std::string word; memory >> word;) {
    if (word == "AnonHugePages:") memory >> kib;
  }
  return kib >> 10;
}

class Bench {
 public:
  explicit Bench(size_t rounds) : rounds_(rounds) {}

  /// For the rows from here on.
  void use_curve(Curve curve) {
    jobs_ = make_signatures(curve);
    verify(*openssl_, Jobs(jobs_).first(key_count));
  }

  /// Lets every key earn its table.
  void warm(Backend& backend) {
    verify(backend, Jobs(jobs_).first(key_count * crypto::TableDirectory::signatures_to_earn));
    while (backend.maintain()) {
    }
  }

  /// A device is timed on the wall clock, since the thread sleeps while it works.
  void measure(const std::string& name, const std::string& work, Backend& backend, size_t batch,
               clockid_t clock = CLOCK_THREAD_CPUTIME_ID) {
    std::vector<double> own;
    std::vector<double> openssl;
    std::vector<double> speedups;
    for (size_t round = 0; round < rounds_; ++round) {
      openssl.push_back(time_each(*openssl_, 64, CLOCK_THREAD_CPUTIME_ID));
      own.push_back(time_each(backend, batch, clock));
      speedups.push_back(openssl.back() / own.back());
    }
    rows_.push_back({name, work, printable(fmt::format("{}: {}", backend.name(), backend.description())),
                     batch, median(own), median(openssl), median(speedups)});
  }

  const std::vector<Row>& rows() const { return rows_; }
  std::string peer() const { return openssl_->description(); }

 private:
  void verify(Backend& backend, Jobs jobs) {
    verdicts_.assign(jobs.size(), crypto::Verdict::unchecked);
    backend.verify(jobs, verdicts_);
    if (std::any_of(verdicts_.begin(), verdicts_.end(),
                    [](crypto::Verdict v) { return v != crypto::Verdict::valid; })) {
      throw Error(fmt::format("the {} back end refused a good signature", backend.name()));
    }
  }

  double time_each(Backend& backend, size_t batch, clockid_t clock) {
    // Reading a thread's clock is a system call, which would show in the time of a lone signature.
    const size_t batches_per_reading = std::max<size_t>(1, 64 / batch);
    const double start = seconds_on(clock);
    for (size_t done = 0;;) {
      for (size_t i = 0; i < batches_per_reading; ++i, done += batch, next_job_ += batch) {
        if (next_job_ + batch > jobs_.size()) next_job_ = 0;
        verify(backend, Jobs(jobs_).subspan(next_job_, batch));
      }
      const double seconds = seconds_on(clock) - start;
      if (seconds >= seconds_per_timing) return seconds / static_cast<double>(done);
    }
  }

  size_t rounds_;
  std::vector<EcdsaJob> jobs_;
  size_t next_job_ = 0;
  std::vector<crypto::Verdict> verdicts_;
  std::unique_ptr<Backend> openssl_ = crypto::make_openssl_backend();
  std::vector<Row> rows_;
};

/// Returns the MiB of huge pages that held the tables for the first rows.
size_t measure_cpu(Bench& bench) {
  const auto warmed = [&](const crypto::CpuOptions& options) {
    auto backend = crypto::make_cpu_backend(crypto::make_cpu_tables(options));
    bench.warm(*backend);
    return backend;
  };
  auto backend = warmed({});
  const size_t huge_pages = huge_page_mib();
  bench.measure("known_key", "known key", *backend, 64);
  bench.measure("known_key_alone", "known key", *backend, 1);
  backend.reset();
  bench.measure("known_key_small_pages", "known key, no huge pages", *warmed({.huge_pages = false}), 64);
  bench.measure("known_key_portable", "known key", *warmed({.instructions = crypto::Instructions::portable}),
                64);
  // Nothing calls maintain(), so no key gets a table.
  bench.measure("first_seen_key", "first-seen key", *crypto::make_cpu_backend(crypto::make_cpu_tables({})),
                64);
  return huge_pages;
}

void measure_other_curves(Bench& bench) {
  for (const Curve curve : std::span(all_curves).subspan(1)) {
    bench.use_curve(curve);
    const auto backend = crypto::make_cpu_backend(crypto::make_cpu_tables({}));
    bench.warm(*backend);
    bench.measure(fmt::format("known_key_{}", name_of(curve)), fmt::format("known key, {}", name_of(curve)),
                  *backend, 64);
  }
}

void measure_device(Bench& bench, Backend& device) {
  bench.measure("device_first_seen_key", "first-seen key, wall time", device, device.best_batch(),
                CLOCK_MONOTONIC);
  bench.warm(device);
  bench.measure("device_known_key", "known key, wall time", device, device.best_batch(), CLOCK_MONOTONIC);
}

std::string as_table(const Bench& bench, size_t rounds, size_t huge_pages) {
  std::string table = fmt::format(
      "ECDSA on one core, P-256 unless a curve is named, from digest to verdict, with {} keys in rotation.\n"
      "Medians of {} rounds, each beside {}. Tables lie on {} MiB of huge pages.\n\n"
      "{:<26} {:>5} {:>9} {:>11} {:>10} {:>9}  {}\n",
      key_count, rounds, bench.peer(), huge_pages, "work", "batch", "us each", "per second", "OpenSSL us",
      "speed-up", "back end");
  for (const Row& row : bench.rows()) {
    table += fmt::format("{:<26} {:>5} {:>9.2f} {:>11.0f} {:>10.1f} {:>8.1f}x  {}\n", row.work, row.batch,
                         1e6 * row.seconds_each, 1 / row.seconds_each, 1e6 * row.openssl_seconds_each,
                         row.speedup, row.backend);
  }
  return table;
}

std::string as_json(const Bench& bench, size_t rounds, size_t huge_pages) {
  nlohmann::ordered_json json = {
      {"peer", bench.peer()}, {"keys", key_count}, {"rounds", rounds}, {"huge_pages_mib", huge_pages}};
  for (const Row& row : bench.rows()) {
    json["results"][row.name] = {{"backend", row.backend},
                                 {"batch", row.batch},
                                 {"seconds_each", row.seconds_each},
                                 {"openssl_seconds_each", row.openssl_seconds_each},
                                 {"speedup", row.speedup}};
  }
  return json.dump() + '\n';
}

}  // namespace

int bench(const BenchOptions& options) {
  const std::unique_ptr<Backend> device =
      app::open_device_backend(app::load_config({.backend = options.backend}));
  Bench bench(options.rounds);
  bench.use_curve(Curve::nist_p256);
  const size_t huge_pages = measure_cpu(bench);
  if (device) measure_device(bench, *device);
  measure_other_curves(bench);
  print((options.json ? as_json : as_table)(bench, options.rounds, huge_pages));
  return 0;
}

}  // namespace v2xauth::cli
