#pragma once

#include "schemes/dot2/signer.hpp"
#include "schemes/keyed/method.hpp"

namespace v2xauth::verifier {

// Each of these throws an Error that names the file which cannot be used.

/// Opens a signer for a key of any scheme.
std::unique_ptr<scheme::Signer> open_signer(const scheme::SignerFiles& files,
                                            const keyed::SignerOptions& options = {});

/// Reads an IEEE 1609.2 certificate in binary, hex or base64, and returns its canonical encoding.
Bytes load_certificate(const std::filesystem::path& file);
dot2::Credential load_credential(const std::filesystem::path& certificate_file,
                                 const std::filesystem::path& key_file);

}  // namespace v2xauth::verifier
