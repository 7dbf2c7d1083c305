#pragma once

#include <memory>

#include "schemes/dot2/wire/revocation_list.hpp"
#include "schemes/dot2/wire/signed_data.hpp"
#include "schemes/dot2/wire/trust_list.hpp"

namespace v2xauth::dot2 {

/// A list as it was read, not yet checked. It has one of the two contents.
struct SignedList {
  std::string file;
  /// What all views point into.
  std::shared_ptr<const Bytes> bytes;
  wire::SignedData data;
  std::optional<wire::RevocationList> revocations;
  std::optional<wire::TrustList> trust;

  /// When it was made. A trust list that does not say is taken to be older than all that do.
  link::ItsTime issued() const {
    return revocations ? revocations->issued : data.header.generation_time.value_or(0);
  }
  bool is_full() const { return revocations ? revocations->is_full : trust.value().is_full; }
  link::ItsTime next_update() const {
    return revocations ? revocations->next_update : trust.value().next_update;
  }
};

}  // namespace v2xauth::dot2
