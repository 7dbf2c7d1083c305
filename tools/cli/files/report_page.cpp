#include "tools/cli/files/report.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace v2xauth::cli {
namespace {

constexpr size_t signers_in_view = 15;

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
summary { cursor: pointer; margin: .6em 0; }
</style>
)";

std::string escaped(std::string_view text) {
  std::string html;
  for (const char letter : printable(text)) {
    const bool is_markup = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    html += is_markup ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return html;
}

std::string legend_of(const ReportCharts::Outcomes& outcomes) {
  std::string html;
  for (size_t i = 0; i < outcome_count; ++i) {
    if (outcomes[i] == 0) continue;
    html += fmt::format("<span><i style='background:{}'></i>{} {}</span> ",
                        colour_of(static_cast<Outcome>(i)), outcomes[i], outcome_names[i]);
  }
  return html;
}

std::string wide(const std::string& html) { return "<div class='wide'>" + html + "</div>\n"; }

std::string overview(const ReportFacts& facts, size_t signers) {
  const pipeline::Counters& total = facts.statistics.total;
  const std::optional<double> ratio = total.verification_ratio();
  std::string html = fmt::format(
      "<div class='figures'><div><b>{}</b>verification ratio</div><div><b>{}</b>frames</div>"
      "<div><b>{}</b>verified</div><div><b>{}{}</b>signers</div></div>\n",
      ratio ? fmt::format("{:.2f}%", 100 * *ratio) : "none", total.received, total[Outcome::verified],
      facts.summary.has_unlisted_signers() ? "over " : "", signers);
  if (facts.broken_off)
    html += "<p class='warning'>This is only the start of the file: " + escaped(*facts.broken_off) + "</p>\n";
  if (!facts.statistics.clock_label.empty()) {
    html +=
        fmt::format("<p class='warning'>The clock was {}, under which a recording passes for fresh.</p>\n",
                    escaped(facts.statistics.clock_label));
  }
  std::string advice;
  for (const std::string& line : facts.summary.advice()) advice += "<li>" + escaped(line) + "</li>\n";
  return advice.empty() ? html : html + "<h2>What to do next</h2>\n<ul>\n" + advice + "</ul>\n";
}

std::string issuers_section(const RunSummary& summary) {
  std::string rows;
  for (const auto& [issuer, frames] : summary.missing_issuers())
    rows += fmt::format("<tr><td><code>{}</code><td class='number'>{}\n", escaped(issuer), frames);
  return "<h2>Missing issuers</h2>\n" +
         (rows.empty()
              ? "<p>No chain of IEEE 1609.2 certificates broke off.</p>\n"
              : "<table><tr><th>HashedId8<th class='number'>Frames that need it\n" + rows + "</table>\n");
}

std::string offsets_section(const ReportCharts& charts) {
  const std::string chart = charts.clock_offsets();
  return "<h2>Clock offsets</h2>\n" +
         (chart.empty() ? "<p>No frame has both a generation time and a capture time.</p>\n"
                        : "<p>Frames by generation time less capture time. To the left, a sender's clock is "
                          "behind or its "
                          "message is old. The steps are not even.</p>\n" +
                              wide(chart));
}

std::string signers_table(std::span<const std::pair<std::string_view, const RunSummary::Tally*>> signers) {
  std::string html = "<table><tr><th>Signer<th class='number'>Frames<th>Outcomes<th>Clock offset\n";
  for (const auto& [signer, tally] : signers) {
    const std::string least = tally->leads ? signed_duration(tally->leads->first) : "";
    const std::string most = tally->leads ? signed_duration(tally->leads->second) : "";
    html += fmt::format("<tr><td><code>{}</code><td class='number'>{}<td>{}<td><span>{}{}</span>\n",
                        escaped(signer), tally->frames, legend_of(tally->outcomes), least,
                        least == most ? "" : " to " + most);
  }
  return wide(html + "</table>");
}

}  // namespace

std::string report_page(const ReportFacts& facts) {
  const auto signers = facts.summary.signers_by_trouble();
  std::string html = fmt::format("{0}<title>v2xauth: {1}</title>\n<h1>Verification of {1}</h1>\n", head,
                                 escaped(facts.file));
  html += overview(facts, signers.size());
  html += "<h2>Outcomes over time</h2>\n" + wide(facts.charts.outcomes_over_time());
  html += "<p>" +
          (facts.statistics.total.received > 0 ? legend_of(facts.statistics.total.outcomes)
                                               : "There is no frame.") +
          "</p>\n";
  html += offsets_section(facts.charts) + issuers_section(facts.summary) + "<h2>Signers</h2>\n";
  if (signers.empty()) return html + "<p>No frame names a signer.</p>\n</html>\n";
  const size_t shown = std::min(signers.size(), signers_in_view);
  html +=
      "<p>Those with the most refused frames come first. A refused frame only claims its signer and its "
      "time.</p>\n";
  html += signers_table(std::span(signers).first(shown));
  if (shown < signers.size()) {
    html += fmt::format("<details><summary>{} more</summary>\n{}</details>\n", signers.size() - shown,
                        signers_table(std::span(signers).subspan(shown)));
  }
  return html + "</html>\n";
}

}  // namespace v2xauth::cli
