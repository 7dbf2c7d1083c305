#pragma once

#include <memory>

struct nl_sock;

/// Helpers for the kernel's routing socket.
namespace v2xauth::io::netlink {

using Socket = std::shared_ptr<nl_sock>;

/// Throws Error if `status` is one of libnl's errors.
void check(int status, const char* action);
Socket connect_to_routing();

}  // namespace v2xauth::io::netlink
