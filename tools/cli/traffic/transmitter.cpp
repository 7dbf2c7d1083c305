#include "tools/cli/traffic/transmitter.hpp"

#include "io/addresses.hpp"
#include "io/file/pcap_handle.hpp"
#include "io/output/udp_sender.hpp"
#include "link/ethernet.hpp"
#include "link/internet/udp.hpp"
#include "link/writer.hpp"
#include "tools/traffic/packet_length.hpp"

namespace v2xauth::cli {
namespace {

std::optional<ByteView> datagram_for(const link::Frame& frame, link::DatagramFinder& captured) {
  link::Envelope envelope;
  if (link::unwrap(frame.framing, frame.bytes, packet_length, envelope)) return std::nullopt;
  if (envelope.carrier == link::Carrier::udp) {
    link::Datagram datagram;
    return captured.find(envelope.content, datagram) ? std::nullopt : std::optional(datagram.payload);
  }
  if (envelope.carrier != link::Carrier::neighbor_discovery) return envelope.content;
  return envelope.framing == link::Framing::ethernet ? std::optional(frame.bytes) : std::nullopt;
}

}  // namespace

Transmitter interface_transmitter(const std::string& name) {
  io::check_interface_name(name);
  const std::shared_ptr<pcap_t> handle = io::open_interface(name, "send on", [](pcap_t*) {});
  if (pcap_datalink(handle.get()) != DLT_EN10MB) {
    throw Error(fmt::format("cannot send on {}: its link type is {}, not Ethernet", name,
                            io::link_type_name(handle.get())));
  }
  return [name, handle](const link::Frame& frame) {
    link::Envelope envelope;
    link::unwrap(frame.framing, frame.bytes, packet_length, envelope);
    if (envelope.framing != link::Framing::ethernet) {
      throw Error(
          "only Ethernet frames can be sent on an interface; send hex packets and other link types with "
          "--udp");
    }
    if (frame.bytes.size() < link::ethernet_header_bytes) return false;
    constexpr int tries_on_a_full_queue = 1000;
    for (int tries = 1; pcap_inject(handle.get(), frame.bytes.data(), frame.bytes.size()) < 0; ++tries) {
      if (errno == EMSGSIZE) return false;
      if (errno != ENOBUFS || tries == tries_on_a_full_queue) {
        throw Error(fmt::format("cannot send on {}: {}", name, pcap_geterr(handle.get())));
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return true;
  };
}

IpAddress unit_address(size_t number) {
  constexpr size_t in_a_network = 250;
  return IpAddress::of(link::Writer()
                           .u8(IN_LOOPBACKNET)
                           .u16(1 + (number - 1) / in_a_network)
                           .u8(1 + (number - 1) % in_a_network)
                           .bytes());
}

Transmitter udp_transmitter(const std::string& address, size_t senders) {
  const auto udp = std::make_shared<io::UdpSender>(address, true);
  if (senders > 0 && !(udp->is_to_loopback() && io::udp_address(address).family() == AF_INET))
    throw Error(
        "--senders and --corridor make up loopback addresses, so --udp must be one such as 127.0.0.1:9000");
  return [address, udp, senders, sent = size_t{0},
          captured = link::DatagramFinder(packet_length)](const link::Frame& frame) mutable {
    std::optional<IpAddress> source;
    if (senders > 0) source = frame.sender ? frame.sender->address : unit_address(1 + sent++ % senders);
    const std::optional<ByteView> datagram = frame.sender ? frame.bytes : datagram_for(frame, captured);
    if (!datagram) return false;
    if (udp->send(*datagram, source)) return true;
    if (errno == EMSGSIZE) return false;
    throw_errno("cannot send to UDP " + address);
  };
}

}  // namespace v2xauth::cli
