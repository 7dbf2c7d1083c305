#pragma once

#include "tools/cli/report/charts.hpp"

/// The parts of an HTML page that has no script and loads nothing.
namespace v2xauth::cli {

std::string page_start(std::string_view title, std::string_view heading);
std::string escaped(std::string_view text);
/// Lets something wide scroll by itself.
std::string wide(const std::string& html);
std::string legend_of(const pipeline::Outcomes& outcomes);
/// The figures at the top. The last is the page's own, such as a number of signers.
std::string key_figures(const pipeline::Outcomes& total, std::string_view last_value,
                        std::string_view last_label);
std::string outcomes_section(const ReportCharts& charts, const pipeline::Outcomes& total);

struct Part {
  std::string name;
  pipeline::Outcomes outcomes{};
  /// What is wrong with it, if anything.
  std::string trouble;
};

/// A table of units or services, the worst first. Empty if there are none.
std::string parts_section(std::string_view heading, std::string_view kind, std::vector<Part> parts);
std::string service_title(std::optional<uint64_t> psid);
inline std::string sender_title(const std::string& address, std::string_view name) {
  return name.empty() ? address : std::string(name) + " (" + address + ')';
}

}  // namespace v2xauth::cli
