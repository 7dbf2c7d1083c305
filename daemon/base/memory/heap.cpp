#include "base/memory/heap.hpp"

#include <malloc.h>

#include <vector>

namespace v2xauth {

void use_one_heap() { mallopt(M_ARENA_MAX, 1); }

void warm_heap(size_t bytes) {
  // A much larger block would get a mapping of its own, which is given back when the block is freed.
  constexpr size_t block_bytes = size_t{64} << 10;
  mallopt(M_TOP_PAD, static_cast<int>(bytes));
  const std::vector<std::vector<char>> blocks(bytes / block_bytes, std::vector<char>(block_bytes));
  // Without this, a compiler may leave out allocations that nobody reads.
  asm volatile("" : : "r"(blocks.data()) : "memory");
}

}  // namespace v2xauth
