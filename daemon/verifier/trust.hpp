#pragma once

#include "base/error.hpp"
#include "verifier/schemes.hpp"

namespace v2xauth::verifier {

using trust::TrustSettings;

struct LoadedTrust : Stores, trust::Findings {};

/// Throws an Error that names the file if it cannot be read at all.
trust::TrustFile read_trust_file(const std::filesystem::path& path);

/// Reads the certificates and lists in and below `directory`, recognising them by content rather than name.
/// Throws Error if the directory cannot be read. Except in a reload, it also throws if a list is unreadable,
/// since carrying on would verify what the operator means to refuse.
LoadedTrust load_trust_directory(const std::filesystem::path& directory, const TrustSettings& settings = {});

/// Like load_trust_directory(), for files that are given by name and content.
LoadedTrust load_trust_files(const std::map<std::string, Bytes>& contents,
                             const TrustSettings& settings = {});

/// Loads the trust directory, if the settings name one. Throws Error as load_trust_directory() does.
LoadedTrust load_trust(const Settings& settings, const TrustSettings& loading);

/// Owns the certificates, lists and keys that are in force.
class Trust {
 public:
  Trust(const Settings& settings, LoadedTrust loaded, keyed::KeyRing keys);

  Stores& stores() { return stores_; }
  keyed::KeyRing& keys() { return keys_; }

  /// Installs a newly loaded trust directory. Call this only while no frame is in flight.
  void adopt(LoadedTrust loaded);
  /// Returns a copy of the state that a reload needs, so that the reload can run on another thread.
  TrustSettings settings_for_reload() const;
  /// The findings of the load that is in force.
  const trust::Findings& findings() const { return findings_; }
  /// Grows with each adopt().
  uint64_t loadings() const { return loadings_; }
  size_t anchor_count() const { return stores_.anchor_count(wall_now()); }

 private:
  Stores stores_;
  keyed::KeyRing keys_;
  trust::Findings findings_;
  uint64_t loadings_ = 0;
};

/// Reads the trust directory and keys, and logs unusable files. Throws Error as load_trust() and KeyRing do.
std::shared_ptr<Trust> read_trust(const Settings& settings, const Log& log);

}  // namespace v2xauth::verifier
