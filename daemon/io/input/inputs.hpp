#pragma once

#include <future>
#include <set>

#include "io/input/interface_source.hpp"
#include "io/input/udp_source.hpp"

namespace v2xauth::io {

/// The daemon's live sources. When the set changes, those that stay are not touched.
class Inputs {
 public:
  struct Udp {
    std::shared_ptr<UdpSocket> socket;
    link::Framing framing;
  };
  struct Plan {
    std::vector<std::string> interfaces;
    /// By the address as it is given.
    std::map<std::string, Udp> udp;
    std::vector<std::string> warnings;
  };

  Inputs(CaptureSettings capture, EventLoop& loop, pipeline::Pipeline& pipeline)
      : capture_(capture), loop_(loop), pipeline_(pipeline) {}

  /// Does what can fail or wait, and throws Error. Another thread may call it, though not during apply().
  Plan prepare(const std::vector<std::string>& interfaces, const std::vector<std::string>& udp) const;
  /// The first time, it opens interfaces at once, and throws Error if it cannot.
  void apply(Plan plan);
  /// Hands the pipeline what the kernel holds, and stops reading. It may be called during prepare().
  void close() { close_all_but({}); }

  void refresh();
  const std::map<std::string, std::unique_ptr<Source>>& by_name() const { return sources_; }

 private:
  std::shared_ptr<UdpSocket> socket_to_take_over(const std::string& address,
                                                 const std::vector<std::string>& staying) const;
  void open_or_keep_old(const std::string& address, const std::vector<std::string>& staying,
                        Plan& plan) const;
  void close_all_but(const std::set<std::string>& staying);

  CaptureSettings capture_;
  EventLoop& loop_;
  pipeline::Pipeline& pipeline_;
  Plan plan_;
  /// Those that have gone keep their counters.
  std::set<std::string> ever_named_;
  std::optional<LinkWatch> links_;
  std::map<std::string, std::unique_ptr<Source>> sources_;
  std::future<void> freeing_;
};

}  // namespace v2xauth::io
