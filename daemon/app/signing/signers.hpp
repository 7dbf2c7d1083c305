#pragma once

#include "app/config/config.hpp"
#include "scheme/signer_pool.hpp"
#include "verifier/trust.hpp"

namespace v2xauth::app {

/// Until when a station can sign one PSID.
struct SigningEnd {
  /// The PSID in decimal, after the station's name and a slash if it has one.
  std::string service;
  WallTime time;

  /// Says so in words.
  std::string text(WallTime now) const;
  /// An operator needs some days to bring new certificates.
  bool is_near(WallTime now) const { return time < now + std::chrono::days(7); }
};

/// The signers of all [[signer]] entries. Copies share them.
struct Signers {
  /// By the name of their station, which may be empty.
  std::map<std::string, scheme::PoolMembers> stations;
  /// Keyed by the key file's stamp. A reload reuses these signers, whose tables and tokens are slow to make.
  std::map<std::string, std::shared_ptr<scheme::Signer>> precomputed;
  /// It lasts from one reload to the next.
  std::shared_ptr<verifier::PeerRequests> peers = std::make_shared<verifier::PeerRequests>();
  bool signs_cams = false;

  /// Throws an Error that names the file if the entry cannot sign for its PSIDs. If `ring` has the same
  /// hash-chain group, the signer follows the key updates that the ring receives.
  void add(const SignerSetting& setting, const Config& config, keyed::KeyRing& ring, verifier::Stores& trust,
           const Signers& earlier, std::vector<std::string>& warnings);

  /// Sets aside the certificates that are revoked, and says so in `warnings`. Returns false if a list cannot
  /// answer yet.
  bool refuse_revoked(verifier::Stores& trust, WallTime now, std::vector<std::string>& warnings) const;
  /// For the services that are signed under certificates.
  std::vector<SigningEnd> ends(WallTime now) const;
};

}  // namespace v2xauth::app
