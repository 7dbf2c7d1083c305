#include "base/error.hpp"

#include <cerrno>
#include <system_error>

namespace v2xauth {
namespace {

std::string without_zeros(std::string text) {
  for (size_t at = 0; (at = text.find('\0', at)) != std::string::npos;) text.replace(at, 1, "\\x00");
  return text;
}

}  // namespace

Error::Error(const std::string& message) : std::runtime_error(without_zeros(message)) {}

void throw_errno(const std::string& action) {
  const std::string reason = std::generic_category().message(errno);
  throw Error(action + ": " + reason);
}

}  // namespace v2xauth
