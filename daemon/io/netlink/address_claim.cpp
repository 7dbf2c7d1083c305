#include "io/netlink/address_claim.hpp"

#include <linux/if.h>
#include <netlink/route/addr.h>
#include <netlink/route/link.h>

#include <fstream>
#include <thread>

#include "base/error.hpp"
#include "base/handle.hpp"
#include "base/time.hpp"
#include "io/addresses.hpp"
#include "io/netlink/netlink.hpp"

namespace v2xauth::io {
namespace {

using namespace std::chrono_literals;

/// With the kernel's defaults, duplicate address detection takes two seconds at most.
constexpr std::chrono::seconds longest_detection = 60s;

int ipv6_setting(const std::string& interface, const std::string& name) {
  int value = 0;
  std::ifstream("/proc/sys/net/ipv6/conf/" + interface + '/' + name) >> value;
  return value;
}

class InterfaceAddress {
 public:
  InterfaceAddress(const std::string& interface, const Ipv6Address& address)
      : local_(nl_addr_build(AF_INET6, address.data(), address.size())), request_(rtnl_addr_alloc()) {
    if (!local_ || !request_) throw std::bad_alloc();
    rtnl_link* found = nullptr;
    const int status = rtnl_link_get_kernel(socket_.get(), 0, interface.c_str(), &found);
    if (status == -NLE_NODEV || status == -NLE_OBJ_NOTFOUND)
      throw Error("there is no interface " + interface);
    netlink::check(status, "look up an interface");
    const Handle<rtnl_link, rtnl_link_put> link(found);
    const unsigned link_flags = rtnl_link_get_flags(found);
    if ((link_flags & IFF_LOWER_UP) == 0)
      throw Error(interface + " is down or has no carrier, so it cannot detect duplicates");
    if (ipv6_setting(interface, "disable_ipv6") != 0) throw Error("IPv6 is switched off on " + interface);
    detects_duplicates_ =
        (link_flags & (IFF_NOARP | IFF_LOOPBACK)) == 0 && ipv6_setting(interface, "dad_transmits") > 0 &&
        std::max(ipv6_setting(interface, "accept_dad"), ipv6_setting("all", "accept_dad")) > 0;
    nl_addr_set_prefixlen(local_.get(), 64);
    rtnl_addr_set_ifindex(request_.get(), rtnl_link_get_ifindex(found));
    netlink::check(rtnl_addr_set_local(request_.get(), local_.get()), "describe an address");
  }

  bool detects_duplicates() const { return detects_duplicates_; }

  /// Returns false if the interface already has the address.
  bool add() {
    const int status = rtnl_addr_add(socket_.get(), request_.get(), NLM_F_EXCL);
    if (status != -NLE_EXIST) netlink::check(status, "add the address");
    return status >= 0;
  }

  void remove() {
    const int status = rtnl_addr_delete(socket_.get(), request_.get(), 0);
    if (status != -NLE_NOADDR && status != -NLE_NODEV) netlink::check(status, "remove the address again");
  }

  unsigned flags() {
    nl_cache* all = nullptr;
    netlink::check(rtnl_addr_alloc_cache(socket_.get(), &all), "list the addresses");
    const Handle<nl_cache, nl_cache_free> cache(all);
    const Handle<rtnl_addr, rtnl_addr_put> found(
        rtnl_addr_get(all, rtnl_addr_get_ifindex(request_.get()), local_.get()));
    if (!found) throw Error("the address has left the interface, or is on it with another prefix length");
    return rtnl_addr_get_flags(found.get());
  }

 private:
  netlink::Socket socket_ = netlink::connect_to_routing();
  Handle<nl_addr, nl_addr_put> local_;
  Handle<rtnl_addr, rtnl_addr_put> request_;
  bool detects_duplicates_ = false;
};

Claim await_detection(InterfaceAddress& address, const std::function<bool()>& is_interrupted) {
  for (const SteadyTime give_up = steady_now() + longest_detection; steady_now() < give_up;
       std::this_thread::sleep_for(20ms)) {
    if (is_interrupted()) throw Error("interrupted before duplicate address detection ended");
    const unsigned flags = address.flags();
    if ((flags & IFA_F_DADFAILED) != 0) return Claim::duplicate;
    if ((flags & IFA_F_TENTATIVE) == 0)
      return address.detects_duplicates() ? Claim::unique : Claim::unchecked;
  }
  throw Error("duplicate address detection did not end; has the link gone down?");
}

}  // namespace

Claim claim_address(const std::string& interface, const Ipv6Address& address,
                    const std::function<bool()>& is_interrupted) {
  check_interface_name(interface);
  InterfaceAddress wanted(interface, address);
  const bool is_new = wanted.add();
  try {
    const Claim claim = await_detection(wanted, is_interrupted);
    if (claim == Claim::duplicate && is_new) wanted.remove();
    return claim;
  } catch (const Error&) {
    if (is_new) wanted.remove();
    throw;
  }
}

}  // namespace v2xauth::io
