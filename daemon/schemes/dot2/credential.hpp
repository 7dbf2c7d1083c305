#pragma once

#include <filesystem>

#include "crypto/openssl/signing_key.hpp"
#include "schemes/dot2/trust/certificate.hpp"

namespace v2xauth::dot2 {

/// A certificate in canonical form, with its private key.
struct Credential {
  crypto::SigningKey key;
  Bytes certificate;

  HashedId8 id() const { return hashed_id8(certificate, key.curve()); }
};

/// These throw an Error that names the file. A certificate may be in binary, hex or base64.
Bytes load_certificate(const std::filesystem::path& file);
Credential load_credential(const std::filesystem::path& certificate_file,
                           const std::filesystem::path& key_file);
/// For a key file that has been read.
Credential load_credential(const std::filesystem::path& certificate_file,
                           const std::filesystem::path& key_file, ByteView pem);

}  // namespace v2xauth::dot2
