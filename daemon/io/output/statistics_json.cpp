#include <nlohmann/json.hpp>

#include "io/output/statistics_forms.hpp"
#include "io/socket/protobuf_forms.hpp"

namespace v2xauth::io {
namespace {

using Json = nlohmann::ordered_json;

Json number_or_null(bool present, double value) { return present ? Json(value) : Json(); }
Json time_or_null(bool present, int64_t time) {
  return present ? Json(to_iso8601(time_from_protobuf(time))) : Json();
}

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

Json to_json(const v1::Period& period) {
  Json json = to_json(period.counters());
  json["seconds"] = period.seconds();
  return json;
}

Json to_json(const v1::Sender& sender) {
  const auto text_or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  constexpr double units_per_degree = link::Position::units_per_degree;
  Json json = to_json(sender.counters());
  json["name"] = text_or_null(sender.name());
  json["position"] = sender.has_latitude()
                         ? Json{sender.latitude() / units_per_degree, sender.longitude() / units_per_degree}
                         : Json();
  json["last_heard"] = time_or_null(sender.has_last_heard(), sender.last_heard());
  json["last_verified"] = time_or_null(sender.has_last_verified(), sender.last_verified());
  json["clock_skew_seconds"] = number_or_null(sender.has_clock_skew_seconds(), sender.clock_skew_seconds());
  json["trouble"] = text_or_null(sender.trouble());
  json["advice"] = text_or_null(sender.advice());
  if (sender.has_last_minute()) json["last_minute"] = to_json(sender.last_minute());
  return json;
}

Json to_json(const v1::FigureValue& value) {
  if (value.has_count()) return value.count();
  if (value.has_flag()) return value.flag();
  return value.has_number() ? Json(value.number()) : time_or_null(value.time() != 0, value.time());
}

void add_figure(Json& json, const v1::Figure& figure) {
  const Json::json_pointer place(figure.json_pointer());
  if (figure.label().empty()) {
    for (const v1::FigureValue& value : figure.values()) json[place] = to_json(value);
    return;
  }
  Json& parts = json[place.parent_pointer().parent_pointer()];
  if (parts.is_null()) parts = Json::object();
  for (const v1::FigureValue& value : figure.values()) parts[value.of()][place.back()] = to_json(value);
}

template <class Value>
Json to_json(const google::protobuf::Map<std::string, Value>& map) {
  Json json = Json::object();
  for (const auto& [name, value] : by_name(map)) json[name] = to_json(value);
  return json;
}

void add_service(Json& json, const v1::Service& service) {
  json["start_time"] = time_or_null(true, service.start_time());
  json["last_second"] = to_json(service.last_second());
  json["last_minute"] = to_json(service.last_minute());
  json["psids"] = Json::object();
  for (const auto& [psid, counters] : by_name(service.psids()))
    json["psids"][psid] = by_name(counters.outcomes());
  Json expiries = Json::array();
  for (const v1::Expiry& expiry : service.expiries())
    expiries.push_back(
        {{"kind", expiry.kind()}, {"name", expiry.name()}, {"time", time_or_null(true, expiry.time())}});
  json["trust"]["expiries"] = expiries;
}

}  // namespace

std::string statistics_json(const v1::Statistics& statistics) {
  Json json = to_json(statistics.total());
  json["backends"] = to_json(statistics.backends());
  json["schemes"] = to_json(statistics.schemes());
  json["sources"] = to_json(statistics.sources());
  json["senders"] = Json::object();
  for (const v1::Sender& sender : statistics.senders()) json["senders"][sender.address()] = to_json(sender);
  for (const v1::Figure& figure : statistics.figures()) {
    if (!figure.json_pointer().empty()) add_figure(json, figure);
  }
  if (!statistics.clock().empty()) json["clock"] = statistics.clock();
  if (statistics.has_service()) add_service(json, statistics.service());
  return json.dump() + '\n';
}

}  // namespace v2xauth::io
