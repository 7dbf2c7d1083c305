#pragma once

#include <set>

#include "schemes/dot2/trust/certificate_store.hpp"
#include "schemes/send/router_paths.hpp"
#include "verifier/trust/trust_scan.hpp"

namespace v2xauth::verifier {

/// When an anchor ends, or the successor of a list is due.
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
  /// For each file that is of no use or overdue, with the reason.
  std::vector<std::string> warnings;
  /// For each file that should hold a list and has no good copy. Only a reload goes on past these.
  std::vector<std::string> problems;
  size_t list_count = 0;
  /// Of each list's latest edition.
  std::set<Expiry> expiries;
  /// Some certificate is limited to a region.
  bool has_regions = false;
  /// These two are for the settings of the next loading.
  GoodCopies copies;
  std::set<Bytes32> anchors;
};

struct TrustSettings {
  /// What lists are overdue by.
  WallTime now = wall_now();
  bool has_deadlines = false;
  GoodCopies copies;
  /// Authorities that were overheard, which may have signed lists.
  std::vector<Bytes> heard_authorities;
  /// Set for a reload: the hashes of the anchors in force. While there are problems, no other becomes one,
  /// since the missing list may be its.
  std::optional<std::set<Bytes32>> anchors;
  /// Linkage lists are made ready for it.
  unsigned period_in_use = 0;
};

/// Reads the certificates and lists in `directory` and below it, by content and whatever their names.
///
/// Throws Error if the directory cannot be read. Except in a reload, it also does if a list cannot be had:
/// carrying on would verify what the operator means to refuse.
LoadedTrust load_trust_directory(const std::filesystem::path& directory, const TrustSettings& settings = {});

/// The same for files that are given by name and content.
LoadedTrust load_trust_files(std::map<std::string, Bytes> contents, const TrustSettings& settings = {});

}  // namespace v2xauth::verifier
