#pragma once

#include <stdexcept>
#include <string>

namespace v2xauth {

/// A job that cannot be done, in words for the person who asked. A bad packet is never an Error: it
/// gets an Outcome.
class Error : public std::runtime_error {
 public:
  /// A zero byte is written out, since what() would end at it.
  explicit Error(const std::string& message);
};

/// Throws an Error that reads "`action`: " and the description of errno.
[[noreturn]] void throw_errno(const std::string& action);

}  // namespace v2xauth
