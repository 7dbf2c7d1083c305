#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <limits>
#include <set>

#include "base/outcome.hpp"
#include "io/output/statistics_forms.hpp"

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

/// A sender has series only for the outcomes that it has had, since there can be a thousand senders.
void add_senders(Families& out, const v1::Statistics& statistics) {
  for (const v1::Sender& sender : statistics.senders()) {
    const MetricLabels labels = {{"sender", sender.address()},
                                 {"name", sender.name().empty() ? sender.address() : sender.name()}};
    const auto with = [&](const char* label, std::string_view value) {
      return MetricLabels{labels[0], labels[1], {label, std::string(value)}};
    };
    out.counter("sender_received_total", "Frames from a sender.", labels, sender.counters().received());
    for (const std::string_view outcome : outcome_names) {
      if (const uint64_t count = count_of(sender.counters(), outcome);
          count > 0 || outcome == name_of(Outcome::verified))
        out.counter("sender_frames_total", "Frames by sender and outcome.", with("outcome", outcome), count);
    }
    if (const v1::Counters& minute = sender.last_minute().counters(); minute.has_verification_ratio())
      out.gauge("sender_recent_verification_ratio", "A sender's verification ratio, in the last minute.",
                labels, minute.verification_ratio());
    out.gauge("sender_last_heard_timestamp_seconds",
              "When a sender last had a frame that is not ignored; 0 for never.", labels,
              static_cast<double>(sender.last_heard()) / 1e6);
    if (sender.has_clock_skew_seconds())
      out.gauge("sender_clock_skew_seconds", "How far the clocks behind a sender are ahead.", labels,
                sender.clock_skew_seconds());
    out.gauge(
        "sender_trouble",
        "1 while a sender is silent, unsigned, has a wrong clock or is refused; 0 with the trouble none.",
        with("trouble", sender.trouble().empty() ? "none" : sender.trouble()), !sender.trouble().empty());
  }
}

void add_figures(Families& out, const v1::Statistics& statistics) {
  for (const v1::Figure& figure : statistics.figures()) {
    for (const v1::FigureValue& value : figure.values()) {
      if (value.value_case() == v1::FigureValue::VALUE_NOT_SET) continue;
      MetricLabels labels;
      if (!figure.label().empty()) labels.push_back({figure.label(), value.of()});
      if (!figure.result().empty()) labels.push_back({"result", figure.result()});
      const double number = value.has_count()  ? static_cast<double>(value.count())
                            : value.has_time() ? static_cast<double>(value.time()) / 1e6
                            : value.flag()     ? 1
                                               : value.number();
      if (figure.metric().ends_with("_total")) {
        out.counter(figure.metric().c_str(), figure.help().c_str(), labels, number);
      } else {
        out.gauge(figure.metric().c_str(), figure.help().c_str(), labels, number);
      }
    }
  }
  for (const auto& [name, backend] : by_name(statistics.backends()))
    out.histogram("batch_jobs", "Checks in a batch.", {{"backend", name}}, backend.batch_sizes());
  out.histogram("latency_seconds",
                "Of verified messages, from kernel reception until they are handed to the outputs.", {},
                statistics.service().latencies());
}

void add_expiries(Families& out, const v1::Service& service) {
  // Two items can share a name, but a series may appear only once. The item that expires first is kept.
  std::set<std::pair<std::string, std::string>> named;
  for (const v1::Expiry& expiry : service.expiries()) {
    if (!named.emplace(expiry.kind(), expiry.name()).second) continue;
    out.gauge("trust_expiry_timestamp_seconds", "When an anchor ends, or the successor of a list is due.",
              {{"kind", expiry.kind()}, {"name", expiry.name()}}, static_cast<double>(expiry.time()) / 1e6);
  }
}

}  // namespace

std::string metrics_text(const v1::Statistics& statistics) {
  Families families;
  add_figures(families, statistics);
  add_frames(families, statistics);
  add_senders(families, statistics);
  add_expiries(families, statistics.service());
  return families.text();
}

}  // namespace v2xauth::io
