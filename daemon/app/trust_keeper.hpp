#pragma once

#include "app/config/config.hpp"
#include "io/log.hpp"
#include "verifier/trust/trust_directory.hpp"

namespace v2xauth::app {

/// There may be no directory. Throws Error as trust::load_trust_directory() does.
verifier::LoadedTrust load_trust(const Config& config, const verifier::TrustSettings& settings);

/// Throws Error if a group's updates could not be written to the file that the operator has named.
void require_room_for_updates(const keyed::KeySetting& key);

/// Owns the certificates, lists and keys that are in force.
class TrustKeeper {
 public:
  TrustKeeper(const Config& config, bool has_deadlines, verifier::LoadedTrust loaded, keyed::KeyRing keys);
  /// Reads them, and logs what is of no use there. Throws Error as load_trust() and KeyRing do.
  TrustKeeper(const Config& config, bool has_deadlines);

  dot2::CertificateStore& store() { return store_; }
  send::RouterPaths& routers() { return routers_; }
  keyed::KeyRing& keys() { return keys_; }

  /// While no frame is in flight.
  void adopt(verifier::LoadedTrust loaded);
  /// For a reload, which can then run on another thread.
  verifier::TrustSettings settings_for_reload() const;
  const verifier::GoodCopies& copies() const { return copies_; }
  /// Grows with each adopt().
  uint64_t loadings() const { return loadings_; }
  size_t list_count() const { return list_count_; }
  const std::set<verifier::Expiry>& expiries() const { return expiries_; }
  size_t anchor_count() const { return store_.anchor_count(wall_now()) + routers_.anchor_count(); }

  /// From now on, key updates are logged, and those that change a group go to `on_key_update`.
  void report_key_updates();
  std::function<void(const keyed::KeyRing::Membership&)> on_key_update;

 private:
  dot2::CertificateStore store_;
  send::RouterPaths routers_;
  keyed::KeyRing keys_;
  io::log::RateLimited conflict_log_;
  verifier::GoodCopies copies_;
  std::set<Bytes32> anchors_;
  std::set<verifier::Expiry> expiries_;
  size_t list_count_ = 0;
  uint64_t loadings_ = 0;
};

}  // namespace v2xauth::app
