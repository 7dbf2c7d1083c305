#include "schemes/keyed/rapid/public_key.hpp"

namespace v2xauth::keyed {

using crypto::RapidKey;

static_assert(1 + compact_time_bytes + Schema::most_components <= crypto::most_rapid_positions);
static_assert(Schema::most_psids + 256 * compact_time_bytes + Schema::most_values_in_all <=
              crypto::most_rapid_entries);

RapidPublicKey::RapidPublicKey(RapidPublic file) : file_(std::move(file)) {
  hashes_ = std::make_shared<RapidKey>(
      file_.modulus, file_.salt,
      file_.schema ? structured_values(*file_.schema) : RapidKey::free_form_values());
}

CompactType RapidPublicKey::type() const {
  return 8 * file_.modulus.size() == 2048 ? CompactType::rapid_2048 : CompactType::rapid_3072;
}

RapidKey::Values RapidPublicKey::structured_values(const Schema& schema) {
  for (const uint64_t psid : schema.psids())
    envelopes_.push_back(compact_envelope(type(), name(), psid, schema.payload_bytes()).bytes());
  RapidKey::Values values = RapidKey::free_form_values();
  values.resize(1 + compact_time_bytes);
  values[0] = envelopes_;
  for (const Schema::Component& component : schema.components()) {
    std::vector<Bytes>& of_position = values.emplace_back();
    for (const std::string& value : component.values) of_position.emplace_back(value.begin(), value.end());
  }
  return values;
}

std::optional<crypto::RapidEntries> RapidPublicKey::entries_of(const crypto::RapidToken& token,
                                                               ByteView message) const {
  if (!file_.schema) return hashes_->entries_of(token, message);
  Reader in(message);
  const ByteView envelope = in.take(compact_envelope_bytes);
  const ByteView time = in.take(compact_time_bytes);
  const auto known =
      std::ranges::find_if(envelopes_, [&](ByteView one) { return same_bytes(one, envelope); });
  const std::optional<Schema::Places> places = file_.schema->places_in(in.rest());
  if (known == envelopes_.end() || !places) return std::nullopt;

  crypto::RapidEntries entries{};
  size_t position = 0;
  const auto add = [&](size_t value) {
    entries[position] = hashes_->entry_of(position, value);
    ++position;
  };
  add(static_cast<size_t>(known - envelopes_.begin()));
  std::ranges::for_each(time, add);
  std::for_each_n(places->begin(), file_.schema->components().size(), add);
  return entries;
}

}  // namespace v2xauth::keyed
