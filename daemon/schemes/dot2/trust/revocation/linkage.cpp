#include "schemes/dot2/trust/revocation/linkage.hpp"

#include "crypto/hash/hash.hpp"
#include "crypto/openssl/curves.hpp"

namespace v2xauth::dot2 {
namespace {

using crypto::openssl::require;

constexpr size_t block_bytes = 16;

void put_big_endian(uint8_t* out, uint64_t value, size_t size) {
  for (; size-- > 0; value >>= 8) out[size] = static_cast<uint8_t>(value);
}

}  // namespace

LinkageSeeds evolved(LinkageSeeds seeds, unsigned periods) {
  for (wire::LinkageSeed& seed : seeds) {
    for (unsigned period = 0; period < periods; ++period) {
      Bytes32 input{};
      put_big_endian(input.data(), seed.authority, 2);
      std::copy(seed.value.begin(), seed.value.end(), input.begin() + 2);
      std::copy_n(crypto::sha256(input).begin(), seed.value.size(), seed.value.begin());
    }
  }
  return seeds;
}

LinkageGenerator::LinkageGenerator() : aes_(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free) {
  require(aes_ && EVP_EncryptInit_ex(aes_.get(), EVP_aes_128_ecb(), nullptr, nullptr, nullptr) == 1,
          "start AES");
}

std::span<const LinkageValue> LinkageGenerator::values(const LinkageSeeds& seeds, uint32_t first,
                                                       size_t count) {
  // `blocks_` holds the plaintext blocks of both linkage authorities, followed by their ciphertexts.
  const size_t part_bytes = count * block_bytes;
  blocks_.assign(4 * part_bytes, 0);
  for (size_t side = 0; side < seeds.size(); ++side) {
    uint8_t* const plain = &blocks_[side * part_bytes];
    for (size_t i = 0; i < count; ++i) {
      put_big_endian(plain + i * block_bytes, uint64_t{seeds[side].authority} << 32 | (first + i), 6);
    }
    int written = 0;
    require(EVP_EncryptInit_ex(aes_.get(), nullptr, nullptr, seeds[side].value.data(), nullptr) == 1 &&
                EVP_EncryptUpdate(aes_.get(), plain + 2 * part_bytes, &written, plain,
                                  static_cast<int>(part_bytes)) == 1,
            "encrypt");
  }
  values_.resize(count);
  for (size_t i = 0; i < count; ++i) {
    __uint128_t sum = 0;
    for (size_t part = 0; part < 4; ++part) {
      __uint128_t block = 0;
      std::memcpy(&block, &blocks_[part * part_bytes + i * block_bytes], block_bytes);
      sum ^= block;
    }
    std::memcpy(values_[i].data(), &sum, values_[i].size());
  }
  return values_;
}

}  // namespace v2xauth::dot2
