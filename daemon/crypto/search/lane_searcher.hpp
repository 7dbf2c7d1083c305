#pragma once

#include <memory>

#include "crypto/search/searcher.hpp"

namespace v2xauth::crypto::search {

/// A searcher for each vector size that this processor has, from the slowest to the fastest.
std::vector<std::unique_ptr<Searcher>> make_lane_searchers();

#if defined(__x86_64__)
std::optional<uint32_t> find_with_avx2(const Puzzle& puzzle, const Modifier& first, uint32_t count);
std::optional<uint32_t> find_with_avx512(const Puzzle& puzzle, const Modifier& first, uint32_t count);
#endif

}  // namespace v2xauth::crypto::search
