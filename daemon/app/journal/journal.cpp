#include "app/journal/journal.hpp"

#include "app/journal/journal_file.hpp"
#include "base/text.hpp"
#include "link/internet/udp.hpp"
#include "link/recogniser.hpp"

namespace v2xauth::app {

using namespace std::chrono_literals;

/// With the time to write it, SIGKILL loses at most ten seconds.
constexpr auto time_between_commits = 9500ms;
constexpr size_t longest_journal_text = 400;

Journal::Journal(const std::filesystem::path& state_directory, const JournalSettings& settings,
                 io::EventLoop& loop)
    : loop_(loop),
      keeps_refused_frames_(settings.keep_frames != "none"),
      keeps_all_frames_(settings.keep_frames == "all"),
      frame_bytes_at_once_(std::min<size_t>(settings.max_mib << 16, 1 << 20)) {
  if (settings.is_enabled) thread_.emplace(journal_path(state_directory), settings);
}

Journal::~Journal() {
  if (thread_) hand_over({.commits = true});
}

const Journal::Tally& Journal::tally_for(const scheme::Record& record) {
  // Anyone can claim any PSID and make up addresses, so only so many get counts of their own.
  constexpr size_t most_series_of_strangers = 16384;
  const bool is_genuine = record.signature == crypto::Verdict::valid;
  const auto key_of = [&](uint64_t sender, std::optional<uint64_t> psid) {
    return sender << 38 | (psid ? (*psid & UINT32_MAX) + 1 : 0) << 5 | index_of(record.outcome);
  };
  uint32_t sender = record.hearing.sender_number;
  std::optional<uint64_t> psid = record.psid;
  if (const Tally* const known = tallies_.peek(key_of(sender, psid))) return *known;
  if (psid && !is_genuine && !link::service_of(*psid).is_known) psid.reset();
  if (entries_.counts.size() >= most_series_of_strangers * (is_genuine ? 2 : 1))
    std::tie(sender, psid) = std::pair(0, std::nullopt);

  const Tally& tally =
      tallies_.find_or_insert(key_of(sender, psid), {static_cast<uint32_t>(entries_.counts.size()), 0});
  if (tally.place < entries_.counts.size()) return tally;
  const std::string sender_text = sender == 0             ? "other"
                                  : record.hearing.sender ? record.hearing.sender->address.text()
                                                          : std::string(record.origin);
  // A reason about Neighbor Discovery can name a host's address.
  const bool has_reason = record.outcome != Outcome::verified && record.outcome != Outcome::duplicate &&
                          record.neighbor == nullptr;
  entries_.counts.push_back(
      {{sender_text, psid ? static_cast<int64_t>(*psid) : Series::no_psid, facts_of(record.outcome).number},
       std::string(sender == 0 ? "" : record.sender_name),
       has_reason ? printable(link::without_frame_bytes(record.detail.substr(0, longest_journal_text)))
                  : ""});
  return tally;
}

void Journal::consume(const scheme::Record& record, SteadyTime /*deadline*/) {
  if (!thread_) return;
  const WallTime time = record.received ? *record.received : wall_now();
  // Frames from several inputs are a little out of order, so a straggler counts in the new minute.
  if (time >= entries_.minute + 1min || time < entries_.minute - 1s) {
    if (!entries_.counts.empty()) hand_over({});
    entries_.minute = std::chrono::floor<std::chrono::minutes>(time);
  }
  has_news_ = true;
  const Tally& tally = tally_for(record);
  ++tally.frames;
  if (keeps_refused_frames_) keep_frame(record, time, entries_.counts[tally.place].series);
}

void Journal::keep_frame(const scheme::Record& record, WallTime time, const Series& series) {
  const Outcome outcome = record.outcome;
  const bool is_refused =
      outcome != Outcome::verified && outcome != Outcome::duplicate && outcome != Outcome::skipped;
  if (outcome == Outcome::ignored || !(is_refused || keeps_all_frames_)) return;
  const scheme::Hearing& hearing = record.hearing;
  entries_.frames.push_back(
      {time, series, link::link_type_of(hearing.sender ? link::Framing::ip : hearing.framing).value_or(0),
       hearing.sender ? link::udp_packet(*hearing.sender, hearing.frame)
                      : Bytes(hearing.frame.begin(), hearing.frame.end()),
       scheme::verdict_text(record)});
  frame_bytes_ += entries_.frames.back().bytes.size() + sizeof(JournalEntries::Frame);
  if (frame_bytes_ >= frame_bytes_at_once_) hand_over({.commits = true});
}

void Journal::note_event(std::string_view kind, std::string_view text, const pipeline::Sender* sender) {
  if (!thread_) return;
  has_news_ = true;
  entries_.events.push_back({wall_now(), std::string(kind), sender != nullptr ? sender->address_text() : "",
                             std::string(sender != nullptr ? sender->name() : ""),
                             printable(text.substr(0, longest_journal_text))});
}

SteadyTime Journal::review(SteadyTime now) {
  if (std::exchange(has_news_, false) && !commit_due_) commit_due_ = now + time_between_commits;
  if (commit_due_ && now >= *commit_due_) {
    hand_over({.commits = true});
    commit_due_.reset();
  }
  return commit_due_.value_or(SteadyTime::max());
}

void Journal::read(const v1::GetJournal& request, std::function<void(v1::JournalPage)> answer) {
  if (!thread_) {
    v1::JournalPage page;
    page.set_problem("the daemon keeps no journal, since journal.enabled is false");
    return answer(page);
  }
  hand_over({.request = request,
             .answer = [&loop = loop_, on_this_thread = std::move(answer)](v1::JournalPage page) {
               loop.post(std::bind_front(on_this_thread, std::move(page)));
             }});
}

void Journal::hand_over(JournalThread::Task task) {
  tallies_.for_each([&](const Tally& tally) { entries_.counts[tally.place].frames = tally.frames; });
  task.entries = std::exchange(entries_, {.minute = entries_.minute});
  tallies_.clear();
  frame_bytes_ = 0;
  thread_.value().add(std::move(task));
}

}  // namespace v2xauth::app
