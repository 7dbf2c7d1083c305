#include "io/record_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace v2xauth::io {
namespace {

/// Writes fields straight into the line. Building a JSON tree would cost as much as checking a signature.
class JsonFields {
 public:
  explicit JsonFields(std::string& to) : to_(to) {}

  void number(std::string_view name, std::optional<uint64_t> value) {
    if (!value) return;
    const fmt::format_int digits(*value);
    start(name).append(digits.data(), digits.size());
  }

  void text(std::string_view name, std::string_view value) {
    if (value.empty()) return;
    quoted(name, [&] {
      const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
      if (std::all_of(value.begin(), value.end(), is_plain)) {
        to_ += value;
        return;
      }
      for (const char character : printable(value)) {
        if (character == '"' || character == '\\') to_ += '\\';
        to_ += character;
      }
    });
  }

  void hex(std::string_view name, std::optional<ByteView> value) {
    if (value) quoted(name, [&] { append_hex(to_, *value); });
  }
  void hex_unless_empty(std::string_view name, ByteView value) {
    if (!value.empty()) hex(name, value);
  }
  void time(std::string_view name, std::optional<WallTime> value) {
    if (value) quoted(name, [&] { append_iso8601(to_, *value); });
  }

 private:
  std::string& start(std::string_view name) {
    to_ += std::exchange(separator_, ',');
    to_ += '"';
    return to_.append(name).append("\":");
  }

  template <class Write>
  void quoted(std::string_view name, const Write& write) {
    start(name) += '"';
    write();
    to_ += '"';
  }

  std::string& to_;
  char separator_ = '{';
};

void append_json(std::string& to, const schemes::Record& record, bool with_signed_bytes) {
  JsonFields fields(to);
  fields.number("frame", record.frame);
  fields.text("scheme", record.scheme);
  fields.text("outcome", name_of(record.outcome));
  fields.text("signature", name_of(record.signature));
  fields.hex_unless_empty("signer", record.signer);
  fields.hex_unless_empty("issuer", record.issuer);
  fields.number("psid", record.psid);
  fields.number("btp_port", record.btp_port);
  fields.hex("ssp", record.ssp);
  fields.hex("payload", record.payload);
  if (with_signed_bytes) fields.hex_unless_empty("signed_bytes", record.signed_bytes);
  fields.text("proves", record.proves);
  fields.time("generation_time", record.generated);
  fields.time("reception_time", record.received);
  fields.time("deadline", record.deadline);
  fields.text("origin", record.origin);
  fields.text("clock", record.clock);
  fields.text("detail", record.detail);
  to += '}';
}

void append_columns(std::string& to, const schemes::Record& record, bool with_signed_bytes) {
  auto out = std::back_inserter(to);
  fmt::format_to(out, "{:>7}  {:<16}", record.frame, name_of(record.outcome));
  if (record.psid) fmt::format_to(out, " {} psid {:<3}", printable(record.scheme), *record.psid);
  if (!record.signer.empty()) fmt::format_to(out, " signer {}", to_hex(record.signer));
  if (record.outcome == Outcome::verified) {
    fmt::format_to(out, "  {} bytes", record.payload.value_or(ByteView()).size());
  } else if (record.signature != crypto::Verdict::unchecked) {
    fmt::format_to(out, "  signature {};", name_of(record.signature));
  }
  if (!record.detail.empty()) fmt::format_to(out, " {}", printable(record.detail));
  if (with_signed_bytes) fmt::format_to(out, "  {}", to_hex(record.signed_bytes));
}

}  // namespace

void append_record(std::string& to, const schemes::Record& record, RecordFormat format) {
  (format.json ? append_json : append_columns)(to, record, format.with_signed_bytes);
  to += '\n';
}

}  // namespace v2xauth::io
