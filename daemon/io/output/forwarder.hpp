#pragma once

#include "io/log.hpp"
#include "io/output/forward_setting.hpp"
#include "io/output/udp_sender.hpp"
#include "pipeline/pipeline.hpp"

namespace v2xauth::io {

/// Forwards verified V2X messages by UDP. Labelled ones are never sent, as a datagram cannot carry a label.
class Forwarder final : public pipeline::Sink {
 public:
  struct Counts {
    uint64_t sent = 0;
    uint64_t failed = 0;
  };
  /// One socket serves all forwards to an address, so that 40 units do not take 40 sockets.
  struct Destination {
    UdpSender udp;
    Counts counts;
    /// Datagrams that have left since counts() was last called. Those that bounce are taken off again.
    uint64_t unconfirmed = 0;
    /// Another host reports a closed port only about once a second, so all that is sent until then has
    /// failed.
    SteadyTime closed_until;
    log::RateLimited failure_log;
  };
  struct Plan {
    std::map<std::string, Destination> destinations;
    std::vector<std::pair<ForwardSetting, Destination*>> forwards;
  };

  /// Opens the sockets, or throws Error. Any thread may call it.
  static Plan open(const std::vector<ForwardSetting>& settings);
  /// Replaces the current forwards. An address that stays keeps its counts.
  void adopt(Plan plan);

  void consume(const scheme::Record& record, SteadyTime deadline) override;
  bool wants(link::ServiceId service) const override;
  bool wants_copies(uint64_t psid) const override;

  pipeline::ByName<Counts> counts();

 private:
  bool is_due(const scheme::Record& record, SteadyTime now);
  static void send(const ForwardSetting& forward, Destination& to, ByteView bytes,
                   const scheme::Record& record, SteadyTime deadline);
  static bool note_bounces(const std::string& address, Destination& to);
  static void log_failure(const std::string& address, Destination& to, int error);

  Plan plan_;
  bool has_copies_ = false;
  /// When each standing message from each sender was last passed on.
  LruMap<uint64_t, SteadyTime, SaltedHash> last_sent_{4 * limits::standing_messages};
  SaltedHash hash_;
};

}  // namespace v2xauth::io
