#include "io/input/inputs.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "io/addresses.hpp"
#include "io/log.hpp"

namespace v2xauth::io {

// These functions are defined in interface_source.cpp and udp_source.cpp.
void prepare_interfaces(const std::vector<std::string>& names, const InputPlan& in_force, InputPlan& plan);
void prepare_udp(const std::vector<std::string>& addresses, const InputPlan& in_force, InputPlan& plan);

std::span<const InputKind> input_kinds() {
  static const auto kinds = std::to_array<InputKind>({
      {"interfaces", "--interface", "NAME", "Capture GeoNetworking, WSMP and Neighbor Discovery here", "",
       [](const std::string& name) { check_interface_name(name); }, prepare_interfaces},
      {"udp", "--udp", "ADDRESS:PORT", "Receive signed packets, WSMP, GeoNetworking or Ethernet in datagrams",
       "udp:", [](const std::string& address) { udp_input(address); }, prepare_udp},
  });
  return kinds;
}

InputAddresses no_inputs() {
  InputAddresses inputs;
  for (const InputKind& kind : input_kinds()) inputs[kind.setting] = {};
  return inputs;
}

std::vector<std::string> names_of(const InputAddresses& inputs) {
  std::vector<std::string> names;
  for (const InputKind& kind : input_kinds()) {
    for (const std::string& address : inputs.at(kind.setting)) names.push_back(kind.prefix + address);
  }
  return names;
}

Inputs::Inputs(SourceContext context) : context_(std::move(context)) {
  context_.links = [this]() -> LinkWatch& {
    return links_ ? *links_ : links_.emplace(context_.loop, [this] { refresh(); });
  };
}

InputPlan Inputs::prepare(const InputAddresses& addresses) const {
  InputPlan plan;
  for (const InputKind& kind : input_kinds()) kind.prepare(addresses.at(kind.setting), plan_, plan);
  std::set<std::string> all = ever_named_;
  for (const auto& [name, input] : plan.by_name) all.insert(name);
  if (all.size() > limits::sources)
    throw Error(
        fmt::format("the daemon would have had over {} inputs; that takes a restart", limits::sources));
  return plan;
}

void Inputs::apply(InputPlan plan) {
  close_all_but(plan);
  plan_ = std::move(plan);
  for (const auto& [name, input] : plan_.by_name) {
    ever_named_.insert(name);
    try {
      if (!sources_.contains(name)) sources_.emplace(name, input.open(context_));
    } catch (const Error& error) {
      if (context_.is_starting) throw;
      log::error(fmt::format("nothing is read from {} until the next reload: {}", name, error.what()));
    }
  }
  context_.is_starting = false;
  refresh();
}

void Inputs::close_all_but(const InputPlan& staying) {
  // The limit empties a buffer of the default size, and still ends the loop under a flood.
  constexpr size_t most_turns = 256;
  std::vector<std::shared_ptr<void>> handles;
  for (auto entry = sources_.begin(); entry != sources_.end();) {
    const auto current = entry++;
    if (staying.by_name.contains(current->first)) continue;
    Source& source = *current->second;
    for (size_t turn = 0; turn < most_turns && source.read(); ++turn) context_.pipeline.drain();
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
