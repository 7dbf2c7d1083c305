#pragma once

#include "crypto/mac/hmac.hpp"
#include "schemes/keyed/hashchain/key_update.hpp"

namespace v2xauth::keyed {

/// Holds every index's MAC key, derived up front so that no packet can make a receiver walk the chain.
class HashChain {
 public:
  HashChain(const ChainParameters& terms, const Bytes32& secret);

  const ChainParameters& terms() const { return terms_; }
  const crypto::HmacKey& key_at(uint32_t index) const { return keys_.at(index); }

  /// Returns the time in the index's period that has these low 32 bits, if there is one.
  std::optional<CompactTime> time_of(uint32_t index, uint32_t low_bits) const;
  /// Returns the first index of the period that contains `time`, which must lie within the chain.
  uint32_t first_index_at(CompactTime time) const;

 private:
  ChainParameters terms_;
  std::vector<crypto::HmacKey> keys_;
};

/// Returns the bytes that a hash chain's tag covers before the payload.
std::array<uint8_t, 48> chain_tag_head(ByteView envelope, ByteView pseudonym, uint32_t index,
                                       CompactTime time);

}  // namespace v2xauth::keyed
