#pragma once

#include <openssl/types.h>

#include <memory>

#include "schemes/dot2/wire/revocation_list.hpp"

namespace v2xauth::dot2 {

using LinkageSeeds = std::array<wire::LinkageSeed, 2>;
using LinkageValue = std::array<uint8_t, wire::linkage_value_bytes>;

/// Advances seeds by `periods` (IEEE 1609.2, clause 5.1.3.4). This is one-way, so earlier ones stay private.
LinkageSeeds evolved(LinkageSeeds seeds, unsigned periods);

/// Derives linkage values from one period's seeds (IEEE 1609.2, clause 5.1.3.4). Not thread-safe.
class LinkageGenerator {
 public:
  LinkageGenerator();

  /// Returns `count` values, for the indices j from `first` on. The view is valid until the next call.
  std::span<const LinkageValue> values(const LinkageSeeds& seeds, uint32_t first, size_t count);

 private:
  std::shared_ptr<EVP_CIPHER_CTX> aes_;
  Bytes blocks_;
  std::vector<LinkageValue> values_;
};

}  // namespace v2xauth::dot2
