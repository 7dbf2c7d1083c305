#include "io/input/inputs.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "io/addresses.hpp"
#include "io/log.hpp"

namespace v2xauth::io {
namespace {

std::string udp_name(const std::string& address) { return "udp:" + address; }

std::set<std::string> names_in(const Inputs::Plan& plan) {
  std::set<std::string> names(plan.interfaces.begin(), plan.interfaces.end());
  for (const auto& [address, udp] : plan.udp) names.insert(udp_name(address));
  return names;
}

}  // namespace

Inputs::Plan Inputs::prepare(const std::vector<std::string>& interfaces,
                             const std::vector<std::string>& udp) const {
  Plan plan{.interfaces = interfaces};
  if (plan_.interfaces.empty() && !interfaces.empty()) check_capture_privilege(interfaces[0]);
  std::set<std::shared_ptr<UdpSocket>> taken;
  for (const std::string& address : udp) {
    std::shared_ptr<UdpSocket> socket = socket_to_take_over(address, udp);
    if (socket && taken.insert(socket).second) {
      plan.udp[address] = {std::move(socket), udp_input(address).framing};
    } else {
      open_or_keep_old(address, udp, plan);
    }
  }
  std::set<std::string> all = names_in(plan);
  all.insert(ever_named_.begin(), ever_named_.end());
  if (all.size() > limits::sources)
    throw Error(
        fmt::format("the daemon would have had over {} inputs; that takes a restart", limits::sources));
  return plan;
}

/// Its own, or that of an input whose format alone changes.
std::shared_ptr<UdpSocket> Inputs::socket_to_take_over(const std::string& address,
                                                       const std::vector<std::string>& staying) const {
  if (const auto same = plan_.udp.find(address); same != plan_.udp.end()) return same->second.socket;
  const auto without_format = [](const std::string& text) { return text.substr(0, text.find('/')); };
  for (const auto& [old_address, udp] : plan_.udp) {
    if (without_format(old_address) == without_format(address) &&
        std::ranges::count(staying, old_address) == 0)
      return udp.socket;
  }
  return nullptr;
}

/// An old socket can hold the port against the one that is to replace it, and closing it first would lose
/// frames.
void Inputs::open_or_keep_old(const std::string& address, const std::vector<std::string>& staying,
                              Plan& plan) const {
  try {
    plan.udp.emplace(address, Udp{open_udp_socket(address), udp_input(address).framing});
  } catch (const AddressInUse& error) {
    const auto old = std::ranges::find_if(plan_.udp, [&](const auto& entry) {
      return udp_input(entry.first).address.overlaps(udp_input(address).address) &&
             std::ranges::count(staying, entry.first) == 0;
    });
    if (old == plan_.udp.end()) throw;
    plan.udp.insert(*old);
    plan.warnings.push_back(fmt::format("the change from {} takes a restart: {}", old->first, error.what()));
  }
}

void Inputs::apply(Plan plan) {
  const bool is_first = ever_named_.empty();
  const std::set<std::string> names = names_in(plan);
  close_all_but(names);
  ever_named_.insert(names.begin(), names.end());
  plan_ = std::move(plan);

  for (const auto& [address, udp] : plan_.udp) {
    const std::string name = udp_name(address);
    if (sources_.contains(name)) continue;
    sources_.emplace(name, make_udp_source(name, udp.socket, udp.framing, loop_, pipeline_));
    log::info("receiving on UDP " + address);
  }
  for (const std::string& name : plan_.interfaces) {
    try {
      // Links are watched before they are first looked at, so that no change falls between the two.
      LinkWatch& links = links_ ? *links_ : links_.emplace(loop_, [this] { refresh(); });
      if (!sources_.contains(name))
        sources_.emplace(name, make_interface_source(name, capture_, loop_, links, pipeline_, is_first));
    } catch (const Error& error) {
      if (is_first) throw;
      log::error(fmt::format("no capture on {} until the next reload: {}", name, error.what()));
    }
  }
  refresh();
}

void Inputs::close_all_but(const std::set<std::string>& staying) {
  // More than the default buffer holds, and yet an end under a flood.
  constexpr size_t most_turns = 256;
  std::vector<std::shared_ptr<void>> handles;
  for (auto entry = sources_.begin(); entry != sources_.end();) {
    const auto current = entry++;
    if (staying.contains(current->first)) continue;
    Source& source = *current->second;
    for (size_t turn = 0; turn < most_turns && source.read(); ++turn) pipeline_.drain();
    source.refresh();
    if (std::shared_ptr<void> handle = source.close()) handles.push_back(std::move(handle));
    sources_.erase(current);
  }
  if (!handles.empty()) freeing_ = std::async([slow = std::move(handles)]() mutable { slow.clear(); });
}

void Inputs::refresh() {
  for (const auto& [name, source] : sources_) source->refresh();
}

}  // namespace v2xauth::io
