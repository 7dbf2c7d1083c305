#include "app/monitor.hpp"
#include "base/text.hpp"
#include "io/output/statistics_forms.hpp"

namespace v2xauth::app {
namespace {

void set_value(v1::FigureValue& to, bool flag) { to.set_flag(flag); }
void set_value(v1::FigureValue& to, uint64_t count) { to.set_count(count); }
void set_value(v1::FigureValue& to, std::optional<double> number) {
  if (number) to.set_number(*number);
}
void set_value(v1::FigureValue& to, double number) { to.set_number(number); }
void set_value(v1::FigureValue& to, WallTime time) { to.set_time(time.time_since_epoch().count()); }

}  // namespace

void add_figures(Engine& engine, v1::Statistics& statistics) {
  const v1::Service& service = statistics.service();
  const v1::Clients& clients = statistics.clients();
  const auto add = [&](const char* json_pointer, const char* metric, const char* help, const char* result) {
    v1::Figure* const figure = statistics.add_figures();
    figure->set_json_pointer(json_pointer);
    figure->set_metric(metric);
    figure->set_help(help);
    figure->set_result(result);
    return figure;
  };
  const auto row = [&](const char* json_pointer, const char* metric, const char* help, auto value,
                       const char* result = "") {
    set_value(*add(json_pointer, metric, help, result)->add_values(), value);
  };
  // Returns a `row` that takes a function, and gives it each value of a map by name.
  const auto row_for_each = [&](const char* label, const auto& map) {
    return [&add, &map, label](const char* json_pointer, const char* metric, const char* help, auto get,
                               const char* result = "") {
      v1::Figure& figure = *add(json_pointer, metric, help, result);
      figure.set_label(label);
      for (const auto& [name, part] : map) {
        v1::FigureValue& value = *figure.add_values();
        value.set_of(printable(name));
        set_value(value, std::invoke(get, part));
      }
      auto& values = *figure.mutable_values();
      std::sort(values.pointer_begin(), values.pointer_end(),
                [](auto* a, auto* b) { return a->of() < b->of(); });
    };
  };

  if (const v1::Counters& total = statistics.total(); total.has_verification_ratio()) {
    row("", "verification_ratio", "The share of offered frames that were verified, since the start.",
        total.verification_ratio());
    row("", "in_time_ratio",
        "The share of offered frames that were not dropped, shed or expired, since the start.",
        total.in_time_ratio());
  }
  if (const v1::Counters& minute = service.last_minute().counters(); minute.has_verification_ratio()) {
    row("", "recent_verification_ratio",
        "The share of offered frames that were verified, in the last minute.", minute.verification_ratio());
    row("", "recent_in_time_ratio",
        "The share of offered frames that were not dropped, shed or expired, in the last minute.",
        minute.in_time_ratio());
  }
  row("", "queue_frames", "Frames in flight.", statistics.total().in_flight());
  row("", "queue_capacity_frames", "The most frames that can be in flight.", engine.pipeline().capacity());
  row("", "start_time_seconds", "When the daemon started.", static_cast<double>(service.start_time()) / 1e6);
  row("", "recordings_pass", "1 if the daemon runs on a clock under which a recording passes for fresh.",
      !statistics.clock().empty());
  row("/clients/connected", "connected_clients", "Clients of the socket.", clients.connected());
  row("/clients/subscribed", "subscribed_clients", "Clients that take records.", clients.subscribed());
  row("/clients/missed", "client_drops_total", "Records that clients lost by reading too slowly.",
      clients.missed());
  row("/trust/anchors", "trust_anchors", "Anchors in force.", service.anchors());
  const trust::Findings& findings = engine.trust().findings();
  row("/trust/overdue_lists", "trust_overdue_lists", "Lists whose successors are overdue.",
      static_cast<uint64_t>(
          std::ranges::count_if(findings.expiries, [now = wall_now()](const trust::Expiry& expiry) {
            return expiry.kind != "anchor" && expiry.time < now;
          })));
  const trust::UpdateRecord& update = findings.last_update;
  row("/trust/update/ran", "trust_update_timestamp_seconds",
      "When `v2xauth trust update` last ran; 0 for never.", update.ran.value_or(WallTime()));
  row("/trust/update/succeeded", "trust_update_success_timestamp_seconds",
      "When `v2xauth trust update` last ended without a failure; 0 for never.",
      update.succeeded.value_or(WallTime()));
  row("/trust/update/failures", "trust_update_failures",
      "The lists that the last `v2xauth trust update` could not get.", uint64_t{update.failures.size()});
  const char* const reloads = "Reloads of configuration, trust and keys.";
  row("/reloads/applied", "reloads_total", reloads, service.reloads_applied(), "applied");
  row("/reloads/refused", "reloads_total", reloads, service.reloads_refused(), "refused");
  row("/reloads/last_refused", "last_reload_refused",
      "1 while the files differ from what is in force, since they were refused.",
      service.last_reload_refused());

  const auto backend = row_for_each("backend", statistics.backends());
  backend("", "backend_up", "0 once a back end has been set aside.",
          [](const v1::Backend& b) { return b.failure().empty(); });
  backend("", "backend_jobs_total", "Checks made by a back end.", &v1::Backend::jobs);
  backend("", "backend_share_ratio", "A back end's share of all checks, since the start.",
          [&](const v1::Backend& b) { return io::share_of_jobs(b, statistics); });

  const auto input = row_for_each("source", service.inputs());
  input("/inputs/*/open", "source_up", "0 while an input is not open.", &v1::Input::is_open);
  input("/inputs/*/last_heard", "source_last_heard_timestamp_seconds",
        "When an input last had a frame that is not ignored; 0 for never.",
        [](const v1::Input& i) { return WallTime(Microseconds(i.last_heard())); });
  input("/inputs/*/last_verified", "source_last_verified_timestamp_seconds",
        "When an input last had a verified message; 0 for never.",
        [](const v1::Input& i) { return WallTime(Microseconds(i.last_verified())); });
  input("/inputs/*/clock_skew_seconds", "source_clock_skew_seconds",
        "How far the clocks of an input's senders are ahead.", [](const v1::Input& i) {
          return i.has_clock_skew_seconds() ? std::optional(i.clock_skew_seconds()) : std::nullopt;
        });

  std::map<std::string, WallTime> ends;
  if (const Signing* const signing = engine.signing()) {
    const char* const requests = "Requests to sign a message.";
    row("/signing/signed", "signing_requests_total", requests, signing->service().signed_messages(),
        "signed");
    row("/signing/refused", "signing_requests_total", requests, signing->service().refused_messages(),
        "refused");
    for (const SigningEnd& end : signing->signers().ends(wall_now())) ends[end.service] = end.time;
    row_for_each("service", ends)("/signing/psids/*/until", "signing_end_timestamp_seconds",
                                  "When a PSID's certificates run out, or the present if they have.",
                                  std::identity());
  }

  const auto forward = row_for_each("address", service.forwards());
  const char* const forwarded = "Messages to be sent on by UDP.";
  forward("/forwards/*/sent", "forwarded_total", forwarded, &v1::Forwarded::sent, "sent");
  forward("/forwards/*/failed", "forwarded_total", forwarded, &v1::Forwarded::failed, "failed");
}

}  // namespace v2xauth::app
