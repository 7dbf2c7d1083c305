#include "io/statistics_text.hpp"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>

#include "base/outcome.hpp"
#include "base/text.hpp"

namespace v2xauth::io {
namespace {

using Json = nlohmann::ordered_json;

/// Protobuf's maps have no order.
template <class Value>
std::map<std::string, Value> by_name(const google::protobuf::Map<std::string, Value>& map) {
  return {map.begin(), map.end()};
}

Json number_or_null(bool present, double value) { return present ? Json(value) : Json(); }

Json to_json(const v1::Counters& counters) {
  Json outcomes = Json::object();
  for (const std::string_view name : outcome_names) outcomes[std::string(name)] = count_of(counters, name);
  const v1::Latency& latency = counters.latency_seconds();
  const bool timed = counters.has_latency_seconds();
  return {{"received", counters.received()},
          {"in_flight", counters.in_flight()},
          {"kernel_drops", counters.kernel_drops()},
          {"outcomes", outcomes},
          {"verification_ratio",
           number_or_null(counters.has_verification_ratio(), counters.verification_ratio())},
          {"in_time_ratio", number_or_null(counters.has_in_time_ratio(), counters.in_time_ratio())},
          {"latency_seconds",
           {{"p50", number_or_null(timed, latency.p50())},
            {"p99", number_or_null(timed, latency.p99())},
            {"max", number_or_null(timed, latency.max())}}}};
}

Json to_json(const v1::Backend& backend) {
  Json json = {
      {"jobs", backend.jobs()}, {"batches", backend.batches()}, {"description", backend.description()}};
  if (!backend.failure().empty()) json["failure"] = backend.failure();
  return json;
}

template <class Value>
Json to_json(const google::protobuf::Map<std::string, Value>& map) {
  Json json = Json::object();
  for (const auto& [name, value] : by_name(map)) json[name] = to_json(value);
  return json;
}

std::string percentage(bool present, double ratio) {
  return present ? fmt::format("{:.2f}%", 100 * ratio) : "-";
}

}  // namespace

uint64_t count_of(const v1::Counters& counters, std::string_view outcome) {
  const auto found = counters.outcomes().find(std::string(outcome));
  return found != counters.outcomes().end() ? found->second : 0;
}

std::string statistics_json(const v1::Statistics& statistics) {
  Json json = to_json(statistics.total());
  json["backends"] = to_json(statistics.backends());
  json["schemes"] = to_json(statistics.schemes());
  json["sources"] = to_json(statistics.sources());
  if (statistics.has_clients()) {
    const v1::Clients& clients = statistics.clients();
    json["clients"] = {{"connected", clients.connected()},
                       {"subscribed", clients.subscribed()},
                       {"missed", clients.missed()}};
  }
  if (!statistics.clock().empty()) json["clock"] = statistics.clock();
  return json.dump() + '\n';
}

std::string outcome_tally(const v1::Counters& counters) {
  std::string tally =
      fmt::format("{} frame{}: {} verified", counters.received(), counters.received() == 1 ? "" : "s",
                  count_of(counters, name_of(Outcome::verified)));
  for (const std::string_view name : outcome_names) {
    const uint64_t count = count_of(counters, name);
    if (count > 0 && name != name_of(Outcome::verified)) tally += fmt::format(", {} {}", count, name);
  }
  return tally;
}

std::string statistics_table(const v1::Statistics& statistics) {
  std::string table;
  const auto row = [&](const std::string& label, const auto& value) {
    table += printable(fmt::format("{:<20} {}", label, value)) + '\n';
  };
  const v1::Counters& total = statistics.total();
  row("verification ratio", percentage(total.has_verification_ratio(), total.verification_ratio()));
  row("in-time ratio", percentage(total.has_in_time_ratio(), total.in_time_ratio()));
  if (total.has_latency_seconds()) {
    const v1::Latency& latency = total.latency_seconds();
    row("latency", fmt::format("p50 {:.2f} ms, p99 {:.2f} ms, max {:.2f} ms", 1e3 * latency.p50(),
                               1e3 * latency.p99(), 1e3 * latency.max()));
  }
  row("received", total.received());
  for (const std::string_view name : outcome_names) {
    if (const uint64_t count = count_of(total, name)) row(fmt::format("  {}", name), count);
  }
  row("  in flight", total.in_flight());
  row("kernel drops", total.kernel_drops());
  for (const auto& [name, counters] : by_name(statistics.sources())) {
    row("source " + name, outcome_tally(counters));
  }
  for (const auto& [name, counters] : by_name(statistics.schemes())) {
    row("scheme " + name, outcome_tally(counters));
  }
  for (const auto& [name, backend] : by_name(statistics.backends())) {
    row("back end " + name,
        fmt::format("{} jobs in {} batches ({}){}", backend.jobs(), backend.batches(), backend.description(),
                    backend.failure().empty() ? "" : "; set aside: " + backend.failure()));
  }
  row("clients", fmt::format("{} subscribed, {} records missed", statistics.clients().subscribed(),
                             statistics.clients().missed()));
  if (!statistics.clock().empty()) row("clock", statistics.clock() + " (recordings pass for fresh)");
  return table;
}

}  // namespace v2xauth::io
