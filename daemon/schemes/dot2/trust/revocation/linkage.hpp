#pragma once

#include <openssl/types.h>

#include <memory>

#include "schemes/dot2/wire/revocation_list.hpp"

namespace v2xauth::dot2 {

using LinkageSeeds = std::array<wire::LinkageSeed, 2>;
using LinkageValue = std::array<uint8_t, wire::linkage_value_bytes>;

/// The seeds that many periods later. There is no way back, so a list reveals nothing of earlier periods.
LinkageSeeds evolved(LinkageSeeds seeds, unsigned periods);

/// Turns a period's seeds into the values that its certificates carry. For one thread.
class LinkageGenerator {
 public:
  LinkageGenerator();

  /// For the indices from `first` on. The view lasts until the next call.
  std::span<const LinkageValue> values(const LinkageSeeds& seeds, uint32_t first, size_t count);

 private:
  std::shared_ptr<EVP_CIPHER_CTX> aes_;
  Bytes blocks_;
  std::vector<LinkageValue> values_;
};

}  // namespace v2xauth::dot2
