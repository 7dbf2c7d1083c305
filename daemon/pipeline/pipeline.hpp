#pragma once

#include <deque>

#include "base/limits.hpp"
#include "link/frame.hpp"
#include "link/internet/udp.hpp"
#include "pipeline/flight.hpp"
#include "pipeline/last_checks.hpp"
#include "pipeline/queue/ranker.hpp"
#include "pipeline/queue/workers.hpp"
#include "pipeline/statistics/stage_times.hpp"
#include "scheme/scheme.hpp"

namespace v2xauth::pipeline {

using link::Frame;
using link::SourceId;

/// All calls but wants() and wants_copies() come from the thread that owns the pipeline.
class Sink : public Interface {
 public:
  /// Called once for every frame, whatever its outcome, in order of arrival. Nothing may be forwarded after
  /// `deadline`.
  virtual void consume(const scheme::Record& record, SteadyTime deadline) = 0;
  /// Whether this sink would forward a verified message of the service.
  virtual bool wants(link::ServiceId /*service*/) const { return false; }
  /// Whether it would also forward the first copy of such a message from each further sender.
  virtual bool wants_copies(uint64_t /*psid*/) const { return false; }

  /// While this is true, consume_early() also gets each record, as soon as it is settled. That is in order of
  /// arrival for each signer, but can be ahead of other signers' frames.
  virtual bool takes_early() const { return false; }
  virtual void consume_early(const scheme::Record& /*record*/, SteadyTime /*deadline*/) {}

  /// No more records follow for now, so those that the sink has gathered should go out.
  virtual void flush() {}
};

/// Ends the detail of a frame that is `ignored` only because the operator has asked for that.
constexpr std::string_view switched_off = "is switched off for this input";

/// Appends what Record::encoded is to hold. Many threads call it at once, so that no sink need do this work.
using Encoder = std::function<void(const scheme::Record&, std::string&)>;

struct PipelineSettings {
  /// The most frames that can be in flight: received, but without an outcome yet.
  size_t capacity = 8192;
  size_t duplicate_entries = limits::default_duplicate_entries;
  size_t duplicate_entries_per_signer = limits::default_duplicate_entries_per_signer;
  /// The number of signers whose quota in a duplicate memory is tracked.
  size_t signers = limits::default_certificates;
  /// Keyed by source name. The empty name holds the default.
  ByName<Microseconds> clock_offsets;
  /// The schemes whose packets are `ignored`, keyed like `clock_offsets`.
  ByName<std::vector<std::string_view>> disabled_schemes;
  SenderSettings senders;
  bool refuses_unlisted_senders = false;
  /// Judge a datagram's further packets too. Each gets a record with the frame's number.
  bool splits_datagrams = true;
  /// Set Hearing::frame in each record.
  bool keeps_frames = false;
  /// Verify the signatures of refused frames too, so that their records show the result.
  bool check_refused = false;
  /// Put on every record, if not empty.
  std::string clock_label;
  /// Messages with these PSIDs get priority under overload.
  std::vector<uint64_t> urgent_psids;
  /// Skip the messages that no sink wants.
  bool on_demand = false;
  WorkerSettings workers;
  FailureHandler on_backend_failure;
  /// Work on fewer frames than this is not worth waking another thread for.
  size_t least_shared_frames = 128;
};

/// receive -> read -> admit (cheap checks) -> deadline queue -> workers -> settle (give the outcome) ->
/// sinks.
///
/// One thread, the owner, makes every call. Under light load it does all the work too. When frames pile up,
/// it has idle workers read them, and admit and settle them partition by partition. Each partition takes its
/// frames in order of arrival, and a frame that concerns other partitions has its turn alone. So the outcomes
/// are the same as if the frames were verified one by one.
class Pipeline {
 public:
  Pipeline(const PipelineSettings& settings, std::vector<scheme::Registration> schemes, Backends backends);

  /// Drains the pipeline, then applies the settings that are not sizes or about workers.
  void reconfigure(const PipelineSettings& settings);

  /// `name` becomes the origin of the source's records. A name seen before gets its old id and counters.
  SourceId add_source(const std::string& name);
  Microseconds clock_offset_of(const std::string& source_name) const;
  /// Whether the scheme for this link::Envelope::selector() is enabled on the source.
  bool takes(SourceId source, uint16_t selector) const;
  /// Loads the replay state of earlier runs. Call this before the first frame.
  void resume(const PastRuns& past, TraceKeeper& keeper);
  /// The sink must outlast the last call of receive() and settle().
  void add_sink(Sink& sink) { sinks_.push_back(&sink); }
  void set_encoder(Encoder encoder) { encoder_ = std::move(encoder); }
  void add_subscriber(scheme::Subscriber& subscriber) { subscribers_.push_back(&subscriber); }

  /// If there is no room, the frame is settled at once, out of order, and is `overload` if it needs a job.
  void receive(const Frame& frame);
  /// Starts the frame numbers from 1 again, as for another file. Returns how many V2X datagrams in the frames
  /// so far lack a fragment.
  uint64_t end_file();
  bool has_room() const;
  void count_kernel_drops(SourceId source, uint64_t drops);

  /// Runs `task` for each number below `count`, with the help of idle workers if it is work on enough frames.
  void in_parallel(size_t count, size_t frames, const std::function<void(size_t)>& task);

  /// Hands new jobs to the workers, may check a batch itself, and settles the frames that are answered or
  /// past their deadline. Call it after a burst of receive(), when answer_descriptor() is readable, and at
  /// next_review().
  void settle();
  /// Calls settle() whenever there is reason to, and sleeps in between, until that time.
  void settle_until(SteadyTime end);
  int answer_descriptor() const { return queue_.answer_descriptor(); }
  std::optional<SteadyTime> next_review() const;

  /// Both block and settle frames: the first until there is room, the second until nothing is in flight.
  void wait_for_room();
  void drain();

  Statistics statistics() const;
  Senders& senders() { return senders_; }
  StageTimes stage_times() const;
  size_t capacity() const { return settings_.capacity; }
  const Counters& total() const { return statistics_.total; }
  /// Whether every CPU worker has made progress, or been idle, since the last call.
  bool workers_respond() { return queue_.workers_respond(); }

 private:
  struct Source {
    std::string given_name;
    std::string_view name;
    Counters* counters;
    uint32_t sender_number;
    Microseconds clock_offset{};
    /// Indexed like `schemes_`.
    std::vector<bool> enabled_schemes;
  };

  struct alignas(cache_line_bytes) Partition {
    LastChecks last_checks;
    Ranker ranker;
  };

  /// A frame that the next stage is to work on.
  struct Pick {
    Flight* flight;
    uint8_t partition;
  };
  /// A bit for each partition.
  using Partitions = uint32_t;

  // Taking frames in, in intake.cpp.
  ByteView take_in(Frame& frame, size_t packets_before);
  std::optional<Refusal> unwrap(Flight& flight, Frame& frame);
  std::optional<Refusal> choose_scheme(Flight& flight, const Frame& frame, std::optional<Refusal> refusal);
  void turn_away(Flight& flight);

  // The owner's part, in pipeline.cpp.
  void apply_settings();
  size_t most_bytes() const;
  size_t tasks_for(size_t frames) const;
  /// Runs a stage on the frames in `picks_`.
  void by_partition(void (Pipeline::*stage)(Partitions));
  void admit_waiting();
  void count_scheme(Flight& flight);
  void enqueue(Flight& flight);
  void publish();
  bool is_due(const Flight& flight, SteadyTime now) const;
  void settle_answered();
  void settle_picks();
  bool deliver_settled();
  void deliver(Flight& flight, SteadyTime now);
  void wait_for_answers(Duration longest);
  void sleep_and_settle();
  Flight*& place_of(uint64_t number) { return ring_[number & (ring_.size() - 1)]; }

  // The stages that any thread can run, in stages.cpp.
  void read(Flight& flight) const;
  void admit_picked(Partitions partitions);
  bool admit(std::span<Flight* const> burst);
  void prepare_jobs(Flight& flight);
  void settle_picked(Partitions partitions);
  void give_outcome(Flight& flight, bool is_late);
  bool is_subscribed(std::optional<uint64_t> psid) const;
  WantedRepeats wanted_repeats(const scheme::Packet& packet) const;

  PipelineSettings settings_;
  std::vector<scheme::Registration> schemes_;
  /// Maps a selector to an index into `schemes_`.
  std::array<std::optional<uint8_t>, link::Envelope::selectors> scheme_by_selector_;
  link::PacketLength packet_length_;
  link::DatagramFinder datagrams_{packet_length_};
  uint64_t frame_number_ = 0;
  Senders senders_;
  std::vector<Sink*> sinks_;
  Encoder encoder_;
  std::vector<scheme::Subscriber*> subscribers_;
  Statistics statistics_;
  /// The entries of `statistics_.schemes`, by the records' own names, which are constants.
  std::vector<std::pair<const char*, Counters*>> scheme_counters_;
  StageTimes times_;
  std::vector<Source> sources_;
  scheme::Demand demand_;
  /// The last is that of the common share.
  std::vector<Partition> partitions_;
  TraceKeeper* trace_keeper_ = nullptr;

  /// Flights are made as they are needed, and the one that was freed last is used first. So they take only
  /// the memory of the longest backlog, and under light load they stay in the cache.
  std::deque<Flight> flights_;
  std::vector<Flight*> free_flights_;
  /// The frames in flight, in a ring whose size is a power of two. Invariant: oldest <= admitted <= read <=
  /// next. The frames before `admitted_` have their jobs in the queue.
  std::vector<Flight*> ring_;
  uint64_t oldest_ = 0;
  uint64_t admitted_ = 0;
  uint64_t read_ = 0;
  uint64_t next_ = 0;
  size_t bytes_in_flight_ = 0;
  size_t subscribed_in_flight_ = 0;
  std::vector<Pick> picks_;
  /// True for a frame that has found no room, and so cannot wait or get a job.
  bool is_turning_away_ = false;

  /// How many frames gather before they are admitted without a call of settle().
  size_t frames_per_run_;
  /// The workers point into the flights, so they must end first.
  Workers workers_;
  DeadlineQueue& queue_;
};

}  // namespace v2xauth::pipeline
