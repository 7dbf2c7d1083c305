#pragma once

#include "base/limits.hpp"
#include "link/frame.hpp"
#include "pipeline/last_checks.hpp"
#include "pipeline/queue/ranker.hpp"
#include "pipeline/queue/workers.hpp"
#include "scheme/scheme.hpp"

namespace v2xauth::pipeline {

using link::Frame;
using link::SourceId;

class Sink : public Interface {
 public:
  /// Called once for every frame, whatever its outcome. Nothing may be forwarded after `deadline`.
  virtual void consume(const scheme::Record& record, SteadyTime deadline) = 0;
  /// Whether this sink would forward a verified message of the service.
  virtual bool wants(link::ServiceId /*service*/) const { return false; }
};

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
  /// Called when a duplicate memory is full, so that the entries of revoked signers are evicted first.
  LastChecks::RevokedSigners revoked_signers = [] { return std::vector<uint64_t>(); };
};

/// decode -> admit (cheap checks) -> deadline queue -> workers -> settle (give the outcome) -> sinks.
///
/// One thread makes every call, and owns all state but the queue. Frames are admitted and settled in order of
/// arrival, so the outcomes are the same as if the frames were verified one by one.
class Pipeline {
 public:
  Pipeline(const PipelineSettings& settings, std::vector<scheme::Registration> schemes, Backends backends);

  /// Drains the pipeline, then applies the new clock offsets, disabled schemes, urgent PSIDs and `on_demand`.
  void reconfigure(const PipelineSettings& settings);

  /// `name` becomes the origin of the source's records. A name seen before gets its old id and counters.
  SourceId add_source(const std::string& name);
  Microseconds clock_offset_of(const std::string& source_name) const;
  /// Whether the scheme for this link::Envelope::selector() is enabled on the source.
  bool takes(SourceId source, uint16_t selector) const;
  /// Loads the replay state of earlier runs. Call this before the first frame.
  void resume(PastRuns past, TraceKeeper& keeper) { last_checks_.resume(std::move(past), keeper); }
  /// The sink must outlast the last call of receive() and settle().
  void add_sink(Sink& sink) { sinks_.push_back(&sink); }
  void add_subscriber(scheme::Subscriber& subscriber) { subscribers_.push_back(&subscriber); }

  /// If there is no room, the frame is settled at once, out of order, and is `overload` if it needs a job.
  void receive(const Frame& frame);
  bool has_room() const;
  void count_kernel_drops(SourceId source, uint64_t drops);

  /// Hands new jobs to the workers, and settles the frames that are answered or past their deadline.
  /// Call it after a burst of receive(), when answer_descriptor() is readable, and at next_review().
  void settle();
  int answer_descriptor() const { return queue_.answer_descriptor(); }
  std::optional<SteadyTime> next_review() const;

  /// Both block and settle frames: the first until there is room, the second until nothing is in flight.
  void wait_for_room();
  void drain();

  Statistics statistics() const;
  const Counters& total() const { return statistics_.total; }
  /// Whether every CPU worker has made progress, or been idle, since the last call.
  bool workers_respond() { return queue_.workers_respond(); }

 private:
  struct Source {
    std::string given_name;
    std::string_view name;
    Counters* counters;
    Microseconds clock_offset{};
    /// Indexed like `schemes_`.
    std::vector<bool> enabled_schemes;
  };

  struct Flight {
    scheme::Packet packet;
    Bytes content;
    std::string sender;
    scheme::Scheme* scheme = nullptr;
    /// A subscriber needs this packet. File input admits no further burst until the packet is finished.
    bool is_subscribed = false;
    /// The counters of the total, of the source and, once it is known, of the scheme.
    std::array<Counters*, 3> counters{};
    SourceId source = 0;
    SteadyTime arrival;
    SteadyTime deadline;
    /// The packet's jobs are numbered from here: first the supporting jobs, then its own signature's.
    JobNumber first_job = 0;

    size_t job_count() const { return packet.supporting_jobs.size() + (packet.has_job() ? 1 : 0); }
  };

  void apply_settings();
  void start(Flight& flight, const Frame& frame);
  std::optional<Refusal> decode(Flight& flight, const Frame& frame);
  void admit_waiting();
  size_t admit(scheme::Scheme* scheme, std::span<scheme::Packet* const> packets, bool can_wait);
  bool is_subscribed(std::optional<uint64_t> psid) const;
  void enqueue(Flight& flight);
  void publish();
  bool finish_answered();
  void finish(Flight& flight, std::span<const crypto::Verdict> verdicts);

  void sleep_and_settle();

  Flight& flight_at(uint64_t number) { return flights_[number % settings_.capacity]; }

  PipelineSettings settings_;
  std::vector<scheme::Registration> schemes_;
  /// Maps a selector to an index into `schemes_`.
  std::array<std::optional<uint8_t>, link::Envelope::selectors> scheme_by_selector_;
  link::PacketTest is_whole_packet_;
  std::vector<Sink*> sinks_;
  std::vector<scheme::Subscriber*> subscribers_;
  Statistics statistics_;
  std::vector<Source> sources_;
  LastChecks last_checks_;
  Ranker ranker_;
  scheme::Demand demand_;

  /// A ring of the frames in flight, plus a spare slot for when it is full. Frames in [oldest_, admitted_)
  /// have their jobs in the queue, and those in [admitted_, next_) wait to be admitted as a burst.
  std::vector<Flight> flights_;
  uint64_t oldest_ = 0;
  uint64_t admitted_ = 0;
  uint64_t next_ = 0;
  size_t subscribed_in_flight_ = 0;

  Workers workers_;
  DeadlineQueue& queue_;
};

}  // namespace v2xauth::pipeline
