#include <fmt/format.h>

#include "base/text.hpp"
#include "tools/cli/files/report.hpp"
#include "tools/cli/report/page.hpp"

namespace v2xauth::cli {
namespace {

constexpr size_t signers_in_view = 15;

std::string overview(const ReportFacts& facts, size_t signers) {
  std::string html = key_figures(
      facts.statistics.total.outcomes,
      fmt::format("{}{}", facts.summary.has_unlisted_signers() ? "over " : "", signers), "signers");
  if (const std::string signatures = facts.summary.signatures_text(); !signatures.empty())
    html += "<p>" + signatures + "</p>\n";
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

std::string units_and_services(const RunSummary& summary) {
  std::vector<Part> units;
  for (const pipeline::Sender* sender : summary.senders()) {
    const std::optional<pipeline::Diagnosis> found = diagnose(*sender, sender->counters.outcomes);
    units.push_back({sender_title(sender->address_text(), sender->name()), sender->counters.outcomes,
                     sender->counters.received == 0 ? "It has sent nothing."
                     : found                        ? "It " + found->text + '.'
                                                    : ""});
  }
  std::vector<Part> services;
  for (const auto& [psid, outcomes] : summary.services()) services.push_back({service_title(psid), outcomes});
  return parts_section("Units", "Unit", units) + parts_section("Services", "Service", services);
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
  std::string html =
      page_start(facts.file, "Verification of " + facts.file) + overview(facts, signers.size());
  html += outcomes_section(facts.charts, facts.statistics.total.outcomes) + units_and_services(facts.summary);
  html += offsets_section(facts.charts) + issuers_section(facts.summary) + "<h2>Signers</h2>\n";
  if (signers.empty()) return html + "<p>No frame names a signer.</p>\n</html>\n";
  const size_t shown = std::min(signers.size(), signers_in_view);
  html +=
      "<p>Those with the most refused frames come first, duplicates aside. A refused frame only claims its "
      "signer and its time.</p>\n";
  html += signers_table(std::span(signers).first(shown));
  if (shown < signers.size()) {
    html += fmt::format("<details><summary>{} more</summary>\n{}</details>\n", signers.size() - shown,
                        signers_table(std::span(signers).subspan(shown)));
  }
  return html + "</html>\n";
}

}  // namespace v2xauth::cli
