#include "io/socket/record_batch.hpp"

#include <algorithm>

#include "io/socket/protobuf_forms.hpp"
#include "io/socket/record_encoding.hpp"

namespace v2xauth::io {

RecordBatch::Entry& RecordBatch::add(const scheme::Record& record, Kind kind, SteadyTime deadline,
                                     bool with_signed_bytes) {
  const size_t start = bytes.size();
  record.encoded.empty() ? append_record_fields(bytes, record) : void(bytes += record.encoded);
  const size_t plain_end = bytes.size();
  if (with_signed_bytes && !record.signed_bytes.empty()) {
    append_field_start(bytes, v1::Record::kSignedBytesFieldNumber, record.signed_bytes.size());
    bytes += as_text(record.signed_bytes);
  }
  is_for_all = is_for_all && kind == Kind::message && record.labels.empty() && !record.is_standing;
  last_deadline = std::max(last_deadline, deadline);
  return entries.emplace_back(Entry{.start = static_cast<uint32_t>(start),
                                    .plain_size = static_cast<uint32_t>(plain_end - start),
                                    .whole_size = static_cast<uint32_t>(bytes.size() - start),
                                    .is_neighbor_discovery = record.neighbor != nullptr,
                                    .kind = kind,
                                    .labels = record.labels,
                                    .psid = record.psid,
                                    .deadline = deadline});
}

Subscription::Subscription(const v1::Subscribe& request)
    : filter{.psids = {request.psids().begin(), request.psids().end()}, .copies = request.copies()},
      labels(labels_among(request.labels())),
      names_neighbor_discovery(request.send()),
      with_signed_bytes(request.with_signed_bytes()),
      takes_several(request.several_to_a_packet()),
      is_early(request.signer_order_only()),
      takes_refusals(request.refusals()) {
  std::ranges::sort(filter.psids);
  for (const std::string& sender : request.senders()) filter.add_sender(sender);
  for (const std::string& type : request.types()) filter.add_type(type);
  if (!request.ssp_value().empty() || !request.ssp_mask().empty())
    filter.set_ssp(to_hex(as_bytes(request.ssp_value())) + '/' + to_hex(as_bytes(request.ssp_mask())));
}

bool Subscription::takes(const RecordBatch& batch, size_t index) const {
  const RecordBatch::Entry& entry = batch.entries[index];
  if (takes_refusals != (entry.kind == RecordBatch::Kind::refusal) || !labels.has_all(entry.labels))
    return false;
  if (entry.kind == RecordBatch::Kind::copy && !filter.copies) return false;
  if (entry.has_labelled_twin && labels.has(Outcome::duplicate)) return false;
  if (filter.needs_traits() && (index >= batch.traits.size() || !filter.takes(batch.traits[index])))
    return false;
  if (takes_all_services()) return true;
  return entry.is_neighbor_discovery ? names_neighbor_discovery
                                     : entry.psid && std::ranges::binary_search(filter.psids, *entry.psid);
}

}  // namespace v2xauth::io
