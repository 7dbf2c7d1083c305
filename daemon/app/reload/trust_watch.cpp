#include "app/reload/trust_watch.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include "app/reload/setup.hpp"
#include "trust/trust_scan.hpp"

namespace v2xauth::app {
namespace {

using namespace std::chrono_literals;

constexpr auto between_looks = 1s;
constexpr auto rest = 200ms;
/// A file that never stops changing must not hold back a revocation.
constexpr int most_restless_looks = 25;

/// Watches a file or folder, and for its replacement each folder above it, whether or not links are followed.
bool watch_path(const FileDescriptor& inotify, const std::filesystem::path& path,
                std::set<std::filesystem::path>& done) {
  constexpr uint32_t replaced = IN_ATTRIB | IN_DELETE_SELF | IN_MOVE_SELF | IN_MASK_ADD;
  constexpr uint32_t changed = IN_MODIFY | IN_CREATE | IN_DELETE | IN_MOVE;
  std::error_code error;
  bool is_watched = inotify_add_watch(inotify.get(), path.c_str(), replaced | changed) >= 0;
  for (std::filesystem::path part : {absolute(path, error), canonical(path, error)}) {
    for (; part.has_relative_path() && done.insert(part).second; part = part.parent_path())
      is_watched =
          inotify_add_watch(inotify.get(), part.c_str(), replaced | IN_DONT_FOLLOW) >= 0 && is_watched;
  }
  return is_watched;
}

}  // namespace

TrustWatch::TrustWatch(io::EventLoop& loop, std::function<void()> on_change)
    : on_change_(std::move(on_change)),
      inotify_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)),
      look_(loop, [this](std::future<Look> look) {
        try {
          if (!is_look_outdated_) compare(look.get());
        } catch (const Error&) {
          is_in_doubt_ = true;  // No thread could be started. The next check tries again.
        }
      }) {
  if (!inotify_) return;
  events_.emplace(loop, inotify_.get(), [this](uint32_t) {
    std::array<char, 4096> events;
    is_in_doubt_ = read(inotify_.get(), events.data(), events.size()) > 0 || is_in_doubt_;
  });
}

void TrustWatch::set_known(std::vector<std::filesystem::path> directories, const Bytes32& stamp) {
  directories_ = std::move(directories);
  known_ = last_seen_ = stamp;
  restless_looks_ = 0;
  is_look_outdated_ = is_in_doubt_ = true;
}

SteadyTime TrustWatch::review(SteadyTime now, bool has_traffic) {
  if (directories_.empty() || look_.is_running() || !(is_in_doubt_ || has_traffic)) return SteadyTime::max();
  if (now < next_look_) return next_look_;
  next_look_ = now + between_looks;
  is_look_outdated_ = false;
  // The watches come first, so that a change is either in the stamp or reported.
  look_.start([this, directories = directories_, renews_watches = std::exchange(is_in_doubt_, false)] {
    bool is_watched = true;
    std::set<std::filesystem::path> done;
    for (const std::filesystem::path& directory :
         std::span(directories).first(renews_watches ? directories.size() : 0)) {
      is_watched = watch_path(inotify_, directory, done) && is_watched;
      for (const std::filesystem::path& path : trust::paths_below(directory))
        is_watched = watch_path(inotify_, path, done) && is_watched;
    }
    return Look{stamp_of(directories), is_watched};
  });
  return SteadyTime::max();
}

void TrustWatch::compare(const Look& look) {
  const Bytes32& stamp = look.stamp;
  is_in_doubt_ = is_in_doubt_ || !look.is_watched || stamp != known_;
  const bool is_at_rest = std::exchange(last_seen_, stamp) == stamp;
  if (stamp == known_) return;
  if (is_at_rest || ++restless_looks_ > most_restless_looks) {
    on_change_();
  } else {
    next_look_ = steady_now() + rest;
  }
}

}  // namespace v2xauth::app
