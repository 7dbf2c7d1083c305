#include "tools/cli/trust/updater.hpp"

#include <thread>

#include "schemes/dot2/trust/lists/electors.hpp"
#include "schemes/dot2/trust/lists/managers.hpp"
#include "schemes/dot2/trust/lists/trust_lists.hpp"

namespace v2xauth::cli {
namespace {

using dot2::CertificatePtr;
using dot2::SignedList;

/// Every part of the name is a number, so no server can choose a path.
std::string file_name_for(const SignedList& list, const dot2::Certificate& signer) {
  if (list.trust)
    return fmt::format("{}-{}.oer", list.trust->is_from_manager ? "ectl" : "ctl", signer.name());
  const dot2::wire::RevocationList& crl = list.revocations.value();
  if (crl.craca.empty()) return fmt::format("crl-{}.oer", signer.name());
  return fmt::format("crl-{}-{}-{}-{}{}.oer", signer.name(), to_hex(crl.craca), crl.series,
                     crl.kind == dot2::wire::RevocationList::Kind::linkage ? "linkage" : "hashes",
                     crl.is_full ? "" : fmt::format("-delta-{}", crl.issued / link::its_second));
}

size_t revoked_by(const SignedList& list) {
  const auto& crl = list.revocations;
  return crl ? crl->ids.size() + crl->devices.size() + crl->groups.size() : 0;
}

std::string issue_time(const SignedList& list) { return to_iso8601(link::to_wall_time(list.issued())); }

}  // namespace

Updater::Errand::Errand(Updater& updater, std::unique_lock<std::mutex>& lock)
    : updater_(updater),
      lock_(lock),
      deadline_(steady_now() + limits::timeouts_for_a_server * updater.settings_.timeout) {}

Download Updater::Errand::fetch(const std::string& url, size_t most_bytes) {
  const auto show_progress = [&] {
    if (updater_.progress_)
      updater_.progress_->show(
          fmt::format("{} of {} downloads done", updater_.downloads_ended_, updater_.downloads_begun_));
  };
  const Microseconds time =
      std::min(updater_.settings_.timeout, std::chrono::floor<Microseconds>(deadline_ - steady_now()));
  ++updater_.downloads_begun_;
  show_progress();
  lock_.unlock();
  Download result = download(url, most_bytes, time);
  lock_.lock();
  ++updater_.downloads_ended_;
  show_progress();
  return result;
}

Updater::Updater(const app::Config& config, bool shows_progress)
    : directory_(config.trust_directory), settings_(config.update), folder_(directory_) {
  look();
  if (shows_progress) progress_.emplace();
}

void Updater::run_side_by_side(const std::vector<Task>& tasks) {
  size_t next = 0;
  const auto work = [&] {
    for (std::unique_lock lock(mutex_); next < tasks.size();) {
      try {
        Errand errand(*this, lock);
        tasks[next++](errand);
      } catch (const std::exception& error) {
        if (!lock) lock.lock();
        fail(error.what());
      }
    }
  };
  std::vector<std::jthread> threads;
  while (threads.size() < std::min(tasks.size(), limits::downloads_at_once)) threads.emplace_back(work);
  threads.clear();
  if (progress_) progress_->show("");
}

Updater::Problem Updater::check_not_older(const dot2::Survey::List& offered) {
  const SignedList& list = *offered.list;
  const dot2::Manager* const manager = view_->survey.find_manager(offered.signer->id());
  if (manager != nullptr && manager->is_superseded)
    return fmt::format("it is a list of manager {}, whose successor has taken over", offered.signer->name());
  for (const dot2::Survey::List& held : view_->survey.lists) {
    // A stolen key must not be able to shut out its successor with a list from the future.
    if (view_->is_revoked(held.signer)) continue;
    const SignedList& other = *held.list;
    const bool is_from_predecessor = manager != nullptr && manager->predecessors.contains(held.signer->id());
    // Of two revocation lists from one second, the longer is the later.
    const bool is_older =
        are_editions(offered, held)
            ? dot2::is_older(list, other) ||
                  (list.is_full() && list.issued() == other.issued() && revoked_by(list) < revoked_by(other))
            : is_from_predecessor && list.issued() < other.issued();
    if (is_older && other.is_full())
      return fmt::format("this {}, of {}, is older than the one in force, of {}", title_of(list),
                         issue_time(list), issue_time(other));
  }
  return std::nullopt;
}

Updater::Problem Updater::take_list(const SignedList& list) {
  CertificatePtr signer;
  dot2::RevocationScope scope;
  if (const auto refusal = view_->checker.check_list(list, signer, scope))
    return std::string(refusal->detail);
  // Whoever has stolen a key must not be able to replace the list that revokes it.
  if (view_->is_revoked(signer)) return fmt::format("its signer {} is revoked", signer->name());
  if (list.revocations && same_bytes(list.revocations->craca, signer->id()) &&
      signer->fields().issuing.empty())
    return fmt::format("its signer {} names itself as its CRACA, and is no authority", signer->name());
  if (list.trust && !list.is_full()) return "it is a delta, and not a full list";
  if (Problem problem = check_not_older({signer, &list})) return problem;

  // The signer's chain goes with the list, which must not depend on what some other file happened to attach.
  Bytes content(list.data.encoding.begin(), list.data.encoding.end());
  for (const dot2::Certificate* link : dot2::Chain(*signer)) {
    if (!link->is_anchor && link != signer.get()) append(content, link->fields().encoding);
  }
  if (!signer->is_anchor && list.data.certificates.empty()) append(content, signer->fields().encoding);
  folder_.store(file_name_for(list, *signer), content, list.file);
  return std::nullopt;
}

Updater::Problem Updater::check_link(const dot2::ManagerLink& link) {
  CertificatePtr signer;
  if (const auto refusal = dot2::check_link(link, view_->checker, signer))
    return std::string(refusal->detail);
  const dot2::Manager* const manager = view_->survey.find_manager(signer->id());
  if (manager != nullptr && !manager->is_superseded) return std::nullopt;
  return fmt::format("it is a link from {}, which is no longer the manager", signer->name());
}

Updater::Problem Updater::take_link(const dot2::ManagerLink& link, const Download& successor) {
  if (Problem problem = check_link(link)) return problem;
  dot2::CarriedCertificates carried;
  for (const dot2::wire::Certificate& certificate :
       trust::of_type<dot2::wire::Certificate>(successor.file.certificates))
    carried.add(certificate);
  const dot2::wire::Certificate* const certificate = carried.find(link.successor);
  if (certificate == nullptr) return "it is not the certificate that the link names";
  Bytes content(link.data.encoding.begin(), link.data.encoding.end());
  append(content, certificate->encoding);
  folder_.store(fmt::format("link-{}.oer", to_hex(dot2::id_of(*certificate))), content, successor.url);
  look();
  return std::nullopt;
}

Updater::Problem Updater::take_electors_list(const dot2::ElectorsList& list) {
  std::vector<dot2::Vote> votes;
  if (const auto refusal = view_->check_electors_list(list, &votes)) return std::string(refusal->detail);
  // The certificates of a list are not signed, so a server can leave some out. Each is therefore kept apart,
  // and a later copy of the list can still bring those that are missing.
  dot2::CarriedCertificates carried;
  dot2::add_carried(list, carried);
  for (const auto& [kind, hashes] : {std::pair("root", &list.roots), std::pair("elector", &list.electors)}) {
    for (const ByteView hash : *hashes) {
      if (const dot2::wire::Certificate* const found = carried.find(hash))
        folder_.store(fmt::format("{}-{}.oer", kind, to_hex(dot2::id_of(*found))), found->encoding,
                      list.file);
    }
  }
  // A copy of the list in force has not had its signatures checked, and so replaces nothing.
  const dot2::ElectorsSeries* const series = view_->find_series(list.series);
  if (series == nullptr || series->lists.back()->sequence < list.sequence)
    folder_.store(fmt::format("ctl-{}-{}.oer", to_hex(list.series), list.sequence), with_only(list, votes),
                  list.file);
  look();
  return std::nullopt;
}

void Updater::take_authorities(const trust::TrustFile& chain_file) {
  std::vector<CertificatePtr> candidates;
  for (const dot2::wire::Certificate& certificate :
       trust::of_type<dot2::wire::Certificate>(chain_file.certificates)) {
    const bool is_of_use = !certificate.issuing.empty() || certificate.permission_for(link::psid::ieee_crl) ||
                           certificate.permission_for(link::psid::certificate_management);
    // An implicit certificate has no signature to check.
    if (is_of_use && !certificate.implicit && !certificate.self_signed() &&
        candidates.size() < limits::fetched_files)
      candidates.push_back(view_->store.remember(certificate));
  }
  for (const CertificatePtr& certificate : candidates) {
    if (!view_->checker.check_chain(certificate) && !has_revoked_issuer(*certificate))
      folder_.store(fmt::format("authority-{}.oer", certificate->name()), certificate->fields().encoding,
                    chain_file.name);
  }
  look();
}

/// A revoked authority itself is kept, so that its vehicles are called `revoked`.
bool Updater::has_revoked_issuer(const dot2::Certificate& certificate) {
  return certificate.issuer && view_->is_revoked(certificate.issuer);
}

bool Updater::is_in_use(const trust::FoundFile& file) {
  const dot2::Survey& survey = view_->survey;
  if (file.is_damaged() || survey.files_of_proofs.contains(file.path)) return true;
  if (file.content.has_lists()) {
    return std::ranges::any_of(survey.lists, [&](const dot2::Survey::List& own) {
      const auto replaces_it = [&](const dot2::Survey::List& other) {
        return are_editions(own, other) && other.list->is_full() && dot2::is_older(*own.list, *other.list) &&
               !view_->is_revoked(other.signer);
      };
      return own.list->file == file.path &&
             (own.list->trust || std::ranges::none_of(survey.lists, replaces_it));
    });
  }
  const auto counts = [&](const dot2::wire::Certificate& fields) {
    if (dot2::is_elector(fields)) return !survey.series.empty();
    const CertificatePtr certificate = view_->store.find(dot2::id_of(fields));
    return certificate && !view_->checker.check_chain(certificate) && !has_revoked_issuer(*certificate);
  };
  return std::ranges::any_of(trust::of_type<dot2::wire::Certificate>(file.content.certificates), counts);
}

void Updater::clear_away() {
  // A damaged file may be the anchor of everything else.
  const auto hides_something = [](const trust::FoundFile& file) {
    const bool starts_like_an_item = !file.content.bytes || file.content.bytes->empty() ||
                                     file.content.bytes->front() == 0x80 || file.content.may_hide_list;
    return file.is_damaged() && starts_like_an_item;
  };
  if (std::ranges::any_of(view_->files, hides_something)) return;
  for (const trust::FoundFile& file : view_->files) {
    const std::string name = std::filesystem::path(file.path).filename();
    if (trust::is_fetched(file.path) && folder_.record.sources.contains(name) && !is_in_use(file))
      folder_.remove(name);
  }
  look();
}

}  // namespace v2xauth::cli
