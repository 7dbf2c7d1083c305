#pragma once

#include "app/state/mapped_words.hpp"
#include "io/log.hpp"
#include "pipeline/duplicates/past_runs.hpp"

namespace v2xauth::app {

/// Keeps the duplicate memories across a restart, even after SIGKILL.
///
/// Each trace is stored in a ring of slots before its message is delivered, over one that has gone stale.
/// Nothing waits for the disk until the daemon stops, so the kernel writes each page about twice a minute at
/// most. The price is that after a power cut the file cannot be believed to be complete, which the kernel's
/// boot id shows.
class TraceFile final : public pipeline::TraceKeeper {
 public:
  struct Settings {
    std::filesystem::path path;
    /// True if a missing file means that traces were lost.
    bool may_have_a_past;
    /// A hash that changes whenever the freshness windows do.
    uint64_t windows_hash;
    size_t most_slots;
  };

  /// Fills `past` from the old file, and logs what is lost or cannot be written.
  TraceFile(Settings settings, pipeline::PastRuns& past);
  /// Waits for the disk.
  ~TraceFile() override;

  void keep(const pipeline::KeptTrace& kept, WallTime generated, WallTime stale_before) override;

  /// True if the file exists and can store traces. The check makes system calls.
  bool is_working() const { return file_ && !file_->is_detached(); }
  bool is_open() const { return file_.has_value(); }
  /// Retries whatever has failed. Call it about once a second.
  void review();

 private:
  /// Reads the file into `words`. Returns why its traces may be incomplete, or null.
  const char* read(std::vector<uint64_t>& words) const;
  /// Writes a new file with this header and these slots, to which it adds empty ones.
  void start(std::vector<uint64_t>& words);
  std::vector<uint64_t> new_header() const;

  void store(size_t place, uint64_t word);
  /// Returns the index of a slot that may be overwritten. Absent if there is none and the file cannot grow.
  std::optional<size_t> find_slot(WallTime stale_before);
  bool is_barred(const pipeline::KeptTrace& kept) const;
  void note_bar(const pipeline::KeptTrace& kept);
  void note_loss();

  Settings settings_;
  uint64_t boot_;
  uint64_t seed_ = SaltedHash::random_seed();
  std::optional<MappedWords> file_;
  uint64_t checksum_ = 0;
  /// The next slot to look at, and how many in this lap of the ring were still needed.
  size_t cursor_ = 0;
  size_t needed_in_lap_ = 0;
  bool is_out_of_room_ = false;
  bool has_reported_failure_ = false;
  io::log::RateLimited loss_log_;
  std::optional<SteadyTime> lost_before_;
  /// When each signer's bar ends, by memory and signer tag. A barred signer's traces need no slots.
  std::map<std::pair<uint8_t, uint32_t>, WallTime> bars_;
};

}  // namespace v2xauth::app
