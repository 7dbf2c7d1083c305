#include "io/socket/record_stream.hpp"

namespace v2xauth::io {

void Demand::Services::add(const Subscription& subscription) {
  are_all = are_all || subscription.takes_all_services();
  psids.insert(subscription.filter.psids.begin(), subscription.filter.psids.end());
}

void Demand::add(const Subscription& subscription) {
  (subscription.is_early ? in_signer_order : in_frame_order) = true;
  signed_bytes = signed_bytes || subscription.with_signed_bytes;
  traits = traits || subscription.filter.needs_traits();
  refusals = refusals || subscription.takes_refusals;
  neighbor_discovery = neighbor_discovery || subscription.names_neighbor_discovery;
  messages.add(subscription);
  if (subscription.filter.copies) copies.add(subscription);
}

void RecordStream::gather(const scheme::Record& record, SteadyTime deadline, const Demand& demand) {
  using Kind = RecordBatch::Kind;
  const auto add = [&](const scheme::Record& shown, Kind kind, SteadyTime until) -> RecordBatch::Entry& {
    if (demand.traits) batch->traits.emplace_back(record);
    RecordBatch::Entry& entry = batch->add(shown, kind, until, demand.signed_bytes);
    if (shown.is_standing && shown.outcome == Outcome::verified) entry.standing = place_of(shown.message_id);
    return entry;
  };
  if (is_message_for_clients(record)) add(record, Kind::message, deadline);
  if (record.repeat)
    add(record.as_delivered_repeat(), record.is_standing ? Kind::repeat : Kind::copy, deadline)
        .has_labelled_twin = !record.labels.empty();
  if (!demand.refusals || !may_tell_of(record.outcome)) return;

  // Without its payload, no client can mistake it for a message. It also has no deadline to be late for.
  scheme::Record refusal = record;
  refusal.labels = {};
  refusal.payload = std::nullopt;
  refusal.signed_bytes = {};
  refusal.deadline = std::nullopt;
  refusal.encoded = {};
  add(refusal, Kind::refusal, steady_now() + std::chrono::seconds(1));
}

RecordBatch::StandingPlace RecordStream::place_of(uint64_t message_id) {
  if (const uint16_t* const known = standing_.find(message_id)) return {*known, false};
  const auto index = static_cast<uint16_t>(standing_.size() < limits::standing_messages ? standing_.size()
                                                                                        : standing_.oldest());
  return {standing_.find_or_insert(message_id, index), true};
}

bool RecordStream::may_tell_of(Outcome refusal) {
  if (refusal == Outcome::verified || refusal == Outcome::ignored || refusal == Outcome::duplicate ||
      refusal == Outcome::skipped)
    return false;
  if (const SteadyTime now = steady_now(); now - second_of_refusals_ >= std::chrono::seconds(1)) {
    second_of_refusals_ = now;
    refusals_told_ = {};
  }
  return ++refusals_told_.at(index_of(refusal)) <= limits::refusals_a_second;
}

}  // namespace v2xauth::io
