#include "io/output/statistics_forms.hpp"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <limits>
#include <set>

#include "base/outcome.hpp"

namespace v2xauth::io {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricType;
using MetricLabels = std::vector<ClientMetric::Label>;

class Families {
 public:
  template <class Number>
  void counter(const char* name, const char* help, MetricLabels labels, Number value) {
    add(name, help, MetricType::Counter, std::move(labels)).counter.value = static_cast<double>(value);
  }

  template <class Number>
  void gauge(const char* name, const char* help, MetricLabels labels, Number value) {
    add(name, help, MetricType::Gauge, std::move(labels)).gauge.value = static_cast<double>(value);
  }

  void timestamp(const char* name, const char* help, MetricLabels labels, int64_t microseconds) {
    gauge(name, help, std::move(labels), static_cast<double>(microseconds) / 1e6);
  }

  void histogram(const char* name, const char* help, MetricLabels labels, const v1::Histogram& from) {
    ClientMetric::Histogram& to = add(name, help, MetricType::Histogram, std::move(labels)).histogram;
    to.sample_sum = from.sum();
    for (int i = 0; i < from.counts_size(); ++i) {
      to.sample_count += from.counts(i);
      to.bucket.push_back({to.sample_count, i < from.bounds_size()
                                                ? from.bounds(i)
                                                : std::numeric_limits<double>::infinity()});
    }
  }

  /// Adds a series for every outcome, so that the first frame with an outcome shows as a rise from zero.
  void outcomes(const char* name, const char* help, const ClientMetric::Label& label,
                const v1::Counters& counters) {
    for (const std::string_view outcome : outcome_names)
      counter(name, help, {label, {"outcome", std::string(outcome)}}, count_of(counters, outcome));
  }

  std::string text() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  ClientMetric& add(const char* name, const char* help, MetricType type, MetricLabels labels) {
    const auto [place, is_new] = places_.try_emplace(name, families_.size());
    if (is_new) families_.push_back({std::string("v2xauth_") + name, help, type, {}});
    ClientMetric& metric = families_[place->second].metric.emplace_back();
    metric.label = std::move(labels);
    return metric;
  }

  std::vector<prometheus::MetricFamily> families_;
  std::map<std::string_view, size_t> places_;
};

void add_frames(Families& out, const v1::Statistics& statistics) {
  for (const auto& [name, counters] : by_name(statistics.sources())) {
    const ClientMetric::Label source{"source", name};
    out.counter("received_total", "Frames read from an input.", {source}, counters.received());
    out.counter("kernel_drops_total", "Frames that the kernel dropped before they were read.", {source},
                counters.kernel_drops());
    out.outcomes("frames_total", "Frames by input and outcome.", source, counters);
  }
  for (const auto& [name, counters] : by_name(statistics.schemes()))
    out.outcomes("scheme_frames_total", "Frames by scheme and outcome.", {"scheme", name}, counters);
  for (const auto& [psid, counters] : by_name(statistics.service().psids()))
    out.outcomes("psid_frames_total", "Frames by PSID and outcome.", {"psid", psid}, counters);
}

void add_figures(Families& out, const v1::Statistics& statistics) {
  for (const v1::Figure& figure : statistics.figures()) {
    const MetricLabels labels =
        figure.result().empty() ? MetricLabels() : MetricLabels{{"result", figure.result()}};
    const double value = figure.has_count() ? static_cast<double>(figure.count())
                         : figure.flag()    ? 1
                                            : figure.number();
    if (figure.metric().ends_with("_total")) {
      out.counter(figure.metric().c_str(), figure.help().c_str(), labels, value);
    } else {
      out.gauge(figure.metric().c_str(), figure.help().c_str(), labels, value);
    }
  }
  out.histogram("latency_seconds", "Of verified messages, from kernel reception to the write to clients.", {},
                statistics.service().latencies());
}

void add_backends(Families& out, const v1::Statistics& statistics) {
  for (const auto& [name, backend] : by_name(statistics.backends())) {
    const MetricLabels labels = {{"backend", name}};
    out.gauge("backend_up", "0 once a back end has been set aside.", labels, backend.failure().empty());
    out.counter("backend_jobs_total", "Checks made by a back end.", labels, backend.jobs());
    out.gauge("backend_share_ratio", "A back end's share of all checks, since the start.", labels,
              share_of_jobs(backend, statistics));
    out.histogram("batch_jobs", "Checks in a batch.", labels, backend.batch_sizes());
  }
}

void add_inputs(Families& out, const v1::Service& service) {
  for (const auto& [name, input] : by_name(service.inputs())) {
    const MetricLabels labels = {{"source", name}};
    out.gauge("source_up", "0 while an input is not open.", labels, input.is_open());
    out.timestamp("source_last_heard_timestamp_seconds",
                  "When an input last had a frame that is not ignored; 0 for never.", labels,
                  input.last_heard());
    out.timestamp("source_last_verified_timestamp_seconds",
                  "When an input last had a verified message; 0 for never.", labels, input.last_verified());
    if (input.has_clock_skew_seconds()) {
      out.gauge("source_clock_skew_seconds", "How far the clocks of an input's senders are ahead.", labels,
                input.clock_skew_seconds());
    }
  }
}

void add_outputs(Families& out, const v1::Statistics& statistics) {
  for (const auto& [address, counts] : by_name(statistics.service().forwards())) {
    for (const auto& [result, count] :
         {std::pair("sent", counts.sent()), std::pair("failed", counts.failed())})
      out.counter("forwarded_total", "Messages to be sent on by UDP.",
                  {{"address", address}, {"result", result}}, count);
  }
}

void add_expiries(Families& out, const v1::Service& service) {
  // Two items can share a name, but a series may appear only once. The item that expires first is kept.
  std::set<std::pair<std::string, std::string>> named;
  for (const v1::Expiry& expiry : service.expiries()) {
    if (!named.emplace(expiry.kind(), expiry.name()).second) continue;
    out.timestamp("trust_expiry_timestamp_seconds", "When an anchor ends, or the successor of a list is due.",
                  {{"kind", expiry.kind()}, {"name", expiry.name()}}, expiry.time());
  }
}

}  // namespace

std::string metrics_text(const v1::Statistics& statistics) {
  Families families;
  add_figures(families, statistics);
  add_frames(families, statistics);
  add_backends(families, statistics);
  add_inputs(families, statistics.service());
  add_outputs(families, statistics);
  add_expiries(families, statistics.service());
  return families.text();
}

}  // namespace v2xauth::io
