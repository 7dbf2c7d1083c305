#include "io/output/statistics_forms.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "io/socket/protobuf_forms.hpp"
#include "link/services/services.hpp"

namespace v2xauth::io {
namespace {

using namespace std::chrono_literals;

constexpr int expiries_shown = 3;

std::string row(std::string_view label, std::string_view value) {
  return printable(fmt::format("{:<20} {}", label, value)) + '\n';
}

std::string percentage(bool present, double ratio) {
  return present ? fmt::format("{:.2f}%", 100 * ratio) : "-";
}

std::string state_of(const v1::Input& input, WallTime now) {
  std::string state = input.is_open() ? "" : "NOT OPEN, ";
  if (!input.has_last_heard()) return state + "nothing heard yet";
  state += "last heard " + rough_duration(now - time_from_protobuf(input.last_heard())) + " ago";
  if (input.has_clock_skew_seconds())
    state += fmt::format(", clock skew {:+.3f} s", input.clock_skew_seconds());
  return state;
}

std::string psid_label(const std::string& psid) {
  const std::string_view name =
      psid == "other" ? "" : link::service_of(std::strtoull(psid.c_str(), nullptr, 10)).name;
  return name.empty() ? "PSID " + psid : fmt::format("PSID {} ({})", psid, name);
}

std::string upkeep_rows(const v1::Service& service, WallTime now) {
  std::string rows = row(
      "reloads", fmt::format("{} applied, {} refused{}", service.reloads_applied(), service.reloads_refused(),
                             service.last_reload_refused() ? "; THE LAST WAS REFUSED" : ""));
  rows += row("trust", counted(service.anchors(), "anchor"));
  for (int i = 0; i < std::min(service.expiries_size(), expiries_shown); ++i) {
    const v1::Expiry& expiry = service.expiries(i);
    const Microseconds left = time_from_protobuf(expiry.time()) - now;
    rows +=
        row("  " + expiry.kind(), left > 0s ? expiry.name() + " has " + rough_duration(left) + " left"
                                            : expiry.name() + " RAN OUT " + rough_duration(-left) + " ago");
  }
  return rows;
}

}  // namespace

std::string rough_duration(Microseconds duration) {
  if (duration < 2min) return fmt::format("{} s", std::max<Microseconds>(duration, 0s) / 1s);
  if (duration < 2h) return fmt::format("{} min", duration / 1min);
  return duration < 48h ? fmt::format("{} h", duration / 1h) : fmt::format("{} days", duration / 24h);
}

std::string outcome_tally(const v1::Counters& counters) {
  std::string tally = fmt::format("{}: {} verified", counted(counters.received(), "frame"),
                                  count_of(counters, name_of(Outcome::verified)));
  for (const std::string_view name : outcome_names) {
    const uint64_t count = count_of(counters, name);
    if (count > 0 && name != name_of(Outcome::verified)) tally += fmt::format(", {} {}", count, name);
  }
  return tally;
}

std::string status_line(const v1::Counters& minute) {
  if (!minute.has_verification_ratio()) return "No signed message in the last minute";
  return fmt::format("Last minute: {} verified, {} in time, of {}",
                     percentage(true, minute.verification_ratio()), percentage(true, minute.in_time_ratio()),
                     counted(minute.received(), "frame"));
}

std::string periods_table(const v1::Statistics& statistics) {
  using Counters = const v1::Counters&;
  const v1::Service& service = statistics.service();
  constexpr std::string_view columns = "{:>12} {:>12} {:>14}";
  std::string table = row("", fmt::format(columns, "last second", "last minute", "total"));
  const auto add = [&](std::string_view label, const auto& cell) {
    table += row(label, fmt::format(columns, cell(service.last_second().counters()),
                                    cell(service.last_minute().counters()), cell(statistics.total())));
  };
  const auto add_latency = [&](std::string_view label, double (v1::Latency::*seconds)() const) {
    add(label, [&](Counters c) {
      return c.has_latency_seconds() ? fmt::format("{:.2f} ms", 1e3 * (c.latency_seconds().*seconds)()) : "-";
    });
  };
  add("verification ratio",
      [](Counters c) { return percentage(c.has_verification_ratio(), c.verification_ratio()); });
  add("in-time ratio", [](Counters c) { return percentage(c.has_in_time_ratio(), c.in_time_ratio()); });
  add_latency("latency p50", &v1::Latency::p50);
  add_latency("latency p99", &v1::Latency::p99);
  add_latency("latency max", &v1::Latency::max);
  add("kernel drops", [](Counters c) { return c.kernel_drops(); });
  add("received", [](Counters c) { return c.received(); });
  for (const std::string_view name : outcome_names) {
    if (count_of(statistics.total(), name) > 0)
      add(fmt::format("  {}", name), [&](Counters c) { return count_of(c, name); });
  }
  return table;
}

std::string parts_table(const v1::Statistics& statistics, WallTime now) {
  const v1::Service& service = statistics.service();
  std::string table;
  if (!statistics.clock().empty()) table += row("clock", statistics.clock() + " (recordings pass for fresh)");
  table += row("in flight",
               fmt::format("{} of at most {}", statistics.total().in_flight(), service.queue_frames()));
  for (const auto& [name, backend] : by_name(statistics.backends())) {
    if (!backend.failure().empty()) table += row("back end " + name, "set aside: " + backend.failure());
    table +=
        row(backend.failure().empty() ? "back end " + name : "",
            fmt::format("{} jobs ({:.0f}%) in {} batches ({})", backend.jobs(),
                        100 * share_of_jobs(backend, statistics), backend.batches(), backend.description()));
  }
  table += row("clients", fmt::format("{} subscribed, {} records missed", statistics.clients().subscribed(),
                                      statistics.clients().missed()));
  for (const auto& [address, counts] : by_name(service.forwards()))
    table += row("forwarded", fmt::format("{} to {}, {} failed", counts.sent(), address, counts.failed()));
  for (const auto& [name, counters] : by_name(statistics.sources())) {
    const auto input = service.inputs().find(name);
    table +=
        row("source", name + (input != service.inputs().end() ? ", " + state_of(input->second, now) : ""));
    table += row("", outcome_tally(counters));
  }
  table += upkeep_rows(service, now);
  for (const auto& [name, counters] : by_name(statistics.schemes()))
    table += row("scheme " + name, outcome_tally(counters));
  for (const auto& [psid, counters] : by_name(service.psids()))
    table += row(psid_label(psid), outcome_tally(counters));
  return table;
}

}  // namespace v2xauth::io
