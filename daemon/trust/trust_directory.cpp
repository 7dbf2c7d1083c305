#include "trust/trust_directory.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "base/error.hpp"
#include "trust/examiner.hpp"
#include "trust/trust_lists.hpp"

namespace v2xauth::trust {
namespace {

namespace fs = std::filesystem;

std::set<fs::path> list_files(const fs::path& directory) {
  std::set<fs::path> files;
  try {
    for (const fs::directory_entry& entry :
         fs::recursive_directory_iterator(directory, fs::directory_options::follow_directory_symlink)) {
      // A link to nothing is listed, so that reading it fails by name.
      if (entry.is_regular_file() || !entry.exists()) files.insert(entry.path());
    }
  } catch (const fs::filesystem_error& error) {
    throw Error(
        fmt::format("cannot read the trust directory {}: {}", directory.string(), error.code().message()));
  }
  return files;
}

[[noreturn]] void cannot_apply(const std::string& file, std::string_view reason) {
  throw Error(
      fmt::format("{} holds a revocation list that cannot be applied: {}; mend or remove it", file, reason));
}

/// Whether the two are editions of the same list, given that they have one signer.
bool are_alike(const SignedList& a, const SignedList& b) {
  if (a.trust && b.trust) return a.trust->is_from_manager == b.trust->is_from_manager;
  return a.revocations && b.revocations && a.revocations->kind == b.revocations->kind &&
         a.revocations->series == b.revocations->series;
}

/// Each step trusts only what those before it have added: certificates, managers' lists, roots' lists, and
/// then revocation lists.
class Loader {
 public:
  explicit Loader(const TrustSettings& settings) : settings_(settings) {
    loaded_.store.revocations() = Revocations(settings.has_deadlines);
  }

  LoadedTrust load(const fs::path& directory) {
    for (const fs::path& file : list_files(directory)) read(file);
    add_trust_lists(true);
    add_trust_lists(false);
    add_revocation_lists();

    // Now, so that the operator hears of a fault before any packet does.
    for (const auto& [file, certificate] : configured_) {
      std::optional<Refusal> refusal = examiner_.check_chain(certificate);
      if (!refusal) refusal = loaded_.store.revocations().check(Chain(*certificate), true);
      if (refusal) warn(file, refusal->detail);
    }
    return std::move(loaded_);
  }

 private:
  using Editions = std::vector<const SignedList*>;

  void read(const fs::path& path) {
    TrustFile file = read_trust_file(path);
    if (file.may_hide_revocations) {
      throw Error(
          fmt::format("{} may be a revocation list, and {}; mend or remove it", path.string(), file.problem));
    }
    if (!file.problem.empty()) warn(path, file.problem);
    for (const wire::Certificate& certificate : file.certificates) configure(path, certificate);
    std::move(file.lists.begin(), file.lists.end(), std::back_inserter(lists_));
  }

  void configure(const std::string& file, const wire::Certificate& certificate) {
    configured_.emplace_back(file, loaded_.store.configure(certificate));
  }

  /// Adds the lists of the last loading that are newer than all of their kind in `editions`.
  void keep_newer(const HashedId8& signer, Editions& editions) {
    const Editions present = editions;
    for (const auto& [earlier_signer, earlier] : settings_.earlier) {
      const auto is_alike = [&, &kept = earlier](const SignedList* list) { return are_alike(*list, kept); };
      const auto is_as_new = [&, &kept = earlier](const SignedList* list) {
        return is_alike(list) && !is_older(*list, kept);
      };
      if (earlier_signer == signer && std::any_of(present.begin(), present.end(), is_alike) &&
          std::none_of(present.begin(), present.end(), is_as_new)) {
        warn(earlier.file,
             "the list that was loaded from here is newer than any in the directory, and stays in force");
        editions.push_back(&earlier);
      }
    }
    for (const SignedList* list : editions) loaded_.lists.push_back({signer, *list});
  }

  void add_trust_lists(bool from_managers) {
    // All signers are checked before anything is added, so a listed root cannot list roots in turn.
    std::map<HashedId8, Editions> by_signer;
    for (const SignedList& list : lists_) {
      if (!list.trust || list.trust->is_from_manager != from_managers) continue;
      CertificatePtr signer;
      std::optional<Refusal> refusal = examiner_.check_signature(list, signer);
      if (!refusal) refusal = check_may_list(*list.trust, *signer);
      if (refusal) {
        warn(list.file, "this trust list is not used: " + refusal->detail);
      } else {
        by_signer[signer->id()].push_back(&list);
      }
    }
    for (auto& [signer, editions] : by_signer) {
      keep_newer(signer, editions);
      const Listed listed = merge_trust_lists(editions);
      loaded_.warnings.insert(loaded_.warnings.end(), listed.warnings.begin(), listed.warnings.end());
      if (listed.latest != nullptr) warn_if_overdue(*listed.latest);
      for (const Listed::Entry& entry : listed.entries) configure(entry.list->file, entry.certificate);
      // Otherwise a deleted authority would come back as soon as it was overheard.
      if (!from_managers && !listed.deleted.empty()) {
        loaded_.store.revocations().add({.ids = listed.deleted}, {.authority = signer},
                                        "deleted from the trust list of " + to_hex(signer));
      }
    }
  }

  void add_revocation_lists() {
    std::map<HashedId8, Editions> by_signer;
    for (const SignedList& list : lists_) {
      if (list.revocations) by_signer[apply(list)].push_back(&list);
    }
    for (auto& [signer, editions] : by_signer) {
      const size_t present = editions.size();
      keep_newer(signer, editions);
      for (size_t i = present; i < editions.size(); ++i) apply(*editions[i]);
      for (const SignedList* list : editions) {
        const auto is_newer = [&](const SignedList* other) {
          return are_alike(*list, *other) && is_older(*list, *other);
        };
        if (std::none_of(editions.begin(), editions.end(), is_newer)) warn_if_overdue(*list);
      }
    }
  }

  /// Returns the list's signer.
  HashedId8 apply(const SignedList& list) {
    CertificatePtr signer;
    RevocationScope scope;
    std::optional<Refusal> refusal = examiner_.check_signature(list, signer);
    if (!refusal) refusal = find_scope(list.revocations.value(), list.data.header.psid, *signer, true, scope);
    if (refusal) cannot_apply(list.file, refusal->detail);
    loaded_.store.revocations().add(list.revocations.value(), scope,
                                    "revoked by the list in " + fs::path(list.file).filename().string());
    return signer->id();
  }

  void warn_if_overdue(const SignedList& list) {
    const WallTime due = wire::to_wall_time(list.next_update());
    if (due >= settings_.now) return;
    warn(list.file, fmt::format("this list is overdue since {}; it still applies, but fetch a new one",
                                to_iso8601(due)));
  }

  void warn(const std::string& file, std::string_view problem) {
    loaded_.warnings.push_back(fmt::format("{}: {}", file, problem));
  }

  const TrustSettings& settings_;
  LoadedTrust loaded_;
  Examiner examiner_{loaded_.store};
  std::vector<std::pair<std::string, CertificatePtr>> configured_;
  std::vector<SignedList> lists_;
};

}  // namespace

LoadedTrust load_trust_directory(const fs::path& directory, const TrustSettings& settings) {
  return Loader(settings).load(directory);
}

}  // namespace v2xauth::trust
