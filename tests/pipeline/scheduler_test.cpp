#include "pipeline/queue/ranker.hpp"
#include "tests/pipeline/modelled_site.hpp"
#include "tests/support/catch.hpp"

namespace v2xauth::test {
namespace {

using Turn = pipeline::Scheduler::Turn;

using namespace std::chrono_literals;
using crypto::kind_of;
using pipeline::Rank;
using Fault = Model::Fault;

const Model cpu{.launch = 20us, .per_known_key = 40us};
const Model fast_device{.is_device = true, .launch = 1ms, .per_known_key = 4us, .largest_batch = 2048};
const Model slow_device{.is_device = true, .launch = 5ms, .per_known_key = 80us, .largest_batch = 200};
const double cpu_rate = cpu.jobs_per_second();
constexpr pipeline::JobKind first_seen = kind_of(Curve::nist_p256, false);

double share_of(const ModelledSite& site, size_t worker) {
  return static_cast<double>(site.account(worker).jobs) /
         static_cast<double>(site.account(0).jobs + site.account(1).jobs);
}

TEST_CASE("CPU and devices together reach nine tenths of the sum of their rates") {
  const std::vector<Model> models = GENERATE(values<std::vector<Model>>(
      {{cpu, fast_device}, {cpu, slow_device}, {cpu, cpu, slow_device, fast_device}}));
  const double load = GENERATE(0.9, 1.05, 3.0);
  double sum = 0;
  for (const Model& model : models) sum += model.jobs_per_second();
  CAPTURE(models.size(), sum, load);
  const Tally tally = ModelledSite(models).run({{load * sum}}, 300ms, 500ms).at(0);
  CHECK(tally.share_in_time() * load >= 0.9);
  CHECK(tally.late == 0);
}

TEST_CASE("light load stays on the CPU") {
  ModelledSite site({cpu, fast_device});
  const Tally tally = site.run({{cpu_rate / 2}}, 0ms, 500ms).at(0);
  CHECK(site.account(1).jobs == 0);
  CHECK(tally.share_in_time() == 1);
  CHECK(tally.slowest < 1ms);
}

TEST_CASE("a device that could only finish too late gets no work beyond being tried") {
  ModelledSite site({cpu, {.is_device = true, .launch = 150ms, .per_known_key = 1us}});
  const Tally tally = site.run({{cpu_rate / 2}, {.per_second = 1e6, .until = 1ms}}, 0ms, 500ms).at(0);
  CHECK(tally.share_in_time() == 1);
  CHECK(site.account(1).jobs == 0);
  CHECK(site.account(1).failure.empty());
}

TEST_CASE("a device that is overdue because the process was frozen is used again") {
  pipeline::Scheduler scheduler({{}, {.is_device = true}}, {.expiry = 100ms, .cpu_share = 0});
  std::vector<pipeline::JobNumber> shed;
  scheduler.add({.number = 0, .deadline = SteadyTime(100ms)});
  REQUIRE(scheduler.start_turn(1, {}) == pipeline::Scheduler::Turn::verify);
  scheduler.review(SteadyTime(1h), false, shed);
  CHECK_FALSE(scheduler.end_verifying(1, {}));
  scheduler.add({.number = 1, .deadline = SteadyTime(1h + 100ms), .queued = SteadyTime(1h)});
  CHECK(scheduler.start_turn(1, SteadyTime(1h)) == pipeline::Scheduler::Turn::verify);
}

TEST_CASE("first tables get as much time as a backlog and larger ones only spare time") {
  using crypto::Maintenance;
  pipeline::Scheduler scheduler({{.largest_batch = 1}}, {.expiry = 100ms});
  const auto verify_briefly = [&](Duration start) {
    REQUIRE(scheduler.start_turn(0, SteadyTime(start)) == Turn::verify);
    scheduler.end_verifying(0, {{{{crypto::Verdict::valid}, 600us}}});
  };
  const auto build_in_1_ms = [&](Duration start, Maintenance done) {
    REQUIRE(scheduler.start_turn(0, SteadyTime(start)) == Turn::maintain);
    scheduler.end_maintaining(0, SteadyTime(start + 1ms), done);
  };
  for (pipeline::JobNumber number = 0; number < 6; ++number) scheduler.add({number});
  verify_briefly(0ms);
  build_in_1_ms(1ms, Maintenance::pressing);
  verify_briefly(2ms);
  build_in_1_ms(3ms, Maintenance::pressing);
  verify_briefly(4ms);
  verify_briefly(5ms);
  build_in_1_ms(6ms, Maintenance::could_wait);
  verify_briefly(30ms);
  verify_briefly(31ms);
  build_in_1_ms(32ms, Maintenance::could_wait);
  CHECK(scheduler.start_turn(0, SteadyTime(35ms)) == Turn::rest);
  REQUIRE(scheduler.start_turn(0, SteadyTime(36ms)) == Turn::maintain);
  scheduler.end_maintaining(0, SteadyTime(500ms), Maintenance::could_wait);
  build_in_1_ms(520ms, Maintenance::none);
  CHECK(scheduler.start_turn(0, SteadyTime(522ms)) == Turn::rest);
}

TEST_CASE("no thread is woken for what the owner can do in a millisecond") {
  pipeline::Scheduler scheduler({{}, {.is_owner = true}}, {.expiry = 100ms});
  for (pipeline::JobNumber number = 0; number < 30; ++number) scheduler.add({number});
  CHECK_FALSE(scheduler.needs_cpu_threads());
  for (pipeline::JobNumber number = 30; number < 60; ++number) scheduler.add({number});
  CHECK(scheduler.needs_cpu_threads());
}

TEST_CASE("a device that is overdue loses both of its batches") {
  pipeline::Scheduler scheduler({{.largest_batch = 9}, {.is_device = true, .batches_in_flight = 2}},
                                {.expiry = 100ms, .cpu_share = 0});
  for (pipeline::JobNumber number = 0; number < 2; ++number) {
    scheduler.add({.number = number, .deadline = SteadyTime(100ms)});
    REQUIRE(scheduler.start_turn(1, {}) == Turn::verify);
  }
  std::vector<pipeline::JobNumber> shed;
  scheduler.review(SteadyTime(30ms), false, shed);
  REQUIRE(scheduler.start_turn(0, SteadyTime(30ms)) == Turn::verify);
  CHECK(scheduler.batch_of(0)[0].size() == 2);
  CHECK_FALSE(scheduler.end_verifying(1, {}));
  CHECK_FALSE(scheduler.end_verifying(1, {}));
}

TEST_CASE("a flood does not crowd out the same kind of message from another address") {
  const Stream honest{.per_second = cpu_rate / 20,
                      .rank = Rank::unproven,
                      .kind = first_seen,
                      .forged_every = 1000,
                      .host = UINT32_MAX};
  Stream flood{.per_second = 2 * cpu_rate,
               .rank = Rank::unproven,
               .kind = first_seen,
               .forged_every = 1,
               .host = honest.host};
  CHECK(ModelledSite({cpu}).run({honest, flood}, 200ms, 500ms)[0].share_in_time() < 0.5);
  flood.host = 1;
  flood.changes_host = GENERATE(false, true);
  CHECK(ModelledSite({cpu}).run({honest, flood}, 200ms, 500ms)[0].share_in_time() == 1);
}

TEST_CASE("the split follows the kind of job") {
  ModelledSite site({cpu, fast_device});
  const std::vector<Tally> tallies =
      site.run({{.per_second = cpu_rate, .kind = first_seen},
                {.per_second = cpu_rate / 2, .kind = kind_of(Curve::nist_p384, true)}},
               100ms, 400ms);
  for (const Tally& tally : tallies) CHECK(tally.share_in_time() == 1);
}

TEST_CASE("neither side takes more than its share") {
  const auto [cpu_share, gpu_share, load] = GENERATE(table<double, double, double>(
      {{0.25, 1, 0.5}, {0, 1, 0.5}, {1, 0.5, 1.8}, {1, 0, 0.9}, {0.3, 0.7, 2}}));
  CAPTURE(cpu_share, gpu_share);
  ModelledSite site({cpu, fast_device}, cpu_share, gpu_share);
  CHECK(site.run({{load * cpu_rate}}, 0ms, 1s).at(0).share_in_time() == 1);
  CHECK(share_of(site, 0) <= cpu_share * 1.02);
  CHECK(share_of(site, 1) <= gpu_share * 1.02);
}

TEST_CASE("a cap holds under overload too") {
  ModelledSite site({cpu, fast_device}, 1, 0.5);
  site.run({{5 * cpu_rate}}, 0ms, 1s);
  CHECK(share_of(site, 1) == Approx(0.5).margin(0.02));
}

TEST_CASE("a device that goes wrong is set aside and the CPU redoes its work in time") {
  const auto [fault, reason] =
      GENERATE(table<Fault, const char*>({{Fault::fails, "it caught fire"},
                                          {Fault::hangs, "hangs"},
                                          {Fault::accepts_all, "known to be bad"},
                                          {Fault::refuses_all, "known to be good"},
                                          {Fault::refuses_first_seen, "known to be good"}}));
  Model faulty = fast_device;
  faulty.fault = fault;
  faulty.fault_from = 200ms;
  ModelledSite site({cpu, faulty}, GENERATE(0.0, 0.5));
  CHECK(site.run({{cpu_rate / 4}}, 0ms, 2500ms).at(0).share_in_time() == 1);
  CHECK(site.account(1).jobs > 0);
  CHECK_THAT(site.account(1).failure, mentions(reason));
}

TEST_CASE("a burst that can finish in time is not shed") {
  const Tally tally = ModelledSite({cpu}).run({{.per_second = 70 * cpu_rate, .until = 1ms}}, 0ms, 10ms).at(0);
  CHECK(tally.share_in_time() == 1);
  CHECK(tally.slowest > 60ms);
}

TEST_CASE("a crowd of newcomers is not put behind the traffic that follows it") {
  const std::vector<Tally> tallies = ModelledSite({cpu}).run(
      {{0.95 * cpu_rate}, {.per_second = 100'000, .rank = Rank::unproven, .kind = first_seen, .until = 1ms}},
      0ms, 300ms);
  for (const Tally& tally : tallies) CHECK(tally.share_in_time() == 1);
}

TEST_CASE("lasting overload wastes no work and keeps the queue short") {
  const Tally tally = ModelledSite({cpu}).run({{3 * cpu_rate}}, 200ms, 1s).at(0);
  CHECK(3 * tally.share_in_time() > 0.97);
  CHECK(tally.late == 0);
  CHECK(tally.slowest < 20ms);
}

TEST_CASE("a flood takes only what honest traffic leaves") {
  const double flood = 4 * cpu_rate;
  const Stream attack = GENERATE_COPY(values<Stream>({
      {.per_second = flood, .rank = Rank::unproven, .kind = first_seen, .forged_every = 1},
      {.per_second = flood, .rank = Rank::urgent_unproven, .kind = first_seen, .forged_every = 1},
      {.per_second = flood, .rank = Rank::urgent_unproven, .forged_every = 2, .has_trusted_key = false},
      {.per_second = flood, .rank = Rank::urgent, .forged_every = 1},
      {.per_second = flood, .source = 1, .rank = Rank::proven, .forged_every = 1},
      {.per_second = flood, .rank = Rank::unproven, .kind = first_seen, .forged_every = 1000},
      {.per_second = flood, .rank = Rank::demoted, .forged_every = 1000},
  }));
  CAPTURE(attack.source, attack.rank, attack.forged_every);
  const std::vector<Tally> tallies = ModelledSite({cpu}).run({{0.8 * cpu_rate}, attack}, 0ms, 500ms);
  CHECK(tallies[0].share_in_time() == 1);
  CHECK(tallies[1].in_time > 0);
}

TEST_CASE("under honest overload urgent messages go first and strangers still get in") {
  const std::vector<Tally> tallies =
      ModelledSite({cpu}).run({{3 * cpu_rate},
                               {.per_second = 0.7 * cpu_rate, .rank = Rank::urgent},
                               {.per_second = 50, .rank = Rank::unproven, .kind = first_seen}},
                              200ms, 500ms);
  CHECK(tallies[0].share_in_time() < 0.12);
  CHECK(tallies[1].share_in_time() == 1);
  CHECK(tallies[2].share_in_time() == 1);
}

TEST_CASE("a source keeps its half against one that is all urgent and good") {
  const std::vector<Tally> tallies = ModelledSite({cpu}).run(
      {{0.45 * cpu_rate}, {.per_second = 3 * cpu_rate, .source = 1, .rank = Rank::urgent}}, 0ms, 500ms);
  CHECK(tallies[0].share_in_time() == 1);
}

TEST_CASE("a signer that sends too much falls behind on that source for a second") {
  pipeline::Ranker ranker({37});
  const auto rank = [&](uint64_t psid, bool is_proven, size_t source, Duration time) {
    const scheme::Packet packet{.record = {.psid = psid},
                                .standing = is_proven ? scheme::Standing::proven : scheme::Standing::unproven,
                                .replay_entry = {.signer = 7}};
    return ranker.rank(packet, source, SteadyTime(time));
  };
  CHECK(rank(36, false, 0, 0s) == Rank::unproven);
  CHECK(rank(37, false, 0, 0s) == Rank::urgent_unproven);
  for (int i = 0; i < pipeline::Ranker::rate_limit_per_second; ++i)
    REQUIRE(rank(36, true, 0, i * 1ms) == Rank::proven);
  CHECK(rank(36, true, 0, 999ms) == Rank::demoted);
  CHECK(rank(37, false, 0, 999ms) == Rank::urgent_unproven);
  // Two flows may share a counter by chance, but hardly three.
  CHECK((rank(36, true, 1, 999ms) == Rank::proven || rank(36, true, 2, 999ms) == Rank::proven));
  CHECK(rank(36, true, 0, 1s) == Rank::proven);
  for (int i = 0; i < 200; ++i) rank(37, true, 0, 1s);
  CHECK(rank(37, true, 0, 1s) == Rank::demoted);
  CHECK(rank(36, true, 0, 1s) == Rank::proven);
}

TEST_CASE("costs are learned by size and one slow batch does not spoil them") {
  pipeline::CostCurve costs({.jobs = 1, .seconds = 1});
  CHECK(costs.seconds_for(10) == 5);
  costs.learn(10, 0.002);
  costs.learn(110, 0.003);
  CHECK(costs.seconds_for(60) == Approx(0.0025));
  CHECK(costs.seconds_for(440) == Approx(0.006));
  costs.learn(110, 10);
  CHECK(costs.seconds_for(110) < 0.006);
  costs.learn(220, 10);
  CHECK(costs.seconds_for(220) < 0.025);

  pipeline::CostCurve after_a_bad_start({.jobs = 1, .seconds = 1});
  after_a_bad_start.learn(70, 0.03);
  for (int batch = 0; batch < 200; ++batch) after_a_bad_start.learn(10, 50e-6);
  CHECK(after_a_bad_start.seconds_for(70) < 0.001);
}

}  // namespace
}  // namespace v2xauth::test
