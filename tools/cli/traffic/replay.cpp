#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "io/file/frame_file.hpp"
#include "io/log.hpp"
#include "io/output/statistics_forms.hpp"
#include "io/socket/daemon_client.hpp"
#include "tools/cli/common/commands.hpp"
#include "tools/cli/common/output.hpp"
#include "tools/cli/common/stop_signal.hpp"
#include "tools/cli/traffic/transmitter.hpp"
#include "tools/traffic/corridor.hpp"
#include "tools/traffic/packet_length.hpp"
#include "tools/traffic/test_pki.hpp"

namespace v2xauth::cli {
namespace {

using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

/// Frames a second for hex text, which has no timestamps.
constexpr double default_rate = 1000;
constexpr Seconds longest_silent_wait = 10s;
/// By default, a frame that spends longer on its way through the kernel has expired.
constexpr Seconds time_to_be_heard = 100ms;

size_t senders_in(const ReplayOptions& options) {
  constexpr size_t units_of_a_corridor = 40;
  return options.senders == 0 && options.corridor_seconds ? units_of_a_corridor : options.senders;
}

/// Sends frames on a schedule. Times count from the start, so a late frame does not delay the rest.
class Sender {
 public:
  explicit Sender(const ReplayOptions& options)
      : transmit_(options.udp.empty() ? interface_transmitter(options.interface)
                                      : udp_transmitter(options.udp, senders_in(options))) {}

  void send_file(io::FrameFile& file, std::optional<double> rate) {
    if (!rate && !file.has_times()) rate = default_rate;
    std::optional<WallTime> first_time;
    while (const std::optional<link::Frame> frame = file.next()) {
      if (!first_time) first_time = frame->received;
      const Seconds due = rate              ? turn_at(*rate)
                          : frame->received ? Seconds(*frame->received - *first_time)
                                            : Seconds();
      if (!rate && due - elapsed() > longest_silent_wait) {
        io::log::warning(
            fmt::format("the capture's next frame comes in {:.0f} s; give --rate to leave out such gaps",
                        (due - elapsed()).count()));
      }
      if (!wait_until(due)) return;
      send(*frame);
    }
  }

  void send_fresh(traffic::Road& road, double rate) {
    WallTime time;
    while (road.has_next() && wait_until(turn_at(rate))) {
      time = std::max(time, wall_now());
      const Bytes ethernet = road.next(time).ethernet;
      send({.framing = link::Framing::ethernet, .bytes = ethernet});
    }
  }

  void send_corridor(traffic::Corridor& corridor, size_t units, Seconds length) {
    const auto from_unit = [&](size_t unit, ByteView datagram) {
      send({.bytes = datagram, .sender = Endpoint{unit_address(unit)}});
    };
    for (uint64_t turn = 0;; ++turn) {
      const Seconds due = Seconds(traffic::Corridor::round) * turn / units;
      if (due >= length || !wait_until(due)) return;
      corridor.take_turn(1 + turn % units, turn / units, wall_now(), from_unit);
    }
  }

  uint64_t transmitted() const { return transmitted_; }
  uint64_t skipped() const { return skipped_; }
  Seconds elapsed() const { return steady_now() - start_; }

 private:
  /// A rate of 0 is as fast as possible.
  Seconds turn_at(double rate) const {
    return Seconds(rate > 0 ? static_cast<double>(transmitted_) / rate : 0);
  }

  /// Returns false if the user has stopped the replay.
  bool wait_until(Seconds offset) const {
    while (!stop_ && elapsed() < offset) {
      std::this_thread::sleep_for(std::min<Seconds>(offset - elapsed(), 100ms));
    }
    return !stop_;
  }

  void send(const link::Frame& frame) { ++(transmit_(frame) ? transmitted_ : skipped_); }

  Transmitter transmit_;
  StopSignal stop_;
  SteadyTime start_ = steady_now();
  uint64_t transmitted_ = 0;
  uint64_t skipped_ = 0;
};

/// Counts what a daemon verifies from now on, whoever sent it.
class VerifiedCounter {
 public:
  explicit VerifiedCounter(const std::string& socket)
      : daemon_(socket, io::DaemonClient::start_up_patience), before_(daemon_.statistics().total()) {}

  /// Waits until the daemon has settled `transmitted` frames and all else that it has received by now, or has
  /// settled none for a second. Counting alone would let other senders' frames stand in for ours.
  uint64_t verified_of(uint64_t transmitted) {
    const auto heard = [](const v1::Counters& c) { return c.received() + c.kernel_drops(); };
    const auto settled = [&](const v1::Counters& c) { return heard(c) - c.in_flight(); };
    std::this_thread::sleep_for(time_to_be_heard);
    v1::Counters now = daemon_.statistics().total();
    const uint64_t awaited = std::max(heard(before_) + transmitted, heard(now));
    for (SteadyTime give_up = steady_now() + 1s; settled(now) < awaited && steady_now() < give_up;) {
      std::this_thread::sleep_for(10ms);
      const uint64_t settled_before = settled(now);
      now = daemon_.statistics().total();
      if (settled(now) != settled_before) give_up = steady_now() + 1s;
    }
    const std::string_view verified = name_of(Outcome::verified);
    return io::count_of(now, verified) - io::count_of(before_, verified);
  }

 private:
  io::DaemonClient daemon_;
  v1::Counters before_;
};

void report(const Sender& sender, std::optional<VerifiedCounter>& counter, bool as_json) {
  const uint64_t transmitted = sender.transmitted();
  const double seconds = sender.elapsed().count();
  nlohmann::ordered_json json = {
      {"transmitted", transmitted}, {"skipped", sender.skipped()}, {"seconds", seconds}};
  std::string text = fmt::format("Transmitted {} frames in {:.2f} s\n", transmitted, seconds);
  if (sender.skipped() > 0) {
    text += fmt::format("Skipped {} that cannot be sent this way\n", sender.skipped());
  }
  if (counter && transmitted > 0) {
    const uint64_t verified = counter->verified_of(transmitted);
    const double ratio = static_cast<double>(verified) / static_cast<double>(transmitted);
    json["verified"] = verified;
    json["verification_ratio"] = ratio;
    text += fmt::format("Verified / transmitted: {} / {} = {:.2f}%\n", verified, transmitted, 100 * ratio);
  }
  print(as_json ? json.dump() + '\n' : text);
}

}  // namespace

int replay(const ReplayOptions& options) {
  if (options.file.empty() == options.live_directory.empty()) {
    throw Error("replay needs either FILE or --live DIR");
  }
  if (options.interface.empty() == options.udp.empty()) {
    throw Error("replay needs either --interface or --udp");
  }
  std::unique_ptr<io::FrameFile> file;
  std::optional<traffic::Road> road;
  std::optional<traffic::Corridor> corridor;
  if (options.live_directory.empty()) {
    file = io::open_frame_file(options.file, packet_length,
                               {.is_stopped = StopSignal::is_raised, .field = options.field});
  } else if (options.corridor_seconds) {
    corridor.emplace(traffic::TestPki::load_authority(options.live_directory), senders_in(options),
                     wall_now());
  } else {
    road = traffic::Road::from_directory(options.road, options.live_directory, wall_now(), true);
  }
  std::optional<VerifiedCounter> counter;
  if (!options.socket.empty()) counter.emplace(options.socket);

  Sender sender(options);
  try {
    if (corridor) {
      sender.send_corridor(*corridor, senders_in(options), Seconds(options.corridor_seconds.value()));
    } else if (road) {
      const double natural_rate =
          traffic::messages_per_vehicle_second * static_cast<double>(options.road.vehicles);
      sender.send_fresh(*road, options.rate.value_or(natural_rate));
    } else {
      sender.send_file(*file, options.rate);
    }
  } catch (const io::Interrupted&) {
    // End the same way as when the signal arrives between two frames.
    report(sender, counter, options.json);
    return 0;
  } catch (const Error&) {
    if (sender.transmitted() > 0) report(sender, counter, options.json);
    throw;
  }
  report(sender, counter, options.json);
  return 0;
}

}  // namespace v2xauth::cli
