#include "schemes/keyed/hashchain/hash_chain.hpp"

namespace v2xauth::keyed {

HashChain::HashChain(const ChainParameters& terms, const Bytes32& secret) : terms_(terms) {
  const size_t count = size_t{terms.periods} * terms.indices;
  keys_.reserve(count);
  for (Secret32 link = secret; keys_.size() < count;) {
    link = crypto::sha::Hasher().add(link).digest();
    keys_.emplace_back(crypto::HmacKey(link).tag(as_bytes("mac key")));
  }
}

std::optional<CompactTime> HashChain::time_of(uint32_t index, uint32_t low_bits) const {
  if (index >= keys_.size()) return std::nullopt;
  const CompactTime period_start = terms_.start + uint64_t{terms_.period_ms} * (index / terms_.indices);
  const uint32_t offset = low_bits - static_cast<uint32_t>(period_start);
  return offset < terms_.period_ms ? std::optional(period_start + offset) : std::nullopt;
}

uint32_t HashChain::first_index_at(CompactTime time) const {
  return static_cast<uint32_t>((time - terms_.start) / terms_.period_ms * terms_.indices);
}

std::array<uint8_t, 48> chain_tag_head(ByteView envelope, ByteView pseudonym, uint32_t index,
                                       CompactTime time) {
  std::array<uint8_t, 48> head;
  uint8_t* out = std::copy_n(envelope.begin(), compact_envelope_bytes, head.begin());
  out = std::copy_n(pseudonym.begin(), sizeof(Pseudonym), out);
  for (size_t i = sizeof index; i-- > 0;) *out++ = static_cast<uint8_t>(index >> 8 * i);
  for (size_t i = sizeof time; i-- > 0;) *out++ = static_cast<uint8_t>(time >> 8 * i);
  return head;
}

}  // namespace v2xauth::keyed
