#pragma once

#include "base/error.hpp"
#include "base/files.hpp"
#include "io/addresses.hpp"

namespace v2xauth::io {

struct AddressInUse : Error {
  using Error::Error;
};

/// The sockets of one UDP input, one for each share of the sending addresses. Different threads can read
/// them, and a flood from one address overflows only its own share's buffer. In a reload, they can pass from
/// the old source to the new with their queued datagrams.
struct UdpSockets {
  static constexpr size_t most_shares = 4;

  /// Throws AddressInUse, or another Error that names `text`.
  UdpSockets(UdpInput input, const std::string& text);

  /// Returns how many datagrams the kernel has dropped since the last call.
  uint64_t take_drops();

  std::vector<FileDescriptor> shares;

 private:
  uint32_t reported_drops_ = 0;
};

}  // namespace v2xauth::io
