#include "io/socket/record_encoding.hpp"

#include <google/protobuf/io/coded_stream.h>

#include "base/text.hpp"
#include "io/socket/protobuf_forms.hpp"

namespace v2xauth::io {
namespace {

/// Writes into a string that it first makes long enough, and cuts back when it ends.
class FieldWriter : Pinned {
 public:
  FieldWriter(std::string& to, size_t most_bytes) : to_(to) {
    to.resize(to.size() + most_bytes);
    next_ = reinterpret_cast<uint8_t*>(to.data() + to.size() - most_bytes);
  }
  ~FieldWriter() { to_.resize(static_cast<size_t>(reinterpret_cast<char*>(next_) - to_.data())); }

  /// The most that a field takes, apart from a string's content.
  static constexpr size_t field_bytes = 12;

  void number(unsigned field, uint64_t value) {
    varint(field << 3);
    varint(value);
  }
  /// Writes a sint32, whose lowest bit is the sign.
  void signed_number(unsigned field, int64_t value) {
    number(field, static_cast<uint64_t>(value < 0 ? -2 * value - 1 : 2 * value));
  }
  void start(unsigned field, size_t length) {
    varint(field << 3 | 2);
    varint(length);
  }
  void bytes(unsigned field, ByteView content) {
    start(field, content.size());
    next_ = std::ranges::copy(content, next_).out;
  }

 private:
  void varint(uint64_t value) {
    next_ = google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(value, next_);
  }

  std::string& to_;
  uint8_t* next_;
};

void assign(std::string* field, ByteView bytes) { field->assign(as_text(bytes)); }

std::string encoded_neighbor(const scheme::NeighborFacts& facts) {
  v1::NeighborDiscovery message;
  message.mutable_message()->assign(facts.message);
  message.mutable_cga()->assign(facts.cga);
  message.mutable_nonce()->assign(facts.nonce);
  assign(message.mutable_address(), facts.address);
  if (facts.target) assign(message.mutable_target(), *facts.target);
  if (facts.destination) assign(message.mutable_destination(), *facts.destination);
  assign(message.mutable_link_layer_address(), facts.link_layer_address);
  for (const Ipv6Prefix& prefix : facts.prefixes) {
    v1::Prefix& added = *message.add_prefixes();
    assign(added.mutable_address(), prefix.range().first);
    added.set_length(prefix.length);
  }
  return message.SerializeAsString();
}

}  // namespace

void append_number_field(std::string& to, unsigned field, uint64_t number) {
  FieldWriter(to, FieldWriter::field_bytes).number(field, number);
}

void append_field_start(std::string& to, unsigned field, size_t length) {
  FieldWriter(to, FieldWriter::field_bytes).start(field, length);
}

void append_record_fields(std::string& to, const scheme::Record& record) {
  using R = v1::Record;
  const std::string detail = record.detail.empty() ? "" : printable(record.detail);
  const std::string neighbor = record.neighbor != nullptr ? encoded_neighbor(*record.neighbor) : "";
  const ByteView ssp = record.ssp.value_or(ByteView());
  const ByteView payload = record.payload.value_or(ByteView());
  const std::array<std::pair<unsigned, ByteView>, 16> strings = {
      {{R::kOriginFieldNumber, as_bytes(record.origin)},
       {R::kSchemeFieldNumber, as_bytes(record.scheme)},
       {R::kSignerFieldNumber, record.signer},
       {R::kIssuerFieldNumber, record.issuer},
       {R::kProvesFieldNumber, as_bytes(public_name(record.proves))},
       {R::kClockFieldNumber, as_bytes(record.clock)},
       {R::kRegionFieldNumber, as_bytes(public_name(record.region))},
       {R::kSenderFieldNumber, as_bytes(record.sender)},
       {R::kSenderNameFieldNumber, as_bytes(record.sender_name)},
       {R::kLinkAddressFieldNumber, record.link_address ? ByteView(*record.link_address) : ByteView()},
       {R::kPseudonymFieldNumber, record.pseudonym},
       {R::kNeighborDiscoveryFieldNumber, as_bytes(neighbor)},
       {R::kDetailFieldNumber, as_bytes(detail)},
       {R::kMissingIssuerFieldNumber, record.missing_issuer},
       {R::kContentFieldNumber, as_bytes(public_name(record.content))},
       {R::kSspKindFieldNumber, as_bytes(record.ssp_kind)}}};
  constexpr size_t most_fields = 40;
  size_t most_bytes = most_fields * FieldWriter::field_bytes + ssp.size() + payload.size();
  for (const auto& [field, content] : strings) most_bytes += content.size();

  FieldWriter out(to, most_bytes);
  out.number(R::kFrameFieldNumber, record.frame);
  out.number(R::kOutcomeFieldNumber, to_protobuf(record.outcome));
  out.number(R::kSignatureFieldNumber, static_cast<uint64_t>(record.signature));
  if (record.psid) out.number(R::kPsidFieldNumber, *record.psid);
  if (record.btp_port) out.number(R::kBtpPortFieldNumber, *record.btp_port);
  if (record.ssp) out.bytes(R::kSspFieldNumber, ssp);
  if (record.payload) out.bytes(R::kPayloadFieldNumber, payload);
  if (record.generated) out.number(R::kGenerationTimeFieldNumber, to_protobuf(*record.generated));
  if (record.received) out.number(R::kReceptionTimeFieldNumber, to_protobuf(*record.received));
  if (record.deadline) out.number(R::kDeadlineFieldNumber, to_protobuf(*record.deadline));
  if (record.link_address_signed) out.number(R::kLinkAddressSignedFieldNumber, 1);
  if (record.position) {
    out.signed_number(R::kLatitudeFieldNumber, record.position->latitude);
    out.signed_number(R::kLongitudeFieldNumber, record.position->longitude);
    if (record.position_signed) out.number(R::kPositionSignedFieldNumber, 1);
  }
  if (record.signal_dbm) out.signed_number(R::kSignalDbmFieldNumber, *record.signal_dbm);
  if (record.is_repeat) out.number(R::kRepeatFieldNumber, 1);
  for (const Outcome label : scheme::Labels::possible) {
    if (record.labels.has(label)) out.number(R::kLabelsFieldNumber, to_protobuf(label));
  }
  // proto3 leaves out an empty field, unless it is declared as optional.
  for (const auto& [field, content] : strings) {
    if (!content.empty()) out.bytes(field, content);
  }
}

}  // namespace v2xauth::io
