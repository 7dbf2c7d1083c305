#pragma once

#include <cstddef>
#include <span>
#include "base/handle.hpp"

namespace v2xauth {

/// Zeroed memory for precomputed tables, which costs nothing until it is written. Look-ups are scattered, so
/// huge pages save a TLB miss on nearly every one.
class PageBuffer : Pinned {
 public:
  PageBuffer(size_t bytes, bool huge_pages);
  ~PageBuffer();

  /// Asks for huge pages after all. The kernel moves what is already written when it finds the time.
  void use_huge_pages() const;

  /// Keeps the memory out of swap, core dumps and forked children, as far as the system allows.
  void keep_private();

  template <class T>
  std::span<T> as() const {
    return {static_cast<T*>(aligned_), bytes_ / sizeof(T)};
  }

 private:
  size_t bytes_;
  size_t mapped_bytes_;
  void* mapped_;
  void* aligned_;
};

}  // namespace v2xauth
