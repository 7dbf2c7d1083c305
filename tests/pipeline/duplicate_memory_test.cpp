#include "pipeline/duplicate_memory.hpp"

#include "tests/support/harness.hpp"

namespace v2xauth::test {
namespace {

using pipeline::DuplicateMemory;
using Admission = DuplicateMemory::Admission;

TEST_CASE("a full duplicate memory refuses rather than forget what is fresh") {
  DuplicateMemory memory(2);
  CHECK(memory.remember(1, noon + 10s, noon) == Admission::remembered);
  CHECK(memory.remember(2, noon + 2s, noon) == Admission::remembered);
  CHECK(memory.remember(3, noon + 4s, noon + 2s) == Admission::full);
  CHECK(memory.remember(3, noon + 4s, noon + 2s + 1us) == Admission::remembered);
  CHECK(memory.contains(1));
  CHECK_FALSE(memory.contains(2));
}

TEST_CASE("a clock that steps back does not make a forgotten message new") {
  DuplicateMemory memory(1);
  memory.remember(1, noon + 2s, noon);
  memory.remember(2, noon + 1h, noon + 1h - 2s);
  CHECK(memory.remember(1, noon + 2s, noon) == Admission::too_old);
}

TEST_CASE("the duplicate memory holds exactly the newest entries through many evictions") {
  constexpr size_t capacity = 64;
  DuplicateMemory memory(capacity);
  std::mt19937_64 random(11);
  std::vector<uint64_t> fingerprints;
  for (size_t i = 0; i < 2000; ++i) {
    fingerprints.push_back(i == 5 ? 0 : random());
    const WallTime time = noon + Microseconds(i);
    REQUIRE(memory.remember(fingerprints.back(), time, time) == Admission::remembered);
    size_t wrong = 0;
    for (size_t age = 0; age <= std::min(i, 2 * capacity); ++age) {
      wrong += memory.contains(fingerprints[i - age]) != (age < capacity) ? 1 : 0;
    }
    REQUIRE(wrong == 0);
  }
}

}  // namespace
}  // namespace v2xauth::test
