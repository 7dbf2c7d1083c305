#pragma once

#include "crypto/openssl/signing_key.hpp"
#include "scheme/signer.hpp"
#include "schemes/dot2/trust/certificate.hpp"

namespace v2xauth::dot2 {

/// A certificate in canonical form, with its private key.
struct Credential {
  crypto::SigningKey key;
  Bytes certificate;

  HashedId8 id() const { return hashed_id8(certificate, key.curve()); }
};

/// Reads a certificate in binary, hex or base64, and returns its canonical encoding. Both functions throw an
/// Error that names the file which cannot be used.
Bytes load_certificate(const std::filesystem::path& file);
Credential load_credential(const std::filesystem::path& certificate_file,
                           const std::filesystem::path& key_file);

/// CAMs (ETSI TS 103 097, clause 7.1.1) and BSMs carry the certificate once a second, and its digest in
/// between. Other messages always carry the certificate.
std::unique_ptr<scheme::Signer> make_dot2_signer(Credential credential);

}  // namespace v2xauth::dot2
