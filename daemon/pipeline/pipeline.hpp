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

class Sink {
 public:
  Sink() = default;
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  virtual ~Sink() = default;

  /// Sees every frame once, whatever its outcome. Nothing may be sent on after `deadline`.
  virtual void consume(const scheme::Record& record, SteadyTime deadline) = 0;
  /// Whether it would pass on a verified message of this service.
  virtual bool wants(link::ServiceId /*service*/) const { return false; }
};

struct PipelineSettings {
  /// Frames in flight.
  size_t capacity = 8192;
  size_t duplicate_entries = limits::default_duplicate_entries;
  size_t duplicate_entries_per_signer = limits::default_duplicate_entries_per_signer;
  /// How many signers' shares of the duplicate memory are counted.
  size_t signers = limits::default_certificates;
  /// By the name of a source. That under the empty name is for all the rest.
  ByName<Microseconds> clock_offsets;
  /// Likewise, the names of the schemes whose packets are `ignored`.
  ByName<std::vector<std::string_view>> disabled_schemes;
  /// Check the signatures of refused frames too, for the record.
  bool check_refused = false;
  /// Put on every record, if not empty.
  std::string clock_label;
  /// These go first when there is not time for all.
  std::vector<uint64_t> urgent_psids;
  /// Skip the messages that no sink wants.
  bool on_demand = false;
  WorkerSettings workers;
  FailureHandler on_backend_failure;
  /// Asked when a duplicate memory is full, so that the entries of revoked signers give way first.
  LastChecks::RevokedSigners revoked_signers = [] { return std::vector<uint64_t>(); };
};

/// decode -> admit -> deadline queue -> workers -> settle -> sinks.
///
/// One thread makes every call, and owns all state but the queue. It admits frames in order of arrival
/// and settles them in the same order, so outcomes equal those of judging the frames one by one.
class Pipeline {
 public:
  Pipeline(const PipelineSettings& settings, std::vector<scheme::Registration> schemes, Backends backends);

  /// Settles what is in flight, and then takes the clock offsets, disabled schemes, urgent PSIDs and
  /// `on_demand`.
  void reconfigure(const PipelineSettings& settings);

  /// The name becomes the origin of the source's records. One that comes back gets its old id and counters.
  SourceId add_source(const std::string& name);
  Microseconds clock_offset_of(const std::string& source_name) const;
  /// Whether the source has the scheme enabled that takes packets with this link::Envelope::selector().
  bool takes(SourceId source, uint16_t selector) const;
  /// Takes over what earlier runs have delivered, before the first frame.
  void resume(PastRuns past, TraceKeeper& keeper) { last_checks_.resume(std::move(past), keeper); }
  /// The sink must outlast the last call of receive() and settle().
  void add_sink(Sink& sink) { sinks_.push_back(&sink); }
  void add_subscriber(scheme::Subscriber& subscriber) { subscribers_.push_back(&subscriber); }

  /// Without room, a frame is settled at once and ahead of its turn: as `overload` if it needs a job.
  void receive(const Frame& frame);
  bool has_room() const;
  void count_kernel_drops(SourceId source, uint64_t drops);

  /// Hands new jobs to the workers, and settles the frames that are answered or past their deadline.
  /// Call it after a burst of receive(), when answer_descriptor() is readable, and at next_review().
  void settle();
  int answer_descriptor() const { return queue_.answer_descriptor(); }
  std::optional<SteadyTime> next_review() const;

  /// Sleeps and settles until there is room, or until nothing is in flight.
  void wait_for_room();
  void drain();

  Statistics statistics() const;
  const Counters& total() const { return statistics_.total; }
  /// Whether every CPU worker has shown life since the last call. Being idle counts.
  bool workers_respond() { return queue_.workers_respond(); }

 private:
  struct Source {
    std::string given_name;
    std::string_view name;
    Counters* counters;
    Microseconds clock_offset{};
    /// By place in schemes_.
    std::vector<bool> enabled_schemes;
  };

  struct Flight {
    scheme::Packet packet;
    Bytes content;
    std::string sender;
    scheme::Scheme* scheme = nullptr;
    /// A subscriber needs it.
    bool is_subscribed = false;
    /// The total, the source's and, if it is known, the scheme's.
    std::array<Counters*, 3> counters{};
    SourceId source = 0;
    SteadyTime arrival;
    SteadyTime deadline;
    /// The supporting jobs, then the signature job.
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

  Flight& flight_number(uint64_t number) { return flights_[number % settings_.capacity]; }

  PipelineSettings settings_;
  std::vector<scheme::Registration> schemes_;
  /// By selector, the place in schemes_.
  std::array<std::optional<uint8_t>, link::Envelope::selectors> scheme_by_selector_;
  link::PacketTest is_whole_packet_;
  std::vector<Sink*> sinks_;
  std::vector<scheme::Subscriber*> subscribers_;
  Statistics statistics_;
  std::vector<Source> sources_;
  LastChecks last_checks_;
  Ranker ranker_;
  scheme::Demand demand_;

  /// A ring, and one spare for frames that find it full. Those from oldest_ up to admitted_ have their jobs
  /// in the queue, and those from there up to next_ wait to be admitted in a burst.
  std::vector<Flight> flights_;
  uint64_t oldest_ = 0;
  uint64_t admitted_ = 0;
  uint64_t next_ = 0;
  size_t subscribed_in_flight_ = 0;

  Workers workers_;
  DeadlineQueue& queue_;
};

}  // namespace v2xauth::pipeline
