#include "io/socket/protobuf_forms.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "link/ethernet.hpp"

namespace v2xauth::io {
namespace {

static_assert(v1::Outcome_MAX == outcome_count, "the protocol must know every outcome");
static_assert(v1::SIGNATURE_CHECK_VALID == static_cast<int>(crypto::Verdict::valid) &&
              v1::SIGNATURE_CHECK_INVALID == static_cast<int>(crypto::Verdict::invalid));

std::optional<WallTime> time_if(bool present, int64_t microseconds) {
  if (!present) return std::nullopt;
  return time_from_protobuf(microseconds);
}

scheme::NeighborFacts read_neighbor(const v1::NeighborDiscovery& message) {
  const auto address_in = [](const std::string& bytes) {
    return bytes.empty() ? std::nullopt : std::optional(to_ipv6(as_bytes(bytes)));
  };
  scheme::NeighborFacts facts{.message = message.message(),
                              .cga = message.cga(),
                              .nonce = message.nonce(),
                              .address = to_ipv6(as_bytes(message.address())),
                              .target = address_in(message.target()),
                              .destination = address_in(message.destination()),
                              .link_layer_address = as_bytes(message.link_layer_address())};
  for (const v1::Prefix& prefix : message.prefixes())
    facts.prefixes.push_back({to_ipv6(as_bytes(prefix.address())), static_cast<uint8_t>(prefix.length())});
  return facts;
}

}  // namespace

scheme::Labels labels_among(const google::protobuf::RepeatedField<int>& outcomes) {
  scheme::Labels labels;
  for (const Outcome label : scheme::Labels::possible) {
    if (std::find(outcomes.begin(), outcomes.end(), to_protobuf(label)) != outcomes.end()) labels.add(label);
  }
  return labels;
}

scheme::Record from_protobuf(const v1::Record& message, scheme::NeighborFacts& neighbor) {
  const std::optional<Outcome> outcome = outcome_with(&OutcomeFacts::number, int{message.outcome()});
  if (!outcome || !v1::SignatureCheck_IsValid(message.signature())) {
    throw Error("the daemon sent an outcome that this release does not know");
  }
  scheme::Record record{.frame = message.frame(),
                        .origin = message.origin(),
                        .sender = message.sender(),
                        .sender_name = message.sender_name(),
                        .scheme = message.scheme(),
                        .outcome = *outcome,
                        .detail = message.detail(),
                        .labels = labels_among(message.labels()),
                        .signature = static_cast<crypto::Verdict>(message.signature()),
                        .signer = as_bytes(message.signer()),
                        .pseudonym = as_bytes(message.pseudonym()),
                        .issuer = as_bytes(message.issuer()),
                        .missing_issuer = as_bytes(message.missing_issuer()),
                        .ssp_kind = message.ssp_kind(),
                        .content = scheme::named<scheme::ContentCheck>(message.content()),
                        .signed_bytes = as_bytes(message.signed_bytes()),
                        .proves = scheme::named<scheme::Proof>(message.proves()),
                        .region = scheme::named<scheme::Containment>(message.region()),
                        .generated = time_if(message.has_generation_time(), message.generation_time()),
                        .received = time_if(message.has_reception_time(), message.reception_time()),
                        .deadline = time_if(message.has_deadline(), message.deadline()),
                        .clock = message.clock(),
                        .link_address_signed = message.link_address_signed(),
                        .position_signed = message.position_signed(),
                        .is_repeat = message.repeat()};
  if (message.link_address().size() == sizeof(link::LinkAddress))
    record.link_address = link::to_link_address(as_bytes(message.link_address()));
  if (message.has_latitude()) record.position = {message.latitude(), message.longitude()};
  if (message.has_signal_dbm()) record.signal_dbm = static_cast<int8_t>(message.signal_dbm());
  if (message.has_psid()) record.psid = message.psid();
  if (message.has_btp_port()) record.btp_port = static_cast<uint16_t>(message.btp_port());
  if (message.has_ssp()) record.ssp = as_bytes(message.ssp());
  if (message.has_payload()) record.payload = as_bytes(message.payload());
  if (message.has_neighbor_discovery())
    record.neighbor = &(neighbor = read_neighbor(message.neighbor_discovery()));
  return record;
}

v1::Counters to_protobuf(const pipeline::Outcomes& outcomes) {
  v1::Counters message;
  for (size_t i = 0; i < outcome_count; ++i) {
    if (outcomes.at(i) > 0) (*message.mutable_outcomes())[std::string(outcome_names.at(i))] = outcomes.at(i);
    message.set_received(message.received() + outcomes.at(i));
  }
  if (const auto ratio = pipeline::verification_ratio_of(outcomes)) message.set_verification_ratio(*ratio);
  return message;
}

v1::Counters to_protobuf(const pipeline::Counters& counters, bool has_every_outcome) {
  v1::Counters message = to_protobuf(counters.outcomes);
  message.set_received(counters.received);
  message.set_in_flight(counters.in_flight);
  message.set_kernel_drops(counters.kernel_drops);
  for (const std::string_view name : outcome_names) {
    if (has_every_outcome) (*message.mutable_outcomes())[std::string(name)];
  }
  if (const auto ratio = counters.verification_ratio()) message.set_verification_ratio(*ratio);
  if (const auto ratio = counters.in_time_ratio()) message.set_in_time_ratio(*ratio);
  if (counters.latency.count() > 0) {
    v1::Latency& latency = *message.mutable_latency_seconds();
    latency.set_p50(in_seconds(counters.latency.quantile(0.5)));
    latency.set_p99(in_seconds(counters.latency.quantile(0.99)));
    latency.set_max(in_seconds(counters.latency.max()));
  }
  return message;
}

v1::Sender to_protobuf(const pipeline::Sender& sender, const std::optional<pipeline::Diagnosis>& diagnosis) {
  v1::Sender message;
  message.set_number(sender.number == 0 ? UINT32_MAX : sender.number);
  message.set_address(sender.address_text());
  message.set_name(std::string(sender.name()));
  if (sender.setting != nullptr && sender.setting->site) {
    message.set_latitude(sender.setting->site->position.value().latitude);
    message.set_longitude(sender.setting->site->position.value().longitude);
  }
  *message.mutable_counters() = to_protobuf(sender.counters, false);
  if (const auto time = sender.activity.last_heard) message.set_last_heard(to_protobuf(*time));
  if (const auto time = sender.activity.last_verified) message.set_last_verified(to_protobuf(*time));
  if (const auto skew = sender.activity.clock_skew()) message.set_clock_skew_seconds(in_seconds(*skew));
  if (diagnosis) {
    message.set_trouble(std::string(name_of(diagnosis->trouble)));
    message.set_advice(diagnosis->text);
  }
  return message;
}

v1::Statistics to_protobuf(const pipeline::Statistics& statistics) {
  v1::Statistics message;
  *message.mutable_total() = to_protobuf(statistics.total);
  message.set_clock(statistics.clock_label);
  for (const auto& [name, counters] : statistics.schemes) {
    (*message.mutable_schemes())[name] = to_protobuf(counters);
  }
  for (const auto& [name, counters] : statistics.sources) {
    (*message.mutable_sources())[name] = to_protobuf(counters);
  }
  for (const auto& [name, counters] : statistics.backends) {
    v1::Backend& backend = (*message.mutable_backends())[name];
    backend.set_description(printable(counters.description));
    backend.set_jobs(counters.jobs);
    backend.set_batches(counters.batches);
    *backend.mutable_batch_sizes() = to_protobuf(counters.batch_sizes);
    backend.set_failure(printable(counters.failure));
  }
  return message;
}

}  // namespace v2xauth::io
