#pragma once

#include "io/addresses.hpp"
#include "io/log.hpp"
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
  struct Target {
    ForwardSetting setting;
    UdpSender sender;

    bool takes(uint64_t psid) const {
      return setting.psids.empty() || std::ranges::count(setting.psids, psid) > 0;
    }
  };

  /// Opens the sockets, or throws Error. Any thread may call it.
  static std::vector<Target> open(const std::vector<ForwardSetting>& settings);
  /// Replaces the current targets. An address that stays keeps its counts.
  void adopt(std::vector<Target> targets);

  void consume(const scheme::Record& record, SteadyTime deadline) override;
  bool wants(link::ServiceId service) const override;

  const pipeline::ByName<Counts>& counts() const { return counts_; }

 private:
  std::vector<Target> targets_;
  pipeline::ByName<Counts> counts_;
  log::RateLimited failure_log_;
};

}  // namespace v2xauth::io
