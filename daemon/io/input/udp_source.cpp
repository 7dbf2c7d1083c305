#include <fmt/format.h>
#include <linux/sock_diag.h>
#include <net/if.h>
#include <netinet/in.h>

#include <cstring>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "io/addresses.hpp"
#include "io/input/source.hpp"
#include "io/log.hpp"

namespace v2xauth::io {
namespace {

struct AddressInUse : Error {
  using Error::Error;
};

/// In a reload, a socket can pass from the old source to the new with its queued datagrams.
struct UdpSocket {
  FileDescriptor descriptor;
  uint32_t reported_drops = 0;
};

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

FileDescriptor bind_udp(UdpInput input, const std::string& text) {
  const SocketAddress& address = input.address;
  FileDescriptor udp(socket(address.family(), SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const auto set = [&](int option, int value) {
    return setsockopt(udp.get(), SOL_SOCKET, option, &value, sizeof value) == 0;
  };
  if (!udp || !set(SO_TIMESTAMP, 1)) throw_errno("cannot open a UDP socket for " + text);
  // Without CAP_NET_ADMIN, net.core.rmem_max caps the buffer.
  constexpr int buffer_bytes = 4 << 20;
  if (!set(SO_RCVBUFFORCE, buffer_bytes)) set(SO_RCVBUF, buffer_bytes);
  if (address.is_multicast()) join_group(udp, input, text);
  if (bind(udp.get(), address.get(), address.length) == 0) return udp;
  if (errno == EADDRINUSE) throw AddressInUse("cannot listen on UDP " + text + ": Address already in use");
  throw_errno("cannot listen on UDP " + text);
}

WallTime reception_time(msghdr& header) {
  const cmsghdr* const control = CMSG_FIRSTHDR(&header);  // The buffer has room for only one.
  if (control == nullptr || control->cmsg_type != SCM_TIMESTAMP) return wall_now();
  timeval time{};
  std::memcpy(&time, CMSG_DATA(control), sizeof time);
  return from_unix(time.tv_sec, time.tv_usec);
}

class UdpSource final : public Source {
 public:
  UdpSource(const std::string& name, std::shared_ptr<UdpSocket> socket, link::Framing framing,
            const SourceContext& context)
      : pipeline_(context.pipeline),
        id_(pipeline_.add_source(name)),
        framing_(framing),
        socket_(std::move(socket)),
        watch_(context.loop, socket_->descriptor.get(), [this](uint32_t) { read(); }) {}

  void refresh() override {
    std::array<uint32_t, SK_MEMINFO_VARS> memory{};
    socklen_t length = sizeof memory;
    if (getsockopt(socket_->descriptor.get(), SOL_SOCKET, SO_MEMINFO, memory.data(), &length) != 0) return;
    const uint32_t drops = memory[SK_MEMINFO_DROPS];
    pipeline_.count_kernel_drops(id_, drops - std::exchange(socket_->reported_drops, drops));
  }

  bool read() override {
    std::array<mmsghdr, frames_per_turn> headers;
    for (size_t i = 0; i < headers.size(); ++i) {
      Datagram& datagram = datagrams_[i];
      datagram.vector = {datagram.bytes.data(), datagram.bytes.size()};
      headers.at(i).msg_hdr = {.msg_name = &datagram.sender.storage,
                               .msg_namelen = sizeof datagram.sender.storage,
                               .msg_iov = &datagram.vector,
                               .msg_iovlen = 1,
                               .msg_control = datagram.control.data(),
                               .msg_controllen = datagram.control.size()};
    }
    const int count = recvmmsg(socket_->descriptor.get(), headers.data(), frames_per_turn, 0, nullptr);
    for (int i = 0; i < count; ++i) {
      datagrams_[i].sender.length = headers.at(i).msg_hdr.msg_namelen;
      link::Frame frame{.source = id_,
                        .framing = framing_,
                        .bytes = ByteView(datagrams_[i].bytes).first(headers.at(i).msg_len),
                        .sender = name_of(datagrams_[i].sender)};
      stamp(frame, reception_time(headers.at(i).msg_hdr));
      pipeline_.receive(frame);
    }
    return count == frames_per_turn;
  }

 private:
  /// The buffer is one byte larger than a frame may be, so the pipeline sees when a datagram is too long.
  struct Datagram {
    std::array<uint8_t, limits::frame_bytes + 1> bytes;
    alignas(cmsghdr) std::array<uint8_t, CMSG_SPACE(sizeof(timeval))> control;
    iovec vector;
    SocketAddress sender;
  };

  /// Datagrams come in runs from one sender, so the last sender's text is cached.
  std::string_view name_of(const SocketAddress& sender) {
    if (sender.length != last_sender_.length ||
        std::memcmp(sender.get(), last_sender_.get(), sender.length) != 0) {
      last_sender_ = sender;
      sender.write_to(last_sender_name_);
    }
    return last_sender_name_;
  }

  pipeline::Pipeline& pipeline_;
  pipeline::SourceId id_;
  link::Framing framing_;
  std::shared_ptr<UdpSocket> socket_;
  EventLoop::Watch watch_;
  std::vector<Datagram> datagrams_{frames_per_turn};
  SocketAddress last_sender_;
  std::string last_sender_name_;
};

struct BoundInput {
  std::string address;
  std::shared_ptr<UdpSocket> socket;
};

}  // namespace

void prepare_udp(const std::vector<std::string>& addresses, const InputPlan& in_force, InputPlan& plan) {
  const auto add = [&](const BoundInput& input) {
    const std::string name = "udp:" + input.address;
    const auto open = [=](const SourceContext& context) {
      log::info("receiving on UDP " + input.address);
      return std::make_unique<UdpSource>(name, input.socket, udp_input(input.address).framing, context);
    };
    plan.by_name[name] = {open, input};
  };
  std::vector<BoundInput> leaving;
  for (const auto& [name, input] : in_force.by_name) {
    if (const auto* const old = std::any_cast<BoundInput>(&input.held))
      std::ranges::count(addresses, old->address) > 0 ? add(*old) : leaving.push_back(*old);
  }
  for (const std::string& address : addresses) {
    if (plan.by_name.contains("udp:" + address)) continue;
    // An input whose format alone changes keeps its socket.
    const auto without_format = [](const std::string& text) { return text.substr(0, text.find('/')); };
    auto old = std::ranges::find_if(leaving, [&](const BoundInput& input) {
      return without_format(input.address) == without_format(address);
    });
    if (old != leaving.end()) {
      add({address, old->socket});
      leaving.erase(old);
      continue;
    }
    try {
      add({address, std::make_shared<UdpSocket>(UdpSocket{bind_udp(udp_input(address), address)})});
    } catch (const AddressInUse& error) {
      // An old socket can block its replacement's port. It stays, because closing it first would lose frames.
      old = std::ranges::find_if(leaving, [&](const BoundInput& input) {
        return udp_input(input.address).address.overlaps(udp_input(address).address);
      });
      if (old == leaving.end()) throw;
      add(*old);
      plan.warnings.push_back(
          fmt::format("the change from {} takes a restart: {}", old->address, error.what()));
    }
  }
}

}  // namespace v2xauth::io
