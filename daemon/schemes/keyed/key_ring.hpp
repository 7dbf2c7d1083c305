#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <set>

#include "crypto/mac/dkema.hpp"
#include "scheme/scheme.hpp"
#include "schemes/keyed/hashchain/group.hpp"
#include "schemes/keyed/key_setting.hpp"
#include "schemes/keyed/rapid/public_key.hpp"

namespace v2xauth::keyed {

/// The keys under which compact packets are verified. It is for one thread.
class KeyRing final : public scheme::Subscriber {
 public:
  struct Entry {
    KeySetting setting;
    /// A message has been verified under it.
    bool is_proven = false;

    bool permits(uint64_t psid) const { return std::ranges::count(setting.psids, psid) > 0; }
  };
  struct Rapid : Entry {
    RapidPublicKey key;
  };
  struct Membership : Entry {
    std::shared_ptr<Group> group;
  };
  struct Dkema : Entry {
    std::shared_ptr<const crypto::dkema::Key> key;
  };

  KeyRing() = default;
  /// Both throw an Error that names the file which cannot be used.
  explicit KeyRing(std::span<const KeySetting> settings);
  void add(const KeySetting& setting);

  /// Takes the other's keys in place of its own, while no packet is in flight. The retired keys stay so, and
  /// a group that stays keeps its updates.
  void adopt(KeyRing loaded);
  /// Drops the keys and PSIDs that these settings no longer have, and adds none. While no packet is in
  /// flight.
  void narrow_to(std::span<const KeySetting> settings);

  /// The names of Rapid keys that have signed two messages with one token.
  const std::set<uint64_t>& retired() const { return retired_; }
  void retire(uint64_t name) { retired_.insert(name); }

  bool empty() const { return rapid_.empty() && groups_.empty() && dkema_.empty(); }
  /// Lines for the log.
  const std::vector<std::string>& descriptions() const { return descriptions_; }
  /// What the hashes of all Rapid keys take.
  size_t rapid_table_bytes() const;

  // By a key's name. Each is null if there is none.
  Rapid* rapid(ByteView name) { return find(rapid_, big_endian(name)); }
  Membership* group(ByteView name) { return find(groups_, big_endian(name.first(4))); }
  Dkema* dkema(ByteView name) { return find(dkema_, big_endian(name)); }

  const std::map<uint64_t, Membership>& groups() const { return groups_; }
  bool needs(uint64_t psid) const override { return std::ranges::count(update_psids_, psid) > 0; }
  /// Applies a key update that was signed under a certificate.
  std::string_view take(const scheme::Record& record) override;
  /// Called when a group has been given an update.
  std::function<void(const Membership&, uint32_t generation, Group::Taking)> on_update;

 private:
  template <class Value>
  static Value* find(std::map<uint64_t, Value>& entries, uint64_t name) {
    const auto found = entries.find(name);
    return found != entries.end() ? &found->second : nullptr;
  }

  void add_group(KeySetting setting, GroupMember member);

  std::map<uint64_t, Rapid> rapid_;
  std::map<uint64_t, Membership> groups_;
  std::map<uint64_t, Dkema> dkema_;
  std::set<uint64_t> retired_;
  std::vector<uint64_t> update_psids_;
  std::vector<std::string> descriptions_;
};

}  // namespace v2xauth::keyed
