#include "crypto/mac/hmac.hpp"

namespace v2xauth::crypto {

HmacKey::HmacKey(ByteView key)
    : padded(key.size() <= sha::block_bytes ? hmac_pad<sha::Block>(key, 0)
                                            : hmac_pad<sha::Block>(sha::Hasher().add(key).digest(), 0)),
      inner(sha::initial_hash),
      outer(sha::initial_hash) {
  sha::compress(inner, hmac_pad<sha::Block>(padded, hmac_inner_pad).data(), 1);
  sha::compress(outer, hmac_pad<sha::Block>(padded, hmac_outer_pad).data(), 1);
}

Secret32 HmacKey::tag(ByteView head, ByteView body) const {
  return sha::Hasher(outer, 1).add(sha::Hasher(inner, 1).add(head).add(body).digest()).digest();
}

}  // namespace v2xauth::crypto
