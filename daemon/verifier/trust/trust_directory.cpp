#include "verifier/trust/trust_directory.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.hpp"
#include "crypto/hash/hash.hpp"
#include "schemes/dot2/trust/offline_checker.hpp"
#include "schemes/dot2/trust/trust_lists.hpp"

namespace v2xauth::verifier {
namespace {

namespace fs = std::filesystem;

/// Whether a list was refused only because it has no trust anchor here, as with another PKI's list.
bool has_no_anchor(const Refusal& refusal) {
  return refusal.outcome == Outcome::unknown_issuer || refusal.outcome == Outcome::unknown_signer;
}

/// A corrupted certificate can still parse. So a changed certificate file must pass its own checks before it
/// replaces the last good copy.
void find_corrupted_certificates(std::vector<FoundFile>& files) {
  dot2::CertificateStore store;
  dot2::OfflineChecker checker(store);
  for (const FoundFile& file : files) {
    for (const TrustFile* source : {&file.content, &file.copy}) {
      for (const dot2::wire::Certificate& certificate : source->certificates) store.configure(certificate);
    }
  }
  for (FoundFile& file : files) {
    if (!file.exists || file.is_damaged() || !file.copy.has_certificates() ||
        *file.copy.bytes == *file.content.bytes)
      continue;
    for (const dot2::wire::Certificate& certificate : file.content.certificates) {
      const std::optional<Refusal> refusal = checker.check_chain(store.configure(certificate));
      if (refusal && !has_no_anchor(*refusal)) file.content.problem = refusal->detail;
    }
    for (const send::x509::Certificate& certificate : file.content.x509_certificates) {
      send::x509::Chain alone = {certificate};
      if (send::x509::is_named_as_issuer(certificate, certificate) && !send::x509::check_chain(alone).holds)
        file.content.problem = "its X.509 anchor does not pass its own checks";
    }
  }
}

/// Each step trusts only what those before it have added: certificates, managers' lists, roots' lists, and
/// then revocation lists. A fault in one file never keeps another from being applied.
class Loader {
 public:
  /// If `only_anchors` is not null, only certificates with those hashes become trust anchors.
  Loader(std::vector<FoundFile>& files, const TrustSettings& settings, const std::set<Bytes32>* only_anchors)
      : files_(files), settings_(settings), only_anchors_(only_anchors) {
    loaded_.store.revocations() = dot2::Revocations(settings.has_deadlines, settings.period_in_use);
    loaded_.routers = send::RouterPaths(settings.has_deadlines);
  }

  LoadedTrust load() {
    for (const Bytes& authority : settings_.heard_authorities) loaded_.store.restore_authority(authority);
    for (const FoundFile& file : files_) add_certificates(file);
    add_trust_lists(true);
    add_trust_lists(false);
    add_revocation_lists();
    add_x509_lists();
    for (const FoundFile& file : files_) conclude(file);
    examine_certificates();
    return std::move(loaded_);
  }

 private:
  using Editions = std::vector<const dot2::SignedList*>;
  struct ById {
    bool operator()(const dot2::CertificatePtr& a, const dot2::CertificatePtr& b) const {
      return a->id() < b->id();
    }
  };
  using BySigner = std::map<dot2::CertificatePtr, Editions, ById>;

  void add_certificates(const FoundFile& file) {
    for (const TrustFile* source : {&file.content, &file.copy}) {
      if (source == &file.copy && !file.is_damaged()) continue;
      const bool is_good = source == &file.copy || !file.is_damaged();
      for (const dot2::wire::Certificate& certificate : source->certificates) {
        configure(file.path, certificate);
        if (is_good) keep(file, certificate.encoding);
      }
      for (const send::x509::Certificate& certificate : source->x509_certificates) {
        const Bytes der = send::x509::der_of(certificate);
        if (is_good) keep(file, der);
        if (send::x509::is_self_signed(certificate) && !admit_anchor(file.path, der)) continue;
        loaded_.routers.configure(certificate);
        x509_certificates_.emplace_back(file.path, certificate);
      }
    }
  }

  bool admit_anchor(const std::string& file, ByteView encoding) {
    const Bytes32 hash = crypto::sha256(encoding);
    if (only_anchors_ != nullptr && !only_anchors_->contains(hash)) {
      warn(file, "its new anchor waits until every list can be read");
      return false;
    }
    loaded_.anchors.insert(hash);
    return true;
  }

  void configure(const std::string& file, const dot2::wire::Certificate& certificate,
                 std::optional<WallTime> listed_until = {}) {
    if (certificate.self_signed() && !admit_anchor(file, certificate.encoding)) return;
    configured_.emplace_back(file, loaded_.store.configure(certificate, listed_until));
    loaded_.has_regions = loaded_.has_regions || certificate.region;
  }

  /// Returns the lists of one kind that are in force: the valid ones in the files, and those in the last good
  /// copies that nothing replaces. `check` finds a list's signer, or returns why the list cannot be used.
  template <class IsOfKind, class Check>
  BySigner lists_in_force(const IsOfKind& is_of_kind, const Check& check) {
    BySigner present;
    for (FoundFile& file : files_) {
      for (const dot2::SignedList& list : file.content.lists) {
        if (!is_of_kind(list)) continue;
        dot2::CertificatePtr signer;
        if (const std::optional<Refusal> refusal = check(list, signer)) {
          note_unusable(file, list, *refusal);
        } else {
          present[signer].push_back(&list);
          keep(file, list.data.encoding);
        }
      }
    }
    BySigner in_force = present;
    for (const FoundFile& file : files_) {
      size_t kept = 0;
      for (const dot2::SignedList& earlier : file.copy.lists) {
        if (!is_of_kind(earlier)) continue;
        dot2::CertificatePtr signer = loaded_.store.find_signer(earlier.data);
        const Editions& rivals = signer && present.contains(signer) ? present.at(signer) : Editions();
        if (!outlasts(earlier, file, rivals) || ++kept > limits::replaced_lists_per_file) continue;
        keep(file, earlier.data.encoding);
        if (check(earlier, signer)) continue;
        in_force[signer].push_back(&earlier);
        if (!file.is_damaged() && !is_replaced(earlier, rivals))
          warn(file.path,
               "the list that was loaded from here stays in force, since no newer full one replaces it");
      }
    }
    for (const auto& [signer, editions] : in_force) loaded_.list_count += editions.size();
    return in_force;
  }

  /// Whether a list from a file's last good copy stays in force beside `rivals`, its signer's current lists.
  /// A CRL that nothing replaces is dropped only when its file and all other editions of it are removed.
  static bool outlasts(const dot2::SignedList& earlier, const FoundFile& file, const Editions& rivals) {
    const auto is_the_same = [&](const dot2::SignedList* list) {
      return same_bytes(list->data.encoding, earlier.data.encoding);
    };
    if (std::ranges::any_of(rivals, is_the_same)) return false;
    // Keep deletions, or a deleted CA would be trusted again as soon as it was received over the air.
    if (is_replaced(earlier, rivals)) return dot2::deletes_authorities(earlier);
    return file.is_damaged() || (file.exists && earlier.revocations) ||
           std::ranges::any_of(
               rivals, [&](const dot2::SignedList* list) { return dot2::are_same_series(*list, earlier); });
  }

  static bool is_replaced(const dot2::SignedList& earlier, const Editions& rivals) {
    return std::ranges::any_of(rivals, [&](const dot2::SignedList* list) {
      return dot2::are_same_series(*list, earlier) && list->is_full() && !dot2::is_older(*list, earlier);
    });
  }

  void note_unusable(FoundFile& file, const dot2::SignedList& list, const Refusal& refusal) {
    // A trust list that its signer may not issue is not damaged, and ignoring it only withholds trust.
    if (has_no_anchor(refusal) || (list.trust && refusal.outcome != Outcome::bad_signature))
      return warn(file.path, fmt::format("this list is not used: {}", refusal.detail.text()));
    note_damaged_list(file, refusal.detail);
  }

  static void note_damaged_list(FoundFile& file, std::string_view reason) {
    file.content.problem = fmt::format("its list cannot be applied: {}", reason);
    file.content.may_hide_list = true;
  }

  void add_trust_lists(bool from_managers) {
    const auto is_of_kind = [&](const dot2::SignedList& list) {
      return list.trust && list.trust->is_from_manager == from_managers;
    };
    const auto check = [&](const dot2::SignedList& list, dot2::CertificatePtr& signer) {
      const std::optional<Refusal> refusal = checker_.check_signature(list, signer);
      return refusal ? refusal : dot2::check_may_list(list.trust.value(), *signer);
    };
    // All signers are checked before anything is added, so a listed root cannot list roots in turn.
    for (const auto& [signer, editions] : lists_in_force(is_of_kind, check)) {
      const dot2::MergedTrustList listed = dot2::merge_trust_lists(editions);
      loaded_.warnings.insert(loaded_.warnings.end(), listed.warnings.begin(), listed.warnings.end());
      if (listed.latest != nullptr) note_due(*listed.latest);
      const WallTime signer_end = link::to_wall_time(signer->fields().validity.end);
      if (from_managers && signer_end <= settings_.now) {
        warn(editions[0]->file,
             fmt::format("its manager ended at {}, and its roots are no anchors from then on",
                         to_iso8601(signer_end)));
      }
      for (const dot2::MergedTrustList::Entry& entry : listed.entries)
        configure(entry.list->file, entry.certificate,
                  from_managers ? std::optional(signer_end) : std::nullopt);
      if (!from_managers && !listed.deleted.empty()) {
        loaded_.store.revocations().add({.ids = listed.deleted}, {.authority = signer->id()},
                                        "deleted from the trust list of " + signer->name());
      }
    }
  }

  void add_revocation_lists() {
    std::map<const dot2::SignedList*, dot2::RevocationScope> scopes;
    const auto is_of_kind = [](const dot2::SignedList& list) { return list.revocations.has_value(); };
    const auto check = [&](const dot2::SignedList& list, dot2::CertificatePtr& signer) {
      const std::optional<Refusal> refusal = checker_.check_signature(list, signer);
      return refusal ? refusal
                     : dot2::find_scope(list.revocations.value(), list.data.header.psid, *signer, true,
                                        scopes[&list]);
    };
    for (const auto& [signer, editions] : lists_in_force(is_of_kind, check)) {
      for (const dot2::SignedList* list : editions) {
        loaded_.store.revocations().add(list->revocations.value(), scopes.at(list),
                                        "revoked by the list in " + fs::path(list->file).filename().string());
        const auto is_newer = [&](const dot2::SignedList* other) {
          return dot2::are_same_series(*list, *other) && dot2::is_older(*list, *other);
        };
        if (std::ranges::none_of(editions, is_newer)) note_due(*list);
      }
    }
  }

  /// X.509 CRLs follow the same rules as the other revocation lists, except that each one is a full list.
  void add_x509_lists() {
    std::vector<send::x509::RevocationList> present;
    for (FoundFile& file : files_) {
      for (const send::x509::RevocationList& list : file.content.x509_lists) {
        const auto is_named = [&](const auto& entry) {
          return send::x509::is_named_as_issuer(entry.second, list);
        };
        if (loaded_.routers.signer_of(list)) {
          present.push_back(list);
          add_x509_list(file, list);
        } else if (std::ranges::any_of(x509_certificates_, is_named)) {
          note_damaged_list(file, "the certificate that it names has not signed it");
        } else {
          warn(file.path,
               "no certificate in the directory has signed this list; it counts only if its issuer is "
               "overheard");
          loaded_.routers.add_revocations(list);
        }
      }
    }
    for (const FoundFile& file : files_) {
      for (const send::x509::RevocationList& earlier : file.copy.x509_lists) {
        const auto is_alike = [&](const send::x509::RevocationList& list) {
          return send::x509::have_one_issuer(list, earlier);
        };
        const auto replaces = [&](const send::x509::RevocationList& list) {
          return is_alike(list) && send::x509::this_update_of(list) >= send::x509::this_update_of(earlier);
        };
        if (std::ranges::none_of(present, replaces) &&
            (file.exists || std::ranges::any_of(present, is_alike)))
          add_x509_list(file, earlier);
      }
    }
  }

  void add_x509_list(const FoundFile& file, const send::x509::RevocationList& list) {
    loaded_.routers.add_revocations(list);
    keep(file, send::x509::der_of(list));
    if (const auto due = send::x509::next_update_of(list)) note_due(file.path, "revocation_list", *due);
  }

  void keep(const FoundFile& file, ByteView item) { append(kept_[file.absolute_path], item); }

  void conclude(const FoundFile& file) {
    Bytes& kept = kept_[file.absolute_path];
    // Keep the copy even if newer lists replace all of it, as proof that the damaged file hides nothing.
    if (kept.empty() && file.is_damaged() && file.copy.bytes) kept = *file.copy.bytes;
    if (!kept.empty()) loaded_.copies[file.absolute_path] = std::make_shared<Bytes>(std::move(kept));

    const TrustFile& content = file.content;
    if (file.lacks_a_list()) {
      loaded_.problems.push_back(
          fmt::format("{} should hold a list, but {}; mend or remove it", file.path, content.problem));
    } else if (file.is_damaged()) {
      warn(file.path,
           content.problem +
               (file.copy.bytes ? "; its last good copy stands in until it is mended or removed" : ""));
    } else if (!content.remark.empty() && !content.has_lists() && !content.has_certificates()) {
      warn(file.path, content.remark);
    }
  }

  /// Checks the configured certificates at load time, so that the operator is warned before packets fail.
  void examine_certificates() {
    for (const auto& [file, certificate] : configured_) {
      std::optional<Refusal> refusal = checker_.check_chain(certificate);
      if (!refusal) refusal = loaded_.store.revocations().check(dot2::Chain(*certificate), true);
      if (refusal) warn(file, refusal->detail);
      if (certificate->is_anchor)
        loaded_.expiries.insert(
            {link::to_wall_time(certificate->fields().validity.end), "anchor", certificate->name()});
    }
    for (const auto& [file, certificate] : x509_certificates_) {
      send::x509::Chain chain;
      if (const auto refusal = loaded_.routers.find_path(certificate, chain)) warn(file, refusal->detail);
      if (send::x509::is_self_signed(certificate))
        loaded_.expiries.insert(
            {send::x509::validity_of({certificate}).until, "anchor", send::x509::subject_of(certificate)});
    }
  }

  void note_due(const dot2::SignedList& list) {
    note_due(list.file, list.trust ? "trust_list" : "revocation_list",
             link::to_wall_time(list.next_update()));
  }

  void note_due(const std::string& file, std::string_view kind, WallTime due) {
    loaded_.expiries.insert({due, kind, fs::path(file).filename()});
    if (due >= settings_.now) return;
    warn(file, fmt::format("this list is overdue since {}; it still applies, but fetch a new one",
                           to_iso8601(due)));
  }

  void warn(const std::string& file, std::string_view problem) {
    loaded_.warnings.push_back(fmt::format("{}: {}", file, problem));
  }

  std::vector<FoundFile>& files_;
  const TrustSettings& settings_;
  const std::set<Bytes32>* only_anchors_;
  LoadedTrust loaded_;
  dot2::OfflineChecker checker_{loaded_.store};
  std::vector<std::pair<std::string, dot2::CertificatePtr>> configured_;
  std::vector<std::pair<std::string, send::x509::Certificate>> x509_certificates_;
  /// The content of each file's next good copy.
  std::map<std::string, Bytes> kept_;
};

LoadedTrust load(std::vector<FoundFile> files, const TrustSettings& settings) {
  if (!settings.copies.empty()) find_corrupted_certificates(files);
  LoadedTrust loaded = Loader(files, settings, nullptr).load();
  if (loaded.problems.empty()) return loaded;
  if (!settings.anchors) throw Error(fmt::format("{}", fmt::join(loaded.problems, "; ")));
  if (std::ranges::includes(*settings.anchors, loaded.anchors)) return loaded;
  return Loader(files, settings, &*settings.anchors).load();
}

}  // namespace

LoadedTrust load_trust_directory(const fs::path& directory, const TrustSettings& settings) {
  return load(scan_trust_directory(directory, settings.copies), settings);
}

LoadedTrust load_trust_files(const std::map<std::string, Bytes>& contents, const TrustSettings& settings) {
  return load(parse_trust_files(contents), settings);
}

}  // namespace v2xauth::verifier
