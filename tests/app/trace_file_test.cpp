#include "app/state/trace_file.hpp"

#include <fstream>
#include <numeric>

#include "tests/support/catch.hpp"
#include "tests/support/harness.hpp"

namespace v2xauth::test {
namespace {

/// How much of a mapped file counts as this process's memory.
size_t resident_bytes_of(const std::filesystem::path& file) {
  std::ifstream mappings("/proc/self/smaps");
  std::string word;
  while (mappings >> word && word != file.string()) {
  }
  while (mappings >> word && word != "Rss:") {
  }
  size_t kib = 0;
  REQUIRE(mappings >> kib);
  return kib << 10;
}

TEST_CASE("a long ring of traces stays out of the daemon's memory, and loses none") {
  using namespace std::chrono_literals;
  constexpr uint64_t each_round = 1 << 19;
  const TemporaryDirectory directory;
  const app::TraceFile::Settings settings{canonical(directory.path()) / "duplicates", false, 1,
                                          4 * each_round};
  pipeline::PastRuns past;
  std::optional<app::TraceFile> file(std::in_place, settings, past);

  // Each round's traces are stale in the next, so the ring grows in the first and is walked in the others.
  uint64_t key = 0;
  for (WallTime now = wall_now(); key < 3 * each_round; now += 1min) {
    const auto span = pipeline::DuplicateMemory::Span::of({.fresh_until = now + 30s, .lifetime = 30s});
    for (uint64_t i = 0; i < each_round; ++i) file->keep({0, {key++, span}}, now, now);
  }
  REQUIRE(file_size(settings.path) > 8 << 20);
  // The kernel may map a file in pieces of 2 MiB.
  CHECK(resident_bytes_of(settings.path) < 5 << 20);

  file.emplace(settings, past);
  std::vector<uint64_t> keys;
  past.for_each_trace([&](const pipeline::KeptTrace& kept) { keys.push_back(kept.trace.key); });
  std::ranges::sort(keys);
  CHECK(!past.lost_before);
  std::vector<uint64_t> last_round(each_round);
  std::iota(last_round.begin(), last_round.end(), 2 * each_round);
  CHECK(std::ranges::equal(keys, last_round));
}

}  // namespace
}  // namespace v2xauth::test
