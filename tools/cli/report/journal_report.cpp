#include "tools/cli/report/journal_report.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "io/socket/protobuf_forms.hpp"

namespace v2xauth::cli {
namespace {

constexpr size_t most_parts = 4096;
constexpr size_t most_events = 500;

std::string clock_text(WallTime time, size_t length) {
  return to_iso8601(time).substr(0, length).replace(10, 1, " ");
}

template <class Key>
std::vector<Part> values_of(const std::map<Key, Part>& parts) {
  std::vector<Part> values;
  values.reserve(parts.size());
  for (const auto& entry : parts) values.push_back(entry.second);
  return values;
}

}  // namespace

Outcome outcome_of(const v1::JournalRow& row) {
  if (const auto outcome = outcome_with(&OutcomeFacts::number, int{row.outcome()})) return *outcome;
  throw Error("the journal has an outcome that this release does not know");
}

Part& JournalReport::unit_of(const std::string& sender, const std::string& name) {
  const bool has_room = units_.size() < most_parts || units_.contains(sender);
  return units_
      .try_emplace(has_room ? sender : "other", Part{has_room ? sender_title(sender, name) : "other"})
      .first->second;
}

void JournalReport::add_row(const v1::JournalRow& row) {
  const Outcome outcome = outcome_of(row);
  const WallTime minute = io::time_from_protobuf(row.time());
  period_ = {period_ ? period_->first : minute, minute + std::chrono::minutes(1)};
  charts_.add_minute(minute, outcome, row.count());
  const std::optional<uint64_t> psid =
      row.has_psid() && (services_.size() < most_parts || services_.contains(row.psid()))
          ? std::optional(row.psid())
          : std::nullopt;
  Part& service = services_.try_emplace(psid, Part{service_title(psid)}).first->second;
  for (pipeline::Outcomes* sums :
       {&total_, &unit_of(row.sender(), row.sender_name()).outcomes, &service.outcomes})
    sums->at(index_of(outcome)) += row.count();
  if (!row.reason().empty() && row.count() > samples_[outcome].count()) samples_[outcome] = row;
}

void JournalReport::add(const v1::JournalPage& page) {
  for (const v1::JournalRow& row : page.rows()) add_row(row);
  for (const v1::JournalEvent& event : page.events()) {
    if (!event.sender().empty()) {
      std::string& trouble = unit_of(event.sender(), event.sender_name()).trouble;
      const std::string when = clock_text(io::time_from_protobuf(event.time()), 16);
      trouble = event.kind() == "recovered" ? fmt::format("It had trouble until {}.", when)
                                            : fmt::format("{}: it {}.", when, event.text());
    }
    events_.push_back(event);
    if (events_.size() <= most_events) continue;
    events_.pop_front();
    ++earlier_events_;
  }
}

std::string JournalReport::html() const {
  const std::string period =
      period_ ? fmt::format("{} to {} UTC", clock_text(period_->first, 16), clock_text(period_->second, 16))
              : "a period without frames";
  std::string html = page_start(period, "The journal for " + period) +
                     key_figures(total_, std::to_string(units_.size()), "units");
  html += outcomes_section(charts_, total_) + parts_section("Units", "Unit", values_of(units_)) +
          parts_section("Services", "Service", values_of(services_));

  std::string rows;
  for (const auto& [outcome, row] : samples_)
    rows += fmt::format("<tr><td>{}<td class='name'>{}<td>{}\n", name_of(outcome),
                        escaped(sender_title(row.sender(), row.sender_name())), escaped(row.reason()));
  if (!rows.empty())
    html +=
        "<h2>Sample reasons</h2>\n" + wide("<table><tr><th>Outcome<th>Unit<th>Reason\n" + rows + "</table>");

  rows.clear();
  for (const v1::JournalEvent& event : events_) {
    rows += fmt::format("<tr><td class='name'>{}<td>{}<td>{} {}\n",
                        clock_text(io::time_from_protobuf(event.time()), 19), escaped(event.kind()),
                        escaped(sender_title(event.sender(), event.sender_name())), escaped(event.text()));
  }
  html += "<h2>Events</h2>\n";
  if (earlier_events_ > 0)
    html += fmt::format("<p>These are the latest. --events also lists the {} before them.</p>\n",
                        earlier_events_);
  return html +
         (rows.empty() ? "<p>There was none.</p>\n"
                       : wide("<table><tr><th>Time<th>Event<th>\n" + rows + "</table>")) +
         "</html>\n";
}

}  // namespace v2xauth::cli
