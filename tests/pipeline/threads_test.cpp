#include <mutex>
#include <random>
#include <set>
#include <thread>

#include "crypto/cpu_backend.hpp"
#include "gpu/gpu_backend.hpp"
#include "tests/support/lists.hpp"

namespace v2xauth::test {
namespace {

/// Good messages among forgeries, repeats, stale ones, bad certificates and digests that come too early. An
/// authority is first heard after a third of them, and a revocation list after two thirds.
std::vector<Bytes> mixed_traffic(const World& world, unsigned seed) {
  std::mt19937 random(seed);
  const traffic::Credential heard = traffic::issue(
      {.start = link::to_its_time(noon - 24h), .hours = 999, .issuing = {{}}}, &world.pki.root);
  std::vector<traffic::Credential> cars = {World().car};
  while (cars.size() < 150)
    cars.push_back(cars.size() % 3 == 0
                       ? traffic::issue_pseudonym(heard, traffic::vehicle_permissions(), noon)
                       : world.new_car());
  cars[1].certificate = forged(cars[1].certificate);

  std::vector<Bytes> packets = {hex("03")};
  for (int i = 0; i < 1200; ++i) {
    const uint64_t kind = random() % 12;
    const traffic::Credential& sender = cars[random() % (random() % 2 == 0 ? 12 : cars.size())];
    const Bytes packet = bsm(sender, noon + i * 1ms - (kind == 0 ? 1min : 0min), random() % 4 == 0);
    if (kind == 1) packets.push_back(forged(packet));
    packets.push_back(
        kind == 2 ? packets[packets.size() - 1 - random() % std::min<size_t>(packets.size(), 20)] : packet);
    if (i == 400) packets.push_back(with_issuers(bsm(cars[3], noon + 1min - 59s), {cars[3], heard}));
    if (i == 800) packets.push_back(revoking(dot2::wire::RevocationList::Kind::etsi, heard, world.pki.root));
  }
  return packets;
}

/// The last is for the owner.
pipeline::Backends cpu_backends(size_t count, bool with_a_device) {
  pipeline::Backends backends;
  if (with_a_device)
    backends.push_back(
        gpu::with_spot_checks(gpu::make_gpu_backend(gpu::open_host_device(), {.table_bytes = 1 << 20})));
  const auto tables = crypto::make_cpu_tables({.table_bytes = 1 << 20});
  for (size_t i = 0; i < count; ++i) backends.push_back(crypto::make_cpu_backend(tables));
  return backends;
}

TEST_CASE_METHOD(World, "batches and threads and back ends change no record") {
  // With 64 certificates the stores overflow, so that even what they evict must be the same.
  const auto [seed, partitions, certificates] =
      GENERATE(table<unsigned, size_t, size_t>({{13, 16, 4096}, {14, 2, 64}, {15, 1, 256}}));
  CAPTURE(seed);
  const std::vector<Bytes> packets = mixed_traffic(*this, seed);
  const Verifier::Options options{.settings = {.duplicate_entries = 1 << 16,
                                               .check_refused = true,
                                               .workers = {{.cpu_share = 0.8}},
                                               .least_shared_frames = 2},
                                  .recent_certificates = certificates,
                                  .partitions = partitions};
  std::mutex mutex;
  std::set<std::thread::id> settling_threads;
  const auto run = [&](size_t capacity, pipeline::Backends backends) {
    Verifier::Options own = options;
    own.settings.capacity = capacity;
    own.settings.workers.owner_verifies = true;
    Verifier verifier(trusted(), own, std::move(backends));
    verifier.pipeline().set_encoder([&](const scheme::Record& record, std::string& /*encoded*/) {
      // The pause lets other threads get a turn even on one core.
      if (record.frame % 16 == 0) std::this_thread::sleep_for(100us);
      const std::scoped_lock lock(mutex);
      settling_threads.insert(std::this_thread::get_id());
    });
    for (const Bytes& packet : packets) {
      verifier.pipeline().wait_for_room();
      verifier.receive(packet);
    }
    verifier.pipeline().drain();
    const pipeline::Counters& total = verifier.pipeline().total();
    CHECK(std::accumulate(total.outcomes.begin(), total.outcomes.end(), total.in_flight) == packets.size());
    return verifier.records();
  };

  const std::vector<Judged> one_by_one =
      run(1, workers(crypto::make_cpu_backend(crypto::make_cpu_tables({.table_bytes = 0}))));
  for (const Outcome outcome :
       {Outcome::malformed, Outcome::unknown_signer, Outcome::unknown_issuer, Outcome::bad_certificate,
        Outcome::revoked, Outcome::stale, Outcome::duplicate, Outcome::bad_signature, Outcome::verified}) {
    CAPTURE(outcome);
    CHECK(std::ranges::count(one_by_one, outcome, &Judged::outcome) > 0);
  }
  CHECK(run(7, cpu_backends(2, true)) == one_by_one);
  CHECK(run(300, cpu_backends(5, false)) == one_by_one);
  CHECK(run(5000, cpu_backends(3, true)) == one_by_one);
  CHECK(settling_threads.size() > 1);
}

TEST_CASE_METHOD(World, "partitions change no record while no store is full") {
  const std::vector<Bytes> packets = mixed_traffic(*this, 16);
  const bool is_live = GENERATE(false, true);
  const auto run = [&](size_t partitions) {
    Verifier::Options options{.settings = {.check_refused = !is_live, .least_shared_frames = 2},
                              .recent_certificates = 4096,
                              .partitions = partitions};
    if (is_live) options.settings.workers.expiry = 1h;
    Verifier verifier(trusted(), options, cpu_backends(3, false));
    for (const Bytes& packet : packets) verifier.receive(packet);
    verifier.pipeline().drain();
    std::vector<Outcome> outcomes;
    std::ranges::transform(verifier.records(), std::back_inserter(outcomes), &Judged::outcome);
    return outcomes;
  };
  CHECK(run(16) == run(1));
}

}  // namespace
}  // namespace v2xauth::test
