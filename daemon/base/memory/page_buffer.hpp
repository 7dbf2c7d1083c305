#pragma once

#include <cstddef>
#include <span>

namespace v2xauth {

/// Zeroed memory for tables, which costs nothing until it is written. Table look-ups land all over it, so
/// huge pages save a walk of the page table on nearly every one.
class PageBuffer {
 public:
  PageBuffer(size_t bytes, bool huge_pages);
  PageBuffer(const PageBuffer&) = delete;
  PageBuffer& operator=(const PageBuffer&) = delete;
  ~PageBuffer();

  /// As far as the system allows, keeps it out of swap space and core dumps, and gives a forked child zeros.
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
