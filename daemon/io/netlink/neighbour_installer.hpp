#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "io/log.hpp"
#include "io/netlink/neighbour_table.hpp"
#include "pipeline/pipeline.hpp"

namespace v2xauth::io {

/// Puts what verified SEND messages prove in the kernel's neighbour table, and takes it out again when no
/// message has confirmed it for a time, or when this ends. The kernel can keep a caller waiting, so that is
/// done on a thread of its own.
class NeighbourInstaller final : public pipeline::Sink {
 public:
  /// Throws Error without the privilege.
  NeighbourInstaller(std::vector<std::string> interfaces, Microseconds lifetime);

  void consume(const scheme::Record& record, SteadyTime deadline) override;
  bool wants(link::ServiceId service) const override { return !service.psid; }

 private:
  /// A place in interfaces_, and the address.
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

  // Only the thread uses these, once it runs.
  NeighbourTable table_;
  std::map<Key, Installed> installed_;
  log::RateLimited problem_log_;

  std::mutex mutex_;
  std::condition_variable_any wake_;
  /// The latest for each address.
  std::map<Key, Binding> waiting_;
  std::jthread thread_;
};

}  // namespace v2xauth::io
