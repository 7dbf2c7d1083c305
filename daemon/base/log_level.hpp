#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace v2xauth {

enum class LogLevel : uint8_t { info, warning, error };

/// Takes a message for the operator. It may be called on any thread.
using Log = std::function<void(LogLevel, std::string_view)>;

}  // namespace v2xauth
