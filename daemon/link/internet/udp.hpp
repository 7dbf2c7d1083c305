#pragma once

#include <bitset>
#include <deque>

#include "base/endpoint.hpp"
#include "link/envelope.hpp"

/// The UDP datagrams in captured frames.
namespace v2xauth::link {

constexpr uint8_t tcp_protocol = 6;
constexpr uint8_t udp_protocol = 17;

/// The upper-layer protocol of an IPv4 or IPv6 packet, or of a fragment. Absent if the headers cannot be
/// read.
std::optional<uint8_t> protocol_of(ByteView packet);

struct Datagram {
  Endpoint sender;
  /// Cut short, if the frame is.
  ByteView payload;
};

/// Finds the datagrams that a daemon would have received, among all that a capture has.
class DatagramFinder {
 public:
  explicit DatagramFinder(PacketLength packet_length) : packet_length_(std::move(packet_length)) {}

  /// Takes the content of an envelope with Carrier::udp. Returns `ignored` for a fragment that completes no
  /// datagram, and for a datagram that is not V2X. The payload is valid until the next call.
  std::optional<Refusal> find(ByteView packet, Datagram& datagram);
  /// How many datagrams have started like V2X, and lack a fragment. It forgets those that are waiting.
  uint64_t take_incomplete();

 private:
  struct Pieces {
    IpAddress source;
    IpAddress destination;
    uint32_t id = 0;
    Bytes bytes;
    /// Marks the blocks of eight bytes that have come.
    std::bitset<8192> blocks;
    std::optional<size_t> length;
  };
  struct IpPayload;

  static std::optional<IpPayload> read_ip(ByteView packet);
  friend std::optional<uint8_t> protocol_of(ByteView packet);
  /// Returns whether `whole_` now has the fragment's datagram.
  bool collect(const IpPayload& fragment);
  bool is_v2x(ByteView udp);
  void give_up_oldest();

  PacketLength packet_length_;
  /// No header marks a datagram as V2X. But once a port has had V2X, all that is sent there is judged.
  std::bitset<65536> v2x_ports_;
  std::deque<Pieces> waiting_;
  Bytes whole_;
  uint64_t incomplete_ = 0;
};

/// Returns an IP packet that carries the payload from `sender` to the discard port, without checksums.
Bytes udp_packet(const Endpoint& sender, ByteView payload);

}  // namespace v2xauth::link
