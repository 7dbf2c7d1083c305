#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "crypto/table_directory.hpp"
#include "io/log.hpp"
#include "io/socket/record_encoding.hpp"
#include "tools/cli/bench/bench_timer.hpp"
#include "tools/cli/common/commands.hpp"
#include "tools/cli/common/output.hpp"
#include "tools/cli/common/stopwatch.hpp"
#include "tools/traffic/road.hpp"
#include "tools/traffic/test_pki.hpp"
#include "verifier/backends.hpp"
#include "verifier/verifier.hpp"

namespace v2xauth::cli {
namespace {

/// After this many frames, every vehicle has its large table.
constexpr size_t warm_up_frames = BenchTimer::key_count * (crypto::TableDirectory::signatures_to_grow + 12);

/// CAMs of a busy junction, one after another in memory.
struct Junction {
  explicit Junction(size_t count) {
    const WallTime start = wall_now();
    const traffic::TestPki pki = traffic::TestPki::create(start);
    trust = {{"root", pki.root.certificate}, {"authority", pki.authority.certificate}};
    traffic::Road road({.vehicles = BenchTimer::key_count, .count = count, .pseudonym_seconds = 86400},
                       pki.authority, start);
    const Microseconds gap(1'000'000 / 10 / BenchTimer::key_count);
    for (WallTime time = start; road.has_next(); time += gap) {
      append(bytes, road.next(time).ethernet);
      ends.emplace_back(bytes.size(), time);
    }
  }

  void feed(pipeline::Pipeline& pipeline, size_t first, size_t end) const {
    for (size_t i = first; i < end; ++i) {
      const size_t start = i > 0 ? ends[i - 1].first : 0;
      pipeline.wait_for_room();
      pipeline.receive({.framing = link::Framing::ethernet,
                        .bytes = ByteView(bytes).subspan(start, ends[i].first - start),
                        .received = ends[i].second});
    }
    pipeline.drain();
  }

  std::map<std::string, Bytes> trust;
  Bytes bytes;
  std::vector<std::pair<size_t, WallTime>> ends;
};

/// Seconds for each frame, by name.
using FrameTimes = std::map<std::string, double>;

struct Stage {
  const char* name;
  pipeline::StageTimes::Duration pipeline::StageTimes::*time;
  const char* threads;
};
constexpr auto stages =
    std::to_array<Stage>({{"receive", nullptr, "one"},
                          {"read", &pipeline::StageTimes::read, "any number"},
                          {"admit", &pipeline::StageTimes::admit, "one for each partition"},
                          {"enqueue", &pipeline::StageTimes::enqueue, "one"},
                          {"schedule", &pipeline::StageTimes::schedule, "one at a time"},
                          {"verify", &pipeline::StageTimes::verify, "any number"},
                          {"settle", &pipeline::StageTimes::settle, "one for each partition"},
                          {"deliver", &pipeline::StageTimes::deliver, "one"}});

FrameTimes run_junction(const Junction& junction, const std::string& backend, size_t threads) {
  const verifier::Settings settings{
      .policy = {.clock = {JudgingClock::Kind::capture}}, .backend = backend, .threads = threads - 1};
  verifier::Verifier verifier(settings,
                              std::make_shared<verifier::Trust>(
                                  settings, verifier::load_trust_files(junction.trust), keyed::KeyRing()),
                              io::log::write);
  pipeline::Pipeline& pipeline = verifier.pipeline();
  pipeline.add_source("bench");
  pipeline.set_encoder(
      [](const scheme::Record& record, std::string& to) { io::append_record_fields(to, record); });
  junction.feed(pipeline, 0, warm_up_frames);

  const pipeline::StageTimes before = pipeline.stage_times();
  FrameTimes timings = {{"elapsed", -seconds_on(CLOCK_MONOTONIC)},
                        {"cpu", -seconds_on(CLOCK_PROCESS_CPUTIME_ID)}};
  junction.feed(pipeline, warm_up_frames, junction.ends.size());
  timings["receive"] = timings["elapsed"] += seconds_on(CLOCK_MONOTONIC);
  timings["cpu"] += seconds_on(CLOCK_PROCESS_CPUTIME_ID);
  if (pipeline.total()[Outcome::verified] != junction.ends.size())
    throw Error(fmt::format("the {} back end refused a good message", backend));

  // With one thread, receiving is all that no stage has counted.
  const pipeline::StageTimes after = pipeline.stage_times();
  for (const Stage& stage : stages) {
    if (stage.time != nullptr)
      timings["receive"] -= timings[stage.name] = in_seconds(after.*stage.time - before.*stage.time);
  }
  for (auto& [name, seconds] : timings) seconds /= static_cast<double>(junction.ends.size() - warm_up_frames);
  return timings;
}

/// "auto" shares the work between the CPU and the GPUs, and a named device takes all of it.
std::vector<std::string> backends_to_time(const BenchOptions& options) {
  const std::string wanted = options.backend.value_or("auto");
  if (wanted != "auto")
    return wanted == "cpu" ? std::vector{wanted} : std::vector<std::string>{"cpu", wanted};
  const pipeline::Backends devices = verifier::open_device_backends({}, std::nullopt, io::log::write);
  if (devices.empty()) return {"cpu"};
  return {"cpu", std::string(devices[0]->name()), "auto"};
}

}  // namespace

int bench_pipeline(const BenchOptions& options) {
  const std::vector<std::string> backends = backends_to_time(options);
  const Junction junction(warm_up_frames + options.frames);
  BenchTimer timer(options.rounds);
  timer.use(Curve::nist_p256);
  nlohmann::ordered_json json = {
      {"peer", timer.peer()}, {"rounds", options.rounds}, {"frames", options.frames}};
  const auto show = [&](const std::string& text) {
    if (!options.json) print(text);
  };
  show(
      fmt::format("From Ethernet frames in memory to encoded records, for {} CAMs of {} known "
                  "vehicles.\nMedians of {} rounds, each beside {}.\n\n"
                  "{:<9} {:>7} {:>12} {:>13} {:>14}\n",
                  options.frames, BenchTimer::key_count, options.rounds, timer.peer(), "back end", "threads",
                  "per second", "CPU us each", "OpenSSL cores"));

  std::map<std::string, std::vector<double>> alone;
  for (const std::string& backend : backends) {
    const size_t cores = verifier::core_count();
    for (size_t threads = 1; threads <= cores;
         threads = threads < cores ? std::min(2 * threads, cores) : cores + 1) {
      std::map<std::string, std::vector<double>> rounds;
      for (size_t round = 0; round < options.rounds; ++round) {
        rounds["openssl"].push_back(timer.openssl_seconds_each());
        for (const auto& [name, seconds] : run_junction(junction, backend, threads))
          rounds[name].push_back(seconds);
      }
      if (alone.empty()) alone = rounds;
      const double rate = 1 / median(rounds["elapsed"]);
      const double ratio = speedup(rounds["elapsed"], rounds["openssl"]);
      json["runs"].push_back({{"backend", backend},
                              {"threads", threads},
                              {"frames_per_second", rate},
                              {"cpu_seconds_each", median(rounds["cpu"])},
                              {"speedup", ratio}});
      show(fmt::format("{:<9} {:>7} {:>12.0f} {:>13.2f} {:>14.1f}\n", backend, threads, rate,
                       1e6 * median(rounds["cpu"]), ratio));
    }
  }

  show(fmt::format("\nThe stages, timed with one thread on the CPU:\n{:<9} {:>7}  {}\n", "stage", "us each",
                   "threads that can run it"));
  for (const Stage& stage : stages) {
    json["stage_seconds"][stage.name] = median(alone[stage.name]);
    show(fmt::format("{:<9} {:>7.3f}  {}\n", stage.name, 1e6 * median(alone[stage.name]), stage.threads));
  }
  if (options.json) print(json.dump() + '\n');
  return 0;
}

}  // namespace v2xauth::cli
