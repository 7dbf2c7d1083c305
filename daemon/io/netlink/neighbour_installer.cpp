#include "io/netlink/neighbour_installer.hpp"

#include <net/if.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace v2xauth::io {
namespace {

int index_of_interface(const std::string& name) { return static_cast<int>(if_nametoindex(name.c_str())); }

/// Returns the entry limit. Anyone can make up hosts, so routers get extra room.
size_t most_beside(const Binding& binding) {
  return limits::installed_neighbours + (binding.is_router ? limits::heard_router_certificates : 0);
}

}  // namespace

NeighbourInstaller::NeighbourInstaller(std::vector<std::string> interfaces, Microseconds lifetime)
    : interfaces_(std::move(interfaces)), lifetime_(lifetime) {
  for (const std::string& name : interfaces_) table_.remove_leftovers(index_of_interface(name));
  thread_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
}

/// Skips routers proven only by certificate, which does not cover their address, and frames of other VLANs.
void NeighbourInstaller::consume(const scheme::Record& record, SteadyTime /*deadline*/) {
  if (record.outcome != Outcome::verified || record.proves != scheme::Proof::address ||
      record.neighbor->has_vlan_tag)
    return;
  const scheme::NeighborFacts& facts = *record.neighbor;
  Binding binding{.address = facts.address, .is_router = facts.is_router_advertisement};
  const bool is_unicast_mac = facts.link_layer_address.size() == binding.link_layer_address.size() &&
                              facts.link_layer_address[0] % 2 == 0;
  const auto interface = std::ranges::find(interfaces_, record.origin, printable);
  if (!is_unicast_mac || interface == interfaces_.end()) return;
  std::ranges::copy(facts.link_layer_address, binding.link_layer_address.begin());

  const Key key(interface - interfaces_.begin(), facts.address);
  const std::scoped_lock lock(mutex_);
  if (waiting_.size() >= most_beside(binding) && !waiting_.contains(key)) return;
  Binding& waiting = waiting_[key];
  binding.is_router = binding.is_router || waiting.is_router;
  waiting = binding;
  wake_.notify_one();
}

template <class Change>
void NeighbourInstaller::try_to(const Change& change) {
  try {
    change();
  } catch (const std::exception& error) {
    problem_log_.write(log::Level::warning, [&] { return std::string(error.what()); });
  }
}

void NeighbourInstaller::work(const std::stop_token& stop) {
  for (SteadyTime next_review = steady_now();;) {
    std::map<Key, Binding> heard;
    {
      std::unique_lock lock(mutex_);
      wake_.wait_until(lock, stop, next_review, [this] { return !waiting_.empty(); });
      if (stop.stop_requested()) break;
      heard.swap(waiting_);
    }
    for (const auto& entry : heard) try_to([&] { install(entry.first, entry.second); });
    if (const SteadyTime now = steady_now(); now >= next_review) {
      remove_lapsed(now);
      next_review = now + std::min<Microseconds>(lifetime_, std::chrono::seconds(1));
    }
  }
  remove_lapsed(SteadyTime::max());
}

/// Installs the entry even if it has not changed, because a link that goes down loses its entries.
void NeighbourInstaller::install(const Key& key, Binding binding) {
  binding.interface_index = index_of_interface(interfaces_[key.first]);
  const auto earlier = installed_.find(key);
  const bool is_new = earlier == installed_.end();
  if (is_new && installed_.size() >= most_beside(binding))
    throw Error("a neighbour is not installed, since " + std::to_string(installed_.size()) + " are already");
  if (table_.install(binding, is_new ? std::nullopt : std::optional(earlier->second.binding))) {
    installed_[key] = {binding, steady_now() + lifetime_};
  } else {
    installed_.erase(key);
  }
}

/// An entry that cannot be removed is tried again at the next review.
void NeighbourInstaller::remove_lapsed(SteadyTime now) {
  for (auto entry = installed_.begin(); entry != installed_.end();) {
    const auto current = entry++;
    if (current->second.lapses > now) continue;
    try_to([&] {
      table_.remove(current->second.binding);
      installed_.erase(current);
    });
  }
}

}  // namespace v2xauth::io
