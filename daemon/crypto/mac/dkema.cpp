#include "crypto/mac/dkema.hpp"

#include <numeric>

namespace v2xauth::crypto::dkema {
namespace {

using Permutation = std::array<uint8_t, 256>;

/// RC4's key schedule for two keys, interleaved because each is one long chain of dependent loads.
void schedule_two(Permutation& first, const uint8_t* key_of_16, Permutation& second,
                  const uint8_t* key_of_32) {
  std::iota(first.begin(), first.end(), 0);
  second = first;
  uint8_t j = 0;
  uint8_t k = 0;
  for (size_t i = 0; i < first.size(); ++i) {
    j = static_cast<uint8_t>(j + first[i] + key_of_16[i % 16]);
    k = static_cast<uint8_t>(k + second[i] + key_of_32[i % 32]);
    std::swap(first[i], first[j]);
    std::swap(second[i], second[k]);
  }
}

void absorb_by_blocks(const Tables& tables, uint64_t offset, ByteView part, Sum& sum) {
  const auto mask = [](uint64_t word) { return mix(word); };
  Sum total = sum;
  size_t done = 0;
  for (; done + block_bytes <= part.size(); done += block_bytes)
    absorb_block(tables, &part[done], (offset + done) / 8, mask, total);
  if (done < part.size()) {
    std::array<uint8_t, block_bytes> last{};
    std::ranges::copy(part.subspan(done), last.begin());
    absorb_block(tables, last.data(), (offset + done) / 8, mask, total);
  }
  sum = total;
}

}  // namespace

Key::Key(const Bytes32& secret)
    : sha256(secret), sha512_inner(sha512::initial_hash()), sha512_outer(sha512::initial_hash()) {
  sha512::compress(sha512_inner, hmac_pad<sha512::Block>(secret, hmac_inner_pad));
  sha512::compress(sha512_outer, hmac_pad<sha512::Block>(secret, hmac_outer_pad));
}

std::array<uint8_t, 17> setup_message(const Nonce& nonce) {
  std::array<uint8_t, 17> message = {1};
  std::copy(nonce.begin(), nonce.end(), &message[1]);
  return message;
}

Secret<std::array<uint8_t, 57>> final_message(const Nonce& nonce, uint64_t length, const Sum& sum) {
  Secret<std::array<uint8_t, 57>> message;
  message[0] = 2;
  uint8_t* const after_nonce = std::copy(nonce.begin(), nonce.end(), &message[1]);
  const std::array words = {htobe64(length), htole64(sum[0]), htole64(sum[1]), htole64(sum[2]),
                            htole64(sum[3])};
  std::memcpy(after_nonce, words.data(), sizeof words);
  return message;
}

Secret<Tables> tables_from(const sha512::Digest& derived_key, uint64_t length) {
  Secret<Tables> tables;
  Secret<Permutation> state;
  schedule_two(tables.substitution, derived_key.data(), state, &derived_key[32]);
  const size_t blocks = (std::min<uint64_t>(length, sizeof tables.key_words) + block_bytes - 1) / block_bytes;
  uint8_t i = 0;
  uint8_t j = 0;
  for (uint64_t& key_word : std::span(tables.key_words).first(4 * blocks)) {
    uint64_t word = 0;
    for (unsigned shift = 0; shift < 64; shift += 8) {
      const uint8_t at_i = state[++i];
      const uint8_t at_j = state[j += at_i];
      state[i] = at_j;
      state[j] = at_i;
      word |= uint64_t{state[static_cast<uint8_t>(at_i + at_j)]} << shift;
    }
    key_word = word;
  }
  return tables;
}

Secret<Tables> tables_for(const Key& key, const Nonce& nonce, uint64_t length) {
  return tables_from(
      sha512::digest_after(key.sha512_outer, sha512::digest_after(key.sha512_inner, setup_message(nonce))),
      length);
}

void absorb(const Tables& tables, uint64_t offset, ByteView part, Sum& sum,
            [[maybe_unused]] Instructions instructions) {
#if defined(__x86_64__)
  const size_t lead = (stride_bytes - offset % stride_bytes) % stride_bytes;
  if ((instructions == Instructions::avx2 || instructions == Instructions::ifma) &&
      part.size() >= lead + stride_bytes) {
    const size_t end = part.size() - (part.size() - lead) % stride_bytes;
    absorb_by_blocks(tables, offset, part.first(lead), sum);
    (instructions == Instructions::ifma ? absorb_with_vbmi : absorb_with_avx2)(
        tables, (offset + lead) / 8, part.subspan(lead, end - lead), sum);
    return absorb_by_blocks(tables, offset + end, part.subspan(end), sum);
  }
#endif
  absorb_by_blocks(tables, offset, part, sum);
}

Secret32 tag_of(const Key& key, const Nonce& nonce, ByteView message, Instructions instructions) {
  Secret<Sum> sum;
  absorb(tables_for(key, nonce, message.size()), 0, message, sum, instructions);
  return key.sha256.tag(final_message(nonce, message.size(), sum));
}

}  // namespace v2xauth::crypto::dkema
