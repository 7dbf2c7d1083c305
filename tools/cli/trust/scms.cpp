// The requests of IEEE 1609.2.1 to a registration authority (clause 6.3.5).

#include "tools/cli/trust/updater.hpp"

namespace v2xauth::cli {
namespace {

using dot2::ElectorsList;

constexpr std::string_view usual_series = "0348000000000000";

class RegistrationAuthority {
 public:
  RegistrationAuthority(Updater& updater, Updater::Errand& errand, std::string address)
      : updater_(updater), errand_(errand), address_(std::move(address)), series_(updater.settings().series) {
    const auto& in_force = updater.view().survey.series;
    if (series_.empty()) series_ = in_force.empty() ? usual_series : to_hex(in_force.begin()->first);
  }

  /// Returns whether it has the electors' current list.
  bool update() {
    // The list that a provider's files enclose may be its own, so the electors' list is asked for by itself
    // too.
    std::vector<Download> downloads;
    for (const char* file : {"ccf-ctl", "composite-crl-ctl", "ctl"}) {
      downloads.push_back(errand_.fetch(scms_url(address_, file, series_), limits::scms_download_bytes));
    }
    const Download& chain_file = downloads[0];
    const Download& composite = downloads[1];
    is_absent = std::ranges::all_of(downloads, &Download::is_missing);
    for (const Download* download : {&chain_file, &composite}) {
      if (download->has_failed()) problems.push_back(download->failure());
    }

    const bool is_current = take_electors_lists(downloads);
    updater_.take_authorities(chain_file.file);
    take_revocation_lists(composite);
    return is_current;
  }

  std::vector<std::string> problems;
  /// The address is not that of a registration authority at all.
  bool is_absent = false;

 private:
  bool take_electors_lists(const std::vector<Download>& downloads) {
    std::vector<const ElectorsList*> lists;
    for (const Download& download : downloads) {
      // Retired electors must not be able to start afresh under some other series.
      for (const ElectorsList& list : trust::of_type<ElectorsList>(download.file.lists)) {
        if (to_hex(list.series) == series_ && lists.size() < limits::missed_changes) lists.push_back(&list);
      }
    }
    std::ranges::stable_sort(lists, {}, &ElectorsList::sequence);
    bool is_current = false;
    std::string problem = downloads.back().has_failed()
                              ? downloads.back().failure()
                              : address_for_display() + " has no electors' list of that series";
    for (const ElectorsList* list : lists) {
      const Updater::Problem refusal = take_with_those_before(*list);
      if (refusal) problem = fmt::format("{}: its electors' list is refused: {}", list->file, *refusal);
      // A server that has a later list, which is refused, is not up to date here.
      const dot2::ElectorsSeries* const in_force = updater_.view().find_series(list->series);
      if (!refusal || (in_force != nullptr && list->sequence > in_force->lists.back()->sequence))
        is_current = !refusal;
    }
    if (!is_current) problems.push_back(problem);
    return is_current;
  }

  std::string address_for_display() const { return without_credentials(address_); }

  bool needs_the_one_before(const ElectorsList& list) const {
    const dot2::ElectorsSeries* const in_force = updater_.view().find_series(list.series);
    return in_force != nullptr ? list.sequence > in_force->lists.back()->sequence + 1
                               : list.sequence > 0 && updater_.view().check_electors_list(list);
  }

  /// The electors may have changed in a list that was missed.
  Updater::Problem take_with_those_before(const ElectorsList& latest) {
    std::vector<ElectorsList> lists = {latest};
    while (lists.size() <= limits::missed_changes && needs_the_one_before(lists.back())) {
      const unsigned wanted = lists.back().sequence - 1U;
      const Download download = errand_.fetch(
          fmt::format("{}&ctlSequenceNumber={}", scms_url(address_, "ctl", to_hex(latest.series)), wanted));
      const auto found = trust::of_type<ElectorsList>(download.file.lists);
      if (found.empty() || found[0].get().sequence != wanted ||
          !same_bytes(found[0].get().series, latest.series))
        break;
      lists.push_back(found[0]);
    }
    Updater::Problem problem;
    for (auto list = lists.rbegin(); list != lists.rend(); ++list)
      problem = updater_.take_electors_list(*list);
    return problem;
  }

  /// Nobody signs a composite CRL as a whole, so each of its lists is judged and kept by itself.
  void take_revocation_lists(const Download& composite) {
    auto lists = trust::of_type<dot2::SignedList>(composite.file.lists);
    // Of two editions in one download, the later is stored last.
    std::ranges::stable_sort(lists, {}, [](const dot2::SignedList& list) { return list.issued(); });
    if (lists.size() > limits::lists_in_a_download)
      return problems.push_back(
          composite.failure(fmt::format("it has more than {} lists", limits::lists_in_a_download)));
    for (const dot2::SignedList& list : lists) {
      dot2::CertificatePtr signer;
      const auto refusal = updater_.view().checker.check_signature(list.data, list.issued(), signer);
      // Other providers' lists may be under roots that the electors have not approved.
      if (!list.revocations || (refusal && dot2::has_no_anchor(*refusal))) continue;
      if (const Updater::Problem problem = updater_.take_list(list)) {
        problems.push_back(composite.failure(fmt::format("a {} is refused: {}", title_of(list), *problem)));
      }
    }
    updater_.look();
  }

  Updater& updater_;
  Updater::Errand& errand_;
  std::string address_;
  std::string series_;
};

}  // namespace

std::string scms_url(const std::string& address, std::string_view file, const std::string& series) {
  return fmt::format("{}{}/{}?ctlSeriesId={}", address, address.ends_with("/v3") ? "" : "/v3", file,
                     capital_hex(from_hex(series.empty() ? usual_series : series).value()));
}

bool update_from_scms(Updater& updater, const std::vector<std::string>& addresses) {
  if (addresses.empty())
    updater.fail(
        "nothing says where the electors' list is; give --from and your registration authority's URL");
  bool is_current = false;
  std::vector<std::string> of_absent_ones;
  std::vector<Updater::Task> tasks;
  tasks.reserve(addresses.size());
  for (const std::string& address : addresses) {
    tasks.emplace_back([&](Updater::Errand& errand) {
      RegistrationAuthority authority(updater, errand, address);
      is_current = authority.update() || is_current;
      for (const std::string& problem : authority.problems)
        authority.is_absent ? of_absent_ones.push_back(problem) : updater.fail(problem);
    });
  }
  updater.run_side_by_side(tasks);
  // Beside a working one, such an address is a European manager's.
  if (!is_current) std::ranges::for_each(of_absent_ones, std::bind_front(&Updater::fail, &updater));
  return is_current;
}

}  // namespace v2xauth::cli
