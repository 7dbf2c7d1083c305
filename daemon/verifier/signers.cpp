#include "verifier/signers.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "schemes/keyed/key_files.hpp"
#include "verifier/trust/trust_file.hpp"

namespace v2xauth::verifier {

namespace {

dot2::Credential make_credential(const std::filesystem::path& certificate_file,
                                 const std::filesystem::path& key_file, ByteView pem) {
  Bytes certificate = load_certificate(certificate_file);
  try {
    const crypto::SigningKey key = crypto::SigningKey::from_pem(pem);
    const std::optional<crypto::PublicKey> certified = dot2::Certificate(certificate).key();
    if (certified && certified != key.compressed_key())
      throw Error("it is not the key of " + certificate_file.string());
    return {key, std::move(certificate)};
  } catch (const Error& error) {
    throw Error(key_file.string() + ": " + error.what());
  }
}

}  // namespace

Bytes load_certificate(const std::filesystem::path& file) {
  const TrustFile content = read_trust_file(file);
  if (content.certificates.size() == 1 && content.problem.empty())
    return dot2::wire::canonical_encoding(content.certificates[0]);
  throw Error(file.string() + ": " +
              (content.problem.empty() ? "it must hold one certificate" : content.problem));
}

dot2::Credential load_credential(const std::filesystem::path& certificate_file,
                                 const std::filesystem::path& key_file) {
  return make_credential(certificate_file, key_file, read_secret_text(key_file, limits::key_file_bytes));
}

std::unique_ptr<scheme::Signer> open_signer(const scheme::SignerFiles& files,
                                            const keyed::SignerOptions& options) {
  const SecretBytes text = read_secret_text(files.key, limits::key_file_bytes);
  if (keyed::is_key_text(text)) return signer_of(keyed::parse_key_file(files.key, text), files, options);
  if (files.certificate.empty())
    throw Error(fmt::format("{} {}; an IEEE 1609.2 key needs its certificate too", files.key.string(),
                            keyed::not_a_key_file));
  require_private(files.key);
  return make_dot2_signer(make_credential(files.certificate, files.key, text));
}

}  // namespace v2xauth::verifier
