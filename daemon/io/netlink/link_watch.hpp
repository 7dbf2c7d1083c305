#pragma once

#include "io/loop/event_loop.hpp"
#include "io/netlink/netlink.hpp"

namespace v2xauth::io {

struct LinkState {
  /// A new interface of the same name gets another index.
  int index;
  bool up;
  unsigned mtu;
  /// The ARP hardware type, which changes when a radio goes into monitor mode.
  unsigned type;
};

/// Reports when any network interface appears, disappears or changes. Listeners query the current state and
/// never read the events, so events lost to a socket overflow do no harm.
class LinkWatch {
 public:
  LinkWatch(EventLoop& loop, std::function<void()> on_change);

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
