#pragma once

#include <functional>
#include <set>

#include "trust/fetched.hpp"
#include "trust/trust_scan.hpp"

namespace v2xauth::trust {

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

/// What a load of the trust directory has found, besides the certificates and lists themselves.
struct Findings {
  /// One message for each file that is unusable or overdue, with the reason.
  std::vector<std::string> warnings;
  /// One message for each file that should hold a list and has no good copy. Fatal, except in a reload.
  std::vector<std::string> problems;
  size_t list_count = 0;
  /// The expiry of each anchor, and of each list's latest edition.
  std::set<Expiry> expiries;
  /// Some certificate is limited to a region.
  bool has_regions = false;
  /// There is a manager or an elector, from which `v2xauth trust update` can start.
  bool can_be_updated = false;
  UpdateRecord last_update;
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

/// One load of the trust directory, in which each scheme takes its items from the files. A fault in one file
/// never keeps another from being applied.
struct Load {
  std::vector<FoundFile>& files;
  const TrustSettings& settings;
  /// If not null, only certificates with these hashes become trust anchors.
  const std::set<Bytes32>* only_anchors;
  Findings& findings;
  /// The content of each file's next good copy.
  std::map<std::string, Bytes> kept;

  /// Calls `add` with each of a scheme's certificates, including those in the good copies of damaged files.
  template <class Certificate, class Add>
  void for_each_certificate(const Add& add) {
    for (const FoundFile& file : files) {
      for (const TrustFile* source : {&file.content, &file.copy}) {
        if (source == &file.copy && !file.is_damaged()) continue;
        for (const Item& item : source->certificates) {
          const auto* const certificate = std::any_cast<Certificate>(&item.parsed);
          if (certificate == nullptr) continue;
          if (source == &file.copy || !file.is_damaged()) keep(file, item.encoding);
          add(file.path, *certificate);
        }
      }
    }
  }

  void keep(const FoundFile& file, ByteView item) { append(kept[file.absolute_path], item); }
  void warn(const std::string& file, std::string_view problem);
  /// Returns whether a self-signed certificate may become an anchor.
  bool admit_anchor(const std::string& file, ByteView encoding);
  void note_due(const std::string& file, std::string_view kind, WallTime due);
  /// Makes the file's next good copy, and reports its problem, once every scheme has had its turn.
  void conclude(const FoundFile& file);
};

/// One kind of item that a scheme learns from traffic, and that a restart must not forget.
struct Learned {
  /// The start of the names of its files in the state directory.
  std::string_view kind;
  /// Grows whenever the items may have changed.
  std::function<uint64_t()> changes;
  std::function<std::vector<Bytes>()> items;
  std::function<void(ByteView)> restore;
};
/// The kind whose items a load needs too, as TrustSettings::heard_authorities.
constexpr std::string_view heard_authority = "authority";

}  // namespace v2xauth::trust
