#include "io/input/udp_sockets.hpp"

#include <linux/filter.h>
#include <linux/sock_diag.h>
#include <net/if.h>
#include <netinet/in.h>

#include <utility>

namespace v2xauth::io {
namespace {

bool set_option(const FileDescriptor& udp, int level, int option, int value) {
  return setsockopt(udp.get(), level, option, &value, sizeof value) == 0;
}

/// Lets several programs listen to one group. Each socket receives only the groups that it has joined.
void join_group(const FileDescriptor& udp, UdpInput& input, const std::string& text) {
  group_req request{.gr_interface = if_nametoindex(input.interface.c_str()),
                    .gr_group = input.address.storage};
  if (!input.interface.empty() && request.gr_interface == 0) throw_errno("cannot join UDP group " + text);
  const bool is_ipv6 = input.address.family() == AF_INET6;
  // An IPv6 group of link scope can be bound only together with its link.
  if (is_ipv6 && request.gr_interface != 0) {
    reinterpret_cast<sockaddr_in6*>(&input.address.storage)->sin6_scope_id = request.gr_interface;
  }
  const int yes = 1;
  if (setsockopt(udp.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
      setsockopt(udp.get(), is_ipv6 ? IPPROTO_IPV6 : IPPROTO_IP, MCAST_JOIN_GROUP, &request,
                 sizeof request) != 0) {
    throw_errno("cannot join UDP group " + text);
  }
  const int no = 0;
  if (!is_ipv6) setsockopt(udp.get(), IPPROTO_IP, IP_MULTICAST_ALL, &no, sizeof no);
}

FileDescriptor open_udp(int family) {
  FileDescriptor udp(socket(family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!udp || !set_option(udp, SOL_SOCKET, SO_TIMESTAMP, 1)) return {};
  // Without CAP_NET_ADMIN, net.core.rmem_max caps the buffer.
  constexpr int buffer_bytes = 4 << 20;
  if (!set_option(udp, SOL_SOCKET, SO_RCVBUFFORCE, buffer_bytes))
    set_option(udp, SOL_SOCKET, SO_RCVBUF, buffer_bytes);
  return udp;
}

/// Has the kernel choose a share by the last byte of the source address. Its own choice would go by the port
/// too, and so not keep one sender's datagrams in order.
bool steer_by_sender(const FileDescriptor& udp) {
  constexpr auto ip_header = static_cast<uint32_t>(SKF_NET_OFF);
  auto code = std::to_array<sock_filter>({
      {BPF_LD | BPF_B | BPF_ABS, 0, 0, ip_header},
      {BPF_JMP | BPF_JGE | BPF_K, 2, 0, 0x60},  // Is it IPv6?
      {BPF_LD | BPF_B | BPF_ABS, 0, 0, ip_header + 15},
      {BPF_JMP | BPF_JA, 0, 0, 1},
      {BPF_LD | BPF_B | BPF_ABS, 0, 0, ip_header + 23},
      {BPF_ALU | BPF_AND | BPF_K, 0, 0, UdpSockets::most_shares - 1},
      {BPF_RET | BPF_A, 0, 0, 0},
  });
  const sock_fprog program{static_cast<unsigned short>(code.size()), code.data()};
  return setsockopt(udp.get(), SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF, &program, sizeof program) == 0;
}

}  // namespace

UdpSockets::UdpSockets(UdpInput input, const std::string& text) {
  const SocketAddress& address = input.address;
  shares.reserve(most_shares);
  const FileDescriptor& first = shares.emplace_back(open_udp(address.family()));
  if (!first) throw_errno("cannot open a UDP socket for " + text);
  if (address.is_multicast()) join_group(first, input, text);
  // The first socket is bound before it allows others, so that a second daemon on this port still fails.
  if (bind(first.get(), address.get(), address.length) != 0) {
    if (errno == EADDRINUSE) throw AddressInUse("cannot listen on UDP " + text + ": Address already in use");
    throw_errno("cannot listen on UDP " + text);
  }
  if (address.is_multicast() || !set_option(first, SOL_SOCKET, SO_REUSEPORT, 1)) return;

  while (shares.size() < most_shares) {
    // Every socket gets a broadcast, so the later ones must be told where each datagram was sent to.
    FileDescriptor udp = open_udp(address.family());
    if (!udp || !set_option(udp, SOL_SOCKET, SO_REUSEPORT, 1) ||
        !set_option(udp, IPPROTO_IP, IP_PKTINFO, 1) ||
        (address.family() == AF_INET6 && !set_option(udp, IPPROTO_IPV6, IPV6_RECVPKTINFO, 1)) ||
        bind(udp.get(), address.get(), address.length) != 0)
      throw_errno("cannot listen on UDP " + text);
    shares.push_back(std::move(udp));
  }
  // The kernel takes the program only once the sockets form a group.
  if (steer_by_sender(first)) return;
  shares.resize(1);
  set_option(first, SOL_SOCKET, SO_REUSEPORT, 0);
}

/// The kernel's counts are 32 bits wide, and the difference is right across a wrap.
uint64_t UdpSockets::take_drops() {
  uint32_t drops = 0;
  for (const FileDescriptor& udp : shares) {
    std::array<uint32_t, SK_MEMINFO_VARS> memory{};
    socklen_t length = sizeof memory;
    if (getsockopt(udp.get(), SOL_SOCKET, SO_MEMINFO, memory.data(), &length) != 0) return 0;
    drops += memory[SK_MEMINFO_DROPS];
  }
  return drops - std::exchange(reported_drops_, drops);
}

}  // namespace v2xauth::io
