#pragma once

#include <filesystem>

#include "schemes/keyed/rapid/schema.hpp"

namespace v2xauth::cli {

/// Reads the TOML file in which a user lists the components of structured messages. Throws an Error that
/// names it.
keyed::Schema read_schema_file(const std::filesystem::path& path);

}  // namespace v2xauth::cli
