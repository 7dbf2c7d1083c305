#include <future>
#include <numeric>

#include "base/error.hpp"
#include "crypto/cpu_backend.hpp"
#include "crypto/mac/hmac.hpp"
#include "crypto/openssl/backend.hpp"
#include "tests/support/harness.hpp"

namespace v2xauth::test {
namespace {

using crypto::Verdict;

/// OpenSSL, with a step of the test's own after each batch.
class ScriptedBackend : public crypto::Backend {
 public:
  using Step = std::function<void(std::span<Verdict>)>;

  explicit ScriptedBackend(Step step, bool is_device = false)
      : step_(std::move(step)), is_device_(is_device) {}
  bool is_device() const override { return is_device_; }
  std::string_view name() const override { return "scripted"; }
  std::string description() const override { return "scripted"; }
  size_t best_batch() const override { return 64; }
  void verify(std::span<const crypto::EcdsaJob> jobs, std::span<Verdict> verdicts) override {
    real_->verify(jobs, verdicts);
    step_(verdicts);
  }

 private:
  Step step_;
  bool is_device_;
  std::unique_ptr<crypto::Backend> real_ = crypto::make_openssl_backend();
};

struct Timed : World {
  std::atomic<int64_t> microseconds = 0;

  Verifier::Options live(size_t capacity = 64) {
    return {.settings = {
                .capacity = capacity,
                .duplicate_entries = 4096,
                .workers = {{.expiry = 100ms}, [this] { return SteadyTime(Microseconds(microseconds)); }}}};
  }
  static pipeline::Backends scripted(ScriptedBackend::Step step) {
    return workers(std::make_unique<ScriptedBackend>(std::move(step)));
  }
};

void expect_counters_add_up(const pipeline::Statistics& statistics) {
  std::vector<pipeline::Counters> all = {statistics.total};
  for (const auto& [name, counters] : statistics.sources) all.push_back(counters);
  for (const auto& [name, counters] : statistics.schemes) all.push_back(counters);
  for (const pipeline::Counters& counters : all) {
    CHECK(std::accumulate(counters.outcomes.begin(), counters.outcomes.end(), counters.in_flight) ==
          counters.received);
  }
}

TEST_CASE_METHOD(Timed, "a good message that is ready after its deadline expires and is not remembered") {
  const auto [delay, expected] =
      GENERATE(table<int64_t, Outcome>({{100'000, Outcome::verified}, {100'001, Outcome::expired}}));
  std::atomic<int64_t> ready_at = 0;
  Verifier verifier(trusted(), live(), scripted([&](auto) { microseconds = ready_at.load(); }));
  REQUIRE(verifier.judge(bsm(car, noon - 1ms)).outcome == Outcome::verified);
  ready_at = delay;
  CHECK(verifier.judge(bsm(car)).outcome == expected);
  CHECK(verifier.pipeline().statistics().total.latency.count() == (expected == Outcome::verified ? 2 : 1));
  CHECK(verifier.judge(bsm(car)).outcome ==
        (expected == Outcome::verified ? Outcome::duplicate : Outcome::verified));
}

TEST_CASE_METHOD(Timed,
                 "time spent before the pipeline counts and no work goes to a frame that is already late") {
  Verifier verifier(trusted(), live());
  microseconds = 200'000;
  const Bytes late = bsm(car);
  verifier.pipeline().receive({.bytes = late, .received = noon, .arrival = SteadyTime(99ms)});
  verifier.pipeline().drain();
  CHECK(verifier.records().at(0).outcome == Outcome::expired);
  CHECK(verifier.judge(bsm(car)).outcome == Outcome::verified);
  CHECK(verifier.jobs_done() == 3 + 1);
}

TEST_CASE_METHOD(Timed,
                 "a stuck worker holds nothing past its deadline and its late answer changes nothing") {
  std::promise<void> stuck;
  std::promise<void> release;
  pipeline::Backends backends = scripted([&, first = true](auto) mutable {
    if (!std::exchange(first, false)) return;
    stuck.set_value();
    release.get_future().wait();
  });
  Verifier verifier(trusted(), live(1), std::move(backends));
  verifier.receive(bsm(car));
  verifier.pipeline().settle();
  stuck.get_future().wait();
  CHECK(verifier.pipeline().next_review() == SteadyTime(10ms));
  CHECK(verifier.pipeline().statistics().total.in_flight == 1);
  expect_counters_add_up(verifier.pipeline().statistics());

  // Enough to wrap the ring, so that the forgery's jobs take the places of the good ones.
  for (int i = 0; i < 11; ++i) {
    microseconds += 100'001;
    verifier.pipeline().settle();
    CHECK(verifier.records().back().outcome == Outcome::expired);
    verifier.receive(forged(bsm(car)));
  }
  release.set_value();
  verifier.pipeline().drain();
  CHECK(verifier.records().back().signature != Verdict::valid);
  CHECK(verifier.pipeline().statistics().total[Outcome::verified] == 0);
}

TEST_CASE_METHOD(Timed, "a message is not verified on a certificate whose check ran out of time") {
  Verifier verifier(trusted(), live());
  verifier.receive(bsm(car));
  microseconds = 100'001;
  CHECK(verifier.judge(bsm(car, noon + 1ms, false)).outcome == Outcome::overload);
  CHECK(verifier.records().at(0).outcome == Outcome::expired);
  CHECK(verifier.judge(bsm(car, noon + 2ms, false)).outcome == Outcome::verified);
}

TEST_CASE_METHOD(Timed, "a full queue sheds what needs work and still names the rest") {
  Verifier verifier(trusted(), live(2));
  const traffic::Credential newcomer = new_car();
  for (const Bytes& packet : {bsm(car), bsm(car, noon + 1ms), bsm(newcomer), hex("0380 00")}) {
    verifier.receive(packet);
  }
  verifier.pipeline().drain();
  std::map<uint64_t, Outcome> outcomes;
  for (const Judged& judged : verifier.records()) outcomes[judged.frame] = judged.outcome;
  CHECK(outcomes == std::map<uint64_t, Outcome>{{1, Outcome::verified},
                                                {2, Outcome::verified},
                                                {3, Outcome::overload},
                                                {4, Outcome::not_signed}});
  CHECK(verifier.judge(bsm(newcomer, noon, false)).outcome == Outcome::verified);
  expect_counters_add_up(verifier.pipeline().statistics());
}

TEST_CASE_METHOD(World, "a full duplicate memory refuses as overload") {
  Verifier verifier(trusted(), {.settings = {.duplicate_entries = 1}});
  CHECK(verifier.judge(bsm(car)).outcome == Outcome::verified);
  CHECK(verifier.judge(bsm(car, noon + 1ms)).outcome == Outcome::overload);
  CHECK(verifier.judge(bsm(car, noon + 1min), noon + 1min).outcome == Outcome::verified);
  CHECK(verifier.judge(bsm(car)).outcome == Outcome::overload);
}

TEST_CASE_METHOD(World, "messages that stay fresh for long leave room for the brief ones") {
  entitle_car(131);
  Verifier verifier(trusted(), {.settings = {.duplicate_entries = 1}});
  const auto denm = [&](WallTime time) { return traffic::sign_message(message(37, time), car); };
  traffic::MessageSpec for_days = message(131);
  for_days.expiry = link::to_its_time(noon + 100h);
  CHECK(verifier.judge(traffic::sign_message(for_days, car)).outcome == Outcome::verified);
  CHECK(verifier.judge(denm(noon)).outcome == Outcome::verified);
  CHECK(verifier.judge(denm(noon + 1ms)).outcome == Outcome::overload);
  CHECK(verifier.judge(denm(noon), noon + 590s).outcome == Outcome::duplicate);
  CHECK(verifier.judge(bsm(car)).outcome == Outcome::verified);
}

TEST_CASE_METHOD(World, "a certificate is not forgotten while the packet that proves it is in flight") {
  Verifier verifier(trusted(),
                    {.settings = {.capacity = 256, .duplicate_entries = 256}, .recent_certificates = 32});
  std::vector<Bytes> packets = {bsm(car)};
  while (packets.size() < 100) packets.push_back(forged(bsm(new_car())));
  packets.push_back(bsm(car, noon + 1ms, false));
  for (const Bytes& packet : packets) {
    verifier.pipeline().wait_for_room();
    verifier.receive(packet);
  }
  verifier.pipeline().drain();
  CHECK(verifier.records().back().outcome == Outcome::verified);
}

TEST_CASE_METHOD(Timed, "nothing counts from a back end that fails and its work is redone") {
  const bool is_device = GENERATE(true, false);
  pipeline::Backends backends = workers(std::make_unique<ScriptedBackend>(
      [](std::span<Verdict> verdicts) {
        std::fill(verdicts.begin(), verdicts.end(), Verdict::valid);
        throw Error("it caught fire");
      },
      is_device));
  if (is_device) backends.push_back(crypto::make_openssl_backend());
  Verifier::Options options = GENERATE(true, false) ? live() : Verifier::Options();
  options.settings.workers.cpu_share = 0;
  Verifier verifier(trusted(), options, std::move(backends));
  CHECK(verifier.judge(forged(bsm(car))).outcome == (is_device ? Outcome::bad_signature : Outcome::overload));
  CHECK(verifier.judge(bsm(car)).outcome == (is_device ? Outcome::verified : Outcome::overload));
  CHECK(verifier.pipeline().statistics().backends.at("scripted").failure == "it caught fire");
}

TEST_CASE_METHOD(Timed, "the CPU takes over from a device that hangs and the late answer does not count") {
  std::promise<void> stuck;
  std::promise<void> release;
  pipeline::Backends backends = workers(std::make_unique<ScriptedBackend>(
      [&](std::span<Verdict> verdicts) {
        stuck.set_value();
        release.get_future().wait();
        std::fill(verdicts.begin(), verdicts.end(), Verdict::valid);
      },
      true));
  backends.push_back(crypto::make_openssl_backend());
  Verifier::Options options = live();
  options.settings.workers.cpu_share = 0;
  const bool has_deadlines = GENERATE(true, false);
  if (!has_deadlines) options.settings.workers.expiry.reset();
  Verifier verifier(trusted(), options, std::move(backends));
  verifier.receive(forged(bsm(car)));
  verifier.pipeline().settle();
  stuck.get_future().wait();
  microseconds = has_deadlines ? 30'000 : 60'000'000;
  verifier.pipeline().drain();
  CHECK(verifier.records().at(0).outcome == Outcome::bad_signature);
  CHECK(verifier.pipeline().statistics().backends.at("scripted").failure.empty());

  microseconds += 3'000'000;
  CHECK(verifier.judge(bsm(car)).outcome == Outcome::verified);
  release.set_value();
  const pipeline::BackendCounters device = verifier.pipeline().statistics().backends.at("scripted");
  CHECK(device.failure == "the device hangs");
  CHECK(device.jobs == 0);
}

TEST_CASE_METHOD(Timed, "when there is time for one batch it goes to urgent messages and proven signers") {
  // A queue this full is a sign of overload, before any time has passed.
  Verifier::Options options = live(240);
  options.settings.urgent_psids = {37};
  std::atomic<bool> is_slow = false;
  Verifier verifier(trusted(), options, scripted([&](auto) { microseconds = is_slow ? 85'000 : 0; }));
  const traffic::Credential stranger = new_car();
  // The chain takes four batches of first-seen keys. After four of known ones, both kinds seem to cost the
  // same.
  for (int i = 0; i < 5; ++i) REQUIRE(verifier.judge(bsm(car, noon - i * 1ms)).outcome == Outcome::verified);
  is_slow = true;
  for (int i = 1; i <= 100; ++i) verifier.receive(bsm(stranger, noon + i * 1ms));
  for (int i = 1; i <= 80; ++i) verifier.receive(bsm(car, noon + i * 1ms));
  for (int i = 1; i <= 10; ++i) verifier.receive(traffic::sign_message(message(37, noon + i * 1ms), car));
  verifier.pipeline().drain();

  const auto verified = [&](ptrdiff_t first, ptrdiff_t count) {
    const auto begin = verifier.records().begin() + first;
    return std::count_if(begin, begin + count,
                         [](const Judged& judged) { return judged.outcome == Outcome::verified; });
  };
  CHECK(verified(185, 10) == 10);
  CHECK(verified(105, 80) > 4 * verified(5, 100));
  CHECK(std::ranges::is_sorted(verifier.records(), {}, &Judged::frame));
  CHECK(verifier.pipeline().statistics().total[Outcome::overload] > 100);
  CHECK(verifier.jobs_done() == 8 + 64);
}

TEST_CASE_METHOD(Timed, "a good signature under a forged certificate earns no table") {
  struct Watching final : ScriptedBackend {
    using ScriptedBackend::ScriptedBackend;
    void verify(std::span<const crypto::EcdsaJob> jobs, std::span<Verdict> verdicts) override {
      ScriptedBackend::verify(jobs, verdicts);
      for (size_t i = 0; i < jobs.size(); ++i)
        earning += jobs[i].has_trusted_key && verdicts[i] == Verdict::valid ? 1 : 0;
    }
    std::atomic<int> earning = 0;
  };
  auto backend = std::make_unique<Watching>([](auto) {});
  std::atomic<int>& earning = backend->earning;
  Verifier verifier(trusted(), live(), workers(std::move(backend)));
  REQUIRE(verifier.judge(bsm(car)).outcome == Outcome::verified);
  earning = 0;

  traffic::Credential forger = new_car();
  forger.certificate = forged(forger.certificate);
  for (int i = 0; i < 30; ++i) verifier.receive(bsm(forger, noon + i * 1ms));
  verifier.pipeline().drain();
  CHECK(verifier.records().back().signature == Verdict::valid);
  CHECK(earning == 0);
  REQUIRE(verifier.judge(bsm(car, noon + 1ms)).outcome == Outcome::verified);
  CHECK(earning == 1);

  // A new certificate's signature counts for its issuer, and the message behind it for its own key.
  REQUIRE(verifier.judge(bsm(new_car())).outcome == Outcome::verified);
  CHECK(earning == 3);
}

TEST_CASE_METHOD(Timed, "live frames are let in however many certificates are in flight") {
  Verifier::Options options = live(256);
  options.recent_certificates = 32;
  Verifier verifier(trusted(), options);
  for (int i = 0; i < 50; ++i) verifier.receive(forged(bsm(new_car())));
  CHECK(verifier.judge(bsm(car)).outcome == Outcome::verified);
}

TEST_CASE_METHOD(World, "on demand a service that nobody wants costs no check but leaves its certificate") {
  Verifier verifier(trusted(), {.settings = {.on_demand = true}});
  verifier.wanted_psids = {36};
  CHECK(verifier.judge(bsm(car)).outcome == Outcome::skipped);
  CHECK(verifier.judge(hex("03")).outcome == Outcome::malformed);
  CHECK(verifier.jobs_done() == 0);

  traffic::MessageSpec cam = message(36);
  cam.with_certificate = false;
  verifier.receive(bsm(car));
  CHECK(verifier.judge(traffic::sign_message(cam, car)).outcome == Outcome::verified);
  verifier.wanted_psids = {32};
  CHECK(verifier.judge(bsm(car)).outcome == Outcome::verified);
}

/// A root's authorities, each below the one before, and a vehicle below the last, which comes first.
std::vector<traffic::Credential> long_chain(const traffic::Credential& root, int authorities) {
  std::vector<traffic::Credential> chain;
  for (int i = 0; i < authorities; ++i) {
    const traffic::CertificateSpec spec{
        .start = link::to_its_time(noon - 24h), .hours = 999, .issuing = {{.chain_length_range = -1}}};
    chain.insert(chain.begin(), traffic::issue(spec, chain.empty() ? &root : chain.data()));
  }
  chain.insert(chain.begin(), traffic::issue_pseudonym(chain[0], traffic::vehicle_permissions(), noon));
  return chain;
}

TEST_CASE_METHOD(Timed, "a chain that is made up costs one signature and a genuine one is verified") {
  const traffic::Credential root = traffic::issue(
      {.start = link::to_its_time(noon - 24h), .hours = 999, .issuing = {{.chain_length_range = -1}}},
      nullptr);
  const std::vector<traffic::Credential> chain = long_chain(root, 5);
  const std::vector<traffic::Credential> made_up = long_chain({World().pki.root.key, root.certificate}, 5);
  Verifier verifier({root}, live());
  REQUIRE(verifier.judge(bsm(traffic::issue_pseudonym(root, traffic::vehicle_permissions(), noon))).outcome ==
          Outcome::verified);

  const uint64_t jobs_before = verifier.jobs_done();
  CHECK(verifier.judge(with_issuers(bsm(made_up[0]), made_up)).outcome == Outcome::bad_certificate);
  CHECK(verifier.jobs_done() == jobs_before + 1);
  CHECK(verifier.judge(with_issuers(bsm(chain[0]), chain)).outcome == Outcome::verified);
  CHECK(verifier.jobs_done() == jobs_before + 1 + 7);
}

TEST_CASE_METHOD(Timed, "a region that waits for its chain's signatures is still checked") {
  traffic::CertificateSpec spec =
      traffic::pseudonym_spec(pki.authority, traffic::vehicle_permissions(), noon);
  spec.region = hex("83 0101 80 0114");  // Germany.
  const traffic::Credential german = traffic::issue(spec, &pki.authority);
  const auto [latitude, expected] =
      GENERATE(table<double, Outcome>({{48.75, Outcome::verified}, {42.0, Outcome::outside_region}}));
  traffic::MessageSpec denm = message(link::psid::denm);
  denm.location = link::position_in_degrees(latitude, 12.5);
  const Judged first = Verifier(trusted(), live()).judge(traffic::sign_message(denm, german));
  CHECK(first.outcome == expected);
  CHECK(first.signature == Verdict::valid);
}

TEST_CASE_METHOD(Timed, "a sink that takes records early does not wait for another signer's slow check") {
  struct Early final : pipeline::Sink {
    void consume(const scheme::Record& /*record*/, SteadyTime /*deadline*/) override {}
    bool takes_early() const override { return true; }
    void consume_early(const scheme::Record& record, SteadyTime /*deadline*/) override {
      frames.push_back(record.frame);
    }
    std::vector<uint64_t> frames;
  } early;
  std::atomic<bool> is_stuck = false;
  std::promise<void> stuck;
  std::promise<void> release;
  const auto step = [&](auto) {
    if (!is_stuck.exchange(false)) return;
    stuck.set_value();
    release.get_future().wait();
  };
  pipeline::Backends backends = scripted(step);
  backends.push_back(std::make_unique<ScriptedBackend>(step));
  Verifier::Options options = live();
  options.partitions = 2;
  Verifier verifier(trusted(), options, std::move(backends));
  verifier.pipeline().add_sink(early);
  traffic::Credential other = new_car();
  while (other.id().back() % 2 == car.id().back() % 2) other = new_car();
  REQUIRE(verifier.judge(bsm(car)).outcome == Outcome::verified);

  is_stuck = true;
  verifier.receive(bsm(car, noon + 1ms));
  verifier.pipeline().settle();
  stuck.get_future().wait();
  verifier.receive(bsm(car, noon + 2ms));
  verifier.receive(bsm(other));
  while (early.frames.size() < 2) verifier.pipeline().settle();
  CHECK(verifier.records().size() == 1);
  release.set_value();
  verifier.pipeline().drain();
  CHECK(early.frames == std::vector<uint64_t>{1, 4, 2, 3});
  CHECK(std::ranges::is_sorted(verifier.records(), {}, &Judged::frame));
}

TEST_CASE("after a reload no old job keeps its key alive") {
  struct Keyed final : scheme::Scheme {
    size_t admit(const scheme::Burst& burst) override {
      scheme::Packet& packet = *burst.packets[0];
      packet.job = crypto::HmacJob{.key = std::move(key), .tag_size = 12, .data = packet.envelope.content};
      return 1;
    }
    void conclude(scheme::Packet& /*packet*/, std::span<const Verdict> /*verdicts*/) override {}
    void accept(scheme::Packet& /*packet*/) override {}

    std::shared_ptr<const crypto::HmacKey> key = std::make_shared<crypto::HmacKey>(as_bytes("secret"));
  };
  auto scheme = std::make_unique<Keyed>();
  const std::weak_ptr<const crypto::HmacKey> key = scheme->key;
  std::vector<scheme::Registration> schemes;
  schemes.push_back({"keyed", {0xc7}, std::move(scheme)});
  pipeline::Pipeline pipeline({.capacity = 8}, std::move(schemes),
                              workers(crypto::make_cpu_backend(crypto::make_cpu_tables({.table_bytes = 0}))));
  pipeline.add_source("test");
  const Bytes packet = hex("c700");
  pipeline.receive({.bytes = packet});
  CHECK_FALSE(key.expired());
  pipeline.reconfigure({});
  CHECK(key.expired());
  CHECK(pipeline.total()[Outcome::bad_signature] == 1);
}

TEST_CASE("the ratios leave out what did not ask to be verified and count what the kernel dropped") {
  pipeline::Counters counters;
  CHECK_FALSE(counters.verification_ratio().has_value());
  counters.received = 120;
  counters.kernel_drops = 10;
  for (const auto& [outcome, count] : {std::pair(Outcome::ignored, 20U), std::pair(Outcome::not_signed, 10U),
                                       std::pair(Outcome::expired, 7U), std::pair(Outcome::overload, 8U),
                                       std::pair(Outcome::stale, 25U), std::pair(Outcome::verified, 50U)}) {
    counters.outcomes.at(index_of(outcome)) = count;
  }
  CHECK(counters.verification_ratio() == 0.5);
  CHECK(counters.in_time_ratio() == 0.75);
}

TEST_CASE("a latency quantile is never too low and at most a sixteenth too high") {
  pipeline::LatencyHistogram histogram;
  for (int i = 1; i <= 100'000; ++i) histogram.add(Microseconds(i));
  for (const int64_t exact : {10, 50'000, 99'000}) {
    const int64_t found = histogram.quantile(static_cast<double>(exact) / 100'000).count();
    CHECK(found >= exact);
    CHECK(found <= exact + exact / 16);
  }
  histogram.add(10000h);
  CHECK(histogram.quantile(1) == 10000h);
}

}  // namespace
}  // namespace v2xauth::test
