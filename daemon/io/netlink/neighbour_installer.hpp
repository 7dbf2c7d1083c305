#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "io/log.hpp"
#include "io/netlink/neighbour_table.hpp"
#include "pipeline/pipeline.hpp"

namespace v2xauth::io {

/// Installs the addresses that verified SEND messages prove in the kernel's neighbour table. An entry is
/// removed when no message has confirmed it for `lifetime`, or on destruction. Netlink calls can block, so a
/// separate thread makes them.
class NeighbourInstaller final : public pipeline::Sink {
 public:
  /// Throws Error without CAP_NET_ADMIN.
  NeighbourInstaller(std::vector<std::string> interfaces, Microseconds lifetime);

  void consume(const scheme::Record& record, SteadyTime deadline) override;
  bool wants(link::ServiceId service) const override { return !service.psid; }

 private:
  /// An index into interfaces_, and the neighbour's address.
  using Key = std::pair<size_t, Ipv6Address>;
  struct Installed {
    Binding binding;
    SteadyTime lapses;
  };

  void work(const std::stop_token& stop);
  void install(const Key& key, Binding binding);
  void remove_lapsed(SteadyTime now);
  template <class Change>
  void try_to(const Change& change);

  const std::vector<std::string> interfaces_;
  const Microseconds lifetime_;

  // Once the thread runs, only it uses the next three members.
  NeighbourTable table_;
  std::map<Key, Installed> installed_;
  log::RateLimited problem_log_;

  std::mutex mutex_;
  std::condition_variable_any wake_;
  /// The latest binding for each address that the thread has yet to install.
  std::map<Key, Binding> waiting_;
  std::jthread thread_;
};

}  // namespace v2xauth::io
