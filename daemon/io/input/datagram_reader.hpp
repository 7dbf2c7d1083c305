#pragma once

#include <netinet/in.h>

#include "base/memory/page_buffer.hpp"
#include "io/input/udp_sockets.hpp"
#include "pipeline/pipeline.hpp"

namespace v2xauth::io {

/// Reads the shares of a UDP input, on several threads if they are busy, and merges them in order of
/// reception.
class DatagramReader {
 public:
  struct Datagram {
    ByteView bytes;
    WallTime received;
    const sockaddr_in6* sender;
  };

  explicit DatagramReader(pipeline::Pipeline& pipeline);

  /// Reads a bounded number of datagrams from each share. They are valid until the next call.
  std::span<const Datagram> read(const UdpSockets& sockets);
  /// Whether the last read() may have left datagrams behind.
  bool has_more() const { return has_more_; }

 private:
  struct Room {
    /// An IPv4 address fits too.
    sockaddr_in6 sender;
    iovec vector;
    alignas(cmsghdr) std::array<uint8_t, CMSG_SPACE(sizeof(timeval)) + CMSG_SPACE(sizeof(in_pktinfo)) +
                                             CMSG_SPACE(sizeof(in6_pktinfo))> control;
    /// One byte more than a frame may have, so that the pipeline sees when a datagram is too long.
    std::array<uint8_t, limits::frame_bytes + 1> bytes;
  };

  struct alignas(cache_line_bytes) Share {
    /// The headers that point to rooms. They grow with the bursts, since a room costs memory once it is used.
    std::vector<mmsghdr> headers;
    std::vector<Datagram> datagrams;
    bool has_more = false;
  };

  void read_share(size_t index, int socket);

  pipeline::Pipeline& pipeline_;
  size_t rooms_per_share_;
  PageBuffer rooms_;
  std::array<Share, UdpSockets::most_shares> shares_;
  std::vector<Datagram> merged_;
  std::vector<Datagram> spare_;
  bool has_more_ = false;
};

}  // namespace v2xauth::io
