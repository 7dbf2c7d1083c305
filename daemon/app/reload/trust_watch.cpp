#include "app/reload/trust_watch.hpp"

#include "trust/trust_scan.hpp"

namespace v2xauth::app {
namespace {

using namespace std::chrono_literals;

constexpr auto between_looks = 1s;
constexpr auto rest = 200ms;
/// A file that never stops changing must not hold back a revocation.
constexpr int most_restless_looks = 25;

}  // namespace

TrustWatch::TrustWatch(io::EventLoop& loop, std::function<void()> on_change)
    : on_change_(std::move(on_change)), look_(loop, [this](std::future<Bytes32> stamp) {
        try {
          if (!is_look_outdated_) compare(stamp.get());
        } catch (const Error&) {
          // No thread could be started. The next check tries again.
        }
      }) {}

void TrustWatch::set_known(std::filesystem::path directory, const Bytes32& stamp) {
  directory_ = std::move(directory);
  known_ = last_seen_ = stamp;
  restless_looks_ = 0;
  is_look_outdated_ = true;
}

SteadyTime TrustWatch::review(SteadyTime now) {
  if (now < next_look_) return next_look_;
  next_look_ = now + between_looks;
  if (!directory_.empty() && !look_.is_running()) {
    is_look_outdated_ = false;
    look_.start([directory = directory_] { return trust::directory_stamp(directory); });
  }
  return next_look_;
}

void TrustWatch::compare(const Bytes32& stamp) {
  const bool is_at_rest = std::exchange(last_seen_, stamp) == stamp;
  if (stamp == known_) return;
  if (is_at_rest || ++restless_looks_ > most_restless_looks) {
    on_change_();
  } else {
    next_look_ = steady_now() + rest;
  }
}

}  // namespace v2xauth::app
