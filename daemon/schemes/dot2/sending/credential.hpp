#pragma once

#include <filesystem>
#include <functional>

#include "crypto/openssl/signing_key.hpp"
#include "schemes/dot2/trust/certificate.hpp"

namespace v2xauth::dot2 {

/// A certificate in canonical form, with its private key.
struct Credential {
  crypto::SigningKey key;
  Bytes certificate;
  /// The key that receivers will check with. It is unknown for an implicit certificate whose issuer is.
  std::optional<crypto::PublicKey> certified_key;

  HashedId8 id() const { return hashed_id8(certificate, key.curve()); }
};

/// Returns the certificate with a HashedId8, or null.
using IssuerFinder = std::function<CertificatePtr(ByteView id)>;

// All of these throw an Error that names the file which cannot be used.

/// Reads a certificate in binary, hex or base64, and returns its canonical encoding.
Bytes load_certificate(const std::filesystem::path& file);
Credential load_credential(const std::filesystem::path& certificate_file,
                           const std::filesystem::path& key_file);
/// `key_content` is what `key_file` holds. `find_issuer` may be null.
Credential load_credential(const std::filesystem::path& certificate_file,
                           const std::filesystem::path& key_file, ByteView key_content,
                           const IssuerFinder& find_issuer);

/// Throws Error if the key is known not to be the certificate's.
Credential make_credential(Bytes certificate, crypto::SigningKey key, const IssuerFinder& find_issuer);

/// Reads the certificates in and below a directory that have their keys beside them, and those of a US
/// provider's bundle, whose keys it derives. A file that is of no use gets a warning. Certificates that have
/// ended by `now` are left out, unless all have.
std::vector<Credential> load_credentials(const std::filesystem::path& directory, WallTime now,
                                         const IssuerFinder& find_issuer,
                                         const std::function<void(const std::string&)>& warn);

/// The value f(i, j) by which a vehicle's base signing key is expanded for one pseudonym, before it is
/// reduced mod n.
Secret<std::array<uint8_t, 48>> butterfly_expansion(ByteView expansion_key, uint32_t i, uint32_t j);

}  // namespace v2xauth::dot2
