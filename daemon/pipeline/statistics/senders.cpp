#include "pipeline/statistics/senders.hpp"

#include <fmt/format.h>
#include "base/memory/prefetch.hpp"

namespace v2xauth::pipeline {

void Senders::set_listed(SenderSettings listed) {
  listed_ = std::move(listed);
  for (const auto& sender : senders_) sender->setting = nullptr;
  for (const auto& [address, setting] : listed_) {
    Sender* const* const known = by_address_.peek(address);
    (known != nullptr ? **known : add(address)).setting = &setting;
  }
}

Sender& Senders::add(const IpAddress& address) {
  Sender& sender = *senders_.emplace_back(std::make_unique<Sender>());
  sender.number = next_number();
  sender.latest.address = address;
  by_address_.find_or_insert(address, &sender);
  return sender;
}

Sender& Senders::of(const Endpoint& source) {
  Sender* const* const known = by_address_.peek(source.address);
  Sender& sender = known != nullptr ? **known : make_room() ? add(source.address) : others_;
  if (sender.latest != source || sender.latest_text_size == 0)
    sender.latest_text_size = static_cast<uint8_t>(
        (sender.latest = source).text().copy(sender.latest_text.data(), sender.latest_text.size()));
  return sender;
}

void Senders::expect(const IpAddress& address) const {
  if (Sender* const* const known = by_address_.peek(address)) {
    prefetch(*known, 3 * cache_line_bytes);
    prefetch(&(*known)->counters, 1);
  }
}

/// Only a few places are examined, so that a flood of new addresses stays cheap.
bool Senders::make_room() {
  if (senders_.size() < limits::senders + listed_.size()) return true;
  for (int tries = 0; tries < 4; ++tries) {
    const Sender& sender = *senders_[next_to_examine_++ % senders_.size()];
    if (sender.setting != nullptr || sender.counters.in_flight > 0 || sender.counters[Outcome::verified] > 0)
      continue;
    forget(sender);
    return true;
  }
  return false;
}

void Senders::forget(const Sender& sender) {
  others_.counters.received += sender.counters.received;
  std::ranges::transform(others_.counters.outcomes, sender.counters.outcomes,
                         others_.counters.outcomes.begin(), std::plus());
  by_address_.erase(sender.latest.address);
  std::swap(*std::ranges::find(senders_, &sender, &std::unique_ptr<Sender>::get), senders_.back());
  senders_.pop_back();
}

std::vector<const Sender*> Senders::all() const {
  std::vector<const Sender*> sorted;
  std::ranges::transform(senders_, std::back_inserter(sorted), &std::unique_ptr<Sender>::get);
  std::ranges::sort(sorted, {}, &Sender::number);
  if (others_.counters.received > 0) sorted.push_back(&others_);
  return sorted;
}

std::string_view name_of(Trouble trouble) {
  switch (trouble) {
    case Trouble::silent: return "silent";
    case Trouble::not_signed: return "unsigned";
    case Trouble::clock: return "clock";
    case Trouble::refused: break;
  }
  return "refused";
}

std::optional<Diagnosis> diagnose(const Sender& sender, const Outcomes& outcomes) {
  // Fewer frames than these could be one odd vehicle's. New vehicles' first messages are refused as a rule.
  constexpr uint64_t least_frames = 3;
  constexpr uint64_t least_refusals = 30;

  const auto count = [&](Outcome outcome) { return outcomes.at(index_of(outcome)); };
  const uint64_t offered = offered_in(outcomes);
  const uint64_t good = count(Outcome::verified) + count(Outcome::duplicate);

  // A unit strips signatures row by row of its table, so its other messages may still be signed.
  const uint64_t bare = count(Outcome::not_signed);
  const uint64_t others = offered + count(Outcome::duplicate);
  if ((bare >= least_frames && bare > others) || (bare >= 10 && 10 * bare > others)) {
    return Diagnosis{Trouble::not_signed,
                     "sends messages without their signatures; on a roadside unit, set rsuReceivedMsgSecure "
                     "to 1 (NTCIP 1218)"};
  }
  if (const Microseconds skew = sender.activity.wrong_clock().value_or(Microseconds()); skew.count() != 0) {
    return Diagnosis{
        Trouble::clock,
        fmt::format("has a clock that is {:.1f} s {}; set it right, or give its [[sender]] a clock_offset_ms",
                    std::abs(in_seconds(skew)), skew.count() < 0 ? "behind" : "ahead")};
  }
  const uint64_t refused = offered - count(Outcome::verified);
  if (refused < least_refusals || refused <= good) return std::nullopt;
  Outcomes refusals = outcomes;
  for (const Outcome other :
       {Outcome::verified, Outcome::duplicate, Outcome::ignored, Outcome::not_signed, Outcome::skipped})
    refusals.at(index_of(other)) = 0;
  return Diagnosis{Trouble::refused,
                   fmt::format("has most of its messages refused, mainly as {}",
                               outcome_names.at(std::ranges::max_element(refusals) - refusals.begin()))};
}

}  // namespace v2xauth::pipeline
