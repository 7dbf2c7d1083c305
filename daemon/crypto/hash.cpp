#include "crypto/hash.hpp"

#include <openssl/evp.h>

#include "base/error.hpp"
#include "base/handle.hpp"

namespace v2xauth::crypto {
namespace {

/// Looking an algorithm up costs more than hashing a message, so it is done once for each thread.
template <size_t Size>
class Hasher {
 public:
  explicit Hasher(const char* name) : algorithm_(EVP_MD_fetch(nullptr, name, nullptr)) {}

  std::array<uint8_t, Size> hash(ByteView message) {
    std::array<uint8_t, Size> digest{};
    if (!algorithm_ || !context_ || EVP_DigestInit_ex2(context_.get(), algorithm_.get(), nullptr) != 1 ||
        EVP_DigestUpdate(context_.get(), message.data(), message.size()) != 1 ||
        EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr) != 1) {
      throw Error("OpenSSL cannot compute a SHA-2 hash");
    }
    return digest;
  }

 private:
  Handle<EVP_MD, EVP_MD_free> algorithm_;
  Handle<EVP_MD_CTX, EVP_MD_CTX_free> context_{EVP_MD_CTX_new()};
};

}  // namespace

Bytes32 sha256(ByteView message) {
  thread_local Hasher<32> hasher("SHA256");
  return hasher.hash(message);
}

std::array<uint8_t, 48> sha384(ByteView message) {
  thread_local Hasher<48> hasher("SHA384");
  return hasher.hash(message);
}

}  // namespace v2xauth::crypto
