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

}  // namespace v2xauth
