#include "tools/cli/traffic/transmitter.hpp"

#include "io/addresses.hpp"
#include "io/file/pcap_handle.hpp"
#include "io/output/udp_sender.hpp"
#include "link/ethernet.hpp"
#include "schemes/keyed/envelope.hpp"

namespace v2xauth::cli {

Transmitter interface_transmitter(const std::string& name) {
  io::check_interface_name(name);
  const std::shared_ptr<pcap_t> handle = io::open_interface(name, "send on", [](pcap_t*) {});
  if (pcap_datalink(handle.get()) != DLT_EN10MB) {
    throw Error(fmt::format("cannot send on {}: its link type is {}, not Ethernet", name,
                            io::link_type_name(handle.get())));
  }
  return [name, handle](const link::Frame& frame) {
    if (frame.framing != link::Framing::ethernet) {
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

Transmitter udp_transmitter(const std::string& address) {
  return [address, udp = std::make_shared<io::UdpSender>(address, true)](const link::Frame& frame) {
    link::Envelope envelope;
    if (link::unwrap(frame.framing, frame.bytes, keyed::is_whole_compact_packet, envelope)) return false;
    // The UDP input takes no bare IPv6 packet, so Neighbor Discovery needs its Ethernet header.
    const bool needs_ethernet = envelope.carrier == link::Carrier::neighbor_discovery;
    if (needs_ethernet && frame.framing != link::Framing::ethernet) return false;
    const ByteView datagram = needs_ethernet ? frame.bytes : envelope.content;
    if (udp->send(datagram)) return true;
    if (errno == EMSGSIZE) return false;
    throw_errno("cannot send to UDP " + address);
  };
}

}  // namespace v2xauth::cli
