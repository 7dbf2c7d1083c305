#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace v2xauth {

/// A failed operation, with a message for the user. A bad packet is never an Error: it gets an Outcome.
class Error : public std::runtime_error {
 public:
  /// Zero bytes in `message` are escaped, because what() would end at the first.
  explicit Error(const std::string& message);
};

/// Throws an Error that reads "`action`: " and the description of errno.
[[noreturn]] void throw_errno(const std::string& action);

enum class LogLevel : uint8_t { info, warning, error };

/// Takes a message for the operator. It may be called on any thread.
using Log = std::function<void(LogLevel, std::string_view)>;

}  // namespace v2xauth
