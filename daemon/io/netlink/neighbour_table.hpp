#pragma once

#include "base/ipv6.hpp"
#include "io/netlink/netlink.hpp"

namespace v2xauth::io {

struct Binding {
  int interface_index = 0;
  Ipv6Address address{};
  std::array<uint8_t, 6> link_layer_address{};
  bool is_router = false;

  bool operator==(const Binding&) const = default;
};

/// Our entries in the kernel's table of IPv6 neighbours. They are permanent, so that no unsigned message can
/// change them, and carry a protocol number of their own. Every call throws Error if the kernel refuses.
class NeighbourTable {
 public:
  static constexpr uint8_t protocol = 148;

  /// Throws Error without CAP_NET_ADMIN.
  NeighbourTable();

  /// Replaces an entry that the kernel has learned, but not a static one that someone else has set. `earlier`
  /// is the binding last installed for this address. Returns whether the entry is now ours.
  bool install(const Binding& binding, const std::optional<Binding>& earlier);
  /// Removes the entry, unless someone else has changed it.
  void remove(const Binding& binding);
  /// Removes the entries that a killed daemon left on this interface.
  void remove_leftovers(int interface_index);

 private:
  struct Entry {
    Binding binding;
    bool is_fixed = false;
    bool has_our_protocol = false;

    /// Compares the MAC too, because the kernel keeps the protocol number when an operator replaces an entry.
    bool is(const Binding& ours) const {
      return has_our_protocol && binding.link_layer_address == ours.link_layer_address;
    }
  };

  /// Returns libnl's status. Entries in the answer are added to `entries`.
  int exchange(int command, int flags, const Binding* subject, std::vector<Entry>* entries = nullptr);
  std::optional<Entry> find(const Binding& binding);

  netlink::Socket socket_ = netlink::connect_to_routing();
};

}  // namespace v2xauth::io
