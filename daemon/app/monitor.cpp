#include "app/monitor.hpp"

#include "base/text.hpp"
#include "io/socket/protobuf_forms.hpp"

namespace v2xauth::app {
namespace {

void write_period(const pipeline::Period& period, v1::Period& message) {
  message.set_seconds(in_seconds(period.length));
  *message.mutable_counters() = io::to_protobuf(period.counters);
}

}  // namespace

Monitor::Monitor(Engine& engine) : engine_(engine), senders_(engine.pipeline().senders(), engine.journal()) {
  engine_.pipeline().add_sink(observations_);
}

SteadyTime Monitor::review(SteadyTime now) {
  constexpr std::chrono::seconds second{1};
  const pipeline::Counters& total = engine_.pipeline().total();
  if (is_idle_) {
    history_.skip_idle_seconds(now);
    is_idle_ = !history_.is_behind(total);
  } else if (now >= history_.latest_mark() + second) {
    engine_.inputs().refresh();
    is_idle_ = !history_.is_behind(total);
    history_.mark(now, total);
    senders_due_ = now;
  }
  if (now >= senders_due_ || std::exchange(changes_seen_, engine_.changes()) != engine_.changes())
    senders_due_ = senders_.review(now, engine_.config().silent_after);
  return std::min(senders_due_, is_idle_ ? SteadyTime::max() : history_.latest_mark() + second);
}

v1::Counters Monitor::last_minute() const {
  return io::to_protobuf(history_.last_minute(steady_now(), engine_.pipeline().total()).counters);
}

v1::Statistics Monitor::statistics() {
  engine_.inputs().refresh();
  const SteadyTime now = senders_due_ = steady_now();
  review(now);
  const pipeline::Statistics counted = engine_.pipeline().statistics();
  v1::Statistics statistics = io::to_protobuf(counted);
  v1::Service& service = *statistics.mutable_service();
  service.set_start_time(io::to_protobuf(start_));
  service.set_queue_frames(engine_.pipeline().capacity());
  *service.mutable_latencies() = io::to_protobuf(counted.latencies, 1e6);
  for (const auto& [address, counts] : engine_.forwarder().counts()) {
    v1::Forwarded& forwarded = (*service.mutable_forwards())[printable(address)];
    forwarded.set_sent(counts.sent);
    forwarded.set_failed(counts.failed);
  }
  add_history(service);
  add_psids(service);
  add_inputs(service);
  add_trust(service);
  senders_.add_to(statistics, now);
  return statistics;
}

void Monitor::add_history(v1::Service& service) const {
  const std::vector<pipeline::Period> seconds = history_.seconds();
  write_period(seconds.empty() ? pipeline::Period() : seconds.back(), *service.mutable_last_second());
  write_period(history_.last_minute(steady_now(), engine_.pipeline().total()),
               *service.mutable_last_minute());
  for (const auto& [length, counters] : seconds) {
    v1::Second& second = *service.add_history();
    second.set_offered(counters.offered());
    second.set_verified(counters[Outcome::verified]);
    second.set_lost(counters.lost());
    second.set_latency_p99_seconds(static_cast<float>(in_seconds(counters.latency.quantile(0.99))));
  }
}

void Monitor::add_psids(v1::Service& service) const {
  for (const auto& [psid, outcomes] : observations_.by_psid())
    (*service.mutable_psids())[psid ? std::to_string(*psid) : "other"] = io::to_protobuf(outcomes);
}

void Monitor::add_inputs(v1::Service& service) const {
  for (const auto& [given_name, source] : engine_.inputs().by_name()) {
    const std::string name = printable(given_name);
    v1::Input& input = (*service.mutable_inputs())[name];
    input.set_is_open(source->is_open());
    const auto observed = observations_.by_source().find(name);
    if (observed == observations_.by_source().end()) continue;
    if (const auto time = observed->second.last_heard) input.set_last_heard(io::to_protobuf(*time));
    if (const auto time = observed->second.last_verified) input.set_last_verified(io::to_protobuf(*time));
    if (const auto skew = observed->second.clock_skew()) input.set_clock_skew_seconds(in_seconds(*skew));
  }
}

void Monitor::add_trust(v1::Service& service) const {
  constexpr size_t longest_name = 120;
  service.set_anchors(engine_.trust().anchor_count());
  for (const trust::Expiry& expiry : engine_.trust().findings().expiries) {
    if (service.expiries_size() == limits::reported_expiries) break;
    v1::Expiry& added = *service.add_expiries();
    added.set_kind(std::string(expiry.kind));
    added.set_name(printable(expiry.name.substr(0, longest_name)));
    added.set_time(io::to_protobuf(expiry.time));
  }
}

}  // namespace v2xauth::app
