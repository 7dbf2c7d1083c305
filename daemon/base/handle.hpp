#pragma once

#include <memory>

namespace v2xauth {

template <auto Release>
struct Releaser {
  template <class T>
  void operator()(T* object) const {
    Release(object);
  }
};

/// Owns an object of a C library, given the function that frees it.
template <class T, auto Release>
using Handle = std::unique_ptr<T, Releaser<Release>>;

/// The base of an object that others point to, so that it can be neither copied nor moved.
struct Pinned {
  Pinned() = default;
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
};

/// The base of an abstract class.
struct Interface : Pinned {
  virtual ~Interface() = default;
};

}  // namespace v2xauth
