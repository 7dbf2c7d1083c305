#pragma once

#include <cstring>

#include "base/bytes.hpp"

/// The types in this file hold keys, and wipe their memory before it is reused.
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

/// Wipes plain data, such as an array, on destruction.
template <class Plain>
struct Secret : Plain {
  Secret() : Plain{} {}
  Secret(const Plain& plain) : Plain(plain) {}
  Secret(const Secret&) = default;
  Secret& operator=(const Secret&) = default;
  ~Secret() { explicit_bzero(static_cast<Plain*>(this), sizeof(Plain)); }
};

using Secret32 = Secret<Bytes32>;

/// Compares `size` bytes of each buffer, in a time that depends only on `size`.
inline bool same_in_constant_time(const uint8_t* a, const uint8_t* b, size_t size) {
  uint64_t difference = 0;
  size_t i = 0;
  for (; i + sizeof(uint32_t) <= size; i += sizeof(uint32_t)) {
    std::array<uint32_t, 2> words;
    std::memcpy(&words[0], a + i, sizeof(uint32_t));
    std::memcpy(&words[1], b + i, sizeof(uint32_t));
    difference |= words[0] ^ words[1];
    asm("" : "+r"(difference));  // Keeps the compiler from leaving the loop at the first difference.
  }
  for (; i < size; ++i) {
    difference |= static_cast<uint8_t>(a[i] ^ b[i]);
    asm("" : "+r"(difference));
  }
  return difference == 0;
}

}  // namespace v2xauth
