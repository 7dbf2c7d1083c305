#include "schemes/dot2/trust/lists/managers.hpp"

#include <fmt/format.h>

#include "schemes/dot2/trust/lists/trust_lists.hpp"

namespace v2xauth::dot2 {
namespace {

using ListRole = wire::TrustList::Role;

class Succession {
 public:
  explicit Succession(Intake& intake) : intake_(intake), managers_(intake.survey.managers) {}

  void run() {
    gather();
    for (const Survey::Entry& entry : intake_.survey.certificates) {
      const Certificate& certificate = *entry.certificate;
      if (certificate.is_anchor && intake_.survey.find_manager(certificate.id()) == nullptr &&
          (is_manager(certificate) || lists_.contains(certificate.id())))
        managers_.push_back({entry.certificate});
    }
    // Successors are added at the end, and get their own turn.
    for (size_t index = 0; index < managers_.size(); ++index) {
      follow_list(index);
      follow_links(index);
    }
    for (const auto& [signer, links] : links_) {
      for (const auto& [file, link] : links)
        intake_.load.warn(file->path,
                          fmt::format("this link is not used: manager {} is not trusted", to_hex(signer)));
    }
    for (Manager& manager : managers_) {
      manager.is_superseded = std::ranges::any_of(managers_, [&](const Manager& later) {
        return later.list != nullptr && later.predecessors.contains(manager.id());
      });
    }
    std::ranges::stable_sort(managers_, {},
                             [](const Manager& manager) { return manager.predecessors.size(); });
  }

 private:
  static HashedId8 signer_of(const wire::SignedData& data) {
    SignerName name;
    name.read_from(data);
    return name.id;
  }

  void gather() {
    intake_.for_each_edition<SignedList>([&](trust::FoundFile&, const SignedList& list, bool) {
      if (!list.trust || !list.trust->is_from_manager) return;
      lists_[signer_of(list.data)].push_back(&list);
      for (const wire::Certificate& signer : list.data.certificates) intake_.survey.carried.add(signer);
    });
    intake_.for_each_edition<ManagerLink>([&](trust::FoundFile& file, const ManagerLink& link, bool) {
      auto& links = links_[signer_of(link.data)];
      const auto is_repeat = [&](const auto& other) {
        return other.first == &file && same_bytes(other.second->data.encoding, link.data.encoding);
      };
      if (std::ranges::none_of(links, is_repeat)) links.emplace_back(&file, &link);
    });
  }

  void follow_list(size_t index) {
    const CertificatePtr manager = managers_[index].certificate;
    std::vector<const SignedList*> editions = lists_[manager->id()];
    std::erase_if(editions, [&](const SignedList* list) {
      CertificatePtr signer;
      RevocationScope unused;
      return intake_.checker.check_list(*list, signer, unused).has_value();
    });
    const MergedTrustList listed = merge_trust_lists(editions);
    managers_[index].list = listed.latest;
    const auto period = [](const wire::Certificate& certificate) {
      return std::pair(certificate.validity.start, certificate.validity.end);
    };
    for (const MergedTrustList::Entry& entry : listed.managers) {
      // While two overlap, each may list the other. Only the later one is a successor.
      if (id_of(entry.certificate) == manager->id()) {
        managers_[index].url = entry.url;
      } else if (period(entry.certificate) >= period(manager->fields())) {
        add_successor(index, entry.list->file, entry.certificate, entry.url);
      }
    }
  }

  void follow_links(size_t index) {
    const auto links = links_.extract(managers_[index].id());
    if (!links) return;
    for (const auto& [file, link] : links.mapped()) {
      CertificatePtr signer;
      if (const std::optional<Refusal> refusal = check_link(*link, intake_.checker, signer)) {
        intake_.load.warn(file->path, fmt::format("this link is not used: {}", refusal->detail.text()));
        continue;
      }
      intake_.load.keep(*file, link->data.encoding);
      intake_.survey.files_of_proofs.insert(file->path);
      if (const wire::Certificate* const successor = intake_.survey.carried.find(link->successor)) {
        add_successor(index, file->path, *successor, std::string(managers_[index].url));
      } else {
        intake_.load.warn(file->path, fmt::format("this link leads to manager {}, whose list is missing",
                                                  to_hex(link->successor.last(wire::hashed_id8_bytes))));
      }
    }
  }

  void add_successor(size_t index, const std::string& file, const wire::Certificate& certificate,
                     std::string_view url) {
    const HashedId8 id = id_of(certificate);
    std::set<HashedId8> predecessors = managers_[index].predecessors;
    predecessors.insert(managers_[index].id());
    // A manager issues no certificates (ETSI TS 103 097, clause 7.2.5). One that could would be a root.
    if (!certificate.self_signed() || !certificate.issuing.empty() || predecessors.contains(id)) return;
    if (intake_.survey.find_manager(id) == nullptr && managers_.size() < limits::managers) {
      const AnchorPeriod until_its_end{.until = link::to_wall_time(certificate.validity.end)};
      if (CertificatePtr added =
              intake_.configure(file, certificate, managers_[index].certificate->name(), until_its_end))
        managers_.push_back({std::move(added)});
    }
    for (Manager& later : managers_) {
      if (later.id() == id && later.url.empty()) later.url = url;
      if (later.id() == id || later.predecessors.contains(id))
        later.predecessors.insert(predecessors.begin(), predecessors.end());
    }
  }

  Intake& intake_;
  std::vector<Manager>& managers_;
  /// Both are by the signer that an item names.
  std::map<HashedId8, std::vector<const SignedList*>> lists_;
  std::map<HashedId8, std::vector<std::pair<trust::FoundFile*, const ManagerLink*>>> links_;
};

/// Anyone can get a root onto the test level's list.
void warn_of_mixed_levels(Intake& intake) {
  const Survey::Entry* test = nullptr;
  const Survey::Entry* production = nullptr;
  for (const Survey::Entry& entry : intake.survey.certificates) {
    const std::string_view level = entry.certificate->is_anchor ? level_of(*entry.certificate) : "";
    if (!level.empty()) (level == "L0" ? test : production) = &entry;
  }
  if (test == nullptr || production == nullptr) return;
  intake.load.warn(test->file,
                   fmt::format("{} is of the test level, and {} of a production level; with both, test "
                               "certificates pass for real ones",
                               test->certificate->fields().name, production->certificate->fields().name));
}

}  // namespace

bool is_manager(const Certificate& certificate) {
  return certificate.fields().self_signed() && certificate.fields().issuing.empty() &&
         may_list(certificate, ListRole::root);
}

std::string_view level_of(const Certificate& certificate) {
  for (const std::string_view ending : {"_L0", "_L1", "_L2"}) {
    if (certificate.fields().name.ends_with(ending)) return ending.substr(1);
  }
  return {};
}

std::optional<Refusal> check_link(const ManagerLink& link, OfflineChecker& checker, CertificatePtr& signer) {
  if (auto refusal = checker.check_signature(link.data, 0, signer)) return refusal;
  if (signer->is_anchor && may_list(*signer, ListRole::manager)) return std::nullopt;
  return Refusal{Outcome::not_permitted, "its signer is no manager that may name a successor"};
}

void follow_managers(Intake& intake) {
  Succession(intake).run();
  warn_of_mixed_levels(intake);
}

}  // namespace v2xauth::dot2
