#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <fstream>

#include "app/config/config.hpp"
#include "crypto/cpu_backend.hpp"
#include "crypto/table_directory.hpp"
#include "io/log.hpp"
#include "tools/cli/bench/bench_timer.hpp"
#include "tools/cli/bench/crypto_mb.hpp"
#include "tools/cli/common/commands.hpp"
#include "tools/cli/common/output.hpp"
#include "tools/cli/common/stopwatch.hpp"
#include "verifier/backends.hpp"

namespace v2xauth::cli {
namespace {

using crypto::Backend;
using crypto::Instructions;

constexpr size_t for_small_tables = crypto::TableDirectory::signatures_to_earn;
constexpr size_t for_large_tables = crypto::TableDirectory::signatures_to_grow;
constexpr size_t usual_batch = 64;
constexpr size_t first_seen_batch = 512;

/// The batch size at which a device overtakes a CPU core, for one kind of work.
struct Crossover {
  std::string name;
  std::string work;
  /// The smallest batch from which on the device is faster than one CPU core, and the time for that batch.
  std::optional<size_t> batch;
  double seconds = 0;
};

/// The time of one kind of work over that of another, taken in turn.
struct TimeRatio {
  std::string name;
  std::string label;
  double ratio;
};

struct Report {
  std::vector<BenchRow> rows;
  std::vector<TimeRatio> ratios;
  std::vector<Crossover> crossovers;
  /// The huge pages that held the tables during the first measurements.
  size_t huge_pages_mib = 0;
  double small_table_seconds = 0;
  double large_table_seconds = 0;
};

size_t largest_batch(const Backend& device) {
  return std::min(device.best_batch(), BenchTimer::signature_count);
}

/// The huge pages that the kernel has granted, which can be fewer than were asked for.
size_t huge_page_mib() {
  std::ifstream memory("/proc/self/smaps_rollup");
  size_t kib = 0;
  for (std::string word; memory >> word;) {
    if (word == "AnonHugePages:") memory >> kib;
  }
  return kib >> 10;
}

/// A new CPU back end, in which no key has a table until BenchTimer::warm() is called.
std::unique_ptr<Backend> cpu(const crypto::CpuOptions& options = {}) {
  return crypto::make_cpu_backend(crypto::make_cpu_tables(options));
}

std::unique_ptr<Backend> warm_cpu(BenchTimer& timer, const crypto::CpuOptions& options = {}) {
  auto backend = cpu(options);
  timer.warm(*backend, for_small_tables);
  timer.warm(*backend, for_large_tables);
  return backend;
}

void measure_cpu(BenchTimer& timer, Report& report) {
  const auto measure = [&](const std::string& name, const std::string& work, Backend& backend, size_t batch) {
    report.rows.push_back(timer.measure(name, work, backend, batch));
  };
  auto backend = cpu();
  report.small_table_seconds = timer.warm(*backend, for_small_tables);
  const BenchRow on_small_tables =
      timer.measure("known_key_small_table", "known key, small table", *backend, usual_batch);
  report.large_table_seconds = timer.warm(*backend, for_large_tables);
  report.huge_pages_mib = huge_page_mib();
  measure("known_key", "known key", *backend, usual_batch);
  measure("known_key_alone", "known key", *backend, 1);
  backend.reset();
  measure("known_key_small_pages", "known key, no huge pages", *warm_cpu(timer, {.huge_pages = false}),
          usual_batch);
  report.rows.push_back(on_small_tables);
  measure("first_seen_key", "first-seen key", *cpu(), first_seen_batch);

  for (const Instructions instructions : crypto::this_processor().instructions) {
    if (instructions == crypto::fastest_instructions() && instructions != Instructions::portable) continue;
    const std::string_view suffix = key_of(instructions);
    measure(fmt::format("known_key_{}", suffix), "known key",
            *warm_cpu(timer, {.instructions = instructions}), usual_batch);
    measure(fmt::format("first_seen_key_{}", suffix), "first-seen key", *cpu({.instructions = instructions}),
            first_seen_batch);
  }
}

Crossover find_crossover(BenchTimer& timer, Crossover crossover, Backend& device, Backend& on_cpu) {
  for (size_t batch = largest_batch(device); batch > 0; batch /= 2) {
    const double seconds = timer.seconds_each(device, batch);
    if (seconds >= timer.seconds_each(on_cpu, std::min(batch, on_cpu.best_batch()))) break;
    crossover.batch = batch;
    crossover.seconds = seconds * static_cast<double>(batch);
  }
  return crossover;
}

void measure_device(BenchTimer& timer, Backend& device, Report& report) {
  report.rows.push_back(
      timer.measure("device_first_seen_key", "first-seen key, wall time", device, largest_batch(device)));
  report.crossovers.push_back(find_crossover(timer, {"first_seen_key", "first-seen keys"}, device, *cpu()));
  timer.warm(device, for_small_tables);
  report.rows.push_back(
      timer.measure("device_known_key", "known key, wall time", device, largest_batch(device)));
  report.crossovers.push_back(find_crossover(timer, {"known_key", "known keys"}, device, *warm_cpu(timer)));
}

/// Some signatures, and how they are checked.
struct Work {
  BenchTimer& timer;
  std::shared_ptr<Backend> backend;
  size_t batch;

  double seconds_each() const { return timer.seconds_each(*backend, batch); }
};

/// `p256` has explicit keys on P-256, which the others are set against.
void measure_other_keys(BenchTimer& p256, const std::string& crypto_mb, Report& report) {
  const auto compare = [&](const std::string& name, const std::string& label, const Work& over,
                           const Work& under) {
    const Comparison times = time_in_turn(
        p256.rounds(), [&] { return under.seconds_each(); }, [&] { return over.seconds_each(); });
    report.ratios.push_back({name, label, times.speedup});
  };
  const auto measure = [&](const std::string& name, const std::string& label, const Work& work,
                           const Work& on_p256) {
    report.rows.push_back(work.timer.measure(name, label, *work.backend, work.batch));
    compare(name, label + ", against an explicit one on P-256", work, on_p256);
  };
  const auto peer_for = [&](BenchTimer& timer, const std::string& curve) {
    Work peer{timer, open_crypto_mb(crypto_mb, timer.whole_keys()), first_seen_batch};
    report.rows.push_back(
        timer.measure("crypto_mb_" + curve, "crypto_mb, " + curve, *peer.backend, peer.batch));
    return peer;
  };
  const auto compare_with_peer = [&](const Work& peer, const std::string& curve, const Work& own) {
    compare("crypto_mb_" + curve, "crypto_mb, against a first-seen key on " + curve, peer, own);
  };
  const Work known{p256, warm_cpu(p256), usual_batch};
  const Work first_seen{p256, cpu(), first_seen_batch};
  if (!crypto_mb.empty()) {
    const Work peer = peer_for(p256, "P-256");
    compare_with_peer(peer, "P-256", first_seen);
    compare("crypto_mb_known_key", "crypto_mb, against a known key on P-256", peer, known);
  }

  BenchTimer timer(p256.rounds());
  timer.use(Curve::nist_p256, BenchTimer::Keys::implicit);
  const Work implicit{timer, cpu(), first_seen_batch};
  timer.warm(*implicit.backend, 1);  // That earns a table for the issuer, and for no signer.
  measure("first_seen_implicit_key", "first-seen implicit key", implicit, first_seen);
  for (const Curve curve : std::span(all_curves).subspan(1)) {
    const std::string name(name_of(curve));
    timer.use(curve);
    measure("known_key_" + name, "known key, " + name, {timer, warm_cpu(timer), usual_batch}, known);
    const Work stranger{timer, cpu(), first_seen_batch};
    measure("first_seen_key_" + name, "first-seen key, " + name, stranger, first_seen);
    if (!crypto_mb.empty() && curve == Curve::nist_p384)
      compare_with_peer(peer_for(timer, name), name, stranger);
  }
}

std::string as_table(const Report& report, const std::string& peer, size_t rounds) {
  std::string table = fmt::format(
      "ECDSA on one core, P-256 unless a curve is named, from digest to verdict, with {} keys in rotation.\n"
      "Medians of {} rounds, each beside {}. Tables lie on {} MiB of huge pages.\n\n"
      "{:<31} {:>5} {:>9} {:>11} {:>10} {:>9}  {}\n",
      BenchTimer::key_count, rounds, peer, report.huge_pages_mib, "work", "batch", "us each", "per second",
      "OpenSSL us", "speed-up", "back end");
  for (const BenchRow& row : report.rows) {
    table += fmt::format("{:<31} {:>5} {:>9.2f} {:>11.0f} {:>10.1f} {:>8.1f}x  {}\n", row.work, row.batch,
                         1e6 * row.seconds_each, 1 / row.seconds_each, 1e6 * row.openssl_seconds_each,
                         row.speedup, row.backend);
  }
  table += "\nRatios of times, each from rounds in which the two take turns:\n";
  for (const TimeRatio& ratio : report.ratios)
    table += fmt::format("{:>6.2f}  {}\n", ratio.ratio, ratio.label);
  table += fmt::format("\nBuilding a key's small table takes {:.0f} us, and its large one {:.0f} us.\n",
                       1e6 * report.small_table_seconds, 1e6 * report.large_table_seconds);
  if (report.crossovers.empty()) return table + "No GPU was measured.\n";
  for (const Crossover& crossover : report.crossovers) {
    if (!crossover.batch) {
      table += fmt::format("For {}, the device is slower than one core at any batch size.\n", crossover.work);
      continue;
    }
    table +=
        fmt::format("For {}, the device beats one core from batches of {} on, which take it {:.2f} ms.\n",
                    crossover.work, *crossover.batch, 1e3 * crossover.seconds);
  }
  return table;
}

void add_to_json(const Report& report, nlohmann::ordered_json& json) {
  json["keys"] = BenchTimer::key_count;
  json["huge_pages_mib"] = report.huge_pages_mib;
  json["table_seconds"] = {{"small", report.small_table_seconds}, {"large", report.large_table_seconds}};
  for (const BenchRow& row : report.rows) {
    json["results"][row.name] = {{"backend", row.backend},
                                 {"batch", row.batch},
                                 {"seconds_each", row.seconds_each},
                                 {"openssl_seconds_each", row.openssl_seconds_each},
                                 {"speedup", row.speedup}};
  }
  for (const TimeRatio& ratio : report.ratios) json["time_ratios"][ratio.name] = ratio.ratio;
  for (const Crossover& crossover : report.crossovers) {
    nlohmann::ordered_json& entry = json["device_pays_from"][crossover.name];
    if (crossover.batch) entry = {{"batch", *crossover.batch}, {"seconds", crossover.seconds}};
  }
}

}  // namespace

int bench(const BenchOptions& options) {
  if (options.pipeline) return bench_pipeline(options);
  const pipeline::Backends devices = verifier::open_device_backends(
      app::load_config({.backend = options.backend}), std::nullopt, io::log::write);
  BenchTimer timer(options.rounds);
  nlohmann::ordered_json json = {{"peer", timer.peer()}, {"rounds", options.rounds}};
  const char* separator = "";
  const auto show = [&](const std::string& table) {
    if (!options.json) print(std::exchange(separator, "\n") + table);
  };
  const auto is_wanted = [&](std::string_view part) { return options.only.empty() || options.only == part; };
  if (is_wanted("ecdsa")) {
    Report report;
    timer.use(Curve::nist_p256);
    measure_cpu(timer, report);
    if (!devices.empty()) measure_device(timer, *devices[0], report);
    measure_other_keys(timer, options.crypto_mb, report);
    add_to_json(report, json);
    show(as_table(report, timer.peer(), options.rounds));
  }
  if (is_wanted("schemes")) show(bench_schemes(options.rounds, json));
  if (is_wanted("send")) show(bench_send(options.rounds, options.backend.value_or("auto"), json));
  if (options.json) print(json.dump() + '\n');
  return 0;
}

}  // namespace v2xauth::cli
