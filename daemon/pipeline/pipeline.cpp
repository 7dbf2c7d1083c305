#include "pipeline/pipeline.hpp"

#include <poll.h>

#include "base/format_detail.hpp"
#include "base/limits.hpp"
#include "base/memory/prefetch.hpp"
#include "base/text.hpp"

namespace v2xauth::pipeline {
namespace {

using crypto::Verdict;
using Verdicts = std::array<Verdict, limits::jobs_per_packet>;

/// A long burst is handed over in parts, so that the workers start while it is still being read.
constexpr size_t jobs_per_handover = 256;
/// Enough to hash side by side, and few enough to be still in the cache.
constexpr size_t frames_per_enqueuing = 16;

/// The content, or why no scheme need see the frame.
std::optional<Refusal> decode(const Frame& frame, bool takes_send, link::Envelope& envelope) {
  std::optional<Refusal> refusal = link::unwrap(frame.framing, frame.bytes, envelope);
  if (refusal && refusal->outcome == Outcome::ignored) return refusal;
  if (envelope.carrier == link::Carrier::neighbor_discovery && !takes_send)
    return Refusal{Outcome::ignored, "SEND is switched off for this input"};
  if (!frame.damage.empty()) return Refusal{Outcome::malformed, frame.damage};
  if ((!refusal || refusal->outcome == Outcome::not_signed) && frame.bytes.size() > limits::frame_bytes) {
    return Refusal{Outcome::unsupported,
                   format_detail("the frame is longer than {} bytes", limits::frame_bytes)};
  }
  return refusal;
}

template <class Value>
Value setting_for(const std::string& source_name, const ByName<Value>& settings, Value otherwise) {
  const auto found = settings.find(settings.contains(source_name) ? source_name : "");
  return found != settings.end() ? found->second : otherwise;
}

}  // namespace

Pipeline::Pipeline(const PipelineSettings& settings, std::vector<std::unique_ptr<scheme::Scheme>> schemes,
                   Backends backends)
    : settings_(settings),
      schemes_(std::move(schemes)),
      last_checks_(settings.duplicate_entries, settings.duplicate_entries_per_signer, settings.signers,
                   [this] {
                     std::vector<uint64_t> revoked;
                     for (const auto& scheme : schemes_)
                       std::ranges::copy(scheme->newly_revoked_signers(), std::back_inserter(revoked));
                     return revoked;
                   }),
      ranker_(settings.urgent_psids),
      demand_([this](std::optional<uint64_t> psid) {
        return std::ranges::any_of(sinks_, [&](const Sink* sink) {
          return psid ? sink->wants(*psid) : sink->wants_neighbor_discovery();
        });
      }),
      flights_(settings.capacity + 1),
      workers_(2 * settings.capacity + limits::jobs_per_packet, std::move(backends), settings.workers,
               settings.on_backend_failure),
      queue_(workers_.queue()) {
  for (size_t slot = 0; slot < flights_.size(); ++slot) flights_[slot].packet.slot = slot;
}

void Pipeline::reconfigure(const PipelineSettings& settings, const scheme::Policy& policy) {
  drain();
  // Jobs keep their keys alive, and a key that the operator has taken out is to be wiped now.
  for (Flight& flight : flights_) flight.packet.job = {};
  queue_.forget_jobs();
  for (const auto& scheme : schemes_) scheme->change_policy(policy);
  settings_.clock_offsets = settings.clock_offsets;
  settings_.send_switches = settings.send_switches;
  settings_.on_demand = settings.on_demand;
  ranker_.set_urgent(settings.urgent_psids);
  apply_settings();
}

void Pipeline::apply_settings() {
  for (Source& source : sources_) {
    source.clock_offset = clock_offset_of(source.given_name);
    source.takes_send = takes_send_from(source.given_name);
    last_checks_.allow_for(source.clock_offset);
  }
}

Microseconds Pipeline::clock_offset_of(const std::string& source_name) const {
  return setting_for(source_name, settings_.clock_offsets, Microseconds());
}

bool Pipeline::takes_send_from(const std::string& source_name) const {
  return setting_for(source_name, settings_.send_switches, true);
}

SourceId Pipeline::add_source(const std::string& name) {
  const auto known = std::ranges::find(sources_, name, &Source::given_name);
  if (known != sources_.end()) return known - sources_.begin();
  auto& [shown_name, counters] = *statistics_.sources.try_emplace(printable(name)).first;
  sources_.push_back({name, shown_name, &counters});
  apply_settings();
  return sources_.size() - 1;
}

bool Pipeline::has_room() const {
  return next_ - oldest_ < settings_.capacity &&
         queue_.room() >= jobs_to_enqueue_ + limits::jobs_per_packet &&
         (settings_.workers.expiry || std::ranges::all_of(schemes_, &scheme::Scheme::has_room));
}

void Pipeline::count_kernel_drops(SourceId source, uint64_t drops) {
  statistics_.total.kernel_drops += drops;
  sources_.at(source).counters->kernel_drops += drops;
}

void Pipeline::receive(const Frame& frame) {
  const bool room = has_room();
  Flight& flight = room ? flight_number(next_++) : flights_.back();
  // A flight has left the cache by the time that its turn comes again.
  prefetch(&flight_number(next_ + 1), sizeof(Flight));
  prefetch(flight_number(next_).content.data(), flight_number(next_).content.size());
  start(flight, frame);
  admit(flight, frame);

  const std::string_view scheme = flight.packet.record.scheme;
  flight.counters = {&statistics_.total, sources_.at(frame.source).counters,
                     scheme.empty() ? nullptr : &statistics_.schemes[std::string(scheme)]};
  for (Counters* counters : flight.counters) {
    if (counters == nullptr) continue;
    ++counters->received;
    ++counters->in_flight;
  }

  if (room) {
    jobs_to_enqueue_ += flight.packet.supporting_jobs.size() + 1;
    if (next_ - enqueued_ >= frames_per_enqueuing) enqueue_admitted();
  } else {
    enqueue_admitted();
    finish(flight, Verdicts{});
  }
}

void Pipeline::start(Flight& flight, const Frame& frame) {
  const std::optional<Microseconds>& expiry = settings_.workers.expiry;
  flight.scheme = nullptr;
  flight.source = frame.source;
  flight.arrival = frame.arrival;
  flight.deadline = expiry ? frame.arrival + *expiry : SteadyTime::max();

  scheme::Packet& packet = flight.packet;
  packet = {.slot = packet.slot,
            .clock_offset = sources_.at(frame.source).clock_offset,
            .demand = settings_.on_demand ? &demand_ : nullptr};
  packet.record = {.frame = statistics_.total.received + 1,
                   .origin = sources_.at(frame.source).name,
                   .sender = flight.sender = frame.sender,
                   .received = frame.received,
                   .clock = settings_.clock_label};
  if (expiry && frame.received) packet.record.deadline = *frame.received + *expiry;
}

void Pipeline::admit(Flight& flight, const Frame& frame) {
  scheme::Packet& packet = flight.packet;
  packet.refusal = decode(frame, sources_.at(frame.source).takes_send, packet.envelope);
  if (packet.refusal && packet.refusal->outcome != Outcome::not_signed) return;

  // The one copy: the source is about to reuse its buffer.
  flight.content.assign(packet.envelope.content.begin(), packet.envelope.content.end());
  packet.envelope.content = flight.content;
  const auto scheme = std::find_if(schemes_.begin(), schemes_.end(), [&](const auto& candidate) {
    return candidate->handles(packet.envelope);
  });
  if (scheme == schemes_.end()) {
    packet.refusal = {Outcome::unsupported,
                      format_detail("the packet starts with {:#04x}, which is no known security header",
                                    flight.content[0])};
    return;
  }
  flight.scheme = scheme->get();
  flight.scheme->admit(packet, settings_.check_refused);
}

void Pipeline::enqueue_admitted() {
  for (const auto& scheme : schemes_) scheme->finish_admitting();
  for (; enqueued_ < next_; ++enqueued_) enqueue(flight_number(enqueued_));
  jobs_to_enqueue_ = 0;
  if (queue_.unpublished() >= jobs_per_handover) publish();
}

void Pipeline::enqueue(Flight& flight) {
  scheme::Packet& packet = flight.packet;
  if (!packet.refusal && !settings_.check_refused) {
    packet.refusal = last_checks_.refuse_early(packet);
    if (packet.refusal) packet.job = {};
  }
  flight.first_number = queue_.next_number();
  if (flight.job_count() == 0) return;

  // Without deadlines all is done anyway, and best in the order in which it is settled.
  WaitingJob about{.deadline = flight.deadline};
  if (settings_.workers.expiry) {
    about.source = static_cast<uint16_t>(flight.source);
    about.rank = ranker_.rank(packet, flight.source, flight.arrival);
  }
  const auto push = [&](const crypto::Job& job, bool has_known_key) {
    about.kind = crypto::kind_of(job, has_known_key);
    about.has_trusted_key =
        crypto::has_trusted_key(job) && packet.standing != scheme::Standing::self_certified;
    queue_.push(job, about);
  };
  for (const auto& [job, has_known_key] : packet.supporting_jobs) push(job, has_known_key);
  if (packet.has_job()) push(packet.job, packet.standing == scheme::Standing::proven);
}

void Pipeline::publish() { queue_.publish(4 * (next_ - oldest_) > 3 * settings_.capacity); }

void Pipeline::settle() {
  enqueue_admitted();
  queue_.clear_answer_signal();
  publish();
  JobNumber settled_numbers = 0;
  for (; oldest_ < next_; ++oldest_) {
    Flight& flight = flight_number(oldest_);
    prefetch(&flight_number(oldest_ + 2), sizeof(Flight));
    if (const Flight& next = flight_number(oldest_ + 1); oldest_ + 1 < next_ && next.scheme != nullptr)
      next.scheme->expect_conclusion(next.packet);
    Verdicts verdicts{};
    bool answered = true;
    for (size_t job = 0; job < flight.job_count(); ++job) {
      const std::optional<Verdict> verdict = queue_.verdict(flight.first_number + job);
      answered = answered && verdict;
      verdicts.at(job) = verdict.value_or(Verdict::unchecked);
    }
    if (!answered && settings_.workers.clock() <= flight.deadline) break;
    finish(flight, verdicts);
    settled_numbers = flight.first_number + flight.job_count();
  }
  queue_.release_before(settled_numbers);
}

/// The one place that gives a frame its outcome and counts it.
void Pipeline::finish(Flight& flight, std::span<const Verdict> verdicts) {
  scheme::Packet& packet = flight.packet;
  scheme::Record& record = packet.record;
  const std::optional<Microseconds>& expiry = settings_.workers.expiry;
  const bool late = expiry && settings_.workers.clock() > flight.deadline;

  const size_t supporting = packet.supporting_jobs.size();
  if (packet.has_job()) record.signature = verdicts[supporting];
  if (flight.scheme != nullptr) flight.scheme->conclude(packet, verdicts.first(supporting));
  if (!packet.refusal) packet.refusal = last_checks_.check(packet, flight.arrival, late);
  if (late && packet.refusal && packet.refusal->outcome == Outcome::overload) {
    packet.refusal = {Outcome::expired,
                      format_detail("not verified within {:g} ms", 1000 * in_seconds(*expiry))};
  }

  if (packet.label) {
    if (packet.refusal && record.labels.empty())
      (packet.label->detail += "; not delivered: ") += packet.refusal->detail;
    packet.refusal = std::move(packet.label);
  }

  record.outcome = packet.refusal ? packet.refusal->outcome : Outcome::verified;
  if (packet.refusal) {
    record.detail = packet.refusal->detail;
    record.proves.reset();
  } else if (flight.scheme != nullptr) {
    flight.scheme->accept(packet);
  }
  for (Sink* sink : sinks_) sink->consume(record, flight.deadline);

  std::optional<Microseconds> latency;
  if (expiry && !packet.refusal) {
    latency = std::chrono::ceil<Microseconds>(settings_.workers.clock() - flight.arrival);
    statistics_.latencies.add(std::max<int64_t>(latency->count(), 0));
  }
  for (Counters* counters : flight.counters) {
    if (counters == nullptr) continue;
    --counters->in_flight;
    ++counters->outcomes.at(index_of(record.outcome));
    if (latency) counters->latency.add(*latency);
  }
}

/// A device that is overdue, or a worker that is stuck, signals nothing.
std::optional<SteadyTime> Pipeline::next_review() const {
  if (oldest_ == next_ || !settings_.workers.expiry) return std::nullopt;
  return std::min(flights_[oldest_ % settings_.capacity].deadline,
                  settings_.workers.clock() + *settings_.workers.expiry / 10);
}

void Pipeline::sleep_and_settle() {
  constexpr int deadline_check_ms = 1;
  constexpr int hang_check_ms = 1000;
  pollfd answers{.fd = answer_descriptor(), .events = POLLIN, .revents = 0};
  poll(&answers, 1, settings_.workers.expiry ? deadline_check_ms : hang_check_ms);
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

}  // namespace v2xauth::pipeline
