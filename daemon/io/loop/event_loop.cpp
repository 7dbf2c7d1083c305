#include "io/loop/event_loop.hpp"

#include <sys/eventfd.h>

#include <algorithm>
#include <utility>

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

EventLoop::EventLoop()
    : epoll_(epoll_create1(EPOLL_CLOEXEC)), has_posts_(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {
  if (!epoll_ || !has_posts_) throw_errno("cannot create an event loop");
  post_watch_.emplace(*this, has_posts_.get(), [this](uint32_t) {
    eventfd_t count = 0;
    eventfd_read(has_posts_.get(), &count);
    std::unique_lock lock(mutex_);
    const auto tasks = std::exchange(posted_, {});
    lock.unlock();
    for (const std::function<void()>& task : tasks) task();
  });
}

void EventLoop::post(std::function<void()> task) {
  const std::scoped_lock lock(mutex_);
  posted_.push_back(std::move(task));
  eventfd_write(has_posts_.get(), 1);
}

void EventLoop::wait(SteadyTime until) {
  constexpr int most_events = 64;
  const SteadyTime now = steady_now();
  const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(
      std::clamp(until, now, now + std::chrono::hours(24)) - now);
  ready_.resize(most_events);
  const int count = epoll_wait(epoll_.get(), ready_.data(), most_events, static_cast<int>(timeout.count()));
  if (count < 0 && errno != EINTR) throw_errno("cannot wait for events");
  ready_.resize(static_cast<size_t>(std::max(count, 0)));
}

void EventLoop::dispatch() {
  ++turns_;
  for (const epoll_event event : ready_) {
    const uint64_t id = event.data.u64;  // The field is packed, so no reference may be bound to it.
    const auto found = handlers_.find(id);
    if (found == handlers_.end()) continue;
    const std::shared_ptr<Handler> handler = found->second;  // The handler may destroy its own Watch.
    (*handler)(event.events);
  }
}

}  // namespace v2xauth::io
