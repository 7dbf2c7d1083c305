#include "schemes/dot2/credential.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "verifier/trust/trust_file.hpp"

namespace v2xauth::dot2 {

Bytes load_certificate(const std::filesystem::path& file) {
  const verifier::TrustFile content = verifier::read_trust_file(file);
  if (content.certificates.size() == 1 && content.problem.empty())
    return wire::canonical_encoding(content.certificates[0]);
  throw Error(file.string() + ": " +
              (content.problem.empty() ? "it must hold one certificate" : content.problem));
}

Credential load_credential(const std::filesystem::path& certificate_file,
                           const std::filesystem::path& key_file) {
  return load_credential(certificate_file, key_file, read_secret_text(key_file, limits::key_file_bytes));
}

Credential load_credential(const std::filesystem::path& certificate_file,
                           const std::filesystem::path& key_file, ByteView pem) {
  Bytes certificate = load_certificate(certificate_file);
  try {
    const crypto::SigningKey key = crypto::SigningKey::from_pem(pem);
    const std::optional<crypto::PublicKey> certified = Certificate(certificate).key();
    if (certified && certified != key.compressed_key())
      throw Error("it is not the key of " + certificate_file.string());
    return {key, std::move(certificate)};
  } catch (const Error& error) {
    throw Error(key_file.string() + ": " + error.what());
  }
}

}  // namespace v2xauth::dot2
