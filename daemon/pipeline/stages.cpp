// The stages that any thread can run. Each touches only its own flights and partitions, and reads the
// settings.

#include <algorithm>

#include "base/format_detail.hpp"
#include "pipeline/pipeline.hpp"

namespace v2xauth::pipeline {
namespace {

/// A frame with a bad checksum can fail any check, and is no sign of a forgery. A good signature shows that
/// the damage lies outside the packet.
void blame_the_radio(scheme::Packet& packet) {
  scheme::Record& record = packet.record;
  if (!packet.refusal || record.signature == crypto::Verdict::valid ||
      packet.refusal->outcome == Outcome::ignored || packet.refusal->outcome == Outcome::duplicate ||
      precedes(Outcome::verified, packet.refusal->outcome))
    return;
  packet.refusal = {Outcome::malformed, "the radio marks the frame as damaged, since its checksum is wrong"};
  record.signature = crypto::Verdict::unchecked;
  record.labels = {};
  record.missing_issuer = {};
}

}  // namespace

bool Pipeline::is_subscribed(std::optional<uint64_t> psid) const {
  return psid && std::ranges::any_of(subscribers_, [&](const scheme::Subscriber* subscriber) {
           return subscriber->needs(*psid);
         });
}

WantedRepeats Pipeline::wanted_repeats(const scheme::Packet& packet) const {
  if (!settings_.workers.expiry || !packet.record.psid) return {};
  const uint64_t psid = *packet.record.psid;
  if (packet.replay_entry.is_standing) return {.of_standing_messages = demand_({psid})};
  return {.copies = std::ranges::any_of(sinks_, [&](const Sink* sink) { return sink->wants_copies(psid); })};
}

/// Makes the packet, and has its scheme say which partition it belongs to.
void Pipeline::read(Flight& flight) const {
  const Source& source = sources_[flight.source];
  scheme::Packet& packet = flight.packet;
  flight.notes.resize(schemes_.size());
  // A new packet, and not an assignment, since that would write all the room for refusals and jobs as well.
  std::destroy_at(&packet);
  new (&packet) scheme::Packet;
  packet.kept_notes = flight.scheme ? &flight.notes[*flight.scheme] : nullptr;
  packet.clock_offset = source.clock_offset;
  packet.envelope = flight.envelope;
  packet.record.frame = flight.number;
  packet.record.origin = source.name;
  packet.record.hearing = flight.hearing;
  packet.record.link_address = flight.envelope.reception.transmitter;
  packet.record.signal_dbm = flight.envelope.reception.signal_dbm;
  if (flight.sender != nullptr) packet.record.sender = flight.sender_text;
  if (const SenderSetting* const listed = flight.sender != nullptr ? flight.sender->setting : nullptr) {
    packet.record.sender_name = listed->name;
    packet.clock_offset = listed->clock_offset.value_or(source.clock_offset);
    if (listed->site) packet.site = &*listed->site;
  }
  packet.record.received = flight.received;
  packet.record.clock = settings_.clock_label;
  if (flight.link_refusal) packet.refusal = flight.link_refusal;
  if (settings_.workers.expiry && flight.received)
    packet.record.deadline = *flight.received + *settings_.workers.expiry;
  if (flight.scheme) schemes_[*flight.scheme].scheme->read(packet);

  const bool subscribed = is_subscribed(packet.record.psid);
  flight.progress = {
      .partition = static_cast<uint8_t>(scheme::partition_of(packet.share, partitions_.size() - 1)),
      .is_admitted_alone = packet.is_admitted_alone || subscribed,
      .is_subscribed = subscribed};
}

void Pipeline::admit_picked(Partitions partitions) {
  std::array<Flight*, frames_per_burst> burst{};
  size_t count = 0;
  for (const auto [flight, partition] : picks_) {
    if ((partitions >> partition & 1) == 0) continue;
    if (count == burst.size() || (count > 0 && flight->scheme != burst[0]->scheme)) {
      if (!admit(std::span(burst).first(std::exchange(count, 0)))) return;
    }
    burst[count++] = flight;
  }
  if (count > 0) admit(std::span(burst).first(count));
}

/// The flights have the same scheme, or none. Returns false if the scheme has left some waiting.
bool Pipeline::admit(std::span<Flight* const> burst) {
  size_t admitted = burst.size();
  if (const std::optional<uint8_t> place = burst[0]->scheme) {
    std::array<scheme::Packet*, frames_per_burst> packets{};
    std::ranges::transform(burst, packets.begin(), [](Flight* flight) { return &flight->packet; });
    admitted = schemes_[*place].scheme->admit({.packets = std::span(packets).first(burst.size()),
                                               .check_refused = settings_.check_refused,
                                               .can_wait = !settings_.workers.expiry && !is_turning_away_,
                                               .demand = settings_.on_demand ? &demand_ : nullptr});
  }
  for (Flight* flight : burst.first(admitted)) {
    Flight::Progress& progress = flight->progress;
    progress.scheme_name = flight->packet.record.scheme;
    progress.is_settled_alone = flight->packet.is_settled_alone || progress.is_subscribed;
    progress.is_admitted = true;
    if (!is_turning_away_) prepare_jobs(*flight);
  }
  return admitted == burst.size();
}

void Pipeline::prepare_jobs(Flight& flight) {
  scheme::Packet& packet = flight.packet;
  Flight::Progress& progress = flight.progress;
  Partition& partition = partitions_[progress.partition];
  if (!packet.refusal && !settings_.check_refused) {
    packet.refusal = partition.last_checks.refuse_early(packet, flight.arrival, wanted_repeats(packet));
    if (packet.refusal) packet.job = {};
  }
  progress.has_supporting_jobs = !packet.supporting_jobs.empty();
  progress.job_count = static_cast<uint8_t>(packet.supporting_jobs.size() + (packet.has_job() ? 1 : 0));
  if (progress.job_count == 0) return;

  // Without deadlines no job is shed, so all jobs share one flow and run in order of arrival.
  WaitingJob& about = progress.job;
  about.deadline = flight.deadline;
  if (settings_.workers.expiry) {
    about.source = static_cast<uint16_t>(flight.source);
    about.host = flight.host;
    about.rank = partition.ranker.rank(packet, flight.source, flight.arrival);
  }
  if (packet.has_job()) describe_job(about, packet.job, packet.standing == scheme::Standing::proven, packet);
}

void Pipeline::settle_picked(Partitions partitions) {
  const SteadyTime now = settings_.workers.clock();
  // Each flight is asked for two turns ahead, since the signatures have pushed it out of the cache.
  std::array<Flight*, 2> coming{};
  const auto advance = [&](Flight* next) {
    if (next != nullptr) prefetch(next, sizeof *next);
    if (coming[1] != nullptr) coming[1]->prefetch_notes(2 * cache_line_bytes);
    if (coming[1] != nullptr && encoder_) {
      prefetch(coming[1]->content.data(), coming[1]->content.size());
      prefetch(coming[1]->encoded.data(), coming[1]->encoded.size());
    }
    if (coming[0] != nullptr) give_outcome(*coming[0], now > coming[0]->deadline);
    coming = {coming[1], next};
  };
  for (const auto [flight, partition] : picks_) {
    if ((partitions >> partition & 1) != 0) advance(flight);
  }
  advance(nullptr);
  advance(nullptr);
}

/// The one place that gives a frame its outcome.
void Pipeline::give_outcome(Flight& flight, bool is_late) {
  scheme::Packet& packet = flight.packet;
  scheme::Record& record = packet.record;
  scheme::Scheme* const scheme = flight.scheme ? schemes_[*flight.scheme].scheme.get() : nullptr;

  std::array<crypto::Verdict, limits::jobs_per_packet> verdicts{};
  for (size_t job = 0; job < flight.progress.job_count; ++job)
    verdicts.at(job) = queue_.verdict(flight.progress.first_job + job).value_or(crypto::Verdict::unchecked);
  const size_t supporting = packet.supporting_jobs.size();
  if (packet.has_job()) record.signature = verdicts[supporting];
  if (scheme != nullptr) scheme->conclude(packet, std::span(verdicts).first(supporting));
  if (!packet.refusal)
    packet.refusal = partitions_[flight.progress.partition].last_checks.check(packet, flight.arrival, is_late,
                                                                              wanted_repeats(packet));
  if (is_late && packet.refusal && packet.refusal->outcome == Outcome::overload) {
    packet.refusal = {Outcome::expired, format_detail("not verified within {:g} ms",
                                                      1000 * in_seconds(settings_.workers.expiry.value()))};
  }
  if (packet.label) {
    if (packet.refusal && record.labels.empty())
      (packet.label->detail += "; not delivered: ") += packet.refusal->detail;
    packet.refusal = std::move(packet.label);
  }

  if (flight.envelope.reception.is_damaged) blame_the_radio(packet);
  if (record.signature != crypto::Verdict::valid) record.link_address_signed = record.position_signed = false;

  record.outcome = packet.refusal ? packet.refusal->outcome : Outcome::verified;
  if (packet.refusal) {
    record.detail = packet.refusal->detail;
    record.proves.reset();
  } else if (scheme != nullptr) {
    for (scheme::Subscriber* subscriber : subscribers_) {
      if (const std::string_view remark = subscriber->take(record); !remark.empty()) record.detail = remark;
    }
    scheme->accept(packet);
  }

  if (encoder_) {
    // An encoder makes room for the longest form, which in every flight would take memory and miss the cache.
    thread_local std::string draft;
    draft.clear();
    encoder_(record, draft);
    record.encoded = flight.encoded = draft;
  }
  flight.progress.is_settled = true;
}

}  // namespace v2xauth::pipeline
