#include "tools/cli/report/page.hpp"

#include <fmt/format.h>

#include <numeric>

#include "base/text.hpp"
#include "link/services/services.hpp"

namespace v2xauth::cli {
namespace {

constexpr std::string_view head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 960px; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere; }
h1 { font-size: 1.5em; } h2 { font-size: 1.15em; margin: 2em 0 .4em; }
.figures { display: flex; flex-wrap: wrap; gap: .8em; }
.figures div { border: 1px solid #8885; border-radius: 6px; padding: .5em 1em; flex: 1 0 7em; }
.figures b { display: block; font-size: 1.6em; }
.warning { border-left: 4px solid #d62728; padding-left: .8em; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; overflow-wrap: normal; font-variant-numeric: tabular-nums; }
th, td { text-align: left; padding: .2em 1.4em .2em 0; border-bottom: 1px solid #8883; }
.number { text-align: right; } span { white-space: nowrap; margin-right: .8em; }
i { display: inline-block; width: .75em; height: .75em; margin-right: .35em; border-radius: 2px; print-color-adjust: exact; }
svg { min-width: 720px; font-size: 11px; } svg text { fill: currentColor; } svg path { stroke: #8885; }
.bar { display: flex; width: 9em; height: .8em; } .bar b { min-width: 2px; print-color-adjust: exact; }
td.name { white-space: nowrap; } td p { margin: 0; font-weight: 600; }
summary { cursor: pointer; margin: .6em 0; }
</style>
)";

uint64_t frames_in(const pipeline::Outcomes& outcomes) {
  return std::accumulate(outcomes.begin(), outcomes.end(), uint64_t{0});
}

std::string ratio_text(std::optional<double> ratio) {
  return ratio ? fmt::format("{:.2f}%", 100 * *ratio) : "none";
}

std::string share_bar(const pipeline::Outcomes& outcomes) {
  std::string html = "<div class='bar'>";
  for (size_t place = 0; place < outcome_count; ++place) {
    const size_t i = (index_of(Outcome::verified) + outcome_count - place) % outcome_count;
    if (outcomes[i] > 0)
      html += fmt::format("<b style='flex:{};background:{}'></b>", outcomes[i],
                          colour_of(static_cast<Outcome>(i)));
  }
  return html + "</div>";
}

}  // namespace

std::string page_start(std::string_view title, std::string_view heading) {
  return fmt::format("{}<title>v2xauth: {}</title>\n<h1>{}</h1>\n", head, escaped(title), escaped(heading));
}

std::string escaped(std::string_view text) {
  std::string html;
  for (const char letter : printable(text)) {
    const bool is_markup = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    html += is_markup ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return html;
}

std::string legend_of(const pipeline::Outcomes& outcomes) {
  std::string html;
  for (size_t i = 0; i < outcome_count; ++i) {
    if (outcomes[i] == 0) continue;
    html += fmt::format("<span><i style='background:{}'></i>{} {}</span> ",
                        colour_of(static_cast<Outcome>(i)), outcomes[i], outcome_names[i]);
  }
  return html;
}

std::string wide(const std::string& html) { return "<div class='wide'>" + html + "</div>\n"; }

std::string key_figures(const pipeline::Outcomes& total, std::string_view last_value,
                        std::string_view last_label) {
  return fmt::format(
      "<div class='figures'><div><b>{}</b>verification ratio</div><div><b>{}</b>frames</div>"
      "<div><b>{}</b>verified</div><div><b>{}</b>{}</div></div>\n",
      ratio_text(pipeline::verification_ratio_of(total)), frames_in(total),
      total[index_of(Outcome::verified)], last_value, last_label);
}

std::string outcomes_section(const ReportCharts& charts, const pipeline::Outcomes& total) {
  return "<h2>Outcomes over time</h2>\n" + wide(charts.outcomes_over_time()) + "<p>" +
         (frames_in(total) > 0 ? legend_of(total) : "There is no frame.") + "</p>\n";
}

std::string parts_section(std::string_view heading, std::string_view kind, std::vector<Part> parts) {
  constexpr size_t most_in_view = 50;
  if (parts.empty()) return {};
  std::ranges::stable_sort(parts, {}, [](const Part& part) {
    // Shorter names come first, so that numbers are in their order.
    return std::tuple(part.trouble.empty(), pipeline::good_share_of(part.outcomes).value_or(1),
                      part.name.size());
  });
  const auto table = [&](std::span<const Part> rows) {
    std::string html = fmt::format(
        "<table><tr><th>{}<th class='number'>Frames<th class='number'>Good<th><th>Outcomes\n", kind);
    for (const Part& part : rows) {
      html += fmt::format("<tr><td class='name'>{}<td class='number'>{}<td class='number'>{}<td>{}<td>{}{}\n",
                          escaped(part.name), frames_in(part.outcomes),
                          ratio_text(pipeline::good_share_of(part.outcomes)), share_bar(part.outcomes),
                          part.trouble.empty() ? "" : "<p>" + escaped(part.trouble) + "</p>",
                          legend_of(part.outcomes));
    }
    return wide(html + "</table>");
  };
  const size_t shown = std::min(parts.size(), most_in_view);
  std::string html = fmt::format("<h2>{}</h2>\n{}", heading, table(std::span(parts).first(shown)));
  if (shown < parts.size())
    html += fmt::format("<details><summary>{} more</summary>\n{}</details>\n", parts.size() - shown,
                        table(std::span(parts).subspan(shown)));
  return html;
}

std::string service_title(std::optional<uint64_t> psid) {
  if (!psid) return "no PSID";
  const std::string_view name = link::service_of(*psid).name;
  return name.empty() ? fmt::format("PSID {}", *psid) : fmt::format("{} ({})", name, *psid);
}

}  // namespace v2xauth::cli
