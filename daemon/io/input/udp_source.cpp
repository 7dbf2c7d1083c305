#include <fmt/format.h>

#include <list>

#include <sys/eventfd.h>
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
    if (!has_held_) throw_errno("cannot receive on " + name);
    // One read() serves all shares, so the others that were ready in the same turn need none.
    const auto on_ready = [this, &loop = context.loop](uint32_t) {
      if (std::exchange(last_turn_, loop.turns()) == loop.turns()) return;
      read_until_ = wall_now();
      take_turn();
    };
    for (const FileDescriptor& udp : sockets_->shares)
      watches_.emplace_back(context.loop, udp.get(), on_ready);
    watches_.emplace_back(context.loop, has_held_.get(), on_ready);
  }

  void refresh() override { pipeline_.count_kernel_drops(id_, sockets_->take_drops()); }

  /// While one share is being read, an earlier datagram can reach another that has been read already. So what
  /// has come since the turn began is held until the next, and merged with that turn's.
  bool read() override {
    const WallTime until = std::exchange(read_until_, WallTime::max());
    const std::span<const DatagramReader::Datagram> datagrams = reader_->read(*sockets_);
    const Clocks now;
    constexpr ptrdiff_t lead = 8;
    for (const DatagramReader::Datagram& coming : datagrams.first(std::min<size_t>(lead, datagrams.size())))
      pipeline_.senders().expect(endpoint_of(*coming.sender).address);
    auto held = held_.begin();
    auto next = datagrams.begin();
    while (held != held_.end() || (next != datagrams.end() && next->received <= until)) {
      if (held != held_.end() && (next == datagrams.end() || held->received <= next->received)) {
        pass_on(ByteView(held_bytes_).subspan(held->start, held->size), held->sender, held->received, now);
        ++held;
      } else {
        if (datagrams.end() - next > lead)
          pipeline_.senders().expect(endpoint_of(*next[lead].sender).address);
        pass_on(next->bytes, endpoint_of(*next->sender), next->received, now);
        ++next;
      }
    }
    hold({next, datagrams.end()});
    return reader_->has_more();
  }

 private:
  struct Held {
    size_t start;
    size_t size;
    Endpoint sender;
    WallTime received;
  };

  void pass_on(ByteView bytes, const Endpoint& sender, WallTime received, const Clocks& now) {
    link::Frame frame{.source = id_, .framing = framing_, .bytes = bytes, .sender = sender};
    stamp(frame, received, now);
    pipeline_.receive(frame);
  }

  void hold(std::span<const DatagramReader::Datagram> datagrams) {
    eventfd_t count = 1;
    if (held_.empty() && !datagrams.empty()) eventfd_write(has_held_.get(), count);
    if (!held_.empty() && datagrams.empty()) eventfd_read(has_held_.get(), &count);
    held_.clear();
    held_bytes_.clear();
    for (const DatagramReader::Datagram& datagram : datagrams) {
      held_.push_back(
          {held_bytes_.size(), datagram.bytes.size(), endpoint_of(*datagram.sender), datagram.received});
      append(held_bytes_, datagram.bytes);
    }
  }

  pipeline::Pipeline& pipeline_;
  pipeline::SourceId id_;
  link::Framing framing_;
  std::shared_ptr<UdpSockets> sockets_;
  std::shared_ptr<DatagramReader> reader_;
  /// Set for a turn of the loop. Any other read() takes all, as before the input is closed.
  WallTime read_until_ = WallTime::max();
  std::vector<Held> held_;
  Bytes held_bytes_;
  /// Readable while anything is held.
  FileDescriptor has_held_{eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)};
  std::list<EventLoop::Watch> watches_;
  uint64_t last_turn_ = 0;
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
