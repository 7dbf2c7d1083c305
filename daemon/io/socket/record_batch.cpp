#include "io/socket/record_batch.hpp"

#include <algorithm>

#include "io/socket/protobuf_forms.hpp"
#include "io/socket/record_encoding.hpp"

namespace v2xauth::io {

void RecordBatch::add(const scheme::Record& record, SteadyTime deadline, bool with_signed_bytes) {
  const size_t start = bytes.size();
  record.encoded.empty() ? append_record_fields(bytes, record) : void(bytes += record.encoded);
  const size_t plain_end = bytes.size();
  if (with_signed_bytes && !record.signed_bytes.empty()) {
    append_field_start(bytes, v1::Record::kSignedBytesFieldNumber, record.signed_bytes.size());
    bytes += as_text(record.signed_bytes);
  }
  entries.push_back({static_cast<uint32_t>(start), static_cast<uint32_t>(plain_end - start),
                     static_cast<uint32_t>(bytes.size() - start), record.neighbor != nullptr, record.labels,
                     record.psid, deadline});
  has_labels = has_labels || !record.labels.empty();
  last_deadline = std::max(last_deadline, deadline);
}

Subscription::Subscription(const v1::Subscribe& request)
    : psids(request.psids().begin(), request.psids().end()),
      labels(labels_among(request.labels())),
      names_neighbor_discovery(request.send()),
      with_signed_bytes(request.with_signed_bytes()),
      takes_several(request.several_to_a_packet()),
      is_early(request.signer_order_only()) {
  std::ranges::sort(psids);
}

bool Subscription::takes(const RecordBatch::Entry& entry) const {
  if (!labels.has_all(entry.labels)) return false;
  if (takes_all_services()) return true;
  return entry.is_neighbor_discovery ? names_neighbor_discovery
                                     : entry.psid && std::ranges::binary_search(psids, *entry.psid);
}

size_t Subscription::count_in(const RecordBatch& batch) const {
  if (batch.is_early != is_early) return 0;
  if (takes_all_services() && !batch.has_labels) return batch.entries.size();
  return static_cast<size_t>(
      std::ranges::count_if(batch.entries, [&](const RecordBatch::Entry& entry) { return takes(entry); }));
}

}  // namespace v2xauth::io
