#pragma once

#include "io/loop/event_loop.hpp"
#include "io/netlink/netlink.hpp"

namespace v2xauth::io {

struct LinkState {
  /// A new interface of the same name has another.
  int index;
  bool up;
  unsigned mtu;
  /// It changes when a radio goes into monitor mode.
  unsigned type;
};

/// Tells when any network interface comes, goes or changes. The events' content is not used: listeners
/// ask for the present state, so events that an overflowing socket lost do no harm.
class LinkWatch {
 public:
  LinkWatch(EventLoop& loop, std::function<void()> on_change);

  /// Grows with each change.
  uint64_t changes() const { return changes_; }

  /// Absent if there is no such interface. Throws Error if the kernel gives no answer.
  std::optional<LinkState> state_of(const std::string& name);

 private:
  netlink::Socket events_;
  netlink::Socket queries_;
  uint64_t changes_ = 0;
  EventLoop::Watch watch_;
};

}  // namespace v2xauth::io
