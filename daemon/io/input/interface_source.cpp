#include <fmt/ranges.h>
#include <linux/if_packet.h>

#include "base/limits.hpp"
#include "io/file/frame_file.hpp"
#include "io/file/pcap_handle.hpp"
#include "io/input/source.hpp"
#include "io/log.hpp"
#include "io/loop/background_task.hpp"
#include "link/ethernet.hpp"
#include "link/internet/neighbor_discovery.hpp"

namespace v2xauth::io {
namespace {

/// A BPF filter cannot follow extension headers, so such packets are selected by their hop limit instead.
std::string neighbor_discovery_filter(size_t ethertype_offset) {
  const auto byte = [&](size_t place) { return fmt::format("ether[{}]", ethertype_offset + 2 + place); };
  const auto types = [&](link::NdType first, link::NdType last) {
    return fmt::format("({0} >= {1} and {0} <= {2})", byte(link::ipv6_header_bytes), static_cast<int>(first),
                       static_cast<int>(last));
  };
  std::vector<std::string> extensions;
  extensions.reserve(link::ipv6_extensions.size());
  for (const int type : link::ipv6_extensions) extensions.push_back(fmt::format("{} = {}", byte(6), type));
  return fmt::format("(ether[{}:2] = {} and (({} = {} and ({} or {})) or ({} = {} and ({}))))",
                     ethertype_offset, link::ethertype_ipv6, byte(6), link::icmpv6_protocol,
                     types(link::NdType::router_solicitation, link::NdType::redirect),
                     types(link::NdType::path_solicitation, link::NdType::path_advertisement), byte(7),
                     link::nd_hop_limit, fmt::join(extensions, " or "));
}

/// The kernel strips one VLAN tag before filtering, but not on every device, and never a second one.
std::string ethernet_filter(bool with_neighbor_discovery) {
  const auto either = [](size_t offset, uint16_t a, uint16_t b) {
    return fmt::format("(ether[{0}:2] = {1} or ether[{0}:2] = {2})", offset, a, b);
  };
  const auto wanted_at = [&](size_t offset) {
    const std::string v2x = either(offset, link::ethertype_geonetworking, link::ethertype_wsmp);
    return with_neighbor_discovery ? fmt::format("({} or {})", v2x, neighbor_discovery_filter(offset)) : v2x;
  };
  const auto tag_at = [&](size_t offset) {
    return either(offset, link::ethertype_vlan, link::ethertype_service_vlan);
  };
  return fmt::format("{} or ({} and ({} or ({} and {})))", wanted_at(12), tag_at(12), wanted_at(16),
                     tag_at(16), wanted_at(20));
}

link::Framing framing_of(pcap_t* handle) { return link::framing_of_link_type(pcap_datalink(handle)); }

/// libpcap cannot find an EtherType in 802.11 without SNAP, so there all data frames go to the parser.
std::string capture_filter(link::Framing framing, bool with_neighbor_discovery) {
  if (framing == link::Framing::ethernet) return ethernet_filter(with_neighbor_discovery);
  return framing == link::Framing::radiotap || framing == link::Framing::ieee802_11 ? "type data" : "";
}

/// Returns false if the filter cannot be compiled, or `install` fails.
template <class Install>
bool set_filter(pcap_t* handle, bool with_neighbor_discovery, const Install& install) {
  bpf_program program{};
  const std::string filter = capture_filter(framing_of(handle), with_neighbor_discovery);
  const bool is_set = pcap_compile(handle, &program, filter.c_str(), 1, PCAP_NETMASK_UNKNOWN) == 0 &&
                      install(handle, &program) == 0;
  pcap_freecode(&program);
  return is_set;
}

/// Sets the filter in the kernel directly, because pcap_setfilter() drops all frames for a moment.
int swap_filter(pcap_t* handle, bpf_program* program) {
  // This struct is the kernel's sock_fprog, whose header conflicts with libpcap's.
  const struct {
    unsigned short length;
    bpf_insn* instructions;
  } filter{static_cast<unsigned short>(program->bf_len), program->bf_insns};
  return setsockopt(pcap_fileno(handle), SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter);
}

PcapHandle open_capture(const std::string& name, unsigned mtu, const SourceContext& capture,
                        bool with_neighbor_discovery) {
  PcapHandle handle = open_interface(name, "capture on", [&](pcap_t* settings) {
    // Immediate mode adds no delay, but gives every frame a slot of the snapshot length.
    constexpr size_t largest_802_11_payload = 2304;
    constexpr size_t room_for_headers = 256;
    const size_t snapshot = std::max<size_t>(mtu, largest_802_11_payload) + room_for_headers;
    pcap_set_immediate_mode(settings, 1);
    pcap_set_snaplen(settings, static_cast<int>(std::min(snapshot, limits::frame_bytes)));
    pcap_set_buffer_size(settings, static_cast<int>(capture.capture_buffer_bytes));
    pcap_set_promisc(settings, capture.promiscuous ? 1 : 0);
  });
  const link::Framing framing = framing_of(handle.get());
  if (framing == link::Framing::unknown) {
    throw Error(fmt::format("cannot capture on {}: its link type is {}, which is not handled", name,
                            link_type_name(handle.get())));
  }
  // libpcap skips outgoing frames only after they have taken room in the ring. An "inbound" filter would not
  // do: libpcap runs a new filter itself on the first frame, cannot evaluate that word, and drops the frame.
  const int yes = 1;
  setsockopt(pcap_fileno(handle.get()), SOL_PACKET, PACKET_IGNORE_OUTGOING, &yes, sizeof yes);
  std::array<char, PCAP_ERRBUF_SIZE> reason{};
  // libpcap's own copy of the filter must pass all that a later swap_filter() may let through.
  const bool ready = set_filter(handle.get(), true, pcap_setfilter) &&
                     (with_neighbor_discovery || framing != link::Framing::ethernet ||
                      set_filter(handle.get(), false, swap_filter)) &&
                     pcap_setdirection(handle.get(), PCAP_D_IN) == 0 &&
                     pcap_setnonblock(handle.get(), 1, reason.data()) == 0;
  if (!ready) throw Error(fmt::format("cannot capture on {}: {}", name, pcap_geterr(handle.get())));
  return handle;
}

class InterfaceSource final : public Source {
 public:
  InterfaceSource(const std::string& name, const SourceContext& context)
      : name_(name),
        capture_(context),
        links_(context.links()),
        pipeline_(context.pipeline),
        id_(pipeline_.add_source(name)),
        change_(context.loop, [this](std::future<PcapHandle> opened) { finish_change(std::move(opened)); }) {
    const std::optional<LinkState> link = links_.state_of(name_);
    if (!link || !link->up) {
      log::warning(fmt::format("interface {} {}; capture starts when it is up", name_,
                               link ? "is down" : "does not exist"));
    } else if (context.is_starting) {
      link_ = *link;
      takes_send_ = pipeline_.takes(id_, link::Envelope::neighbor_discovery);
      adopt(open_capture(name_, link->mtu, capture_, takes_send_));
    }
  }

  void refresh() override {
    count_drops();
    if (change_.is_running()) return;
    has_failed_ = false;
    try {
      follow_send_switch();
      follow_link();
    } catch (const std::exception& error) {
      report(error.what());
    }
  }

  bool is_open() const override { return frame_watch_.has_value(); }

  bool needs_refresh() const override { return has_failed_; }

  bool read() override {
    constexpr int frames_per_turn = 256;
    const Clocks now;
    for (int count = 0; count < frames_per_turn && frame_watch_; ++count) {
      pcap_pkthdr* header = nullptr;
      const u_char* bytes = nullptr;
      const int status = pcap_next_ex(handle_.get(), &header, &bytes);
      if (status < 0) {
        frame_watch_.reset();
        has_failed_ = true;
      }
      if (status != 1) return false;
      const std::string damage =
          capture_damage(link::link_type_of(framing_).value(), header->caplen, header->len);
      link::Frame frame{
          .source = id_, .framing = framing_, .bytes = {bytes, header->caplen}, .damage = damage};
      stamp(frame, from_unix(header->ts.tv_sec, header->ts.tv_usec), now);
      pipeline_.receive(frame);
    }
    return is_open();
  }

  std::shared_ptr<void> close() override {
    frame_watch_.reset();
    return std::move(handle_);
  }

 private:
  void follow_send_switch() {
    const bool wanted = pipeline_.takes(id_, link::Envelope::neighbor_discovery);
    if (handle_ && wanted != takes_send_ && framing_ == link::Framing::ethernet &&
        !set_filter(handle_.get(), wanted, swap_filter))
      throw_errno("cannot change its filter");
    takes_send_ = wanted;
  }

  /// Reopens the capture if needed. A handle survives its link going down and up, but not the link's removal,
  /// and its link type and snapshot length are fixed.
  void follow_link() {
    // The query can block on a kernel lock, so a running capture makes it only after a link has changed.
    if (frame_watch_ && changes_seen_ == links_.changes()) return;
    const std::optional<LinkState> link = links_.state_of(name_);
    changes_seen_ = links_.changes();
    const bool replaced =
        !link || link->index != link_.index || link->type != link_.type || link->mtu > link_.mtu;
    const bool lost = handle_ && (replaced || !frame_watch_);
    const bool wanted = link && link->up && (lost || !handle_);
    if (!lost && !wanted) return;
    if (lost) report(!link ? "it has gone" : replaced ? "it has changed" : pcap_geterr(handle_.get()));
    frame_watch_.reset();
    link_ = link.value_or(LinkState{});
    // Opening and closing a capture each wait tens of milliseconds in the kernel, so another thread does it.
    change_.start([this, old = std::move(handle_), wanted, link, with_send = takes_send_]() mutable {
      old.reset();
      return wanted ? open_capture(name_, link->mtu, capture_, with_send) : nullptr;
    });
  }

  /// After a failure, the next refresh() tries again.
  void finish_change(std::future<PcapHandle> change) {
    try {
      if (PcapHandle opened = change.get()) adopt(std::move(opened));
      follow_link();  // The link may have changed again in the meantime.
    } catch (const std::exception& error) {
      report(error.what());
    }
  }

  void adopt(PcapHandle opened) {
    frame_watch_.emplace(capture_.loop, pcap_get_selectable_fd(opened.get()),
                         [this](uint32_t) { take_turn(); });
    framing_ = framing_of(opened.get());
    handle_ = std::move(opened);
    reported_drops_ = 0;
    started_log_.write(log::Level::info, [&] { return "capturing on " + name_; });
  }

  /// libpcap's totals are 32 bits wide, and the difference is right across a wrap.
  void count_drops() {
    pcap_stat totals{};
    if (!handle_ || pcap_stats(handle_.get(), &totals) != 0) return;
    pipeline_.count_kernel_drops(id_, totals.ps_drop - std::exchange(reported_drops_, totals.ps_drop));
  }

  void report(std::string_view problem) {
    has_failed_ = true;
    problem_log_.write(log::Level::warning,
                       [&] { return fmt::format("no capture on {}: {}", name_, problem); });
  }

  const std::string name_;
  const SourceContext capture_;
  LinkWatch& links_;
  pipeline::Pipeline& pipeline_;
  pipeline::SourceId id_;
  log::RateLimited started_log_;
  log::RateLimited problem_log_;

  PcapHandle handle_;
  std::optional<EventLoop::Watch> frame_watch_;  // If absent, handle_ is closed or has failed.
  link::Framing framing_ = link::Framing::unknown;
  bool takes_send_ = false;
  bool has_failed_ = false;
  LinkState link_{};
  uint64_t changes_seen_ = 0;
  u_int reported_drops_ = 0;

  BackgroundTask<PcapHandle> change_;
};

}  // namespace

void prepare_interfaces(const std::vector<std::string>& names, const InputPlan& in_force, InputPlan& plan) {
  // A missing privilege is reported even if the interface is not there yet.
  if (!names.empty() && !in_force.by_name.contains(names[0]) &&
      !FileDescriptor(socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0))) {
    if (errno == EPERM || errno == EACCES) throw Error(missing_privilege("capture on " + names[0]));
    throw_errno("cannot open a packet socket for " + names[0]);
  }
  for (const std::string& name : names)
    plan.by_name[name].open = [name](const SourceContext& context) {
      return std::make_unique<InterfaceSource>(name, context);
    };
}

}  // namespace v2xauth::io
