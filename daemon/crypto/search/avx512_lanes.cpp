#if defined(__x86_64__)

#include "crypto/ec/lanes/target.hpp"
#include "crypto/hash/sha2.hpp"
#include "crypto/search/plan.hpp"
#include "crypto/search/searcher.hpp"

V2XAUTH_BEGIN_TARGET("avx512f")

#include "crypto/search/lanes.hpp"

namespace v2xauth::crypto::search {

std::optional<uint32_t> find_with_avx512(const Puzzle& puzzle, const Modifier& first, uint32_t count) {
  return find_on_lanes<64>(puzzle, first, count);
}

}  // namespace v2xauth::crypto::search

V2XAUTH_END_TARGET

#endif
