#pragma once

#include <map>
#include <set>

#include "scheme/policy.hpp"
#include "scheme/scheme.hpp"
#include "schemes/keyed/hashchain/membership.hpp"

namespace v2xauth::keyed {

/// The configured keys under which packets are verified. Not thread-safe.
class KeyRing final : public scheme::Subscriber {
 public:
  KeyRing() = default;
  /// Both throw an Error that names the file which cannot be used.
  explicit KeyRing(std::span<const KeySetting> settings);
  void add(const KeySetting& setting);

  // Call these two only while no packet is in flight.

  /// Replaces the keys with those of `loaded`. Retired keys stay retired, and groups keep their updates.
  void adopt(KeyRing loaded);
  /// Drops the keys and PSIDs that these settings no longer have, and adds none.
  void narrow_to(std::span<const KeySetting> settings);

  /// Returns null if the scheme has no key with this Key::id.
  Key* find(std::string_view scheme, uint64_t id) const;
  bool empty() const { return keys_.empty(); }
  /// Lines for the log.
  const std::vector<std::string>& descriptions() const { return descriptions_; }
  /// The sum of Key::table_bytes().
  size_t table_bytes() const;

  /// The ids of keys that are known to be compromised. No reload brings one back.
  const std::set<uint64_t>& retired() const { return retired_; }
  void retire(uint64_t id) { retired_.insert(id); }

  Memberships& groups() { return groups_; }
  bool needs(uint64_t psid) const override { return groups_.takes_updates_on(psid); }
  /// A key update counts only if it was signed under a certificate.
  std::string_view take(const scheme::Record& record) override {
    if (record.certificate == nullptr) return {};
    return groups_.take_update(record.psid.value(), record.payload.value());
  }

 private:
  std::map<std::pair<uint64_t, std::string_view>, std::unique_ptr<Key>> keys_;
  Memberships groups_;
  std::set<uint64_t> retired_;
  std::vector<std::string> descriptions_;
};

/// Creates the scheme for docs/reference/envelope.md, which uses configured keys. The arguments must outlive
/// it.
scheme::Registration make_scheme(KeyRing& keys, const scheme::Policy& policy);

}  // namespace v2xauth::keyed
