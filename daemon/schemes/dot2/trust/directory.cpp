#include "schemes/dot2/trust/directory.hpp"

#include <fmt/format.h>

#include "schemes/dot2/trust/offline_checker.hpp"
#include "schemes/dot2/trust/trust_lists.hpp"

namespace v2xauth::dot2 {
namespace {

using trust::FoundFile;
using trust::of_type;

/// Whether a list was refused only because it has no trust anchor here, as with another PKI's list.
bool has_no_anchor(const Refusal& refusal) {
  return refusal.outcome == Outcome::unknown_issuer || refusal.outcome == Outcome::unknown_signer;
}

void find_corrupted_certificates(std::vector<FoundFile>& files) {
  CertificateStore store;
  OfflineChecker checker(store);
  for (const FoundFile& file : files) {
    for (const trust::TrustFile* source : {&file.content, &file.copy}) {
      for (const wire::Certificate& certificate : of_type<wire::Certificate>(source->certificates))
        store.configure(certificate);
    }
  }
  for (FoundFile& file : files) {
    if (!file.has_new_certificates()) continue;
    for (const wire::Certificate& certificate : of_type<wire::Certificate>(file.content.certificates)) {
      const std::optional<Refusal> refusal = checker.check_chain(store.configure(certificate));
      if (refusal && !has_no_anchor(*refusal)) file.content.problem = refusal->detail;
    }
  }
}

/// Each step trusts only what those before it have added: certificates, managers' lists, roots' lists, and
/// then revocation lists.
class DirectoryLoader {
 public:
  DirectoryLoader(trust::Load& load, CertificateStore& store) : load_(load), store_(store) {}

  void run() {
    store_.revocations() = Revocations(load_.settings.has_deadlines, load_.settings.period_in_use);
    for (const Bytes& authority : load_.settings.heard_authorities) store_.restore_authority(authority);
    load_.for_each_certificate<wire::Certificate>(
        [&](const std::string& file, const wire::Certificate& certificate) { configure(file, certificate); });
    add_trust_lists(true);
    add_trust_lists(false);
    add_revocation_lists();
    examine_certificates();
  }

 private:
  using Editions = std::vector<const SignedList*>;
  struct ById {
    bool operator()(const CertificatePtr& a, const CertificatePtr& b) const { return a->id() < b->id(); }
  };
  using BySigner = std::map<CertificatePtr, Editions, ById>;

  void configure(const std::string& file, const wire::Certificate& certificate,
                 std::optional<WallTime> listed_until = {}) {
    if (certificate.self_signed() && !load_.admit_anchor(file, certificate.encoding)) return;
    configured_.emplace_back(file, store_.configure(certificate, listed_until));
    load_.findings.has_regions = load_.findings.has_regions || certificate.region;
  }

  /// Returns the lists of one kind that are in force: the valid ones in the files, and those in the last good
  /// copies that nothing replaces. `check` finds a list's signer, or returns why the list cannot be used.
  template <class IsOfKind, class Check>
  BySigner lists_in_force(const IsOfKind& is_of_kind, const Check& check) {
    BySigner present;
    for (FoundFile& file : load_.files) {
      for (const SignedList& list : of_type<SignedList>(file.content.lists)) {
        if (!is_of_kind(list)) continue;
        CertificatePtr signer;
        if (const std::optional<Refusal> refusal = check(list, signer)) {
          note_unusable(file, list, *refusal);
        } else {
          present[signer].push_back(&list);
          load_.keep(file, list.data.encoding);
        }
      }
    }
    BySigner in_force = present;
    for (const FoundFile& file : load_.files) {
      size_t kept = 0;
      for (const SignedList& earlier : of_type<SignedList>(file.copy.lists)) {
        if (!is_of_kind(earlier)) continue;
        CertificatePtr signer = store_.find_signer(earlier.data);
        const Editions& rivals = signer && present.contains(signer) ? present.at(signer) : Editions();
        if (!outlasts(earlier, file, rivals) || ++kept > limits::replaced_lists_per_file) continue;
        load_.keep(file, earlier.data.encoding);
        if (check(earlier, signer)) continue;
        in_force[signer].push_back(&earlier);
        if (!file.is_damaged() && !is_replaced(earlier, rivals))
          load_.warn(
              file.path,
              "the list that was loaded from here stays in force, since no newer full one replaces it");
      }
    }
    for (const auto& [signer, editions] : in_force) load_.findings.list_count += editions.size();
    return in_force;
  }

  /// Whether a list from a file's last good copy stays in force beside `rivals`, its signer's current lists.
  /// A CRL that nothing replaces is dropped only when its file and all other editions of it are removed.
  static bool outlasts(const SignedList& earlier, const FoundFile& file, const Editions& rivals) {
    const auto is_the_same = [&](const SignedList* list) {
      return same_bytes(list->data.encoding, earlier.data.encoding);
    };
    if (std::ranges::any_of(rivals, is_the_same)) return false;
    // Keep deletions, or a deleted CA would be trusted again as soon as it was received over the air.
    if (is_replaced(earlier, rivals)) return deletes_authorities(earlier);
    return file.is_damaged() || (file.exists && earlier.revocations) ||
           std::ranges::any_of(rivals,
                               [&](const SignedList* list) { return are_same_series(*list, earlier); });
  }

  static bool is_replaced(const SignedList& earlier, const Editions& rivals) {
    return std::ranges::any_of(rivals, [&](const SignedList* list) {
      return are_same_series(*list, earlier) && list->is_full() && !is_older(*list, earlier);
    });
  }

  void note_unusable(FoundFile& file, const SignedList& list, const Refusal& refusal) {
    // A trust list that its signer may not issue is not damaged, and ignoring it only withholds trust.
    if (has_no_anchor(refusal) || (list.trust && refusal.outcome != Outcome::bad_signature))
      return load_.warn(file.path, fmt::format("this list is not used: {}", refusal.detail.text()));
    file.note_damaged_list(refusal.detail);
  }

  void add_trust_lists(bool from_managers) {
    const auto is_of_kind = [&](const SignedList& list) {
      return list.trust && list.trust->is_from_manager == from_managers;
    };
    const auto check = [&](const SignedList& list, CertificatePtr& signer) {
      const std::optional<Refusal> refusal = checker_.check_signature(list, signer);
      return refusal ? refusal : check_may_list(list.trust.value(), *signer);
    };
    // All signers are checked before anything is added, so a listed root cannot list roots in turn.
    for (const auto& [signer, editions] : lists_in_force(is_of_kind, check)) {
      const MergedTrustList listed = merge_trust_lists(editions);
      load_.findings.warnings.insert(load_.findings.warnings.end(), listed.warnings.begin(),
                                     listed.warnings.end());
      if (listed.latest != nullptr) note_due(*listed.latest);
      const WallTime signer_end = link::to_wall_time(signer->fields().validity.end);
      if (from_managers && signer_end <= load_.settings.now) {
        load_.warn(editions[0]->file,
                   fmt::format("its manager ended at {}, and its roots are no anchors from then on",
                               to_iso8601(signer_end)));
      }
      for (const MergedTrustList::Entry& entry : listed.entries)
        configure(entry.list->file, entry.certificate,
                  from_managers ? std::optional(signer_end) : std::nullopt);
      if (!from_managers && !listed.deleted.empty()) {
        store_.revocations().add({.ids = listed.deleted}, {.authority = signer->id()},
                                 "deleted from the trust list of " + signer->name());
      }
    }
  }

  void add_revocation_lists() {
    std::map<const SignedList*, RevocationScope> scopes;
    const auto is_of_kind = [](const SignedList& list) { return list.revocations.has_value(); };
    const auto check = [&](const SignedList& list, CertificatePtr& signer) {
      const std::optional<Refusal> refusal = checker_.check_signature(list, signer);
      return refusal
                 ? refusal
                 : find_scope(list.revocations.value(), list.data.header.psid, *signer, true, scopes[&list]);
    };
    for (const auto& [signer, editions] : lists_in_force(is_of_kind, check)) {
      for (const SignedList* list : editions) {
        store_.revocations().add(
            list->revocations.value(), scopes.at(list),
            "revoked by the list in " + std::filesystem::path(list->file).filename().string());
        const auto is_newer = [&](const SignedList* other) {
          return are_same_series(*list, *other) && is_older(*list, *other);
        };
        if (std::ranges::none_of(editions, is_newer)) note_due(*list);
      }
    }
  }

  /// Checks the configured certificates at load time, so that the operator is warned before packets fail.
  void examine_certificates() {
    for (const auto& [file, certificate] : configured_) {
      std::optional<Refusal> refusal = checker_.check_chain(certificate);
      if (!refusal) refusal = store_.revocations().check(Chain(*certificate), true);
      if (refusal) load_.warn(file, refusal->detail);
      if (certificate->is_anchor)
        load_.findings.expiries.insert(
            {link::to_wall_time(certificate->fields().validity.end), "anchor", certificate->name()});
    }
  }

  void note_due(const SignedList& list) {
    load_.note_due(list.file, list.trust ? "trust_list" : "revocation_list",
                   link::to_wall_time(list.next_update()));
  }

  trust::Load& load_;
  CertificateStore& store_;
  OfflineChecker checker_{store_};
  std::vector<std::pair<std::string, CertificatePtr>> configured_;
};

}  // namespace

void load_directory(trust::Load& load, CertificateStore& store) {
  if (!load.settings.copies.empty()) find_corrupted_certificates(load.files);
  DirectoryLoader(load, store).run();
}

std::vector<trust::Learned> learned_items(CertificateStore& store) {
  const auto heard_lists = [&store] {
    std::vector<Bytes> lists;
    for (const HeardList* list : store.revocations().heard()) lists.push_back(list->encoding());
    return lists;
  };
  const auto restore_list = [&store](ByteView content) {
    if (auto list = HeardList::decode(content)) store.revocations().add_heard(std::move(*list), true);
  };
  return {{trust::heard_authority, [&store] { return store.heard_authority_changes(); },
           [&store] { return store.heard_authorities(); },
           [&store](ByteView content) { store.restore_authority(content); }},
          {"list", [&store] { return store.revocations().generation(); }, heard_lists, restore_list}};
}

}  // namespace v2xauth::dot2
