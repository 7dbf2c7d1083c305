#include "io/loop/event_loop.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace v2xauth::io {

EventLoop::Watch::Watch(EventLoop& loop, int descriptor, Handler handler)
    : loop_(loop), descriptor_(descriptor), token_(loop.next_token_++) {
  epoll_event event{.events = events_, .data = {.u64 = token_}};
  if (epoll_ctl(loop_.epoll_.get(), EPOLL_CTL_ADD, descriptor_, &event) != 0) {
    throw_errno("cannot watch a socket");
  }
  loop_.handlers_.emplace(token_, std::make_shared<Handler>(std::move(handler)));
}

EventLoop::Watch::~Watch() {
  epoll_ctl(loop_.epoll_.get(), EPOLL_CTL_DEL, descriptor_, nullptr);
  loop_.handlers_.erase(token_);
}

void EventLoop::Watch::set_events(uint32_t events) {
  if (events == events_) return;
  events_ = events;
  epoll_event event{.events = events_, .data = {.u64 = token_}};
  if (epoll_ctl(loop_.epoll_.get(), EPOLL_CTL_MOD, descriptor_, &event) != 0) {
    throw_errno("cannot watch a socket");
  }
}

EventLoop::EventLoop() : epoll_(epoll_create1(EPOLL_CLOEXEC)) {
  if (!epoll_) throw_errno("cannot create an epoll instance");
}

void EventLoop::run_once(SteadyTime until) {
  using std::chrono::milliseconds;
  const auto timeout = std::clamp(std::chrono::ceil<milliseconds>(until - steady_now()), milliseconds(0),
                                  milliseconds(60'000));
  std::array<epoll_event, 64> events;
  const int count = epoll_wait(epoll_.get(), events.data(), events.size(), static_cast<int>(timeout.count()));
  if (count < 0 && errno != EINTR) throw_errno("cannot wait for events");
  for (int i = 0; i < count; ++i) {
    const uint64_t token = events.at(i).data.u64;
    const auto found = handlers_.find(token);
    if (found == handlers_.end()) continue;
    const std::shared_ptr<Handler> handler = found->second;  // The handler may destroy its own Watch.
    (*handler)(events.at(i).events);
  }
}

}  // namespace v2xauth::io
