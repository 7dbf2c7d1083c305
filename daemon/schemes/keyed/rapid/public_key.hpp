#pragma once

#include "schemes/keyed/rapid/key.hpp"

namespace v2xauth::keyed {

/// Says which components a message has under a key.
class RapidPublicKey {
 public:
  explicit RapidPublicKey(RapidPublic file);

  const KeyName& name() const { return file_.name; }
  const std::optional<Schema>& schema() const { return file_.schema; }
  CompactType type() const;
  const std::shared_ptr<const crypto::RapidKey>& hashes() const { return hashes_; }

  /// For envelope, time and payload. Absent if the key has a schema that they do not fit.
  std::optional<crypto::RapidEntries> entries_of(const crypto::RapidToken& token, ByteView message) const;

 private:
  crypto::RapidKey::Values structured_values(const Schema& schema);

  RapidPublic file_;
  /// The values of a structured key's first position: one for each PSID.
  std::vector<Bytes> envelopes_;
  std::shared_ptr<const crypto::RapidKey> hashes_;
};

}  // namespace v2xauth::keyed
