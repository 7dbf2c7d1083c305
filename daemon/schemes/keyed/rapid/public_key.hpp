#pragma once

#include "schemes/keyed/rapid/key.hpp"

namespace v2xauth::keyed {

/// A Rapid public key, which maps each message to the table entries that its signature multiplies.
class RapidPublicKey {
 public:
  explicit RapidPublicKey(RapidPublic file);

  const KeyName& name() const { return file_.name; }
  const std::optional<Schema>& schema() const { return file_.schema; }
  CompactType type() const;
  const std::shared_ptr<const crypto::RapidKey>& hashes() const { return hashes_; }

  /// `message` is the envelope, time and payload. Returns nothing if it does not fit the key's schema.
  std::optional<crypto::RapidEntries> entries_of(const crypto::RapidToken& token, ByteView message) const;

 private:
  crypto::RapidKey::Values structured_values(const Schema& schema);

  RapidPublic file_;
  /// The values of a structured key's first position: one for each PSID.
  std::vector<Bytes> envelopes_;
  std::shared_ptr<const crypto::RapidKey> hashes_;
};

}  // namespace v2xauth::keyed
