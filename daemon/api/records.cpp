#include "api/boundary.hpp"
#include "base/text.hpp"

using namespace v2xauth;

namespace {

/// Copies the views of a record, which end with its frame.
class Keeper {
 public:
  explicit Keeper(std::pmr::memory_resource& memory) : memory_(memory) {}

  const char* text(std::string_view value) {
    if (value.empty()) return nullptr;
    char* const copy = room_for(value.size());
    value.copy(copy, value.size());
    return copy;
  }

  const char* hex(ByteView value) {
    if (value.empty()) return nullptr;
    char* const copy = room_for(2 * value.size());
    write_hex(copy, value);
    return copy;
  }

  /// An empty value is present, so it has a pointer too.
  v2xauth_bytes bytes(std::optional<ByteView> value) {
    if (!value) return {};
    auto* const copy = reinterpret_cast<uint8_t*>(room_for(value->size()));
    std::ranges::copy(*value, copy);
    return {copy, value->size()};
  }

  const char* const* prefixes(const std::vector<Ipv6Prefix>& values) {
    if (values.empty()) return nullptr;
    const char** const list =
        std::pmr::polymorphic_allocator<const char*>(&memory_).allocate(values.size() + 1);
    *std::ranges::transform(values, list, [&](const Ipv6Prefix& one) { return text(to_text(one)); }).out =
        nullptr;
    return list;
  }

 private:
  char* room_for(size_t length) {
    auto* const room = static_cast<char*>(memory_.allocate(length + 1, 1));
    room[length] = '\0';
    return room;
  }

  std::pmr::memory_resource& memory_;
};

int64_t microseconds_of(std::optional<WallTime> time) {
  return time ? time->time_since_epoch().count() : V2XAUTH_ABSENT;
}

}  // namespace

void v2xauth_records::add(const scheme::Record& record, size_t frame_index) {
  Keeper keep(memory);
  v2xauth_record& kept = records.emplace_back(v2xauth_record{
      .outcome = facts_of(record.outcome).number,
      .detail = keep.text(printable(record.detail)),
      .scheme = keep.text(record.scheme),
      .signature = keep.text(name_of(record.signature)),
      .signer = record.neighbor != nullptr ? keep.text(record.signer_text()) : keep.hex(record.signer),
      .pseudonym = keep.hex(record.pseudonym),
      .issuer = keep.hex(record.issuer),
      .missing_issuer = keep.hex(record.missing_issuer),
      .psid = record.psid ? static_cast<int64_t>(*record.psid) : V2XAUTH_ABSENT,
      .btp_port = record.btp_port ? int64_t{*record.btp_port} : V2XAUTH_ABSENT,
      .ssp = keep.bytes(record.ssp),
      .ssp_kind = keep.text(record.ssp_kind),
      .content = keep.text(public_name(record.content)),
      .payload = keep.bytes(record.payload),
      .signed_bytes = record.signed_bytes.empty() ? v2xauth_bytes{} : keep.bytes(record.signed_bytes),
      .proves = keep.text(public_name(record.proves)),
      .region = keep.text(public_name(record.region)),
      .generation_time = microseconds_of(record.generated),
      .reception_time = microseconds_of(record.received),
      .clock = keep.text(record.clock),
      .frame_index = frame_index,
      .sender = keep.text(record.sender),
      .link_address = record.link_address ? keep.text(link_layer_text(*record.link_address)) : nullptr,
      .latitude = record.position ? int64_t{record.position->latitude} : V2XAUTH_ABSENT,
      .longitude = record.position ? int64_t{record.position->longitude} : V2XAUTH_ABSENT,
      .signal_dbm = record.signal_dbm ? int64_t{*record.signal_dbm} : V2XAUTH_ABSENT,
      .link_address_signed = record.link_address_signed ? 1 : 0,
      .position_signed = record.position_signed ? 1 : 0});
  if (record.neighbor == nullptr) return;
  const scheme::NeighborFacts& facts = *record.neighbor;
  kept.message = keep.text(facts.message);
  kept.cga = keep.text(facts.cga);
  kept.address = keep.text(to_text(facts.address));
  kept.link_layer_address = keep.text(link_layer_text(facts.link_layer_address));
  if (facts.target) kept.target = keep.text(to_text(*facts.target));
  if (facts.destination) kept.destination = keep.text(to_text(*facts.destination));
  kept.prefixes = keep.prefixes(facts.prefixes);
  kept.nonce = keep.text(facts.nonce);
}

const v2xauth_record* v2xauth_records_at(const v2xauth_records* records, size_t index) {
  return records != nullptr && index < records->records.size() ? &records->records[index] : nullptr;
}

void v2xauth_records_free(v2xauth_records* records) { delete records; }
