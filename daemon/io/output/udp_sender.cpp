#include "io/output/udp_sender.hpp"

#include <cstring>

#include "base/error.hpp"

namespace v2xauth::io {

UdpSender::UdpSender(const std::string& address, bool may_wait)
    : address_(udp_address(address)),
      socket_(socket(address_.family(), SOCK_DGRAM | SOCK_CLOEXEC | (may_wait ? 0 : SOCK_NONBLOCK), 0)) {
  if (!socket_) throw_errno("cannot open a UDP socket for " + address);
  const int yes = 1;
  setsockopt(socket_.get(), SOL_SOCKET, SO_BROADCAST, &yes, sizeof yes);
}

bool UdpSender::is_to_loopback() const {
  const IpAddress to = address_.endpoint().address;
  return to.is_ipv4() ? to.own_bytes()[0] == IN_LOOPBACKNET : same_bytes(to.bytes, in6addr_loopback.s6_addr);
}

bool UdpSender::enable(int ipv4_option, int ipv6_option) {
  const int yes = 1;
  const bool is_ipv4 = address_.family() == AF_INET;
  return setsockopt(socket_.get(), is_ipv4 ? IPPROTO_IP : IPPROTO_IPV6, is_ipv4 ? ipv4_option : ipv6_option,
                    &yes, sizeof yes) == 0;
}

bool UdpSender::allow_any_source() { return enable(IP_TRANSPARENT, IPV6_TRANSPARENT); }

void UdpSender::watch_bounces() { enable(IP_RECVERR, IPV6_RECVERR); }

size_t UdpSender::take_bounces() {
  size_t bounces = 0;
  for (msghdr report{}; recvmsg(socket_.get(), &report, MSG_ERRQUEUE | MSG_DONTWAIT) >= 0;) ++bounces;
  return bounces;
}

bool UdpSender::send(ByteView bytes, const std::optional<IpAddress>& source) const {
  if (!source)
    return sendto(socket_.get(), bytes.data(), bytes.size(), 0, address_.get(), address_.length) >= 0;
  const bool is_ipv4 = address_.family() == AF_INET;
  if (source->is_ipv4() != is_ipv4) {
    errno = EAFNOSUPPORT;
    return false;
  }

  const size_t size = is_ipv4 ? sizeof(in_pktinfo) : sizeof(in6_pktinfo);
  alignas(cmsghdr) std::array<uint8_t, CMSG_SPACE(sizeof(in6_pktinfo))> control{};
  const cmsghdr header{CMSG_LEN(size), is_ipv4 ? IPPROTO_IP : IPPROTO_IPV6,
                       is_ipv4 ? IP_PKTINFO : IPV6_PKTINFO};
  std::memcpy(control.data(), &header, sizeof header);
  std::ranges::copy(source->own_bytes(),
                    &control.at(CMSG_LEN(0) + (is_ipv4 ? offsetof(in_pktinfo, ipi_spec_dst) : 0)));
  iovec content{const_cast<uint8_t*>(bytes.data()), bytes.size()};
  const msghdr message{const_cast<sockaddr*>(address_.get()),
                       address_.length,
                       &content,
                       1,
                       control.data(),
                       CMSG_SPACE(size),
                       0};
  return sendmsg(socket_.get(), &message, 0) >= 0;
}

}  // namespace v2xauth::io
