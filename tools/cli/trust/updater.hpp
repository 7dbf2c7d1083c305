#pragma once

#include <mutex>

#include "app/config/config.hpp"
#include "tools/cli/common/progress.hpp"
#include "tools/cli/trust/download.hpp"
#include "tools/cli/trust/fetched_folder.hpp"
#include "tools/cli/trust/trust_view.hpp"

namespace v2xauth::cli {

/// One run of `v2xauth trust update`. Nothing reaches the disk but through the take_ functions, which verify
/// it first. Each of them returns why it has not taken an item, if so.
///
/// Errands run side by side, but only one runs at a time between downloads. So they need no locks, and must
/// only allow for view() having changed after each fetch().
class Updater {
 public:
  /// A series of downloads from one server. Its time is bounded as a whole.
  class Errand {
   public:
    Errand(Updater& updater, std::unique_lock<std::mutex>& lock);
    Download fetch(const std::string& url, size_t most_bytes = limits::european_download_bytes);

   private:
    Updater& updater_;
    std::unique_lock<std::mutex>& lock_;
    SteadyTime deadline_;
  };
  using Task = std::function<void(Errand&)>;
  using Problem = std::optional<std::string>;

  Updater(const app::Config& config, bool shows_progress);

  const app::UpdateSettings& settings() const { return settings_; }
  FetchedFolder& folder() { return folder_; }
  /// The directory as it was at the last look().
  TrustView& view() { return *view_; }
  void look() { view_ = std::make_shared<TrustView>(directory_); }
  /// Keeps the view for as long as the caller needs it.
  std::shared_ptr<TrustView> hold_view() const { return view_; }

  void run_side_by_side(const std::vector<Task>& tasks);
  void fail(std::string failure) { failures_.push_back(std::move(failure)); }
  const std::vector<std::string>& failures() const { return failures_; }

  /// Takes a trust list or a revocation list that is no older than its edition in force.
  Problem take_list(const dot2::SignedList& list);
  /// A link can be checked before its successor's certificate is fetched.
  Problem check_link(const dot2::ManagerLink& link);
  Problem take_link(const dot2::ManagerLink& link, const Download& successor);
  Problem take_electors_list(const dot2::ElectorsList& list);
  /// Takes those that chain to an anchor, and can issue certificates or sign lists.
  void take_authorities(const trust::TrustFile& chain_file);

  /// Removes the fetched files that no longer count, such as those of dropped roots.
  void clear_away();

 private:
  Problem check_not_older(const dot2::Survey::List& offered);
  bool has_revoked_issuer(const dot2::Certificate& certificate);
  bool is_in_use(const trust::FoundFile& file);

  std::filesystem::path directory_;
  app::UpdateSettings settings_;
  std::shared_ptr<TrustView> view_;
  FetchedFolder folder_;
  std::vector<std::string> failures_;
  std::mutex mutex_;
  std::optional<StatusLine> progress_;
  size_t downloads_begun_ = 0;
  size_t downloads_ended_ = 0;
};

/// The protocols of the two regions. Both return whether a server has given a current list of roots.
bool update_from_managers(Updater& updater, const std::vector<std::string>& addresses);
bool update_from_scms(Updater& updater, const std::vector<std::string>& addresses);
/// Fetches each root's own lists. `addresses` serve for roots whose centres no list names.
void update_from_centres(Updater& updater, const std::vector<std::string>& addresses);

/// The URL of a registration authority's file, such as "ccf-ctl", for a series in hex or else the usual one.
std::string scms_url(const std::string& address, std::string_view file, const std::string& series);

}  // namespace v2xauth::cli
