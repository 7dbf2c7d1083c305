// The requests of ETSI TS 102 941: to a manager's point of contact (annex E), and to distribution centres
// (annex D).

#include <fmt/ranges.h>

#include "tools/cli/trust/updater.hpp"

namespace v2xauth::cli {
namespace {

using dot2::HashedId8;
using dot2::Manager;

std::string without_last_slash(const std::string& url) {
  return url.substr(0, url.find_last_not_of('/') + 1);
}

HashedId8 signer_named_in(const dot2::wire::SignedData& data) {
  dot2::SignerName name;
  name.read_from(data);
  return name.id;
}

HashedId8 successor_in(const dot2::ManagerLink& link) {
  HashedId8 id{};
  std::ranges::copy(link.successor.last(id.size()), id.begin());
  return id;
}

/// Returns null if the download is anything but one item of this type.
template <class Item>
const Item* only_item_in(const Download& download) {
  const std::vector<trust::Item>& lists = download.file.lists;
  return !download.has_failed() && lists.size() == 1 ? std::any_cast<Item>(&lists[0].parsed) : nullptr;
}

std::string failure_of(const Download& download, const char* wanted) {
  return download.has_failed() ? download.failure() : download.failure(std::string("it is not ") + wanted);
}

/// What the servers have had to say of each manager.
struct Answers {
  std::set<HashedId8> current;
  std::map<HashedId8, std::vector<std::string>> problems;
};

/// Follows one line of managers at one address.
class PointOfContact {
 public:
  PointOfContact(Updater& updater, Updater::Errand& errand, std::string address, Answers& answers)
      : updater_(updater), errand_(errand), address_(std::move(address)), answers_(answers) {}

  /// A retired manager's last list is served for ever, so only the links show that it has retired.
  void follow(const HashedId8& first) {
    if (fetch_lists(first) && follow_links()) fetch_lists(first);
  }

 private:
  const dot2::Survey& survey() const { return updater_.view().survey; }

  bool is_unknown(const std::optional<HashedId8>& id) const {
    return id && survey().find_manager(*id) == nullptr;
  }

  std::optional<HashedId8> next_to_ask(const HashedId8& first) const {
    for (const Manager& manager : survey().managers) {
      if ((manager.id() == first || manager.predecessors.contains(first)) && !manager.is_superseded &&
          !asked_.contains(manager.id()))
        return manager.id();
    }
    return std::nullopt;
  }

  /// Each list can introduce the next manager. Returns false if the server does not answer.
  bool fetch_lists(const HashedId8& first) {
    for (auto id = next_to_ask(first); id && asked_.size() <= 2 * limits::missed_changes;
         id = next_to_ask(first)) {
      asked_.insert(*id);
      const Download download = errand_.fetch(address_ + "/getectl/" + capital_hex(*id));
      // A successor is announced before it has a list.
      const Manager* const manager = survey().find_manager(*id);
      if (download.is_missing() && manager != nullptr && manager->list == nullptr &&
          !manager->predecessors.empty())
        continue;
      if (const Updater::Problem problem = take_list_in(download)) answers_.problems[*id].push_back(*problem);
      if (download.status == 0) return false;
    }
    return true;
  }

  Updater::Problem take_list_in(const Download& download) {
    const auto* const list = only_item_in<dot2::SignedList>(download);
    if (list == nullptr || !list->trust || !list->trust->is_from_manager)
      return failure_of(download, "a manager's trust list");
    const HashedId8 signer = signer_named_in(list->data);
    const Manager* const manager = survey().find_manager(signer);
    if (manager == nullptr)
      return download.failure(
          fmt::format("it is signed by {}, to which no list or link leads", to_hex(signer)));
    const bool is_new =
        manager->list == nullptr || !same_bytes(manager->list->data.encoding, list->data.encoding);
    if (const Updater::Problem problem = updater_.take_list(*list)) return download.failure(*problem);
    answers_.current.insert(signer);
    if (is_new) updater_.look();
    return std::nullopt;
  }

  /// The manager that the server calls its latest, if it says.
  std::optional<HashedId8> latest_manager() {
    const Download latest = errand_.fetch(address_ + "/gettlmcertificate/");
    for (const dot2::wire::Certificate& certificate :
         trust::of_type<dot2::wire::Certificate>(latest.file.certificates))
      return dot2::id_of(certificate);
    return std::nullopt;
  }

  /// Walks back from `download`, a link, to a known manager. Returns the links, the earliest last, or none if
  /// they lead to no known manager or are followed already.
  std::vector<Download> links_back(Download download) {
    std::vector<Download> links;
    while (const auto* const link = only_item_in<dot2::ManagerLink>(download)) {
      const HashedId8 signer = signer_named_in(link->data);
      const Manager* const successor = survey().find_manager(successor_in(*link));
      if ((successor != nullptr && successor->predecessors.contains(signer)) ||
          links.size() == limits::missed_changes)
        break;
      links.push_back(download);
      if (survey().find_manager(signer) != nullptr) return links;
      download = errand_.fetch(address_ + "/gettlmlinkcertificate/" + capital_hex(signer));
    }
    return {};
  }

  /// Returns whether there is a new manager.
  bool follow_links() {
    const std::string request = address_ + "/gettlmlinkcertificate/";
    Download last_link = errand_.fetch(request);
    std::optional<HashedId8> latest;
    if (const auto* const link = only_item_in<dot2::ManagerLink>(last_link)) {
      latest = successor_in(*link);
    } else if (last_link.status != 0) {
      // A server may have its links only by id.
      latest = latest_manager();
      if (is_unknown(latest)) last_link = errand_.fetch(request + capital_hex(latest.value()));
    }

    const std::vector<Download> links = links_back(std::move(last_link));
    if (links.empty() && is_unknown(latest)) {
      // A link is asked for by the manager that it leads to. So one whose manager has since handed over by
      // list cannot be found, unless it is the server's latest.
      updater_.fail(fmt::format(
          "{}: no link leads from a known manager to {}; confirm that one with `v2xauth trust init`",
          address_, to_hex(latest.value())));
    }
    for (auto download = links.rbegin(); download != links.rend(); ++download) {
      const dot2::ManagerLink& link = *only_item_in<dot2::ManagerLink>(*download);
      if (const Updater::Problem problem = updater_.check_link(link)) {
        updater_.fail(download->failure(*problem));
        return download != links.rbegin();
      }
      const Download successor =
          errand_.fetch(address_ + "/gettlmcertificate/" + capital_hex(successor_in(link)));
      if (const Updater::Problem problem =
              successor.has_failed() ? successor.file.problem : updater_.take_link(link, successor)) {
        updater_.fail(successor.failure(*problem));
        return download != links.rbegin();
      }
    }
    return !links.empty();
  }

  Updater& updater_;
  Updater::Errand& errand_;
  std::string address_;
  Answers& answers_;
  std::set<HashedId8> asked_;
};

/// The addresses at which to follow the line that starts with `first`.
std::set<std::string> addresses_for(const Manager& first, Updater& updater,
                                    const std::vector<std::string>& given) {
  std::set<std::string> found(updater.settings().addresses.begin(), updater.settings().addresses.end());
  for (const Manager& manager : updater.view().survey.managers) {
    if (manager.is_in_line_with(first) && !manager.is_superseded && !manager.url.empty())
      found.insert(without_last_slash(manager.url));
  }
  if (found.empty()) found.insert(given.begin(), given.end());
  return found;
}

/// Tries each of a root's centres in turn for one of its two lists.
void fetch_from_centres(Updater& updater, Updater::Errand& errand, const HashedId8& root,
                        const std::vector<std::string>& centres, bool wants_revocations) {
  std::vector<std::string> problems;
  bool is_missing_everywhere = true;
  for (const std::string& centre : centres) {
    const Download download = errand.fetch(without_last_slash(centre) +
                                           (wants_revocations ? "/getcrl/" : "/getctl/") + capital_hex(root));
    is_missing_everywhere = is_missing_everywhere && download.is_missing();
    const auto* const list = only_item_in<dot2::SignedList>(download);
    if (list == nullptr || signer_named_in(list->data) != root ||
        (wants_revocations ? !list->revocations : !list->trust || list->trust->is_from_manager)) {
      problems.push_back(
          failure_of(download, wants_revocations ? "that root's revocation list" : "that root's trust list"));
    } else if (const Updater::Problem problem = updater.take_list(*list)) {
      problems.push_back(download.failure(*problem));
    } else {
      return;
    }
  }
  // Some centres have no lists of authorities.
  if (!wants_revocations && is_missing_everywhere &&
      !updater.folder().has(fmt::format("ctl-{}.oer", to_hex(root))))
    return;
  updater.fail(fmt::format("{}", fmt::join(problems, "; ")));
}

}  // namespace

bool update_from_managers(Updater& updater, const std::vector<std::string>& addresses) {
  Answers answers;
  std::set<std::pair<HashedId8, std::string>> tried;
  // A new list can name a new address.
  for (size_t round = 0; round < limits::missed_changes; ++round) {
    std::vector<Updater::Task> tasks;
    for (const Manager& manager : updater.view().survey.managers) {
      if (!manager.predecessors.empty()) continue;
      for (const std::string& address : addresses_for(manager, updater, addresses)) {
        if (!tried.emplace(manager.id(), address).second) continue;
        tasks.emplace_back([&, address, first = manager.id()](Updater::Errand& errand) {
          PointOfContact(updater, errand, address, answers).follow(first);
        });
      }
    }
    updater.run_side_by_side(tasks);
  }

  for (const Manager& manager : updater.view().survey.managers) {
    if (manager.is_superseded || answers.current.contains(manager.id())) continue;
    if (const auto problems = answers.problems.find(manager.id()); problems != answers.problems.end()) {
      updater.fail(fmt::format("{}", fmt::join(problems->second, "; ")));
    } else if (manager.predecessors.empty() && addresses_for(manager, updater, addresses).empty()) {
      updater.fail(fmt::format("nothing says where manager {} publishes; give --from URL",
                               title_of(*manager.certificate)));
    }
  }
  return !answers.current.empty();
}

void update_from_centres(Updater& updater, const std::vector<std::string>& addresses) {
  std::vector<Updater::Task> tasks;
  TrustView& view = updater.view();
  for (const dot2::Survey::Entry* root : view.roots()) {
    const HashedId8 id = root->certificate->id();
    const auto named = view.survey.centres.find(id);
    const std::vector<std::string>& centres = named != view.survey.centres.end() ? named->second : addresses;
    if (centres.empty() || view.is_revoked(root->certificate)) continue;
    for (const bool wants_revocations : {true, false}) {
      tasks.emplace_back([&updater, id, centres, wants_revocations](Updater::Errand& errand) {
        fetch_from_centres(updater, errand, id, centres, wants_revocations);
      });
    }
  }
  updater.run_side_by_side(tasks);
  updater.look();
}

}  // namespace v2xauth::cli
