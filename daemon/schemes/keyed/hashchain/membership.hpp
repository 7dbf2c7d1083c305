#pragma once

#include "schemes/keyed/hashchain/group.hpp"

namespace v2xauth::keyed {

/// A member's key, with the chains that key updates have brought it.
struct Membership final : Key {
  Membership(std::shared_ptr<Group> own_group, KeySetting key_setting)
      : Key(GroupMember::scheme, own_group->number(), std::move(key_setting)), group(std::move(own_group)) {}

  /// Shared with this member's signer, if there is one.
  std::shared_ptr<Group> group;
};

/// The groups of a key ring, and the key updates that change them.
class Memberships {
 public:
  /// Registers `key` if it is a group member's, and returns a line for the log. The key must outlive this
  /// object. Throws Error if two groups would keep their updates in one file.
  std::optional<std::string> add(Key& key);
  void remove(const Key& key) {
    std::erase_if(by_number_, [&](const auto& entry) { return entry.second == &key; });
  }
  /// Applies the updates received before a reload to the groups that remain after it.
  void inherit(Memberships& earlier);

  const std::map<uint64_t, Membership*>& by_number() const { return by_number_; }
  bool takes_updates_on(uint64_t psid) const;
  /// Applies a payload that was verified under a certificate, if it is a key update. Returns a remark.
  std::string_view take_update(uint64_t psid, ByteView payload);

  /// Called when a group has been given an update.
  std::function<void(const Membership&, uint32_t generation, Group::UpdateResult)> on_update;

 private:
  std::map<uint64_t, Membership*> by_number_;
};

}  // namespace v2xauth::keyed
