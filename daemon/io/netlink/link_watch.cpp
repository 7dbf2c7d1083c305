#include "io/netlink/link_watch.hpp"

#include <linux/if.h>
#include <netlink/netlink.h>
#include <netlink/route/link.h>

#include "base/handle.hpp"

namespace v2xauth::io {
namespace {

using netlink::check;
using netlink::connect_to_routing;

netlink::Socket subscribe_to_links() {
  auto socket = connect_to_routing();
  nl_socket_disable_seq_check(socket.get());
  check(nl_socket_set_nonblocking(socket.get()), "watch the links");
  check(nl_socket_add_membership(socket.get(), RTNLGRP_LINK), "watch the links");
  return socket;
}

}  // namespace

LinkWatch::LinkWatch(EventLoop& loop, std::function<void()> on_change)
    : events_(subscribe_to_links()),
      queries_(connect_to_routing()),
      watch_(loop, nl_socket_get_fd(events_.get()), [this, notify = std::move(on_change)](uint32_t) {
        nl_recvmsgs_default(events_.get());  // An error means lost events, which also counts as a change.
        ++changes_;
        notify();
      }) {}

std::optional<LinkState> LinkWatch::state_of(const std::string& name) {
  if (!queries_) queries_ = connect_to_routing();
  rtnl_link* found = nullptr;
  const int status = rtnl_link_get_kernel(queries_.get(), 0, name.c_str(), &found);
  if (status == -NLE_NODEV || status == -NLE_OBJ_NOTFOUND) return std::nullopt;
  if (status < 0) queries_.reset();  // Half an answer may be left in the old socket.
  check(status, "look up an interface");
  const Handle<rtnl_link, rtnl_link_put> link(found);
  return LinkState{rtnl_link_get_ifindex(found), (rtnl_link_get_flags(found) & IFF_UP) != 0,
                   rtnl_link_get_mtu(found), rtnl_link_get_arptype(found)};
}

}  // namespace v2xauth::io
