#include <unistd.h>

#include "base/text.hpp"
#include "io/log.hpp"
#include "tools/cli/common/output.hpp"
#include "tools/cli/trust/trust.hpp"
#include "tools/cli/trust/updater.hpp"

namespace v2xauth::cli {
namespace {

/// Describes each certificate that counts, by its id.
std::map<dot2::HashedId8, std::string> certificates_in(TrustView& view) {
  std::map<dot2::HashedId8, std::string> titles;
  for (const dot2::Survey::Entry& entry : view.survey.certificates) {
    const dot2::Certificate& certificate = *entry.certificate;
    const dot2::Manager* const manager = view.survey.find_manager(certificate.id());
    if (view.store.link_to_anchor(entry.certificate) || (manager != nullptr && manager->is_superseded))
      continue;
    const char* const kind = manager != nullptr ? "manager " : certificate.is_anchor ? "root " : "authority ";
    titles.emplace(certificate.id(), kind + title_of(certificate));
  }
  return titles;
}

/// Describes each list, by the bytes that are signed.
std::map<std::string_view, std::string> lists_in(const TrustView& view) {
  std::map<std::string_view, std::string> titles;
  for (const auto& [signer, list] : view.survey.lists) {
    titles.emplace(as_text(list->data.to_be_signed),
                   fmt::format("{} from {}, issued {}", title_of(*list), title_of(*signer),
                               to_iso8601(link::to_wall_time(list->issued()))));
  }
  for (const auto& [id, series] : view.survey.series) {
    for (const dot2::ElectorsList* list : series.lists)
      titles.emplace(as_text(list->to_be_signed), fmt::format("electors' list number {}", list->sequence));
  }
  return titles;
}

/// Prints what `now` has and `before` lacks, and returns how many those are.
template <class Titles>
size_t print_news(const char* verb, const Titles& before, const Titles& now) {
  std::multiset<std::string> news;
  for (const auto& [key, title] : now) {
    if (!before.contains(key)) news.insert(title);
  }
  for (const std::string& title : news) print(fmt::format("{} {}\n", verb, title));
  return news.size();
}

}  // namespace

int update_trust(const TrustUpdateOptions& options) {
  const app::Config config = options.load();
  if (TrustView(config.trust_directory).store.anchor_count(WallTime()) == 0)
    throw Error(config.trust_directory.string() +
                " has no anchor to start from; run `v2xauth trust init` first");
  Updater updater(config, options.progress || isatty(STDERR_FILENO) != 0);
  const std::shared_ptr<TrustView> before = updater.hold_view();
  trust::UpdateRecord& record = updater.folder().record;
  const std::vector<std::string> addresses =
      config.update.addresses.empty() ? record.addresses : config.update.addresses;
  const bool has_only_roots = !before->findings.can_be_updated;
  if (has_only_roots && addresses.empty() && before->survey.centres.empty()) {
    throw Error(config.trust_directory.string() +
                " has no manager or elector; run `v2xauth trust init`, or give --from and the roots' centre");
  }

  bool is_current = update_from_managers(updater, addresses);
  if (!before->survey.first_electorate.electors.empty())
    is_current = update_from_scms(updater, addresses) || is_current;
  update_from_centres(updater, has_only_roots ? addresses : std::vector<std::string>());
  if (is_current) updater.clear_away();

  record.ran = wall_now();
  record.failures = updater.failures();
  if (record.failures.empty()) record.succeeded = record.ran;
  // Anyone can read the record, so it gets no password.
  if (is_current || record.failures.empty()) {
    record.addresses.clear();
    std::ranges::transform(addresses, std::back_inserter(record.addresses), without_credentials);
  }
  updater.folder().save_record();

  TrustView& after = updater.view();
  const size_t lists = print_news("New", lists_in(*before), lists_in(after));
  const size_t added = print_news("Added", certificates_in(*before), certificates_in(after));
  const size_t dropped = print_news("Dropped", certificates_in(after), certificates_in(*before));
  for (const std::string& warning : after.findings.warnings) io::log::warning(warning);
  for (const std::string& problem : after.findings.problems) io::log::error(problem);
  for (const std::string& failure : record.failures) io::log::error(failure);
  print(fmt::format("{}; {} in force; {}\n",
                    lists + added + dropped == 0
                        ? "Nothing has changed"
                        : fmt::format("{}, {} added and {} dropped", counted(lists, "new list"),
                                      counted(added, "certificate"), dropped),
                    counted(after.roots().size(), "root"), counted(record.failures.size(), "failure")));
  return record.failures.empty() && after.findings.problems.empty() ? 0 : 1;
}

}  // namespace v2xauth::cli
