#pragma once

#include <dlfcn.h>

#include <string>

#include "gpu/device.hpp"

namespace v2xauth::gpu {

/// A driver, opened at run time so that the programs start where it is not installed. It is never
/// closed, because drivers leave threads running.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& name) : handle_(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) throw NoDevice(std::string("the driver cannot be loaded: ") + dlerror());
  }

  template <class Function>
  Function* function(const char* name) const {
    void* const address = dlsym(handle_, name);
    if (address == nullptr) throw Error(std::string("the driver is too old: it has no ") + name);
    return reinterpret_cast<Function*>(address);
  }

 private:
  void* handle_;
};

}  // namespace v2xauth::gpu

#define V2XAUTH_QUOTED(name) #name
/// Declares a member that stands in for a function of `library`. The name is expanded first, because
/// cuda.h maps many names to versioned ones.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name that is being declared.
#define V2XAUTH_IMPORT(name) decltype(&::name) name = library.function<decltype(::name)>(V2XAUTH_QUOTED(name))
