#include "schemes/dot2/trust/lists/directory.hpp"

#include <fmt/format.h>

#include "schemes/dot2/trust/lists/electors.hpp"
#include "schemes/dot2/trust/lists/managers.hpp"
#include "schemes/dot2/trust/lists/trust_lists.hpp"

namespace v2xauth::dot2 {
namespace {

using trust::FoundFile;
using trust::of_type;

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

/// Each step trusts only what those before it have added: certificates, managers' successors, managers'
/// lists, the electors' lists, roots' lists, and then revocation lists. So a root can never act as a manager.
class DirectoryLoader : Intake {
 public:
  DirectoryLoader(trust::Load& of_files, CertificateStore& into) : Intake{of_files, into} {}

  Survey run() {
    store.revocations() = Revocations(load.settings.has_deadlines, load.settings.period_in_use);
    for (const Bytes& authority : load.settings.heard_authorities) store.restore_authority(authority);
    load.for_each_certificate<wire::Certificate>(
        [&](const std::string& file, const wire::Certificate& certificate) {
          survey.carried.add(certificate);
          store.note_file_of(certificate, file);
          if (!certificate.self_signed() || !trust::is_fetched(file)) configure(file, certificate);
        });
    follow_managers(*this);
    add_trust_lists(true);
    follow_electors(*this);
    add_trust_lists(false);
    add_revocation_lists();
    examine_certificates();
    load.findings.can_be_updated = !survey.managers.empty() || !survey.first_electorate.electors.empty();
    return std::move(survey);
  }

 private:
  using Editions = std::vector<const SignedList*>;
  struct ById {
    bool operator()(const CertificatePtr& a, const CertificatePtr& b) const { return a->id() < b->id(); }
  };
  using BySigner = std::map<CertificatePtr, Editions, ById>;

  /// Returns the lists of one kind that are in force: the valid ones in the files, and those in the last good
  /// copies that nothing replaces.
  template <class IsOfKind>
  BySigner lists_in_force(const IsOfKind& is_of_kind) {
    const auto check = [&](const SignedList& list, CertificatePtr& signer) {
      return checker.check_list(list, signer, scopes_[&list]);
    };
    BySigner present;
    for (FoundFile& file : load.files) {
      for (const SignedList& list : of_type<SignedList>(file.content.lists)) {
        if (!is_of_kind(list)) continue;
        CertificatePtr signer;
        if (const std::optional<Refusal> refusal = check(list, signer)) {
          note_unusable(file, list, *refusal);
        } else {
          present[signer].push_back(&list);
          load.keep(file, list.data.encoding);
        }
      }
    }
    BySigner in_force = present;
    for (const FoundFile& file : load.files) {
      size_t kept = 0;
      for (const SignedList& earlier : of_type<SignedList>(file.copy.lists)) {
        if (!is_of_kind(earlier)) continue;
        CertificatePtr signer = store.find_signer(earlier.data);
        const Editions& rivals = signer && present.contains(signer) ? present.at(signer) : Editions();
        const bool is_of_line =
            signer && !is_replaced(earlier, rivals) && has_list_of_line(file, *signer, present);
        if (!(is_of_line || outlasts(earlier, file, rivals)) || ++kept > limits::replaced_lists_per_file)
          continue;
        load.keep(file, earlier.data.encoding);
        if (check(earlier, signer)) continue;
        in_force[signer].push_back(&earlier);
        if (!file.is_damaged() && !is_of_line && !is_replaced(earlier, rivals))
          load.warn(file.path,
                    "the list that was loaded from here stays in force, since no newer full one replaces it");
      }
    }
    for (const auto& [signer, editions] : in_force) {
      load.findings.list_count += editions.size();
      for (const SignedList* list : editions) survey.lists.push_back({signer, list});
    }
    return in_force;
  }

  /// Whether the file now holds the list of a successor or predecessor of `signer`. The list that it held
  /// before is then the proof of the succession, or else the later of the two.
  bool has_list_of_line(const FoundFile& file, const Certificate& signer, const BySigner& present) const {
    const Manager* const manager = survey.find_manager(signer.id());
    return manager != nullptr && std::ranges::any_of(present, [&](const auto& entry) {
             const Manager* const other = survey.find_manager(entry.first->id());
             return other != nullptr && other != manager && other->is_in_line_with(*manager) &&
                    std::ranges::count(entry.second, file.path, &SignedList::file) > 0;
           });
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
      return load.warn(file.path, fmt::format("this list is not used: {}", refusal.detail.text()));
    file.note_damaged_list(refusal.detail);
  }

  void add_trust_lists(bool from_managers) {
    const auto is_of_kind = [&](const SignedList& list) {
      return list.trust && list.trust->is_from_manager == from_managers;
    };
    // All signers are checked before anything is added, so a listed root cannot list roots in turn.
    for (const auto& [signer, editions] : lists_in_force(is_of_kind)) {
      if (const Manager* manager = survey.find_manager(signer->id());
          manager != nullptr && manager->is_superseded)
        continue;
      const MergedTrustList listed = merge_trust_lists(editions);
      load.findings.warnings.insert(load.findings.warnings.end(), listed.warnings.begin(),
                                    listed.warnings.end());
      if (listed.latest != nullptr) note_due(*listed.latest);
      const WallTime signer_end = link::to_wall_time(signer->fields().validity.end);
      if (from_managers && signer_end <= load.settings.now) {
        load.warn(editions[0]->file,
                  fmt::format("its manager ended at {}, and its roots are no anchors from then on",
                              to_iso8601(signer_end)));
      }
      for (const MergedTrustList::Entry& entry : listed.entries)
        configure(entry.list->file, entry.certificate, signer->name(),
                  {.until = from_managers ? signer_end : WallTime::max()});
      add_centres(listed, from_managers ? nullptr : signer.get());
      if (!from_managers && !listed.deleted.empty()) {
        store.revocations().add({.ids = listed.deleted}, {.authority = signer->id()},
                                "deleted from the trust list of " + signer->name());
      }
    }
  }

  /// A manager names the centres of any root, and a root only its own.
  void add_centres(const MergedTrustList& listed, const Certificate* only_root) {
    for (const wire::TrustList::Centre& centre : listed.centres) {
      for (const ByteView root : centre.roots) {
        if (only_root != nullptr && !same_bytes(root, only_root->id())) continue;
        HashedId8 id{};
        std::ranges::copy(root, id.begin());
        survey.centres[id].emplace_back(centre.url);
      }
    }
  }

  void add_revocation_lists() {
    const auto is_of_kind = [](const SignedList& list) { return list.revocations.has_value(); };
    for (const auto& [signer, editions] : lists_in_force(is_of_kind)) {
      for (const SignedList* list : editions) {
        store.revocations().add(
            list->revocations.value(), scopes_.at(list),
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
    for (const auto& [certificate, file, listed_by] : survey.certificates) {
      std::optional<Refusal> refusal = checker.check_chain(certificate);
      if (!refusal) refusal = store.revocations().check(Chain(*certificate), true);
      if (refusal) load.warn(file, refusal->detail);
      if (certificate->is_anchor && !survey.is_retired(*certificate))
        load.findings.expiries.insert(
            {link::to_wall_time(certificate->fields().validity.end), "anchor", certificate->name()});
    }
  }

  void note_due(const SignedList& list) {
    load.note_due(list.file, list.trust ? "trust_list" : "revocation_list",
                  link::to_wall_time(list.next_update()));
  }

  std::map<const SignedList*, RevocationScope> scopes_;
};

}  // namespace

Survey load_directory(trust::Load& load, CertificateStore& store) {
  if (!load.settings.copies.empty()) find_corrupted_certificates(load.files);
  return DirectoryLoader(load, store).run();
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
