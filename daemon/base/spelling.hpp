#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace v2xauth {

/// The name closest to `typed`, if it differs only by case or a few edits, or one starts or ends the other.
std::optional<std::string_view> nearest_name(std::string_view typed, std::span<const std::string_view> names);

}  // namespace v2xauth
