#include "io/output/refusal_log.hpp"

#include <fmt/format.h>

namespace v2xauth::io {

void RefusalLog::consume(const scheme::Record& record, SteadyTime /*deadline*/) {
  const Outcome outcome = record.outcome;
  if (outcome == Outcome::verified || outcome == Outcome::ignored || outcome == Outcome::skipped ||
      !record.labels.empty() || (outcome == Outcome::duplicate && (record.is_standing || record.repeat)))
    return;
  // Unsigned Neighbor Discovery is normal on every IPv6 link.
  if (outcome == Outcome::not_signed && record.neighbor != nullptr) return;
  const bool our_fault = outcome == Outcome::expired || outcome == Outcome::overload;
  by_outcome_.at(index_of(outcome)).write(our_fault ? log::Level::warning : log::Level::info, [&] {
    const std::string_view from = record.sender_name.empty() ? record.sender : record.sender_name;
    return fmt::format("{} on {}: {}{}", name_of(outcome), record.origin, record.detail,
                       from.empty() ? "" : fmt::format(" (from {})", from));
  });
}

}  // namespace v2xauth::io
