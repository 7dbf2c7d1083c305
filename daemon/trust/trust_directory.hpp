#pragma once

#include <filesystem>

#include "trust/certificate_store.hpp"

namespace v2xauth::trust {

/// Adds the certificates in `directory` and below it to `store`, by content and whatever their names.
/// Returns a warning for each file that is of no use, with the reason.
///
/// Throws Error if the directory or a file in it cannot be read, or if it holds a revocation list: those
/// are not applied, and carrying on would verify what the operator means to refuse.
std::vector<std::string> load_trust_directory(const std::filesystem::path& directory,
                                              CertificateStore& store);

}  // namespace v2xauth::trust
