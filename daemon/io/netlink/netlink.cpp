#include "io/netlink/netlink.hpp"

#include <netlink/netlink.h>

#include "base/error.hpp"

namespace v2xauth::io::netlink {

void check(int status, const char* action) {
  if (status >= 0) return;
  throw Error(std::string("cannot ") + action + " through netlink: " + nl_geterror(status) +
              (status == -NLE_PERM ? "; that takes the CAP_NET_ADMIN capability" : ""));
}

Socket connect_to_routing() {
  Socket socket(nl_socket_alloc(), nl_socket_free);
  if (!socket) throw std::bad_alloc();
  check(nl_connect(socket.get(), NETLINK_ROUTE), "reach the kernel");
  return socket;
}

}  // namespace v2xauth::io::netlink
