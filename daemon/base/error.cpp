#include "base/error.hpp"

#include <cerrno>
#include <system_error>

namespace v2xauth {

void throw_errno(const std::string& action) {
  const std::string reason = std::generic_category().message(errno);
  throw Error(action + ": " + reason);
}

}  // namespace v2xauth
