#include <fmt/format.h>

#include "base/text.hpp"
#include "io/output/statistics_forms.hpp"
#include "io/socket/protobuf_forms.hpp"

namespace v2xauth::io {
namespace {

/// Two cells and the gap between them fill 80 columns, so that 40 units fit the smallest terminal.
constexpr size_t narrow_cell = 39;
constexpr size_t beside_name = 24;
constexpr size_t rows_in_view = 20;

const std::string& title_of(const v1::Sender& sender) {
  return sender.name().empty() ? sender.address() : sender.name();
}

std::string short_state(const v1::Sender& sender, WallTime now) {
  const auto tight = [](Microseconds duration) {
    const std::string text = rough_duration(std::chrono::abs(duration));
    return text.substr(0, text.find(' ')) + text.at(text.find(' ') + 1);
  };
  if (sender.trouble() == name_of(pipeline::Trouble::silent))
    return "SILENT" +
           (sender.has_last_heard() ? ' ' + tight(now - time_from_protobuf(sender.last_heard())) : "");
  if (sender.trouble() == name_of(pipeline::Trouble::clock))
    return fmt::format("CLOCK {}{}", sender.clock_skew_seconds() < 0 ? '-' : '+',
                       tight(std::chrono::seconds(std::llround(sender.clock_skew_seconds()))));
  if (sender.trouble() == name_of(pipeline::Trouble::not_signed)) return "UNSIGNED";
  return sender.trouble().empty() ? "ok" : "REFUSED";
}

std::optional<double> good_share_of(const v1::Sender& sender) {
  pipeline::Outcomes outcomes{};
  std::ranges::transform(outcome_names, outcomes.begin(),
                         std::bind_front(count_of, std::cref(sender.last_minute().counters())));
  return pipeline::good_share_of(outcomes);
}

/// Units along one road differ at the ends of their names, so the middle gives way.
std::string shortened(std::string name, size_t width) {
  if (name.size() <= width) return name;
  const auto character_start = [&](size_t place) {
    while ((name[place] & 0xc0) == 0x80) --place;
    return place;
  };
  const size_t start = character_start(width / 3);
  return name.replace(start, character_start(name.size() - (width - start - 1)) - start, "~");
}

auto rank_of(const v1::Sender* sender) {
  const auto* const trouble = std::ranges::find(pipeline::troubles, sender->trouble(),
                                                [](pipeline::Trouble kind) { return name_of(kind); });

  // Small differences would only make healthy units swap places each second.
  const long twentieths = std::lround(20 * good_share_of(*sender).value_or(1));
  return std::tuple(trouble, twentieths, sender->name(), IpAddress::parse(sender->address()));
}

}  // namespace

std::string senders_table(const v1::Statistics& statistics, WallTime now, size_t width) {
  std::vector<const v1::Sender*> senders(statistics.senders().pointer_begin(),
                                         statistics.senders().pointer_end());
  if (senders.empty()) return {};
  std::multimap<decltype(rank_of(nullptr)), const v1::Sender*> ranked;
  for (const v1::Sender* sender : senders) ranked.emplace(rank_of(sender), sender);
  std::ranges::transform(ranked, senders.begin(), [](const auto& entry) { return entry.second; });
  const size_t columns = std::clamp<size_t>((width + 1) / (narrow_cell + 1), 1,
                                            (senders.size() + rows_in_view - 1) / rows_in_view);
  size_t name_width = narrow_cell - beside_name;
  for (const v1::Sender* sender : senders) name_width = std::max(name_width, title_of(*sender).size());
  name_width = std::min(name_width, std::max((width + 1) / columns - 1, narrow_cell) - beside_name);
  const auto cell = [&](std::string_view name, std::string_view rate, std::string_view ratio,
                        std::string_view state) {
    return fmt::format("{:<{}.{}} {:>5} {:>5} {:<11} ", name, name_width, name_width, rate, ratio, state);
  };

  // Each screenful is read down its columns, so the worst are together at the top left.
  const size_t rows = std::min(rows_in_view, (senders.size() + columns - 1) / columns);
  std::vector<std::string> lines(1);
  for (size_t column = 0; column < columns; ++column) lines[0] += cell("unit", "in/s", "good", "state");
  for (size_t i = 0; i < senders.size(); ++i) {
    const v1::Period& minute = senders[i]->last_minute();
    const std::optional<double> good = good_share_of(*senders[i]);
    const size_t line = 1 + i / (rows * columns) * rows + i % rows;
    lines.resize(std::max(lines.size(), line + 1));
    lines[line] += cell(shortened(printable(title_of(*senders[i])), name_width),
                        fmt::format("{:.0f}", static_cast<double>(minute.counters().received()) /
                                                  std::max(minute.seconds(), 1.0)),
                        good ? fmt::format("{:.0f}%", 100 * *good) : "-", short_state(*senders[i], now));
  }

  std::string table;
  for (const std::string& line : lines) table.append(trimmed(line)) += '\n';
  for (const v1::Sender* sender : senders) {
    if (!sender->advice().empty())
      table += printable(fmt::format("{}{} {}", title_of(*sender),
                                     sender->name().empty() ? "" : " (" + sender->address() + ')',
                                     sender->advice())) +
               '\n';
  }
  return table;
}

}  // namespace v2xauth::io
