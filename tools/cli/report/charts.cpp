#include "tools/cli/report/charts.hpp"

#include <fmt/format.h>

#include <numeric>

#include "base/text.hpp"

namespace v2xauth::cli {
namespace {

using namespace std::chrono_literals;
using Outcomes = ReportCharts::Outcomes;

constexpr int64_t most_bars = 120;
/// The bin edges of the clock-offset chart, which include the edges of the default freshness windows.
constexpr auto lead_edges =
    std::to_array<Microseconds>({-24h, -10min, -30s, -6s, -4s, -2s, -500ms, -100ms, -10ms, 10ms, 100ms, 220ms,
                                 2s, 4s, 6s, 30s, 10min, 24h});

struct Bar {
  Outcomes outcomes{};
  std::string title;
  /// The axis label under the bar's left edge, if it is not empty.
  std::string tick;
};

uint64_t sum_of(const Outcomes& outcomes) {
  return std::accumulate(outcomes.begin(), outcomes.end(), uint64_t{0});
}

/// 1, 2 or 5 times a power of ten, so that about four of them reach `highest`.
uint64_t grid_step(uint64_t highest) {
  for (uint64_t power = 1;; power *= 10) {
    for (const uint64_t digit : {1, 2, 5}) {
      if (5 * digit * power >= highest) return digit * power;
    }
  }
}

/// Draws an SVG chart. All text in it comes from this program, so none needs escaping.
std::string stacked_bars(const std::vector<Bar>& bars, std::string_view label) {
  constexpr double left = 64, top = 10, width = 860, height = 200, widest_letter = 7;
  uint64_t highest = 1;
  for (const Bar& bar : bars) highest = std::max(highest, sum_of(bar.outcomes));
  const uint64_t step = grid_step(highest);
  highest = (highest + step - 1) / step * step;
  const auto y_of = [&](uint64_t count) {
    return top + height * (1 - static_cast<double>(count) / static_cast<double>(highest));
  };

  std::string svg = fmt::format("<svg viewBox='0 0 960 250' role='img' aria-label='{}'>\n", label);
  for (uint64_t count = 0; count <= highest; count += step) {
    svg += fmt::format(
        "<path d='M{0} {1:.1f}h{2}'/><text x='{3}' y='{1:.1f}' dy='4' text-anchor='end'>{4}</text>\n", left,
        y_of(count), width, left - 6, count);
  }
  const double pitch = width / static_cast<double>(std::max<size_t>(bars.size(), 12));
  double x = left;
  double upper_tick_x = -width;
  for (const Bar& bar : bars) {
    uint64_t below = 0;
    // Start with `verified`, so that it is at the bottom of the stack.
    for (size_t place = 0; place < outcome_count; ++place) {
      const size_t i = (index_of(Outcome::verified) + outcome_count - place) % outcome_count;
      if (bar.outcomes[i] == 0) continue;
      const double base = y_of(below);
      below += bar.outcomes[i];
      const double tall = std::max(base - y_of(below), 1.0);
      svg += fmt::format(
          "<rect x='{:.1f}' y='{:.1f}' width='{:.1f}' height='{:.1f}' fill='{}'><title>{}: {} "
          "{}</title></rect>\n",
          x + 0.5, base - tall, pitch - 1, tall, colour_of(static_cast<Outcome>(i)), bar.title,
          bar.outcomes[i], outcome_names[i]);
    }
    if (!bar.tick.empty()) {
      // A label too close to the one before it goes a line lower.
      const bool is_lowered = x - upper_tick_x < widest_letter * static_cast<double>(bar.tick.size() + 3);
      if (!is_lowered) upper_tick_x = x;
      const double length = is_lowered ? 19 : 5;
      svg += fmt::format(
          "<path d='M{0:.1f} {1}v{2}'/><text x='{0:.1f}' y='{3}' text-anchor='middle'>{4}</text>\n", x,
          top + height, length, top + height + length + 13, bar.tick);
    }
    x += pitch;
  }
  return svg + "</svg>\n";
}

/// The next of 1, 2, 10, 20, 100 and so on, or from ten seconds on, of the usual steps on a clock.
int64_t wider_than(int64_t width, bool is_time) {
  static constexpr auto clock_steps =
      std::to_array<Microseconds>({10s, 30s, 1min, 5min, 10min, 30min, 1h, 3h, 6h, 24h});
  if (is_time && width >= clock_steps[0].count()) {
    const auto* const next = std::ranges::upper_bound(clock_steps, Microseconds(width));
    return next != clock_steps.end() ? next->count() : 2 * width;
  }
  return std::to_string(width)[0] == '1' ? 2 * width : 5 * width;
}

std::string tick_for(WallTime time, Microseconds bar_width) {
  const std::string text = to_iso8601(time);
  if (bar_width >= 24h) return text.substr(0, 10);
  if (bar_width >= 30min) return text.substr(5, 5) + ' ' + text.substr(11, 5);
  return text.substr(11, bar_width >= 1s ? 8 : 12);
}

}  // namespace

std::string_view colour_of(Outcome outcome) {
  static constexpr std::array<std::string_view, outcome_count> colours = {
      "#c4c9d0", "#8c564b", "#c49c94", "#8d949e", "#e377c2", "#f0c419", "#f28e1c",
      "#a23b72", "#5d2a8c", "#b79ce0", "#8064d8", "#f4a6b7", "#3d85c6", "#93c4ec",
      "#bfe0d0", "#d62728", "#2a9d6a", "#6b6b2a", "#444b55", "#dfe3a0"};
  return colours.at(index_of(outcome));
}

std::string signed_duration(Microseconds duration) {
  const Microseconds size = std::chrono::abs(duration);
  const double seconds = in_seconds(duration);
  if (size < 999500us) return fmt::format("{:+.3g} ms", 1000 * seconds);
  if (size < 2min) return fmt::format("{:+.4g} s", seconds);
  if (size < 2h) return fmt::format("{:+.3g} min", seconds / 60);
  return size < 48h ? fmt::format("{:+.3g} h", seconds / 3600) : fmt::format("{:+.0f} days", seconds / 86400);
}

void ReportCharts::add(const scheme::Record& record) {
  if (bars_.empty()) {
    is_by_time_ = record.received.has_value();
    if (is_by_time_) bar_width_ = Microseconds(1ms).count();
  }
  if (!is_by_time_) last_position_ += bars_.empty() ? 0 : 1;
  if (is_by_time_ && record.received)
    last_position_ = std::max<int64_t>(record.received->time_since_epoch().count(), 0);
  count(record.outcome, 1);
  if (const std::optional<Microseconds> lead = lead_of(record))
    ++by_lead_[std::ranges::upper_bound(lead_edges, *lead) - lead_edges.begin()][index_of(record.outcome)];
}

void ReportCharts::add_minute(WallTime minute, Outcome outcome, uint64_t frames) {
  is_by_time_ = true;
  bar_width_ = std::max(bar_width_, Microseconds(1min).count());
  last_position_ = minute.time_since_epoch().count();
  count(outcome, frames);
}

void ReportCharts::count(Outcome outcome, uint64_t frames) {
  bars_[last_position_ / bar_width_][index_of(outcome)] += frames;
  while (bars_.rbegin()->first - bars_.begin()->first >= most_bars) widen_bars();
}

void ReportCharts::widen_bars() {
  const int64_t wider = wider_than(bar_width_, is_by_time_);
  std::map<int64_t, Outcomes> merged;
  for (const auto& [number, outcomes] : bars_) {
    Outcomes& sums = merged[number * bar_width_ / wider];
    std::ranges::transform(sums, outcomes, sums.begin(), std::plus());
  }
  bars_ = std::move(merged);
  bar_width_ = wider;
}

std::string ReportCharts::outcomes_over_time() const {
  if (bars_.empty()) return {};
  const int64_t first = bars_.begin()->first;
  const int64_t last = bars_.rbegin()->first;
  const auto tick_gap = static_cast<int64_t>(grid_step(std::max<int64_t>(last - first, 10) * 3 / 5));
  const auto start_of = [&](int64_t number) { return WallTime(Microseconds(number * bar_width_)); };
  std::vector<Bar> bars;
  for (int64_t number = first; number <= last; ++number) {
    const std::string frame = std::to_string(number * bar_width_ + 1);
    Bar& bar = bars.emplace_back(
        Bar{.title = "from " + (is_by_time_ ? to_iso8601(start_of(number)) : "frame " + frame)});
    if (bars_.contains(number)) bar.outcomes = bars_.at(number);
    if (number % tick_gap == 0 || first == last)
      bar.tick = is_by_time_ ? tick_for(start_of(number), Microseconds(bar_width_)) : frame;
  }
  const std::string meaning =
      is_by_time_
          ? fmt::format("Frames in each {}, by time of reception in UTC, from {} on.",
                        signed_duration(Microseconds(bar_width_)).substr(1),
                        to_iso8601(start_of(first)).substr(0, 10))
          : fmt::format("The file has no capture times, so each bar is {}.", counted(bar_width_, "frame"));
  return "<p>" + meaning + "</p>\n" + stacked_bars(bars, "Outcomes over time");
}

std::string ReportCharts::clock_offsets() const {
  if (by_lead_.empty()) return {};
  std::vector<Bar> bars(lead_edges.size() + 1);
  bars[0].title = "below " + signed_duration(lead_edges[0]);
  for (size_t i = 1; i < bars.size(); ++i) {
    bars[i].tick = signed_duration(lead_edges[i - 1]);
    bars[i].title =
        bars[i].tick + (i < lead_edges.size() ? " to " + signed_duration(lead_edges[i]) : " or more");
  }
  for (const auto& [place, outcomes] : by_lead_) bars[place].outcomes = outcomes;
  return stacked_bars(bars, "Frames by clock offset");
}

}  // namespace v2xauth::cli
