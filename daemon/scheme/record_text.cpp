#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "scheme/record.hpp"

namespace v2xauth::scheme {
namespace {

/// Writes fields straight into the line. Building a JSON tree would cost as much as checking a signature.
class JsonFields {
 public:
  explicit JsonFields(std::string& to) : to_(to), used_(to.size()) {}

  void number(std::string_view name, std::optional<uint64_t> value) {
    if (!value) return;
    const fmt::format_int digits(*value);
    std::copy_n(digits.data(), digits.size(), field(name, digits.size()));
  }

  /// Writes a value that is JSON already.
  void literal(std::string_view name, std::string_view value) {
    value.copy(field(name, value.size()), value.size());
  }
  void flag(std::string_view name, bool value) { literal(name, value ? "true" : "false"); }

  /// Writes tenths of a microdegree as degrees.
  void degrees(std::string_view name, int32_t units) {
    constexpr size_t decimals = 7;
    // The leading 1 of the fraction keeps its zeros, and makes way for the point.
    const fmt::format_int whole(std::abs(units) / link::Position::units_per_degree);
    const fmt::format_int fraction(std::abs(units) % link::Position::units_per_degree +
                                   link::Position::units_per_degree);
    char* out = field(name, (units < 0 ? 1 : 0) + whole.size() + 1 + decimals);
    if (units < 0) *out++ = '-';
    out = std::copy_n(whole.data(), whole.size(), out);
    std::copy_n(fraction.data(), 1 + decimals, out);
    *out = '.';
  }

  void text(std::string_view name, std::string_view value) {
    const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    std::string escaped;
    if (!std::all_of(value.begin(), value.end(), is_plain)) {
      for (const char character : printable(value)) {
        if (character == '"' || character == '\\') escaped += '\\';
        escaped += character;
      }
      value = escaped;
    }
    if (!value.empty()) value.copy(quoted_field(name, value.size()), value.size());
  }

  void hex(std::string_view name, std::optional<ByteView> value) {
    if (value) write_hex(quoted_field(name, 2 * value->size()), *value);
  }
  void hex_unless_empty(std::string_view name, ByteView value) {
    if (!value.empty()) hex(name, value);
  }
  void time(std::string_view name, std::optional<WallTime> value) {
    if (value) write_iso8601(quoted_field(name, iso8601_length), *value);
  }

  /// Writes an array of strings, which must not need escaping.
  template <class Items, class TextOf>
  void list(std::string_view name, const Items& items, const TextOf& text_of) {
    std::string list;
    for (const auto& item : items) list += fmt::format("{}\"{}\"", list.empty() ? '[' : ',', text_of(item));
    if (list.empty()) return;
    list += ']';
    list.copy(field(name, list.size()), list.size());
  }

  void labels(Labels labels) {
    if (labels.empty()) return;
    std::vector<Outcome> given;
    std::ranges::copy_if(Labels::possible, std::back_inserter(given),
                         [&](Outcome label) { return labels.has(label); });
    list("labels", given, [](Outcome label) { return name_of(label); });
  }

  void finish() {
    to_.resize(used_);
    to_ += '}';
  }

 private:
  /// Writes the name, and returns where the caller must write a value of `length` characters.
  [[gnu::always_inline]] char* field(std::string_view name, size_t length) {
    constexpr size_t room_for_most_records = 512;
    const size_t start = std::exchange(used_, used_ + name.size() + length + 4);
    if (used_ > to_.size()) to_.resize(used_ + room_for_most_records);
    char* out = &to_[start];
    *out++ = std::exchange(separator_, ',');
    *out++ = '"';
    out = std::copy(name.begin(), name.end(), out);
    *out++ = '"';
    *out++ = ':';
    return out;
  }

  [[gnu::always_inline]] char* quoted_field(std::string_view name, size_t length) {
    char* const out = field(name, length + 2);
    out[0] = out[length + 1] = '"';
    return out + 1;
  }

  std::string& to_;
  size_t used_;
  char separator_ = '{';
};

void add_neighbor(JsonFields& fields, const Record& record) {
  const NeighborFacts& facts = *record.neighbor;
  fields.text("cga", facts.cga);
  fields.text("signer", record.signer_text());
  fields.text("message", facts.message);
  fields.text("address", to_text(facts.address));
  if (facts.target) fields.text("target", to_text(*facts.target));
  if (facts.destination) fields.text("destination", to_text(*facts.destination));
  fields.text("link_layer_address", link_layer_text(facts.link_layer_address));
  fields.list("prefixes", facts.prefixes, [](const Ipv6Prefix& prefix) { return to_text(prefix); });
  fields.text("nonce", facts.nonce);
}

void add_reception(JsonFields& fields, const Record& record) {
  if (record.link_address) {
    fields.text("link_address", link_layer_text(*record.link_address));
    fields.flag("link_address_signed", record.link_address_signed);
  }
  if (record.position) {
    fields.degrees("latitude", record.position->latitude);
    fields.degrees("longitude", record.position->longitude);
    fields.flag("position_signed", record.position_signed);
  }
  if (record.signal_dbm) fields.literal("signal_dbm", fmt::format_int(*record.signal_dbm).c_str());
}

void append_neighbor(std::string& to, const NeighborFacts& facts) {
  to += fmt::format(" send {} from {}", printable(facts.message), to_text(facts.address));
  if (!facts.link_layer_address.empty()) to += " at " + link_layer_text(facts.link_layer_address);
  for (const Ipv6Prefix& prefix : facts.prefixes) to += " prefix " + to_text(prefix);
}

void append_json(std::string& to, const Record& record, bool with_signed_bytes) {
  JsonFields fields(to);
  fields.number("frame", record.frame);
  fields.text("scheme", record.scheme);
  fields.text("outcome", name_of(record.outcome));
  fields.labels(record.labels);
  fields.text("signature", name_of(record.signature));
  if (record.neighbor != nullptr) {
    add_neighbor(fields, record);
  } else {
    fields.hex_unless_empty("signer", record.signer);
  }
  fields.hex_unless_empty("pseudonym", record.pseudonym);
  fields.hex_unless_empty("issuer", record.issuer);
  fields.hex_unless_empty("missing_issuer", record.missing_issuer);
  fields.number("psid", record.psid);
  fields.number("btp_port", record.btp_port);
  fields.hex("ssp", record.ssp);
  fields.text("ssp_kind", record.ssp_kind);
  fields.text("content", public_name(record.content));
  fields.hex("payload", record.payload);
  if (with_signed_bytes) fields.hex_unless_empty("signed_bytes", record.signed_bytes);
  fields.text("proves", public_name(record.proves));
  fields.text("region", public_name(record.region));
  fields.time("generation_time", record.generated);
  fields.time("reception_time", record.received);
  fields.time("deadline", record.deadline);
  fields.text("origin", record.origin);
  fields.text("sender", record.sender);
  fields.text("sender_name", record.sender_name);
  add_reception(fields, record);
  if (record.is_repeat) fields.flag("repeat", true);
  fields.text("clock", record.clock);
  fields.text("detail", record.detail);
  fields.finish();
}

void append_columns(std::string& to, const Record& record, bool with_signed_bytes) {
  auto out = std::back_inserter(to);
  fmt::format_to(out, "{:>7}  {:<16}", record.frame, name_of(record.outcome));
  if (record.psid) fmt::format_to(out, " {} psid {:<3}", printable(record.scheme), *record.psid);
  if (record.neighbor != nullptr) {
    append_neighbor(to, *record.neighbor);
  } else if (!record.signer.empty()) {
    fmt::format_to(out, " signer {}", to_hex(record.signer));
  }
  if (!record.sender.empty())
    fmt::format_to(out, " via {}",
                   printable(record.sender_name.empty() ? record.sender : record.sender_name));
  if (record.outcome == Outcome::verified || !record.labels.empty()) {
    fmt::format_to(out, "  {} bytes", record.payload.value_or(ByteView()).size());
    if (!record.labels.empty()) to += ", NOT verified";
    if (record.is_repeat) to += ", a repeat";
    if (record.proves == Proof::group) to += ", from some member of the group";
    if (!record.detail.empty()) to += ';';
  } else if (record.signature != crypto::Verdict::unchecked) {
    fmt::format_to(out, "  signature {};", name_of(record.signature));
  } else if (record.neighbor != nullptr) {
    to += ';';
  }
  if (!record.detail.empty()) fmt::format_to(out, " {}", printable(record.detail));
  if (with_signed_bytes) fmt::format_to(out, "  {}", to_hex(record.signed_bytes));
}

}  // namespace

std::string verdict_text(const Record& record) {
  std::string comment(name_of(record.outcome));
  if (!record.detail.empty()) comment += ": " + printable(record.detail);
  if (!record.signer.empty())
    comment += fmt::format(" (signer {}, signature {})", record.signer_text(), name_of(record.signature));
  return comment;
}

void append_record(std::string& to, const Record& record, RecordFormat format) {
  (format.json ? append_json : append_columns)(to, record, format.with_signed_bytes);
  to += '\n';
}

}  // namespace v2xauth::scheme
