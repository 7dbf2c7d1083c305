#pragma once

#include <cstring>
#include <memory>

#include "base/bytes.hpp"

/// Holders of keys, which wipe their memory before it is reused.
namespace v2xauth {

template <class T>
struct WipingAllocator {
  using value_type = T;

  WipingAllocator() = default;
  template <class Other>
  WipingAllocator(const WipingAllocator<Other>& /*other*/) {}
  bool operator==(const WipingAllocator&) const = default;

  T* allocate(size_t count) { return std::allocator<T>().allocate(count); }
  void deallocate(T* memory, size_t count) {
    explicit_bzero(static_cast<void*>(memory), count * sizeof(T));
    std::allocator<T>().deallocate(memory, count);
  }
};

template <class T>
using SecretVector = std::vector<T, WipingAllocator<T>>;
using SecretBytes = SecretVector<uint8_t>;

/// For plain data such as an array.
template <class Plain>
struct Secret : Plain {
  Secret() : Plain{} {}
  Secret(const Plain& plain) : Plain(plain) {}
  Secret(const Secret&) = default;
  Secret& operator=(const Secret&) = default;
  ~Secret() { explicit_bzero(static_cast<Plain*>(this), sizeof(Plain)); }
};

using Secret32 = Secret<Bytes32>;

/// Its time depends only on the size, which both must have.
inline bool same_in_constant_time(const uint8_t* a, const uint8_t* b, size_t size) {
  uint64_t difference = 0;
  size_t i = 0;
  for (; i + sizeof(uint32_t) <= size; i += sizeof(uint32_t)) {
    std::array<uint32_t, 2> words;
    std::memcpy(&words[0], a + i, sizeof(uint32_t));
    std::memcpy(&words[1], b + i, sizeof(uint32_t));
    difference |= words[0] ^ words[1];
    asm("" : "+r"(difference));  // Or the compiler could leave the loop at the first difference.
  }
  for (; i < size; ++i) {
    difference |= static_cast<uint8_t>(a[i] ^ b[i]);
    asm("" : "+r"(difference));
  }
  return difference == 0;
}

}  // namespace v2xauth
