#pragma once

#include <memory>

#include "schemes/dot2/wire/revocation_list.hpp"
#include "schemes/dot2/wire/scms_files.hpp"
#include "schemes/dot2/wire/trust_list.hpp"

namespace v2xauth::dot2 {

/// A parsed list whose signature is not yet checked. Exactly one of `revocations` and `trust` is set.
struct SignedList {
  std::string file;
  /// The buffer that all views point into.
  std::shared_ptr<const Bytes> bytes;
  wire::SignedData data;
  std::optional<wire::RevocationList> revocations;
  std::optional<wire::TrustList> trust;
  /// Why a revocation list was not read to its end. That does harm only if the list is under an anchor.
  std::optional<Refusal> unhandled;

  /// Returns the time of issue. A trust list without a generationTime gets 0, and so counts as the oldest.
  link::ItsTime issued() const {
    return revocations ? revocations->issued : data.header.generation_time.value_or(0);
  }
  bool is_full() const { return revocations ? revocations->is_full : trust.value().is_full; }
  link::ItsTime next_update() const {
    return revocations ? revocations->next_update : trust.value().next_update;
  }
};

/// A link certificate, by which a trust list manager names its successor.
struct ManagerLink {
  std::shared_ptr<const Bytes> bytes;
  wire::SignedData data;
  /// The whole hash of the successor's certificate.
  ByteView successor;
};

struct ElectorsList : wire::ElectorsList {
  std::string file;
  std::shared_ptr<const Bytes> bytes;
  /// The list is part of a chain file or a composite CRL, where it may be a provider's own.
  bool is_enclosed = false;
  /// The self-signed certificates of that chain file.
  std::vector<wire::Certificate> further_roots;
};

}  // namespace v2xauth::dot2
