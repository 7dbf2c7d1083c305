#pragma once

#include <set>

#include "schemes/dot2/trust/certificate_store.hpp"
#include "schemes/send/router_paths.hpp"
#include "verifier/trust/trust_scan.hpp"

namespace v2xauth::verifier {

/// When a trust anchor expires, or a list's next update is due.
struct Expiry {
  WallTime time;
  /// "anchor", "trust_list" or "revocation_list".
  std::string_view kind;
  /// An anchor's HashedId8 or subject, or a list's file.
  std::string name;

  bool operator<(const Expiry& other) const {
    return std::tie(time, kind, name) < std::tie(other.time, other.kind, other.name);
  }
};

struct LoadedTrust {
  dot2::CertificateStore store;
  send::RouterPaths routers;
  /// One message for each file that is unusable or overdue, with the reason.
  std::vector<std::string> warnings;
  /// One message for each file that should hold a list and has no good copy. Fatal, except in a reload.
  std::vector<std::string> problems;
  size_t list_count = 0;
  /// The expiry of each anchor, and of each list's latest edition.
  std::set<Expiry> expiries;
  /// Some certificate is limited to a region.
  bool has_regions = false;
  /// These two fields are passed to the next load, in TrustSettings.
  GoodCopies copies;
  std::set<Bytes32> anchors;
};

struct TrustSettings {
  /// The time against which lists are reported as overdue.
  WallTime now = wall_now();
  bool has_deadlines = false;
  GoodCopies copies;
  /// CAs that were learned over the air, and may have signed lists in the directory.
  std::vector<Bytes> heard_authorities;
  /// Set for a reload: the hashes of the anchors in force. While a list is unreadable, no new anchor is
  /// accepted, since the missing list may belong to that anchor.
  std::optional<std::set<Bytes32>> anchors;
  /// The linkage period for which linkage CRLs are expanded in advance.
  unsigned period_in_use = 0;
};

/// Reads the certificates and lists in and below `directory`, recognising them by content rather than name.
/// Throws Error if the directory cannot be read. Except in a reload, it also throws if a list is unreadable,
/// since carrying on would verify what the operator means to refuse.
LoadedTrust load_trust_directory(const std::filesystem::path& directory, const TrustSettings& settings = {});

/// Like load_trust_directory(), for files that are given by name and content.
LoadedTrust load_trust_files(const std::map<std::string, Bytes>& contents,
                             const TrustSettings& settings = {});

}  // namespace v2xauth::verifier
