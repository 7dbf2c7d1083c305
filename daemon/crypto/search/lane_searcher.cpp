#include "crypto/search/searcher.hpp"

#include "crypto/ec/lanes/target.hpp"
#include "crypto/hash/sha2.hpp"
#include "crypto/processor.hpp"
#include "crypto/search/plan.hpp"
// This header must come last: see its first comment.
#include "crypto/search/lanes.hpp"

namespace v2xauth::crypto::search {
namespace {

class LaneSearcher final : public Searcher {
 public:
  using Find = std::optional<uint32_t> (*)(const Puzzle&, const Modifier&, uint32_t);

  LaneSearcher(const char* description, Find on_lanes) : description_(description), on_lanes_(on_lanes) {}

  std::string description() const override { return description_; }
  std::optional<uint32_t> find(const Puzzle& puzzle, const Modifier& first, uint32_t count) override {
    return on_lanes_(puzzle, first, count);
  }

 private:
  const char* description_;
  Find on_lanes_;
};

}  // namespace

std::vector<std::unique_ptr<Searcher>> make_lane_searchers() {
  std::vector<std::unique_ptr<Searcher>> searchers;
  searchers.push_back(std::make_unique<LaneSearcher>("128-bit vectors", find_on_lanes<16>));
#if defined(__x86_64__)
  if (this_processor().has(Instructions::avx2))
    searchers.push_back(std::make_unique<LaneSearcher>("AVX2", find_with_avx2));
  if (this_processor().has_avx512)
    searchers.push_back(std::make_unique<LaneSearcher>("AVX-512", find_with_avx512));
#endif
  return searchers;
}

}  // namespace v2xauth::crypto::search
