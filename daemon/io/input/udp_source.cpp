#include <fmt/format.h>

#include <cstring>
#include <list>

#include "base/error.hpp"
#include "io/addresses.hpp"
#include "io/input/datagram_reader.hpp"
#include "io/input/source.hpp"
#include "io/log.hpp"

namespace v2xauth::io {
namespace {

class UdpSource final : public Source {
 public:
  UdpSource(const std::string& name, std::shared_ptr<UdpSockets> sockets, link::Framing framing,
            const SourceContext& context)
      : pipeline_(context.pipeline),
        id_(pipeline_.add_source(name)),
        framing_(framing),
        sockets_(std::move(sockets)) {
    if (!context.datagram_reader) context.datagram_reader = std::make_shared<DatagramReader>(pipeline_);
    reader_ = context.datagram_reader;
    // One read() serves all shares, so the others that were ready in the same turn need none.
    for (const FileDescriptor& udp : sockets_->shares) {
      watches_.emplace_back(context.loop, udp.get(), [this, &loop = context.loop](uint32_t) {
        if (std::exchange(last_turn_, loop.turns()) != loop.turns()) take_turn();
      });
    }
  }

  void refresh() override { pipeline_.count_kernel_drops(id_, sockets_->take_drops()); }

  bool read() override {
    const std::span<const DatagramReader::Datagram> datagrams = reader_->read(*sockets_);
    const Clocks now;
    for (const DatagramReader::Datagram& datagram : datagrams) {
      const Sender& sender = sender_of(datagram);
      link::Frame frame{.source = id_,
                        .framing = framing_,
                        .bytes = datagram.bytes,
                        .sender = sender.name,
                        .host = sender.host};
      stamp(frame, datagram.received, now);
      pipeline_.receive(frame);
    }
    return reader_->has_more();
  }

 private:
  struct Sender {
    sockaddr_in6 address{};
    std::string name;
    uint32_t host = 0;
  };

  /// Writing an address as text is slow, so the latest senders' texts are kept.
  const Sender& sender_of(const DatagramReader::Datagram& datagram) {
    const sockaddr_in6& address = *datagram.sender;
    const ByteView bytes(reinterpret_cast<const uint8_t*>(&address), datagram.sender_length);
    const ByteView ip = address.sin6_family == AF_INET6
                            ? ByteView(address.sin6_addr.s6_addr)
                            : bytes.subspan(offsetof(sockaddr_in, sin_addr), sizeof(in_addr));
    Sender& sender = senders_[ip.back() % senders_.size()];
    if (std::memcmp(&sender.address, bytes.data(), bytes.size()) == 0) return sender;

    std::memcpy(&sender.address, bytes.data(), bytes.size());
    SocketAddress whole{.length = datagram.sender_length};
    std::memcpy(&whole.storage, bytes.data(), bytes.size());
    whole.write_to(sender.name);
    sender.host = static_cast<uint32_t>(
        hash_(hash_(big_endian(ip.first(ip.size() / 2))) ^ big_endian(ip.last(ip.size() / 2))));
    return sender;
  }

  pipeline::Pipeline& pipeline_;
  pipeline::SourceId id_;
  link::Framing framing_;
  std::shared_ptr<UdpSockets> sockets_;
  std::shared_ptr<DatagramReader> reader_;
  std::list<EventLoop::Watch> watches_;
  uint64_t last_turn_ = 0;
  SaltedHash hash_;
  std::array<Sender, 64> senders_;
};

struct BoundInput {
  std::string address;
  std::shared_ptr<UdpSockets> socket;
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
      add({address, std::make_shared<UdpSockets>(udp_input(address), address)});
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
