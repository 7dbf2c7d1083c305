#pragma once

#include <filesystem>

#include "schemes/keyed/rapid/schema.hpp"

namespace v2xauth::cli {

/// Reads the TOML file that lists the components of structured messages. An Error names the file.
keyed::Schema read_schema_file(const std::filesystem::path& path);

}  // namespace v2xauth::cli
