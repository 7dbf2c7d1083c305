#include "schemes/dot2/sending/credential.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "crypto/openssl/curves.hpp"
#include "schemes/dot2/trust/lists/directory.hpp"

namespace v2xauth::dot2 {

Bytes load_certificate(const std::filesystem::path& file) {
  const trust::TrustFile content =
      trust::parse_trust_file(file, read_file(file, limits::trust_file_bytes), read_trust_item);
  if (content.certificates.size() == 1 && content.problem.empty())
    return wire::canonical_encoding(std::any_cast<wire::Certificate>(content.certificates[0].parsed));
  throw Error(file.string() + ": " +
              (content.problem.empty() ? "it must hold one certificate" : content.problem));
}

Credential make_credential(Bytes certificate, crypto::SigningKey key, const IssuerFinder& find_issuer) {
  const Certificate parsed(certificate);
  const CertificatePtr issuer =
      parsed.fields().implicit && find_issuer ? find_issuer(parsed.fields().issuer) : nullptr;
  const std::optional<crypto::PublicKey> certified = issuer ? parsed.key_under(*issuer) : parsed.key();
  if (certified && !key.is_in_token() &&
      crypto::openssl::encoded_point(*certified) != crypto::openssl::encoded_point(key.public_key()))
    throw Error("it is not the key of certificate " + parsed.name());
  return {std::move(key), std::move(certificate), certified};
}

Credential load_credential(const std::filesystem::path& certificate_file,
                           const std::filesystem::path& key_file, ByteView key_content,
                           const IssuerFinder& find_issuer) {
  Bytes certificate = load_certificate(certificate_file);
  try {
    return make_credential(std::move(certificate), crypto::SigningKey::from_file(key_content), find_issuer);
  } catch (const Error& error) {
    throw Error(key_file.string() + ": " + error.what() + " (for " + certificate_file.string() + ")");
  }
}

Credential load_credential(const std::filesystem::path& certificate_file,
                           const std::filesystem::path& key_file) {
  return load_credential(certificate_file, key_file, read_secret_bytes(key_file, limits::key_file_bytes),
                         nullptr);
}

}  // namespace v2xauth::dot2
