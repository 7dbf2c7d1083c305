#pragma once

#include "app/journal/journal_thread.hpp"
#include "io/loop/event_loop.hpp"
#include "pipeline/pipeline.hpp"

namespace v2xauth::app {

/// Counts each minute's frames by sender, service and outcome, and hands them to the journal's thread with
/// the events. All calls are for the pipeline's thread.
class Journal final : public pipeline::Sink {
 public:
  /// Throws Error if the journal is of a later version.
  Journal(const std::filesystem::path& state_directory, const JournalSettings& settings, io::EventLoop& loop);
  ~Journal() override;

  void consume(const scheme::Record& record, SteadyTime deadline) override;
  void note_event(std::string_view kind, std::string_view text, const pipeline::Sender* sender = nullptr);
  /// Has what is due written, and returns when to call again.
  SteadyTime review(SteadyTime now);

  /// `answer` is called later. The page includes all that has been consumed by now.
  void read(const v1::GetJournal& request, std::function<void(v1::JournalPage)> answer);

 private:
  /// A series' place in `entries_.counts`, and its count, which is kept here to spare a cache miss.
  struct Tally {
    uint32_t place;
    mutable uint32_t frames;
  };

  const Tally& tally_for(const scheme::Record& record);
  void keep_frame(const scheme::Record& record, WallTime time, const Series& series);
  void hand_over(JournalThread::Task task);

  io::EventLoop& loop_;
  bool keeps_refused_frames_;
  bool keeps_all_frames_;
  size_t frame_bytes_at_once_;
  JournalEntries entries_;
  LruMap<uint64_t, Tally, SaltedHash> tallies_{SIZE_MAX};
  size_t frame_bytes_ = 0;
  bool has_news_ = false;
  std::optional<SteadyTime> commit_due_;
  /// Absent if the journal is switched off.
  std::optional<JournalThread> thread_;
};

}  // namespace v2xauth::app
