#include "crypto/search/search.hpp"

#include <random>

#include "base/error.hpp"
#include "crypto/search/searcher.hpp"
#include "gpu/keyed/devices.hpp"
#include "schemes/send/cga.hpp"
#include "tests/support/harness.hpp"

namespace v2xauth::test {
namespace {

namespace search = crypto::search;

search::Searchers tuned_searchers() {
  search::Searchers all = search::make_lane_searchers();
  all.push_back(gpu::make_device_searcher(gpu::open_host_device()));
  return all;
}

class FaultySearcher final : public search::Searcher {
 public:
  explicit FaultySearcher(bool lies) : lies_(lies) {}
  std::string description() const override { return "faulty"; }
  std::optional<uint32_t> find(const search::Puzzle& /*puzzle*/, const search::Modifier& /*first*/,
                               uint32_t /*count*/) override {
    if (!lies_) throw Error("it broke");
    return 0;
  }

 private:
  bool lies_;
};

search::Search::Status finished(search::Search& running) {
  for (search::Search::Status all;;) {
    const search::Search::Status status = running.wait_for(1s);
    all.failures.insert(all.failures.end(), status.failures.begin(), status.failures.end());
    if (status.is_solved || !status.has_searchers)
      return {status.failed_tries, status.is_solved, all.failures, status.has_searchers};
  }
}

TEST_CASE("every searcher finds the modifier that OpenSSL finds, wherever the message ends in a block") {
  std::mt19937_64 random(8);
  const auto reference = search::make_openssl_searcher();
  const search::Searchers all = tuned_searchers();
  for (const crypto::HashAlgorithm hash : send::cga::hash_algorithms) {
    for (const size_t length : {0, 39, 40, 47, 48, 95, 96, 100, 103, 104, 111, 112, 303, 2020}) {
      search::Puzzle puzzle{hash, Bytes(length), 7};
      std::ranges::generate(puzzle.rest, [&] { return static_cast<uint8_t>(random()); });
      search::Modifier first;
      std::ranges::generate(first, [&] { return static_cast<uint8_t>(random() % 255); });
      const uint32_t steps = reference->find(puzzle, first, 3000).value();
      for (const auto& searcher : all) {
        CAPTURE(name_of(hash), length, searcher->description());
        CHECK(searcher->find(puzzle, first, 3000) == steps);
        CHECK(searcher->find(puzzle, first, steps + 1) == steps);
        CHECK(searcher->find(puzzle, first, steps) == std::nullopt);
      }
    }
  }
}

TEST_CASE("the lanes count right wherever a carry stops") {
  const search::Puzzle puzzle{crypto::HashAlgorithm::sha1, Bytes(100, 7), 6};
  const auto reference = search::make_openssl_searcher();
  for (const auto& searcher : search::make_lane_searchers()) {
    for (int bit = 2; bit <= 32; ++bit) {
      const search::Modifier first = search::advanced({}, (uint64_t{1} << bit) - 3);
      const uint32_t count = bit < 32 ? 2000 : 3;
      CAPTURE(bit, searcher->description());
      CHECK(searcher->find(puzzle, first, count) == reference->find(puzzle, first, count));
    }
  }
}

TEST_CASE("a search gives the first solution whoever searches, and carries through the whole modifier") {
  const search::Puzzle puzzle{crypto::HashAlgorithm::sha1, Bytes(100, 7), 16};
  search::Modifier start;
  start.fill(0xff);
  start[15] = 0xf0;
  REQUIRE(search::advanced(start, 16) == search::Modifier{});
  const auto reference = search::make_openssl_searcher();
  REQUIRE(reference->find(puzzle, start, 16) == std::nullopt);
  const uint64_t steps = 16 + reference->find(puzzle, {}, 1 << 24).value();

  search::Searchers searchers = tuned_searchers();
  searchers.push_back(std::make_unique<FaultySearcher>(GENERATE(false, true)));
  search::Search running(puzzle, start, std::move(searchers));
  const search::Search::Status status = finished(running);
  CHECK(status.is_solved);
  CHECK(status.failed_tries == steps);
}

TEST_CASE("a searcher that fails or lies is set aside, and its stretch does not count as tried") {
  const bool lies = GENERATE(false, true);
  const search::Puzzle puzzle{crypto::HashAlgorithm::sha1, Bytes(100, 7), 32};
  search::Searchers searchers;
  searchers.push_back(std::make_unique<FaultySearcher>(lies));
  CHECK_THROWS_AS(search::check_searcher(*searchers[0], puzzle), Error);
  search::Search running(puzzle, {}, std::move(searchers));
  const search::Search::Status status = finished(running);
  CHECK((!status.is_solved && !status.has_searchers && status.failed_tries == 0));
  CHECK(status.failures == std::vector<std::string>{lies ? "faulty: it found a modifier that does not fit"
                                                         : "faulty: it broke"});
}

}  // namespace
}  // namespace v2xauth::test
