#pragma once

#include "base/error.hpp"
#include "base/files.hpp"
#include "io/addresses.hpp"

namespace v2xauth::io {

/// Sends datagrams, and blocks on a full buffer only if `may_wait` is set. The socket is not connected, so
/// the route and the receiver may appear later.
class UdpSender {
 public:
  /// Throws an Error that names the address.
  explicit UdpSender(const std::string& address, bool may_wait = false)
      : address_(udp_address(address)),
        socket_(socket(address_.family(), SOCK_DGRAM | SOCK_CLOEXEC | (may_wait ? 0 : SOCK_NONBLOCK), 0)) {
    if (!socket_) throw_errno("cannot open a UDP socket for " + address);
    const int yes = 1;
    setsockopt(socket_.get(), SOL_SOCKET, SO_BROADCAST, &yes, sizeof yes);
  }

  /// Returns false on failure, with errno set.
  bool send(ByteView bytes) const {
    return sendto(socket_.get(), bytes.data(), bytes.size(), 0, address_.get(), address_.length) >= 0;
  }

 private:
  SocketAddress address_;
  FileDescriptor socket_;
};

}  // namespace v2xauth::io
