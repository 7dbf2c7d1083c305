#include "pipeline/duplicates/duplicate_memory.hpp"

#include "tests/support/harness.hpp"

namespace v2xauth::test {
namespace {

using pipeline::DuplicateMemory;
using Admission = DuplicateMemory::Admission;

/// Of a message that is judged as soon as it is generated.
scheme::ReplayEntry entry(uint64_t fingerprint, WallTime time, Microseconds lifetime = 2s,
                          uint64_t signer = 0) {
  return {fingerprint, signer, time, time, time - 220ms, time + lifetime, lifetime};
}

TEST_CASE("a full duplicate memory refuses rather than forget what is fresh") {
  DuplicateMemory memory(2, 100);
  CHECK(memory.remember(entry(1, noon, 10s)) == Admission::remembered);
  CHECK(memory.remember(entry(2, noon)) == Admission::remembered);
  CHECK(memory.remember(entry(3, noon + 2s)) == Admission::full);
  CHECK(memory.remember(entry(3, noon + 2300ms), 1s) ==
        Admission::full);  // Another source may be 1 s behind.
  CHECK(memory.remember(entry(3, noon + 2300ms)) == Admission::remembered);
  CHECK(memory.contains(entry(1, noon, 10s)));
  CHECK_FALSE(memory.contains(entry(2, noon)));
}

TEST_CASE("only fresh entries use a duplicate memory's reserve") {
  DuplicateMemory memory(6, 100, 100, 1, 4);
  for (uint64_t i = 0; i < 6; ++i)
    CHECK(memory.remember(entry(i, noon + i * 300ms)) == Admission::remembered);
  CHECK(memory.remember(entry(6, noon + 1800ms)) == Admission::full);
  CHECK(memory.remember(entry(6, noon + 10s)) == Admission::remembered);
  for (uint64_t i = 0; i < 6; ++i) CHECK(memory.contains(entry(i, noon + i * 300ms)) == (i >= 4));
  CHECK(memory.remember(entry(3, noon + 900ms)) == Admission::forgotten_time);
}

TEST_CASE("a signer over its quota is refused alone and only until its entries go stale") {
  DuplicateMemory memory(100, 2);
  CHECK(memory.remember(entry(1, noon, 50s)) == Admission::remembered);
  CHECK(memory.remember(entry(2, noon)) == Admission::remembered);
  CHECK(memory.remember(entry(3, noon + 2s)) == Admission::over_quota);
  CHECK(memory.remember(entry(3, noon + 2s, 2s, 7)) == Admission::remembered);
  CHECK(memory.remember(entry(4, noon + 3s)) == Admission::remembered);
  CHECK(memory.contains(entry(2, noon)));
}

TEST_CASE("the duplicate memory works on after a step of the clock either way and admits no replay") {
  const Microseconds step =
      GENERATE(Microseconds(24h * 3650), Microseconds(-24h * 3650), Microseconds(2h), Microseconds(-2h));
  DuplicateMemory memory(64, 64);
  std::vector<scheme::ReplayEntry> seen;
  // Long enough each time to forget much, and sparse enough to leave many gaps.
  for (const WallTime start : {noon, noon + step, noon + 20min}) {
    for (int i = 0; i < 500; ++i) {
      seen.push_back(entry(seen.size(), start + i * 1s));
      REQUIRE(memory.remember(seen.back()) == Admission::remembered);
    }
  }
  for (const scheme::ReplayEntry& replay : seen)
    REQUIRE((memory.contains(replay) || memory.remember(replay) == Admission::forgotten_time));
}

TEST_CASE("no fresh entry is ever forgotten whatever the mix of lifetimes") {
  DuplicateMemory memory(300, 300);
  std::mt19937_64 random(11);
  std::vector<scheme::ReplayEntry> kept;
  size_t refused = 0;
  for (WallTime now = noon; now < noon + 5min; now += Microseconds(random() % 100'000)) {
    const scheme::ReplayEntry next =
        entry(random(), now, Microseconds(random() % 60'000'000 >> random() % 4));
    REQUIRE_FALSE(memory.contains(next));
    if (memory.remember(next) == Admission::remembered) {
      kept.push_back(next);
    } else {
      ++refused;
    }
    std::erase_if(kept, [&](const scheme::ReplayEntry& old) { return old.fresh_until < now; });
    REQUIRE(std::all_of(kept.begin(), kept.end(),
                        [&](const scheme::ReplayEntry& old) { return memory.contains(old); }));
  }
  CHECK(refused > 0);
  CHECK(refused < 2000);
}

TEST_CASE("the heaviest signers give way in a full memory, and none of their messages passes again") {
  DuplicateMemory memory(64, 64);
  std::vector<scheme::ReplayEntry> heavy;
  for (uint64_t i = 0; i < 60; ++i) heavy.push_back(entry(i, noon + i * 1s, 24h, 1 + i % 2));
  for (uint64_t i = 60; i < 64; ++i) heavy.push_back(entry(i, noon, 24h, 3));
  for (const scheme::ReplayEntry& message : heavy) REQUIRE(memory.remember(message) == Admission::remembered);

  const scheme::ReplayEntry more = entry(100, noon + 1min, 48h, 1);
  CHECK(memory.remember(more) == Admission::full);
  CHECK(memory.evict_heaviest(more).empty());

  const scheme::ReplayEntry honest = entry(101, noon + 1min, 1h, 9);
  CHECK(memory.remember(honest) == Admission::full);
  const std::vector<DuplicateMemory::Trace> bars = memory.evict_heaviest(honest);
  CHECK(bars.size() == 1);
  CHECK(memory.remember(honest) == Admission::remembered);
  for (const scheme::ReplayEntry& replay : heavy) {
    const bool is_kept = memory.contains(replay);
    CHECK((is_kept || (replay.signer != 3 && memory.remember(replay) == Admission::barred)));
  }
  // Later expiry times do not get round the bar.
  const uint64_t evicted = memory.contains(heavy[0]) ? 2 : 1;
  CHECK(memory.remember(entry(102, noon + 2min, 48h, evicted)) == Admission::barred);
  CHECK(memory.remember(entry(102, noon + 30h, 48h, evicted)) == Admission::remembered);
}

TEST_CASE("no mix of evictions and restarts lets a fresh message pass twice") {
  constexpr uint64_t seed = 5;
  std::mt19937_64 random(seed);
  DuplicateMemory memory(200, 200, 100, seed);
  std::vector<DuplicateMemory::Trace> traces;
  std::vector<scheme::ReplayEntry> passed;
  size_t evictions = 0;
  WallTime now = noon;
  for (int step = 1; step <= 1500; ++step, now += 20ms) {
    const scheme::ReplayEntry next =
        entry(random(), now, Microseconds(random() % 60'000'000), random() % 40 >> random() % 5);
    Admission admission = memory.remember(next);
    if (admission == Admission::full && step % 4 == 0) {
      const auto bars = step % 8 == 0 ? memory.evict_heaviest(next) : memory.evict(std::array{random() % 40});
      evictions += bars.size();
      traces.insert(traces.begin(), bars.begin(), bars.end());
      admission = memory.remember(next);
    }
    if (admission == Admission::remembered) {
      passed.push_back(next);
      traces.push_back(memory.trace_of(next));
    }
    if (step % 100 != 0) continue;
    if (step % 300 == 0) {
      memory = DuplicateMemory(200, 200, 100, seed);
      for (const DuplicateMemory::Trace& trace : traces) memory.restore(trace, now);
    }
    for (scheme::ReplayEntry replay : passed) {
      replay.present = now;
      if (replay.fresh_until >= now)
        REQUIRE((memory.contains(replay) || memory.remember(replay) == Admission::barred));
    }
  }
  CHECK(evictions > 10);
}

TEST_CASE("the default duplicate memory holds 50000 BSMs a second") {
  const pipeline::PipelineSettings defaults;
  DuplicateMemory memory(defaults.duplicate_entries, defaults.duplicate_entries_per_signer);
  size_t refused = 0;
  for (uint64_t i = 0; i < 50 * 50'000; ++i) {
    refused += memory.remember(entry(i, noon + i * 20us, 30s, i % 350)) != Admission::remembered;
  }
  CHECK(refused == 0);
}

}  // namespace
}  // namespace v2xauth::test
