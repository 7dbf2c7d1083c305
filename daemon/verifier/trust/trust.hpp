#pragma once

#include "base/error.hpp"
#include "schemes/keyed/key_ring.hpp"
#include "verifier/settings.hpp"
#include "verifier/trust/trust_directory.hpp"

namespace v2xauth::verifier {

/// Loads the trust directory, if the settings name one. Throws Error as load_trust_directory() does.
LoadedTrust load_trust(const Settings& settings, const TrustSettings& loading);

/// Owns the certificates, lists and keys that are in force.
class Trust {
 public:
  Trust(const Settings& settings, LoadedTrust loaded, keyed::KeyRing keys);

  dot2::CertificateStore& store() { return store_; }
  send::RouterPaths& routers() { return routers_; }
  keyed::KeyRing& keys() { return keys_; }

  /// Installs a newly loaded trust directory. Call this only while no frame is in flight.
  void adopt(LoadedTrust loaded);
  /// Returns a copy of the state that a reload needs, so that the reload can run on another thread.
  TrustSettings settings_for_reload() const;
  const GoodCopies& copies() const { return copies_; }
  /// Grows with each adopt().
  uint64_t loadings() const { return loadings_; }
  size_t list_count() const { return list_count_; }
  const std::set<Expiry>& expiries() const { return expiries_; }
  size_t anchor_count() const { return store_.anchor_count(wall_now()) + routers_.anchor_count(); }

 private:
  dot2::CertificateStore store_;
  send::RouterPaths routers_;
  keyed::KeyRing keys_;
  GoodCopies copies_;
  std::set<Bytes32> anchors_;
  std::set<Expiry> expiries_;
  size_t list_count_ = 0;
  uint64_t loadings_ = 0;
};

/// Reads the trust directory and keys, and logs unusable files. Throws Error as load_trust() and KeyRing do.
std::shared_ptr<Trust> read_trust(const Settings& settings, const Log& log);

}  // namespace v2xauth::verifier
