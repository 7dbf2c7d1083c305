#include "pipeline/pipeline.hpp"

#include <poll.h>

#include "base/format_detail.hpp"
#include "base/memory/prefetch.hpp"
#include "base/text.hpp"

namespace v2xauth::pipeline {
namespace {

using crypto::Verdict;
using Verdicts = std::array<Verdict, limits::jobs_per_packet>;

/// Jobs are published in groups of this size, so that workers start while a long burst is still being read.
constexpr size_t jobs_per_handover = 256;
/// Enough frames to hash in parallel, and few enough to stay in the cache.
constexpr size_t frames_per_burst = 16;

void count_in(Counters& counters) {
  ++counters.received;
  ++counters.in_flight;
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
      is_whole_packet_([this](ByteView bytes) {
        return std::ranges::any_of(schemes_, [&](const scheme::Registration& scheme) {
          return scheme.is_whole_packet && scheme.is_whole_packet(bytes);
        });
      }),
      last_checks_(settings.duplicate_entries, settings.duplicate_entries_per_signer, settings.signers,
                   settings.revoked_signers),
      ranker_(settings.urgent_psids),
      demand_([this](link::ServiceId service) {
        return is_subscribed(service.psid) ||
               std::ranges::any_of(sinks_, [&](const Sink* sink) { return sink->wants(service); });
      }),
      flights_(settings.capacity + 1),
      workers_(2 * settings.capacity + frames_per_burst * limits::jobs_per_packet, std::move(backends),
               settings.workers, settings.on_backend_failure),
      queue_(workers_.queue()) {
  for (size_t slot = 0; slot < flights_.size(); ++slot) flights_[slot].packet.slot = slot;
  for (size_t place = 0; place < schemes_.size(); ++place) {
    for (const uint16_t selector : schemes_[place].selectors) {
      if (std::exchange(scheme_by_selector_.at(selector), place))
        throw std::logic_error("two schemes have one selector");
    }
  }
}

void Pipeline::reconfigure(const PipelineSettings& settings) {
  drain();
  // Jobs keep their keys alive, and a key that the operator has taken out is to be wiped now.
  for (Flight& flight : flights_) flight.packet.job = {};
  queue_.forget_jobs();
  settings_.clock_offsets = settings.clock_offsets;
  settings_.disabled_schemes = settings.disabled_schemes;
  settings_.on_demand = settings.on_demand;
  settings_.clock_label = settings.clock_label;
  ranker_.set_urgent(settings.urgent_psids);
  apply_settings();
}

void Pipeline::apply_settings() {
  for (Source& source : sources_) {
    source.clock_offset = clock_offset_of(source.given_name);
    const auto disabled = setting_for(source.given_name, settings_.disabled_schemes);
    source.enabled_schemes.clear();
    for (const scheme::Registration& scheme : schemes_)
      source.enabled_schemes.push_back(std::ranges::count(disabled, scheme.name) == 0);
    last_checks_.allow_for(source.clock_offset);
  }
}

Microseconds Pipeline::clock_offset_of(const std::string& source_name) const {
  return setting_for(source_name, settings_.clock_offsets);
}

bool Pipeline::takes(SourceId source, uint16_t selector) const {
  const std::optional<uint8_t> place = scheme_by_selector_.at(selector);
  return place && sources_.at(source).enabled_schemes[*place];
}

bool Pipeline::is_subscribed(std::optional<uint64_t> psid) const {
  return psid && std::ranges::any_of(subscribers_, [&](const scheme::Subscriber* subscriber) {
           return subscriber->needs(*psid);
         });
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
  const size_t waiting = next_ - admitted_;
  return next_ - oldest_ < settings_.capacity && waiting < frames_per_burst &&
         queue_.room() >= (waiting + 1) * limits::jobs_per_packet;
}

void Pipeline::count_kernel_drops(SourceId source, uint64_t drops) {
  statistics_.total.kernel_drops += drops;
  sources_.at(source).counters->kernel_drops += drops;
}

void Pipeline::receive(const Frame& frame) {
  if (!has_room()) admit_waiting();
  const bool room = has_room();
  Flight& flight = room ? flight_at(next_++) : flights_.back();
  // A ring slot has left the cache by the time that it is reused.
  prefetch(&flight_at(next_ + 1), sizeof(Flight));
  prefetch(flight_at(next_).content.data(), flight_at(next_).content.size());
  start(flight, frame);
  if (auto refusal = decode(flight, frame)) flight.packet.refusal = std::move(refusal);
  if (!room) {
    admit(flight.scheme, std::array{&flight.packet}, false);
    finish(flight, Verdicts{});
  } else if (next_ - admitted_ == frames_per_burst) {
    admit_waiting();
  }
}

void Pipeline::start(Flight& flight, const Frame& frame) {
  const std::optional<Microseconds>& expiry = settings_.workers.expiry;
  const Source& source = sources_.at(frame.source);
  flight.scheme = nullptr;
  flight.source = frame.source;
  flight.arrival = frame.arrival;
  flight.deadline = expiry ? frame.arrival + *expiry : SteadyTime::max();
  flight.counters = {&statistics_.total, source.counters};
  count_in(statistics_.total);
  count_in(*source.counters);
  flight.packet = {.slot = flight.packet.slot,
                   .clock_offset = source.clock_offset,
                   .record = {.frame = statistics_.total.received,
                              .origin = source.name,
                              .sender = flight.sender = frame.sender,
                              .received = frame.received,
                              .clock = settings_.clock_label}};
  if (expiry && frame.received) flight.packet.record.deadline = *frame.received + *expiry;
}

/// Strips the link layers and picks the flight's scheme, which stays null for any refusal but `unsigned`.
std::optional<Refusal> Pipeline::decode(Flight& flight, const Frame& frame) {
  link::Envelope& envelope = flight.packet.envelope;
  std::optional<Refusal> refusal = link::unwrap(frame.framing, frame.bytes, is_whole_packet_, envelope);
  if (refusal && refusal->outcome == Outcome::ignored) return refusal;
  const bool has_content = !refusal || refusal->outcome == Outcome::not_signed;
  const std::optional<uint8_t> place = has_content ? scheme_by_selector_[envelope.selector()] : std::nullopt;
  if (place && !sources_[frame.source].enabled_schemes[*place])
    return Refusal{Outcome::ignored,
                   format_detail("{} is switched off for this input", schemes_[*place].name)};
  if (!frame.damage.empty()) return Refusal{Outcome::malformed, frame.damage};
  if (!has_content) return refusal;
  if (frame.bytes.size() > limits::frame_bytes)
    return Refusal{Outcome::unsupported,
                   format_detail("the frame is longer than {} bytes", limits::frame_bytes)};
  if (!place) {
    return Refusal{Outcome::unsupported,
                   format_detail("the packet starts with {:#04x}, which is no known security header",
                                 envelope.selector())};
  }
  // Copy the content, because the source is about to reuse its buffer.
  flight.content.assign(envelope.content.begin(), envelope.content.end());
  envelope.content = flight.content;
  flight.scheme = schemes_[*place].scheme.get();
  return refusal;
}

/// Offers the waiting packets to their schemes, in order of arrival. Only file input can be left waiting.
void Pipeline::admit_waiting() {
  const bool can_wait = !settings_.workers.expiry;
  while (admitted_ < next_ && !(can_wait && subscribed_in_flight_ > 0)) {
    scheme::Scheme* const scheme = flight_at(admitted_).scheme;
    std::array<scheme::Packet*, frames_per_burst> run;
    size_t count = 0;
    for (; admitted_ + count < next_ && flight_at(admitted_ + count).scheme == scheme; ++count)
      run[count] = &flight_at(admitted_ + count).packet;
    const size_t admitted = admit(scheme, std::span(run).first(count), can_wait);
    for (size_t i = 0; i < admitted; ++i) enqueue(flight_at(admitted_++));
    if (admitted < count) break;
  }
  if (queue_.unpublished() >= jobs_per_handover) publish();
}

/// `scheme` is null for packets that are refused already. Returns how many were admitted.
size_t Pipeline::admit(scheme::Scheme* scheme, std::span<scheme::Packet* const> packets, bool can_wait) {
  if (scheme != nullptr)
    packets = packets.first(scheme->admit(
        {packets, settings_.check_refused, can_wait, settings_.on_demand ? &demand_ : nullptr}));
  for (const scheme::Packet* packet : packets) {
    Flight& flight = flights_[packet->slot];
    flight.is_subscribed = is_subscribed(packet->record.psid);
    if (flight.is_subscribed) ++subscribed_in_flight_;
    if (packet->record.scheme.empty()) continue;
    flight.counters.back() = &statistics_.schemes[std::string(packet->record.scheme)];
    count_in(*flight.counters.back());
  }
  return packets.size();
}

void Pipeline::enqueue(Flight& flight) {
  scheme::Packet& packet = flight.packet;
  if (!packet.refusal && !settings_.check_refused) {
    packet.refusal = last_checks_.refuse_early(packet);
    if (packet.refusal) packet.job = {};
  }
  flight.first_job = queue_.next_number();
  if (flight.job_count() == 0) return;

  // Without deadlines no job is shed, so all jobs share one flow and run in order of arrival.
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
  // A packet that was left waiting may be admitted once others are finished.
  do {
    admit_waiting();
    queue_.clear_answer_signal();
    publish();
    workers_.work_inline();
  } while (finish_answered() && admitted_ < next_);
}

/// Finishes frames, oldest first, while they are answered or past their deadline. False if there was none.
bool Pipeline::finish_answered() {
  const uint64_t first = oldest_;
  JobNumber settled_jobs = 0;
  for (; oldest_ < admitted_; ++oldest_) {
    Flight& flight = flight_at(oldest_);
    prefetch(&flight_at(oldest_ + 2), sizeof(Flight));
    Verdicts verdicts{};
    bool answered = true;
    for (size_t job = 0; job < flight.job_count(); ++job) {
      const std::optional<Verdict> verdict = queue_.verdict(flight.first_job + job);
      answered = answered && verdict;
      verdicts.at(job) = verdict.value_or(Verdict::unchecked);
    }
    if (!answered && settings_.workers.clock() <= flight.deadline) break;
    finish(flight, verdicts);
    settled_jobs = flight.first_job + flight.job_count();
  }
  queue_.release_before(settled_jobs);
  return oldest_ > first;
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
    for (scheme::Subscriber* subscriber : subscribers_) {
      if (const std::string_view remark = subscriber->take(record); !remark.empty()) record.detail = remark;
    }
    flight.scheme->accept(packet);
  }
  if (flight.is_subscribed) --subscribed_in_flight_;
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

/// An overdue device or a stuck worker sends no signal, so the caller needs a timer as well.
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
