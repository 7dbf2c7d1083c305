#include "crypto/openssl/key_pair.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "crypto/openssl/curves.hpp"

namespace v2xauth::crypto {

using openssl::require;

KeyPair::KeyPair(EVP_PKEY* key) : key_(key, EVP_PKEY_free) {}

KeyPair KeyPair::generate(std::string_view type) {
  const std::string bits(type.substr(type.find_first_of("123456789")));
  EVP_PKEY* const key = type.starts_with("rsa")
                            ? EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", std::stoul(bits))
                            : EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", ("P-" + bits).c_str());
  require(key != nullptr, "make a key");
  return KeyPair(key);
}

KeyPair KeyPair::read_file(const std::filesystem::path& path) {
  // Reading as text leaves DER unchanged, because DER never starts with a byte-order mark.
  const SecretBytes content = read_secret_text(path, limits::key_file_bytes);
  using Read = EVP_PKEY* (*)(BIO*);
  constexpr std::array<Read, 4> forms = {
      [](BIO* in) { return PEM_read_bio_PrivateKey(in, nullptr, openssl::no_password, nullptr); },
      [](BIO* in) { return PEM_read_bio_PUBKEY(in, nullptr, openssl::no_password, nullptr); },
      [](BIO* in) { return d2i_PUBKEY_bio(in, nullptr); },
      [](BIO* in) { return d2i_PrivateKey_bio(in, nullptr); }};
  EVP_PKEY* key = nullptr;
  for (const Read form : forms) {
    const Handle<BIO, BIO_free> input(BIO_new_mem_buf(content.data(), static_cast<int>(content.size())));
    if (key == nullptr && input) key = form(input.get());
  }
  ERR_clear_error();
  KeyPair pair(key);
  if (key == nullptr || (EVP_PKEY_is_a(key, "RSA") == 0 && EVP_PKEY_is_a(key, "EC") == 0))
    throw Error(path.string() + " holds no unencrypted RSA or elliptic-curve key, in PEM or DER");
  return pair;
}

SecretBytes KeyPair::to_pem() const { return openssl::private_pem(get()); }

Bytes KeyPair::public_der() const { return openssl::to_der(i2d_PUBKEY, get()); }

Bytes KeyPair::sign(const Digest& digest) const {
  const Handle<EVP_PKEY_CTX, EVP_PKEY_CTX_free> context(EVP_PKEY_CTX_new_from_pkey(nullptr, get(), nullptr));
  auto size = static_cast<size_t>(EVP_PKEY_get_size(get()));
  Bytes signature(size);
  require(context && EVP_PKEY_sign_init(context.get()) == 1 &&
              EVP_PKEY_CTX_set_signature_md(context.get(), openssl::hash_named(digest.algorithm)) == 1 &&
              EVP_PKEY_sign(context.get(), signature.data(), &size, digest.bytes.data(),
                            digest.view().size()) == 1,
          "sign");
  signature.resize(size);
  return signature;
}

}  // namespace v2xauth::crypto
