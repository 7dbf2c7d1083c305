#include "pipeline/pipeline.hpp"

#include <poll.h>

#include <bit>

#include "base/text.hpp"

namespace v2xauth::pipeline {
namespace {

/// Jobs are published in groups of this size, so that workers start while a long burst is still being read.
constexpr size_t jobs_per_handover = 256;
/// The frames in flight may have this many bytes on average, so a flood of long ones finds room for fewer.
constexpr size_t usual_frame_bytes = 1024;
/// How many flights ahead the owner asks for memory, which another core may have written.
constexpr size_t flight_lead = 4;

/// A longer run is worth sharing among threads, but leaves the cache before it is admitted.
size_t frames_per_run(const PipelineSettings& settings, const Backends& backends) {
  const auto on_cpu =
      std::ranges::count_if(backends, [](const auto& backend) { return !backend->is_device(); });
  return on_cpu > 1
             ? std::clamp<size_t>(settings.capacity / 4, frames_per_burst, 256 * static_cast<size_t>(on_cpu))
             : frames_per_burst;
}

void expect_delivery(const Flight& flight, SteadyTime now) {
  prefetch(&flight.packet.record, sizeof(scheme::Record));
  if (flight.sender == nullptr) return;
  prefetch(&flight.sender->counters.outcomes[index_of(Outcome::verified)], 1);
  flight.sender->counters.latency.expect(std::chrono::ceil<Microseconds>(now - flight.arrival));
}

template <class Value>
Value setting_for(const std::string& source_name, const ByName<Value>& settings) {
  const auto found = settings.find(settings.contains(source_name) ? source_name : "");
  return found != settings.end() ? found->second : Value();
}

}  // namespace

Pipeline::Pipeline(const PipelineSettings& settings, std::vector<scheme::Registration> schemes,
                   Backends backends)
    : settings_(settings),
      schemes_(std::move(schemes)),
      packet_length_([this](ByteView bytes) -> size_t {
        const std::optional<uint8_t> place = bytes.empty() ? std::nullopt : scheme_by_selector_[bytes[0]];
        return place && schemes_[*place].packet_length ? schemes_[*place].packet_length(bytes) : 0;
      }),
      demand_([this](link::ServiceId service) {
        return is_subscribed(service.psid) ||
               std::ranges::any_of(sinks_, [&](const Sink* sink) { return sink->wants(service); });
      }),
      ring_(std::bit_ceil(settings.capacity)),
      frames_per_run_(frames_per_run(settings, backends)),
      workers_(settings.capacity + settings.capacity / 2 + frames_per_run_ * limits::jobs_per_packet,
               std::move(backends), settings.workers, settings.on_backend_failure),
      queue_(workers_.queue()) {
  size_t count = 1;
  for (const scheme::Registration& scheme : schemes_) count = std::max(count, scheme.partitions);
  for (size_t index = 0; index <= count; ++index) {
    const auto revoked_signers = [this, index, count] {
      std::vector<uint64_t> signers;
      for (const scheme::Registration& scheme : schemes_) {
        if (scheme.partitions == count)
          std::ranges::copy(scheme.scheme->revoked_signers(index), std::back_inserter(signers));
      }
      return signers;
    };
    const size_t divisor = index < count ? count : 1;
    // Signers do not spread evenly, so a partition has room for half as much again as its even share.
    const size_t entries = settings.duplicate_entries / divisor;
    const size_t reserve =
        std::min(settings.duplicate_entries, settings.duplicate_entries * 3 / 2 / divisor) - entries;
    partitions_.push_back({LastChecks(entries, reserve, settings.duplicate_entries_per_signer,
                                      settings.signers / divisor, revoked_signers),
                           Ranker(settings.urgent_psids, divisor)});
  }

  for (size_t place = 0; place < schemes_.size(); ++place) {
    for (const uint16_t selector : schemes_[place].selectors) {
      if (std::exchange(scheme_by_selector_.at(selector), place))
        throw std::logic_error("two schemes have one selector");
    }
  }
  senders_.set_listed(settings.senders);
  apply_settings();
}

void Pipeline::reconfigure(const PipelineSettings& settings) {
  drain();
  // Jobs keep their keys alive, and a key that the operator has taken out is to be wiped now.
  for (Flight& flight : flights_) flight.packet.job = {};
  settings_.clock_offsets = settings.clock_offsets;
  settings_.disabled_schemes = settings.disabled_schemes;
  settings_.senders = settings.senders;
  settings_.refuses_unlisted_senders = settings.refuses_unlisted_senders;
  settings_.splits_datagrams = settings.splits_datagrams;
  settings_.on_demand = settings.on_demand;
  settings_.clock_label = settings.clock_label;
  for (Partition& partition : partitions_) partition.ranker.set_urgent(settings.urgent_psids);
  senders_.set_listed(settings.senders);
  apply_settings();
}

void Pipeline::apply_settings() {
  for (const auto& [address, sender] : settings_.senders) {
    if (!sender.clock_offset) continue;
    for (Partition& partition : partitions_) partition.last_checks.allow_for(*sender.clock_offset);
  }
  for (Source& source : sources_) {
    source.clock_offset = clock_offset_of(source.given_name);
    const auto disabled = setting_for(source.given_name, settings_.disabled_schemes);
    source.enabled_schemes.clear();
    for (const scheme::Registration& scheme : schemes_)
      source.enabled_schemes.push_back(std::ranges::count(disabled, scheme.name) == 0);
    for (Partition& partition : partitions_) partition.last_checks.allow_for(source.clock_offset);
  }
}

void Pipeline::resume(const PastRuns& past, TraceKeeper& keeper) {
  const WallTime now = wall_now();
  for (Partition& partition : partitions_) partition.last_checks.resume(past);
  past.for_each_trace([&](const KeptTrace& kept) {
    if (!kept.trace.is_bar) return;
    for (Partition& partition : partitions_) partition.last_checks.restore(kept, now);
  });
  past.for_each_trace([&](const KeptTrace& kept) {
    if (kept.trace.is_bar) return;
    partitions_.at(scheme::partition_of(kept.share, partitions_.size() - 1)).last_checks.restore(kept, now);
  });
  trace_keeper_ = &keeper;
}

Microseconds Pipeline::clock_offset_of(const std::string& source_name) const {
  return setting_for(source_name, settings_.clock_offsets);
}

bool Pipeline::takes(SourceId source, uint16_t selector) const {
  const std::optional<uint8_t> place = scheme_by_selector_.at(selector);
  return place && sources_.at(source).enabled_schemes[*place];
}

SourceId Pipeline::add_source(const std::string& name) {
  const auto known = std::ranges::find(sources_, name, &Source::given_name);
  if (known != sources_.end()) return known - sources_.begin();
  auto& [shown_name, counters] = *statistics_.sources.try_emplace(printable(name)).first;
  sources_.push_back({name, shown_name, &counters, senders_.next_number()});
  apply_settings();
  return sources_.size() - 1;
}

size_t Pipeline::most_bytes() const { return std::max<size_t>(settings_.capacity, 1024) * usual_frame_bytes; }

bool Pipeline::has_room() const {
  const size_t waiting = next_ - admitted_;
  return next_ - oldest_ < settings_.capacity && bytes_in_flight_ < most_bytes() &&
         waiting < frames_per_run_ && queue_.room() >= (waiting + 1) * limits::jobs_per_packet;
}

void Pipeline::count_kernel_drops(SourceId source, uint64_t drops) {
  statistics_.total.kernel_drops += drops;
  sources_.at(source).counters->kernel_drops += drops;
}

/// Twice as many tasks as threads lets one that wakes late, or is slow, do less.
size_t Pipeline::tasks_for(size_t frames) const {
  const size_t helpers = frames >= settings_.least_shared_frames ? queue_.idle_cpu_threads() : 0;
  return helpers > 0 ? std::min(2 * (helpers + 1), frames) : 1;
}

void Pipeline::in_parallel(size_t count, size_t frames, const std::function<void(size_t)>& task) {
  if (count > 1 && tasks_for(frames) > 1) return queue_.share(count, task);
  for (size_t number = 0; number < count; ++number) task(number);
}

void Pipeline::by_partition(void (Pipeline::*stage)(Partitions)) {
  const size_t tasks = std::min(tasks_for(picks_.size()), partitions_.size());
  if (tasks == 1) return (this->*stage)(~Partitions{0});
  queue_.share(tasks, [&](size_t task) {
    Partitions partitions = 0;
    for (size_t index = task; index < partitions_.size(); index += tasks) partitions |= 1U << index;
    (this->*stage)(partitions);
  });
}

/// Offers the waiting packets to their schemes, in runs that end at a packet which must be admitted alone.
/// Only file input can be left waiting.
void Pipeline::admit_waiting() {
  if (const size_t unread = next_ - read_; unread > 0) {
    const StageTimer timer(times_.read);
    const size_t tasks = tasks_for(unread);
    const auto read_part = [&](size_t task) {
      const uint64_t end = read_ + unread * (task + 1) / tasks;
      for (uint64_t number = read_ + unread * task / tasks; number < end; ++number) {
        if (number + 2 < end)
          prefetch(&place_of(number + 2)->packet, sizeof(scheme::Packet) + cache_line_bytes);
        if (number + 1 < end) place_of(number + 1)->prefetch_notes(10 * cache_line_bytes);
        read(*place_of(number));
      }
    };
    tasks == 1 ? read_part(0) : queue_.share(tasks, std::cref(read_part));
    read_ = next_;
  }

  while (admitted_ < next_ && (settings_.workers.expiry || subscribed_in_flight_ == 0)) {
    picks_.clear();
    uint64_t end = admitted_;
    for (bool is_alone = false; end < next_ && !is_alone; ++end) {
      if (end + flight_lead < next_) prefetch(place_of(end + flight_lead), sizeof(Flight::Progress));
      Flight* const flight = place_of(end);
      is_alone = flight->progress.is_admitted_alone;
      if (is_alone && end > admitted_) break;
      if (!flight->progress.is_admitted) picks_.push_back({flight, flight->progress.partition});
    }
    {
      const StageTimer timer(times_.admit);
      by_partition(&Pipeline::admit_picked);
    }
    const StageTimer timer(times_.enqueue);
    for (; admitted_ < end && place_of(admitted_)->progress.is_admitted; ++admitted_) {
      if (admitted_ + flight_lead < end)
        prefetch(place_of(admitted_ + flight_lead), sizeof(Flight::Progress));
      enqueue(*place_of(admitted_));
    }
    if (admitted_ < end) break;
  }
  if (queue_.unpublished() >= jobs_per_handover) publish();
}

void Pipeline::count_scheme(Flight& flight) {
  const std::string_view name = flight.progress.scheme_name;
  if (name.empty()) return;
  auto known =
      std::ranges::find(scheme_counters_, name.data(), [](const auto& entry) { return entry.first; });
  if (known == scheme_counters_.end())
    known = scheme_counters_.emplace(known, name.data(), &statistics_.schemes[std::string(name)]);
  (flight.progress.scheme_counters = known->second)->count_in();
}

void Pipeline::enqueue(Flight& flight) {
  Flight::Progress& progress = flight.progress;
  count_scheme(flight);
  if (progress.is_subscribed) ++subscribed_in_flight_;
  progress.first_job = queue_.next_number();
  if (progress.job_count == 0) return;

  // Nearly every packet has only its own job, and is then not touched here.
  const scheme::Packet& packet = flight.packet;
  if (!progress.has_supporting_jobs) return queue_.push(packet.job, progress.job);
  WaitingJob about = progress.job;
  for (const auto& [job, has_known_key] : packet.supporting_jobs) {
    describe_job(about, job, has_known_key, packet);
    queue_.push(job, about);
    about.is_held = progress.job.is_held = !settings_.check_refused;
  }
  if (packet.has_job()) queue_.push(packet.job, progress.job);
}

void Pipeline::publish() {
  queue_.publish(4 * (next_ - oldest_) > 3 * settings_.capacity || 4 * bytes_in_flight_ > 3 * most_bytes());
}

void Pipeline::settle() {
  // A packet that was left waiting may be admitted once others are finished.
  bool has_delivered = false;
  do {
    admit_waiting();
    publish();
    settle_answered();
    has_delivered = deliver_settled();
    // While other threads bring answers, the owner is of more use in reading further frames.
    if (has_delivered && queue_.idle_cpu_threads() < workers_.cpu_threads()) continue;
    workers_.take_owners_turn();
    settle_answered();
    has_delivered = deliver_settled() || has_delivered;
  } while (has_delivered && admitted_ < next_);

  const StageTimer timer(times_.deliver);
  for (Sink* sink : sinks_) sink->flush();
}

bool Pipeline::is_due(const Flight& flight, SteadyTime now) const {
  for (size_t job = 0; job < flight.progress.job_count; ++job) {
    if (!queue_.verdict(flight.progress.first_job + job)) return now > flight.deadline;
  }
  return true;
}

/// Settles frames, oldest first, while they are answered or past their deadline. If a sink takes records
/// early, a frame that is not holds up only its own partition.
void Pipeline::settle_answered() {
  constexpr size_t most_passed_over = 1024;
  const bool may_pass_over = std::ranges::any_of(sinks_, &Sink::takes_early);
  const SteadyTime now = settings_.workers.clock();
  Partitions held_up = 0;
  size_t passed_over = 0;
  picks_.clear();
  for (uint64_t number = oldest_; number < admitted_; ++number) {
    Flight& flight = *place_of(number);
    const Flight::Progress& progress = flight.progress;
    if (progress.is_settled) continue;
    const Partitions concerned = progress.is_settled_alone ? ~Partitions{0} : 1U << progress.partition;
    if ((held_up & concerned) != 0 || !is_due(flight, now)) {
      held_up |= concerned;
      if (!may_pass_over || progress.is_settled_alone || ++passed_over > most_passed_over) break;
      continue;
    }
    if (progress.is_settled_alone) settle_picks();
    picks_.push_back({&flight, progress.partition});
    if (progress.is_settled_alone) settle_picks();
  }
  settle_picks();
}

void Pipeline::settle_picks() {
  if (picks_.empty()) return;
  {
    const StageTimer timer(times_.settle);
    by_partition(&Pipeline::settle_picked);
  }
  const StageTimer timer(times_.deliver);
  if (trace_keeper_ != nullptr) {
    for (Partition& partition : partitions_) partition.last_checks.save_traces(*trace_keeper_);
  }
  for (Sink* sink : sinks_) {
    if (!sink->takes_early()) continue;
    for (const Pick& pick : picks_) sink->consume_early(pick.flight->packet.record, pick.flight->deadline);
  }
  picks_.clear();
}

/// Gives the sinks the records that are next in order of arrival. Returns false if there was none.
bool Pipeline::deliver_settled() {
  if (oldest_ == admitted_ || !place_of(oldest_)->progress.is_settled) return false;
  const StageTimer timer(times_.deliver);
  uint64_t end = oldest_;
  for (; end < admitted_ && place_of(end)->progress.is_settled; ++end) {
    if (end + flight_lead < admitted_) prefetch(place_of(end + flight_lead), sizeof(Flight::Progress));
  }
  const Flight::Progress& last = place_of(end - 1)->progress;
  queue_.release_before(last.first_job + last.job_count);

  const SteadyTime now = settings_.workers.clock();
  for (uint64_t number = oldest_; number < std::min(end, oldest_ + flight_lead); ++number)
    expect_delivery(*place_of(number), now);
  while (oldest_ < end) {
    if (oldest_ + flight_lead < end) expect_delivery(*place_of(oldest_ + flight_lead), now);
    Flight& flight = *place_of(oldest_++);
    if (flight.progress.is_subscribed) --subscribed_in_flight_;
    deliver(flight, now);
  }
  return true;
}

/// The one place that counts a frame's outcome.
void Pipeline::deliver(Flight& flight, SteadyTime now) {
  const scheme::Record& record = flight.packet.record;
  for (Sink* sink : sinks_) sink->consume(record, flight.deadline);

  const bool is_verified = record.outcome == Outcome::verified;
  std::optional<Microseconds> latency;
  if (settings_.workers.expiry && is_verified) {
    latency = std::chrono::ceil<Microseconds>(now - flight.arrival);
    statistics_.latencies.add(std::max<int64_t>(latency->count(), 0));
  }
  if (flight.sender != nullptr) flight.sender->activity.note(record);
  for (Counters* counters :
       {&statistics_.total, sources_[flight.source].counters, flight.progress.scheme_counters,
        flight.sender != nullptr ? &flight.sender->counters : nullptr}) {
    if (counters == nullptr) continue;
    --counters->in_flight;
    ++counters->outcomes.at(index_of(record.outcome));
    if (latency) counters->latency.add(*latency);
  }

  // A flood must not leave its frames and chains behind in the flights that are free.
  bytes_in_flight_ -= std::max(flight.content.size(), flight.whole_frame.size());
  if (flight.content.size() > 2 * usual_frame_bytes) flight.content = Bytes();
  if (flight.whole_frame.size() > 2 * usual_frame_bytes) flight.whole_frame = Bytes();
  if (!is_verified && flight.scheme && flight.notes[*flight.scheme]) flight.notes[*flight.scheme]->release();
  free_flights_.push_back(&flight);
}

/// An overdue device or a stuck worker sends no signal, so the caller needs a timer as well.
std::optional<SteadyTime> Pipeline::next_review() const {
  if (workers_.owner_has_work()) return settings_.workers.clock();
  if (oldest_ == next_ || !settings_.workers.expiry) return std::nullopt;
  return std::min(ring_[oldest_ & (ring_.size() - 1)]->deadline,
                  settings_.workers.clock() + *settings_.workers.expiry / 10);
}

void Pipeline::wait_for_answers(Duration longest) {
  if (workers_.owner_has_work()) return;
  const auto seconds = std::chrono::floor<std::chrono::seconds>(longest);
  const timespec timeout{seconds.count(), std::chrono::nanoseconds(longest - seconds).count()};
  pollfd answers{.fd = answer_descriptor(), .events = POLLIN, .revents = 0};
  ppoll(&answers, 1, &timeout, nullptr);
}

void Pipeline::settle_until(SteadyTime end) {
  settle();
  for (SteadyTime now = steady_now(); now < end; now = steady_now()) {
    wait_for_answers(end - now);
    if (steady_now() < end) settle();
  }
}

void Pipeline::sleep_and_settle() {
  // Deadlines need a prompt look. Without them, only a device that hangs does.
  wait_for_answers(std::chrono::milliseconds(settings_.workers.expiry ? 1 : 1000));
  settle();
}

void Pipeline::wait_for_room() {
  if (!has_room()) settle();
  while (!has_room()) sleep_and_settle();
}

void Pipeline::drain() {
  settle();
  while (oldest_ < next_) sleep_and_settle();
}

Statistics Pipeline::statistics() const {
  Statistics snapshot = statistics_;
  snapshot.backends = workers_.counters();
  snapshot.clock_label = settings_.clock_label;
  return snapshot;
}

StageTimes Pipeline::stage_times() const {
  StageTimes times = times_;
  times.schedule = queue_.scheduling_time();
  times.verify = workers_.owners_time() + queue_.copying_time();
  return times;
}

}  // namespace v2xauth::pipeline
