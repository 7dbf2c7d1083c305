#pragma once

#include "base/files.hpp"
#include "io/addresses.hpp"

namespace v2xauth::io {

/// Sends datagrams, and blocks on a full buffer only if `may_wait` is set. The socket is not connected, so
/// the route and the receiver may appear later.
class UdpSender {
 public:
  /// Throws an Error that names the address.
  explicit UdpSender(const std::string& address, bool may_wait = false);

  bool is_to_loopback() const;
  /// Lets send() give any source address, which takes CAP_NET_RAW. Without that, only this machine's will do.
  bool allow_any_source();
  /// Has the kernel report the datagrams that bounce. After each, one send() fails without sending.
  void watch_bounces();
  /// Returns the number of reports since the last call.
  size_t take_bounces();

  /// Returns false on failure, with errno set.
  bool send(ByteView bytes, const std::optional<IpAddress>& source = std::nullopt) const;

 private:
  bool enable(int ipv4_option, int ipv6_option);

  SocketAddress address_;
  FileDescriptor socket_;
};

}  // namespace v2xauth::io
