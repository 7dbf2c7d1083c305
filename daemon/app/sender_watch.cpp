#include "app/sender_watch.hpp"

#include <fmt/format.h>

#include "io/socket/protobuf_forms.hpp"

namespace v2xauth::app {

using namespace std::chrono_literals;

SenderWatch::Mark SenderWatch::Watched::recent(const pipeline::Sender& sender, SteadyTime now,
                                               std::chrono::seconds length) const {
  if (now - last_heard >= length) return {now - length, {}};
  Mark since = marks.front();
  for (const Mark& mark : marks) since = now - mark.time >= length ? mark : since;
  std::ranges::transform(sender.counters.outcomes, since.outcomes, since.outcomes.begin(), std::minus());
  return {std::max(since.time, now - length - 10s), since.outcomes};
}

SteadyTime SenderWatch::review(SteadyTime now, Microseconds silent_after) {
  // A stray datagram does not make a unit, and one that has gone for good must not be named for ever.
  constexpr uint64_t least_frames_of_a_unit = 10;
  constexpr auto forgotten_after = 7 * 24h;
  SteadyTime next = SteadyTime::max();
  std::unordered_map<uint32_t, Watched> present;
  for (const pipeline::Sender* sender : senders_.all()) {
    auto known = watched_.extract(sender->number);
    Watched& watched = known ? present.insert(std::move(known)).position->second : present[sender->number];
    if (watched.marks.empty())
      watched = {.marks = {{std::max(last_review_, now - 1s), {}}}, .last_heard = now};
    const pipeline::Counters& counters = sender->counters;
    const uint64_t heard = counters.received - counters.in_flight - counters[Outcome::ignored];
    if (std::exchange(watched.heard, heard) != heard) watched.last_heard = now;
    if (now - watched.marks.back().time >= 10s) watched.marks.push_back({now, counters.outcomes});
    while (watched.marks.size() > 1 && now - watched.marks[1].time >= 1min) watched.marks.pop_front();
    if (sender->number == 0) continue;

    const bool is_listed = sender->setting != nullptr;
    std::optional<pipeline::Diagnosis> diagnosis;
    if ((is_listed || heard >= least_frames_of_a_unit) && silent_after > 0s) {
      if (now < watched.last_heard + silent_after) {
        next = std::min(next, watched.last_heard + silent_after);
      } else {
        diagnosis = {
            pipeline::Trouble::silent,
            sender->activity.last_heard
                ? "has sent nothing since " + to_iso8601(*sender->activity.last_heard).substr(0, 19) + 'Z'
                : "has sent nothing since the start"};
      }
    }
    // Without new frames, a diagnosis stands.
    const bool was_silent = watched.diagnosis && watched.diagnosis->trouble == pipeline::Trouble::silent;
    if (!diagnosis)
      diagnosis = watched.last_heard == now || was_silent
                      ? diagnose(*sender, watched.recent(*sender, now, 15s).outcomes)
                      : watched.diagnosis;
    const auto trouble_in = [](const auto& found) {
      return found ? std::optional(found->trouble) : std::nullopt;
    };
    if (trouble_in(diagnosis) != trouble_in(watched.diagnosis)) announce(*sender, diagnosis, now);
    watched.diagnosis = std::move(diagnosis);
    if (!is_listed && counters.in_flight == 0 && now - watched.last_heard > forgotten_after)
      senders_.forget(*sender);
  }
  watched_ = std::move(present);
  last_review_ = now;
  return next;
}

void SenderWatch::announce(const pipeline::Sender& sender,
                           const std::optional<pipeline::Diagnosis>& diagnosis, SteadyTime now) {
  // Anyone can make up addresses, but not those in the list.
  constexpr size_t most_in_a_minute = 100;
  if (now - minute_of_announcements_ >= 1min) {
    minute_of_announcements_ = now;
    announcements_ = 0;
  }
  if (sender.setting == nullptr && ++announcements_ > most_in_a_minute) return;
  const std::string text = diagnosis ? diagnosis->text : "is well again";
  io::log::write(diagnosis ? LogLevel::warning : LogLevel::info,
                 fmt::format("sender {}{} {}", sender.address_text(),
                             sender.name().empty() ? "" : fmt::format(" ({})", sender.name()), text));
  journal_.note_event(diagnosis ? name_of(diagnosis->trouble) : "recovered", text, &sender);
}

void SenderWatch::add_to(v1::Statistics& statistics, SteadyTime now) const {
  for (const pipeline::Sender* sender : senders_.all()) {
    const auto watched = watched_.find(sender->number);
    if (watched == watched_.end()) continue;
    v1::Sender& shown = *statistics.add_senders() = io::to_protobuf(*sender, watched->second.diagnosis);
    const Mark minute = watched->second.recent(*sender, now, 60s);
    shown.mutable_last_minute()->set_seconds(in_seconds(now - minute.time));
    *shown.mutable_last_minute()->mutable_counters() = io::to_protobuf(minute.outcomes);
  }
}

}  // namespace v2xauth::app
