#pragma once

#include <filesystem>

#include "app/config/config.hpp"
#include "base/bytes.hpp"
#include "base/time.hpp"
#include "link/position.hpp"
#include "schemes/keyed/rapid/schema.hpp"

/// Each of these reads the value of a flag, or throws an Error that names the flag and says what is wanted.
namespace v2xauth::cli {

/// A time within the years that IEEE 1609.2 and the test PKI can hold. Without `text`, returns `otherwise`.
WallTime time_flag(std::string_view flag, const std::optional<std::string>& text,
                   WallTime otherwise = wall_now());

Bytes hex_flag(std::string_view flag, std::string_view text);

using app::psid_flag;

/// Numbers separated by commas or spaces. `form` is an example for the error message.
std::vector<double> numbers_flag(std::string_view flag, std::string text, std::string_view form, size_t least,
                                 size_t most);

/// From pairs of a latitude and a longitude in degrees.
std::vector<link::Position> positions_flag(std::string_view flag, std::span<const double> degrees);

/// Reads the TOML file that lists the components of structured messages. An Error names the file.
keyed::Schema read_schema_file(const std::filesystem::path& path);

}  // namespace v2xauth::cli
