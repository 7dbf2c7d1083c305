#include "schemes/dot2/trust/lists/electors.hpp"

#include <fmt/format.h>

#include "base/format_detail.hpp"
#include "link/writer.hpp"
#include "schemes/dot2/trust/message_jobs.hpp"
#include "schemes/dot2/trust/message_rules.hpp"

namespace v2xauth::dot2 {
namespace {

Bytes copy_of(ByteView bytes) { return {bytes.begin(), bytes.end()}; }

bool is_good_vote(const wire::SignedData& vote, const Certificate& elector, const ElectorsList& list,
                  OfflineChecker& checker) {
  const auto is_signed = [&](const Bytes& hash) {
    return wire::signs_list(vote.payload.value_or(ByteView()), list, hash);
  };
  return !check_form(vote) && vote.header.psid == link::psid::certificate_management &&
         vote.header.generation_time.value_or(list.effective) < elector.fields().validity.end &&
         std::ranges::any_of(wide_hashes(list.to_be_signed), is_signed) && elector.key() &&
         checker.verify(message_job(vote, elector, *elector.key())) == crypto::Verdict::valid;
}

/// No earlier list says how many must sign the first. A list cannot lower its own bar, so that takes a
/// majority of the electors in the directory. If the list names a quorum, it also takes that many, up to the
/// three that are usual. A higher one may be meant only for the next list.
size_t quorum_for(const ElectorsList& list, const Electorate& electorate) {
  constexpr size_t usual_quorum = 3;
  return electorate.previous != nullptr
             ? electorate.quorum
             : std::max(electorate.quorum, std::min(list.quorum.value_or(0), usual_quorum));
}

void find_first_electorate(Intake& intake) {
  Electorate& first = intake.survey.first_electorate;
  std::set<Bytes> keys;
  for (const Survey::Entry& entry : intake.survey.certificates) {
    const wire::Certificate& fields = entry.certificate->fields();
    if (!is_elector(fields)) continue;
    first.electors.push_back(wide_hashes(fields.encoding)[0]);
    keys.insert(copy_of(fields.key.x));
  }
  first.quorum = keys.size() / 2 + 1;
}

struct ListInFile {
  trust::FoundFile* file;
  const ElectorsList* list;
  bool is_copy;
};

/// Takes the editions of one series in order of their numbers.
ElectorsSeries follow_series(Intake& intake, const std::vector<ListInFile>& editions) {
  ElectorsSeries series{.next = intake.survey.first_electorate};
  Electorate before_last;
  std::set<std::pair<const trust::FoundFile*, uint16_t>> kept;
  for (const auto& [file, list, is_copy] : editions) {
    const bool is_repeat =
        !series.lists.empty() && same_bytes(series.lists.back()->to_be_signed, list->to_be_signed);
    if (const auto refusal = check_electors_list(*list, is_repeat ? before_last : series.next,
                                                 intake.survey.carried, intake.checker)) {
      // A provider's files may enclose a list of its own, beside the one that the electors have signed.
      const bool is_expected =
          list->is_enclosed && (intake.survey.first_electorate.electors.empty() || has_no_anchor(*refusal));
      if (!is_copy && !is_expected)
        intake.load.warn(file->path, fmt::format("this list is not used: {}", refusal->detail.text()));
      continue;
    }
    if (kept.emplace(file, list->sequence).second) intake.load.keep(*file, list->encoding);
    intake.survey.files_of_proofs.insert(file->path);
    if (is_repeat) continue;
    before_last = series.next;
    series.next = {.quorum = list->quorum.value_or(quorum_for(*list, before_last)), .previous = list};
    std::ranges::transform(list->electors, std::back_inserter(series.next.electors), copy_of);
    series.lists.push_back(list);
  }
  return series;
}

struct Approval {
  const wire::Certificate* root = nullptr;
  const ElectorsList* list = nullptr;
  AnchorPeriod period;
};

/// Returns each root that a list of the series has named. For one that is dropped by now, the period has
/// ended.
std::map<HashedId8, Approval> approvals_in(const ElectorsSeries& series, Intake& intake) {
  std::map<HashedId8, Approval> approvals;
  for (const ElectorsList* list : series.lists) {
    const WallTime effective = link::to_wall_time(list->effective);
    const bool is_in_effect = effective <= intake.load.settings.now;
    std::set<HashedId8> approved;
    for (const ByteView hash : list->roots) {
      const wire::Certificate* const root = intake.survey.carried.find(hash);
      if (root == nullptr && list == series.lists.back()) {
        intake.load.warn(list->file, fmt::format("it approves root {}, whose certificate is missing",
                                                 to_hex(hash.last(wire::hashed_id8_bytes))));
      }
      if (root == nullptr) continue;
      approved.insert(id_of(*root));
      const Approval approval{root, list, {.from = is_in_effect ? WallTime::min() : effective}};
      Approval& held = approvals.emplace(id_of(*root), approval).first->second;
      if (is_in_effect || held.period.until <= intake.load.settings.now) held = approval;
    }
    for (const ByteView hash : list->removed_roots) {
      if (const wire::Certificate* const root = intake.survey.carried.find(hash))
        approvals.emplace(id_of(*root), Approval{root, list});
    }
    for (auto& [id, approval] : approvals) {
      if (!approved.contains(id)) approval.period.until = std::min(approval.period.until, effective);
    }
  }
  return approvals;
}

void withdraw_from_directory(Intake& intake, const HashedId8& id, WallTime dropped) {
  std::erase_if(intake.survey.certificates, [&](const Survey::Entry& entry) {
    if (entry.certificate->id() != id) return false;
    intake.load.warn(entry.file,
                     fmt::format("the electors have dropped root {}, so it is no anchor from {} on; "
                                 "remove it",
                                 to_hex(id), to_iso8601(dropped)));
    return true;
  });
  intake.store.withdraw(id);
}

}  // namespace

/// The SSP is a SecurityMgmtSsp, whose first alternative is an elector's.
bool is_elector(const wire::Certificate& certificate) {
  const std::optional<wire::Permission> held = certificate.permission_for(link::psid::certificate_management);
  if (!certificate.self_signed() || !held) return false;
  return held->ssp.empty() ? certificate.issuing.empty() : held->ssp[0] == 0x80;
}

void add_carried(const ElectorsList& list, CarriedCertificates& carried) {
  for (const wire::Certificate& certificate : list.certificates) carried.add(certificate);
  for (const wire::Certificate& certificate : list.further_roots) carried.add(certificate);
  for (const wire::SignedData& vote : list.signatures) {
    for (const wire::Certificate& certificate : vote.certificates) carried.add(certificate);
  }
}

std::optional<Refusal> check_electors_list(const ElectorsList& list, const Electorate& electorate,
                                           const CarriedCertificates& carried, OfflineChecker& checker,
                                           std::vector<Vote>* counted) {
  if (const ElectorsList* const previous = electorate.previous;
      previous != nullptr && (list.sequence <= previous->sequence || list.effective < previous->effective)) {
    return Refusal{Outcome::stale, format_detail("it is number {}, and does not come after number {}",
                                                 list.sequence, previous->sequence)};
  }
  // Electors are counted by key, since anyone can give a certificate a second hash by changing its signature.
  std::set<Bytes> voters;
  bool names_an_elector = false;
  for (const Bytes& hash : electorate.electors) {
    const wire::Certificate* const certificate = carried.find(hash);
    if (certificate == nullptr || !is_elector(*certificate)) continue;
    const Certificate elector(wire::canonical_encoding(*certificate));
    for (const wire::SignedData& vote : list.signatures) {
      SignerName signer;
      signer.read_from(vote);
      if (signer.id != elector.id()) continue;
      names_an_elector = true;
      if (!is_good_vote(vote, elector, list, checker)) continue;
      if (voters.insert(copy_of(certificate->key.x)).second && counted != nullptr)
        counted->push_back({vote.encoding, certificate->encoding});
    }
  }
  const size_t quorum = quorum_for(list, electorate);
  if (voters.size() >= quorum) return std::nullopt;
  const Detail whose = electorate.previous != nullptr
                           ? format_detail("that list {} approves", electorate.previous->sequence)
                           : Detail("in the trust directory");
  return Refusal{names_an_elector ? Outcome::bad_signature : Outcome::unknown_signer,
                 format_detail("it needs {} good signatures from the electors {}, and has {}", quorum,
                               whose.text(), voters.size())};
}

Bytes with_only(const ElectorsList& list, const std::vector<Vote>& votes) {
  link::Writer certificates;
  certificates.integer(votes.size());
  for (const Vote& vote : votes) certificates.raw(vote.certificate);
  link::Writer out;
  out.u8(wire::scms_version).choice(wire::certificate_management_interface);
  out.choice(static_cast<unsigned>(wire::ScmsContent::electors_list)).u8(wire::full_list_type);
  out.octets(list.to_be_signed).octets(certificates.bytes()).integer(votes.size());
  for (const Vote& vote : votes) out.raw(vote.signature);
  return out.bytes();
}

void follow_electors(Intake& intake) {
  find_first_electorate(intake);
  std::map<Bytes, std::vector<ListInFile>> by_series;
  intake.for_each_edition<ElectorsList>([&](trust::FoundFile& file, const ElectorsList& list, bool is_copy) {
    by_series[copy_of(list.series)].push_back({&file, &list, is_copy});
    add_carried(list, intake.survey.carried);
  });

  std::vector<Approval> standing;
  for (auto& [id, editions] : by_series) {
    // Of two lists with one number, the one that was in force before stays so.
    std::ranges::stable_sort(editions, {}, [](const ListInFile& edition) {
      return std::pair(edition.list->sequence, !edition.is_copy);
    });
    ElectorsSeries series = follow_series(intake, editions);
    if (series.lists.empty()) continue;
    for (const auto& [root, approval] : approvals_in(series, intake)) {
      if (approval.period.until != WallTime::max())
        withdraw_from_directory(intake, root, approval.period.until);
      if (approval.period.until > intake.load.settings.now) standing.push_back(approval);
    }
    ++intake.load.findings.list_count;
    intake.survey.series.emplace(id, std::move(series));
  }
  for (const Approval& approval : standing)
    intake.configure(approval.list->file, *approval.root, to_hex(approval.list->series), approval.period);
}

}  // namespace v2xauth::dot2
