#include "io/output/forwarder.hpp"

#include <system_error>

namespace v2xauth::io {

std::vector<Forwarder::Target> Forwarder::open(const std::vector<ForwardSetting>& settings) {
  std::vector<Target> targets;
  targets.reserve(settings.size());
  for (const ForwardSetting& setting : settings) targets.push_back({setting, UdpSender(setting.address)});
  return targets;
}

void Forwarder::adopt(std::vector<Target> targets) {
  targets_ = std::move(targets);
  pipeline::ByName<Counts> kept;
  for (const Target& target : targets_) kept[target.setting.address] = counts_[target.setting.address];
  counts_ = std::move(kept);
}

void Forwarder::consume(const scheme::Record& record, SteadyTime deadline) {
  if (record.outcome != Outcome::verified || !record.psid) return;
  for (const Target& target : targets_) {
    if (!target.takes(*record.psid)) continue;
    const ByteView bytes =
        target.setting.sends_original ? record.signed_bytes : record.payload.value_or(ByteView());
    const bool is_late = steady_now() > deadline;
    const bool is_sent = !is_late && target.sender.send(bytes);
    const int error = is_late ? ETIMEDOUT : errno;
    Counts& counts = counts_[target.setting.address];
    ++(is_sent ? counts.sent : counts.failed);
    if (is_sent) continue;
    failure_log_.write(log::Level::warning, [&] {
      return "cannot forward to " + target.setting.address + ": " + std::generic_category().message(error);
    });
  }
}

bool Forwarder::wants(link::ServiceId service) const {
  return service.psid &&
         std::ranges::any_of(targets_, [&](const Target& target) { return target.takes(*service.psid); });
}

}  // namespace v2xauth::io
