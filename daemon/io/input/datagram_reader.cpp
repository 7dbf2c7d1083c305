#include "io/input/datagram_reader.hpp"

#include <poll.h>
#include <sys/uio.h>

#include <algorithm>
#include <cstring>

namespace v2xauth::io {
namespace {

template <class Content>
Content content_of(const cmsghdr& control) {
  Content content{};
  std::memcpy(&content, CMSG_DATA(&control), sizeof content);
  return content;
}

/// Returns when the kernel received the datagram. Absent for a broadcast or multicast on any share but the
/// first, which has its own copy.
std::optional<WallTime> reception_time(msghdr& header) {
  std::optional<WallTime> received;
  for (cmsghdr* control = CMSG_FIRSTHDR(&header); control != nullptr;
       control = CMSG_NXTHDR(&header, control)) {
    if (control->cmsg_level == SOL_SOCKET && control->cmsg_type == SCM_TIMESTAMP) {
      const auto time = content_of<timeval>(*control);
      received = from_unix(time.tv_sec, time.tv_usec);
    } else if (control->cmsg_level == IPPROTO_IP && control->cmsg_type == IP_PKTINFO) {
      // The kernel names a local address to answer from, which for a unicast is the destination itself.
      const auto to = content_of<in_pktinfo>(*control);
      if (to.ipi_addr.s_addr != to.ipi_spec_dst.s_addr) return std::nullopt;
    } else if (control->cmsg_level == IPPROTO_IPV6 && control->cmsg_type == IPV6_PKTINFO) {
      if (content_of<in6_pktinfo>(*control).ipi6_addr.s6_addr[0] == 0xff) return std::nullopt;
    }
  }
  return received ? *received : wall_now();
}

}  // namespace

DatagramReader::DatagramReader(pipeline::Pipeline& pipeline)
    : pipeline_(pipeline),
      rooms_per_share_(std::clamp<size_t>(pipeline.capacity() / 32, 16, UIO_MAXIOV)),
      rooms_(UdpSockets::most_shares * rooms_per_share_ * sizeof(Room), false) {}

void DatagramReader::read_share(size_t index, int socket) {
  Share& share = shares_.at(index);
  const std::span<Room> rooms = rooms_.as<Room>().subspan(index * rooms_per_share_, rooms_per_share_);
  // The share is read to its end if there is room, so that the merge has all that came before the others'
  // last.
  size_t count = 0;
  for (share.has_more = true; share.has_more && count < rooms.size();) {
    const size_t wanted = std::clamp<size_t>(2 * count, 16, rooms.size());
    while (share.headers.size() < wanted) {
      Room& room = rooms[share.headers.size()];
      room.vector = {room.bytes.data(), room.bytes.size()};
      share.headers.push_back({{.msg_name = &room.sender,
                                .msg_namelen = sizeof room.sender,
                                .msg_iov = &room.vector,
                                .msg_iovlen = 1,
                                .msg_control = room.control.data(),
                                .msg_controllen = room.control.size()},
                               0});
    }
    const auto free_rooms = static_cast<unsigned>(share.headers.size() - count);
    count +=
        static_cast<size_t>(std::max(recvmmsg(socket, &share.headers[count], free_rooms, 0, nullptr), 0));
    share.has_more = count == share.headers.size();
  }

  share.datagrams.clear();
  for (size_t i = 0; i < count; ++i) {
    msghdr& header = share.headers[i].msg_hdr;
    if (const std::optional<WallTime> received = reception_time(header))
      share.datagrams.push_back(
          {ByteView(rooms[i].bytes).first(share.headers[i].msg_len), *received, &rooms[i].sender});
    header.msg_namelen = sizeof(Room::sender);
    header.msg_controllen = sizeof(Room::control);
  }
}

std::span<const DatagramReader::Datagram> DatagramReader::read(const UdpSockets& sockets) {
  std::array<pollfd, UdpSockets::most_shares> ready{};
  std::ranges::transform(sockets.shares, ready.begin(), [](const FileDescriptor& udp) {
    return pollfd{udp.get(), POLLIN, 0};
  });
  poll(ready.data(), sockets.shares.size(), 0);
  std::array<size_t, UdpSockets::most_shares> busy{};
  size_t count = 0;
  size_t expected = 0;
  for (size_t index = 0; index < sockets.shares.size(); ++index) {
    if (ready.at(index).revents == 0) continue;
    busy.at(count++) = index;
    expected += shares_.at(index).datagrams.size();
  }
  const auto read_one = [&](size_t i) { read_share(busy.at(i), ready.at(busy.at(i)).fd); };
  pipeline_.in_parallel(count, expected, std::cref(read_one));

  has_more_ = false;
  merged_.clear();
  for (const size_t index : std::span(busy).first(count)) {
    const Share& share = shares_.at(index);
    has_more_ = has_more_ || share.has_more;
    if (count == 1) return share.datagrams;
    // A share keeps its own order, even if the clock has stepped back within it.
    spare_.clear();
    auto earlier = merged_.begin();
    for (const Datagram& datagram : share.datagrams) {
      for (; earlier != merged_.end() && earlier->received <= datagram.received; ++earlier)
        spare_.push_back(*earlier);
      spare_.push_back(datagram);
    }
    spare_.insert(spare_.end(), earlier, merged_.end());
    merged_.swap(spare_);
  }
  return merged_;
}

}  // namespace v2xauth::io
