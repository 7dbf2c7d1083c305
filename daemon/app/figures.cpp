#include "app/monitor.hpp"

namespace v2xauth::app {

void add_figures(const Engine& engine, v1::Statistics& statistics) {
  const v1::Service& service = statistics.service();
  const v1::Clients& clients = statistics.clients();
  const auto row = [&]<class Value>(const char* json_pointer, const char* metric, const char* help,
                                    Value value, const char* result = "") {
    v1::Figure& figure = *statistics.add_figures();
    figure.set_json_pointer(json_pointer);
    figure.set_metric(metric);
    figure.set_help(help);
    figure.set_result(result);
    if constexpr (std::is_same_v<Value, bool>) {
      figure.set_flag(value);
    } else if constexpr (std::is_same_v<Value, double>) {
      figure.set_number(value);
    } else {
      figure.set_count(value);
    }
  };
  if (const v1::Counters& total = statistics.total(); total.has_verification_ratio()) {
    row("", "verification_ratio", "Verified / offered, since the start.", total.verification_ratio());
    row("", "in_time_ratio", "The share of offered that was not dropped, shed or expired, since the start.",
        total.in_time_ratio());
  }
  if (const v1::Counters& minute = service.last_minute().counters(); minute.has_verification_ratio()) {
    row("", "recent_verification_ratio", "Verified / offered, in the last minute.",
        minute.verification_ratio());
    row("", "recent_in_time_ratio",
        "The share of offered that was not dropped, shed or expired, in the last minute.",
        minute.in_time_ratio());
  }
  row("", "queue_frames", "Frames in flight.", statistics.total().in_flight());
  row("", "queue_capacity_frames", "The most frames that can be in flight.", engine.config().queue_frames);
  row("", "start_time_seconds", "When the daemon started.", static_cast<double>(service.start_time()) / 1e6);
  row("", "recordings_pass", "1 if the daemon runs on a clock under which a recording passes for fresh.",
      !statistics.clock().empty());
  row("/clients/connected", "connected_clients", "Clients of the socket.", clients.connected());
  row("/clients/subscribed", "subscribed_clients", "Clients that take records.", clients.subscribed());
  row("/clients/missed", "client_drops_total", "Records that clients lost by reading too slowly.",
      clients.missed());
  row("/trust/anchors", "trust_anchors", "Anchors in force.", service.anchors());
  const char* const reloads = "Reloads of configuration, trust and keys.";
  row("/reloads/applied", "reloads_total", reloads, service.reloads_applied(), "applied");
  row("/reloads/refused", "reloads_total", reloads, service.reloads_refused(), "refused");
  row("/reloads/last_refused", "last_reload_refused",
      "1 while the files differ from what is in force, since they were refused.",
      service.last_reload_refused());
}

}  // namespace v2xauth::app
