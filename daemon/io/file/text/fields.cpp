#include "io/file/text/fields.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <charconv>

#include "base/base64.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "link/recogniser.hpp"

namespace v2xauth::io {
namespace {

/// Shorter runs of hex are ids, addresses and numbers.
constexpr size_t least_packet_bytes = 12;
constexpr std::string_view base64_digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=-_";

/// Takes the alphabet for URLs too (RFC 4648, section 5).
Bytes start_of_base64(std::string_view text, size_t& unread) {
  std::string usual(text);
  std::ranges::replace(usual, '-', '+');
  std::ranges::replace(usual, '_', '/');
  Bytes bytes = read_base64(text = usual);
  unread = text.size();
  return bytes;
}

std::optional<Bytes> bytes_in(std::string_view text) {
  std::optional<Bytes> bytes = hex_in(text);
  return bytes ? bytes : base64_in(text);
}

bool is_no_heading(std::string_view value) {
  constexpr size_t longest_heading = 64;
  return value.size() > longest_heading || (value.size() >= 2 * least_packet_bytes && from_hex(value));
}

/// A number counts in whichever unit, from seconds to nanoseconds, puts it between 2001 and 2128.
std::optional<WallTime> time_in(std::string_view text) {
  text = trimmed(text);
  if (text.size() < 10 || text.size() > 40 || (text[0] < '1' || text[0] > '9')) return std::nullopt;
  long double number = 0;
  if (std::from_chars(text.begin(), text.end(), number).ptr != text.end())
    return text.find(':') != std::string_view::npos ? from_iso8601(text) : std::nullopt;
  for (const long double microseconds : {number * 1e6L, number * 1e3L, number, number / 1e3L}) {
    if (microseconds >= 1e15L && microseconds < 5e15L)
      return WallTime(Microseconds(std::llround(microseconds)));
  }
  return std::nullopt;
}

bool has_any(const std::string& name, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [lower = lower_case(name)](std::string_view word) {
    return lower.find(word) != std::string::npos;
  });
}

bool names_a_time(const std::string& name) {
  return has_any(name, {"time", "date", "epoch", "receiv", "utc"}) || lower_case(name) == "ts";
}

/// Collects the values of a JSON text under names such as payload.data.bytes. Items of a list share its name.
template <class Add>
void visit_values(const nlohmann::ordered_json& value, const std::string& name, int depth, const Add& add) {
  constexpr int deepest = 32;
  if (!value.is_structured())
    return add(name, value.is_string() ? value.get<std::string>() : value.is_null() ? "" : value.dump());
  if (depth == deepest) return;
  for (const auto& item : value.items())
    visit_values(item.value(), value.is_array() ? name : name + (name.empty() ? "" : ".") + item.key(),
                 depth + 1, add);
}

}  // namespace

std::string_view without_decoration(std::string_view line, std::string& room) {
  if (std::ranges::none_of(line, [](char c) { return c == '\\' || c == '\x1b' || c == '\xc2' || c == '\0'; }))
    return line;
  for (room.clear(); !line.empty();) {
    const size_t colour_code = line.starts_with("\x1b[") ? line.find_first_not_of("0123456789;", 2) + 1 : 0;
    const bool is_no_break_space = line.starts_with("\xc2\xa0");
    if (colour_code == 0)
      room += line.starts_with("\\x") ? '0' : is_no_break_space || line[0] == '\0' ? ' ' : line[0];
    line.remove_prefix(std::max<size_t>(colour_code, is_no_break_space ? 2 : 1));
  }
  return room;
}

std::optional<Bytes> hex_in(std::string_view text) {
  text = trimmed(text);
  if (text.ends_with(',') || text.ends_with(';')) text.remove_suffix(1);
  if (text.starts_with("b'") || text.starts_with("b\"")) text.remove_prefix(1);
  text = unquoted(text);
  if ((text.starts_with('{') && text.ends_with('}')) || (text.starts_with("[0x") && text.ends_with(']')))
    text = text.substr(1, text.size() - 2);
  return from_hex(text);
}

std::optional<Bytes> base64_in(std::string_view text) {
  text = unquoted(trimmed(text));
  if (text.find_first_not_of(base64_digits) != std::string_view::npos) return std::nullopt;
  size_t unread = 0;
  Bytes bytes = start_of_base64(text, unread);
  return unread == 0 ? std::optional(std::move(bytes)) : std::nullopt;
}

std::optional<WallTime> leading_time(std::string_view line) {
  line = trimmed(line);
  if (line.starts_with('[') || line.starts_with('(')) line.remove_prefix(1);
  const size_t first_end = std::min(line.find_first_of(" \t])"), line.size());
  for (const size_t end : {line.find_first_of(" \t])", first_end + 1), first_end}) {
    std::string_view start = line.substr(0, end);
    if (start.ends_with(':')) start.remove_suffix(1);
    if (const std::optional<WallTime> time = time_in(start)) return time;
  }
  return std::nullopt;
}

std::vector<FieldReader::Field> FieldReader::fields_in_json(std::string_view line) {
  std::vector<Field> fields;
  if (line.ends_with(',')) line.remove_suffix(1);
  if (!line.starts_with('{') && !line.starts_with("[{") && !line.starts_with("[\"")) return fields;
  const auto json = nlohmann::ordered_json::parse(line, nullptr, false);
  if (json.is_discarded()) return fields;
  has_seen_json_ = true;
  visit_values(json, json.is_array() && !json[0].is_object() ? "list" : "", 0,
               [&](const std::string& name, std::string value) {
                 fields.push_back({name, std::move(value), 0});
               });
  return fields;
}

/// The separator is the first of these that the line has outside quotes (RFC 4180).
std::vector<FieldReader::Field> FieldReader::fields_in_csv(std::string_view line) const {
  for (const char separator : {'\t', ';', '|', ','}) {
    std::vector<Field> fields(1);
    bool is_quoted = false;
    for (const char character : line) {
      is_quoted = is_quoted != (character == '"');
      if (character == separator && !is_quoted) {
        fields.emplace_back();
      } else if (character != '"') {
        fields.back().value += character;
      }
    }
    if (fields.size() == 1) continue;
    for (size_t i = 0; i < fields.size(); ++i)
      fields[i] = {i < header_.size() && !header_[i].value.empty() ? header_[i].value : std::to_string(i + 1),
                   std::string(trimmed(fields[i].value)), i + 1};
    return fields;
  }
  return {};
}

bool FieldReader::is_chosen(const Field& field) const {
  const std::string name = lower_case(field.name);
  const std::string chosen = lower_case(field_);
  return !chosen.empty() && (name == chosen || (is_field_given_ && (name.ends_with('.' + chosen) ||
                                                                    std::to_string(field.column) == chosen)));
}

std::optional<Bytes> FieldReader::packet_in(std::string_view text) const {
  std::optional<Bytes> bytes = bytes_in(text);
  return bytes && bytes->size() >= least_packet_bytes && link::looks_like_frame(*bytes, packet_length_)
             ? bytes
             : std::nullopt;
}

void FieldReader::choose_field(const std::vector<Field>& fields) {
  const Field* found = nullptr;
  for (const Field& field : fields) {
    const std::optional<Bytes> packet = packet_in(field.value);
    if (!packet) continue;
    if (found != nullptr && found->name != field.name && packet != packet_in(found->value))
      throw Error(fmt::format("both \"{}\" and \"{}\" hold packets; choose one with --field", found->name,
                              field.name));
    if (found == nullptr) found = &field;
  }
  if (found != nullptr) field_ = found->name;
}

FieldReader::Finding FieldReader::read(std::string_view line) {
  line = trimmed(line);
  std::vector<Field> fields = fields_in_json(line);
  if (fields.empty()) fields = fields_in_csv(line);
  const auto is_the_one = [&](const Field& field) { return is_chosen(field); };
  if (line.starts_with("\"_index\": \"packets-"))
    throw Error("this is tshark's dissection in JSON; give the capture itself");
  if (!is_field_given_) choose_field(fields);

  const bool is_csv = !fields.empty() && fields[0].column > 0;
  const auto holds_packet = [&](const Field& field) {
    return is_no_heading(field.value) || packet_in(field.value);
  };
  // A title can stand above the header. Below it can come a row of units, or one whose packet is damaged.
  const auto heads_times = [](const Field& field) { return names_a_time(field.value); };
  const auto is_a_time = [](const Field& field) { return time_in(field.value).has_value(); };
  const bool is_below_header =
      !has_found_packet_ && fields.size() == header_.size() && std::ranges::any_of(header_, heads_times) &&
      std::ranges::none_of(header_, is_a_time) && std::ranges::none_of(fields, heads_times);
  const bool is_data = is_below_header && std::ranges::any_of(fields, is_a_time);
  if (!has_found_packet_ && !is_below_header && std::ranges::none_of(fields, holds_packet) &&
      (is_csv && (header_.empty() || std::ranges::none_of(fields, is_the_one))))
    header_ = fields;
  // Files that were joined have their header more than once.
  const bool is_header = is_csv && std::ranges::equal(fields, header_, {}, &Field::value, &Field::value);

  Finding finding;
  if (!has_found_packet_ && !fields.empty()) known_fields_.clear();
  for (const Field& field : fields) {
    if (!has_found_packet_)
      known_fields_ += (known_fields_.empty() ? "" : ", ") + (is_header ? field.value : field.name);
    if (is_header) continue;
    constexpr size_t most_earlier_values = 1000;
    const bool may_be_packet = is_no_heading(field.value) || (is_data && !field.value.empty());
    if (field_.empty() && may_be_packet && earlier_values_.size() < most_earlier_values)
      earlier_values_.emplace(field.name, bytes_in(field.value));
    if (is_chosen(field) && !field.value.empty()) finding.packets.push_back(bytes_in(field.value));
    const bool is_time = names_a_time(field.name) || field.name == "1";
    if (const std::optional<WallTime> time =
            is_time && (!finding.time || has_any(field.name, {"receiv", "recept", "rx"}))
                ? time_in(field.value)
                : std::nullopt)
      finding.time = time;
  }
  const auto [first_earlier, last_earlier] = earlier_values_.equal_range(field_);
  for (auto value = last_earlier; value != first_earlier;)
    finding.packets.insert(finding.packets.begin(), (--value)->second);
  if (!field_.empty()) earlier_values_.clear();
  if (finding.packets.empty() && !is_field_given_) {
    const std::optional<WallTime> time_in_a_field = finding.time;
    finding = read_log_line(line);
    if (time_in_a_field) finding.time = time_in_a_field;
    if (!finding.packets.empty()) earlier_values_.clear();
  }
  has_found_packet_ = has_found_packet_ || !finding.packets.empty();
  return finding;
}

/// A packet can start at any word, and its bytes can be words of their own.
FieldReader::Finding FieldReader::read_log_line(std::string_view line) {
  const auto is_in_word = [](char character) {
    return std::isalnum(static_cast<unsigned char>(character)) != 0;
  };
  const auto tag_before = [&](size_t start) {
    std::string tag(line.substr(0, start));
    std::erase_if(tag,
                  [](char character) { return std::isalpha(static_cast<unsigned char>(character)) == 0; });
    return tag;
  };
  const auto is_packet = [&](ByteView bytes) {
    link::Envelope envelope;
    link::unwrap(link::Framing::automatic, bytes, packet_length_, envelope);
    return bytes.size() >= least_packet_bytes && envelope.is_recognised &&
           link::looks_like_frame(bytes, packet_length_);
  };

  Finding finding;
  // A damaged frame must not be taken for chatter. It counts, unless a whole one starts before its end.
  std::optional<std::optional<Bytes>> doubtful;
  size_t doubtful_end = 0;
  // In a long run of hex, only the first few words can be numbers that stand before a packet.
  constexpr int most_starts_in_a_run = 16;
  int starts_in_run = 0;
  for (size_t start = 0, run_end = 0; start < line.size(); ++start) {
    if (doubtful && start >= doubtful_end) finding.packets.push_back(*std::exchange(doubtful, std::nullopt));
    std::string_view rest = line.substr(start);
    const bool starts_word = (is_in_word(rest[0]) || rest[0] == '/' || rest[0] == '_') &&
                             (start == 0 || !is_in_word(line[start - 1]));
    starts_in_run = start < run_end ? starts_in_run + (starts_word ? 1 : 0) : 0;
    if (!(starts_word && starts_in_run <= most_starts_in_a_run) &&
        !(start >= run_end && rest.starts_with("0381") && !doubtful))
      continue;

    const std::string_view word = rest.substr(0, rest.find_first_not_of(base64_digits));
    // A word of many digits is the whole packet, whatever numbers follow it.
    const bool is_long_word = word.size() >= 2 * least_packet_bytes;
    if (is_long_word) rest = word;
    const Bytes hex = read_hex(rest);
    const auto hex_end = static_cast<size_t>(rest.data() - line.data());
    const bool is_broken_hex = is_long_word && !rest.empty() && is_in_word(rest[0]);
    size_t unread = 0;
    const Bytes base64 =
        is_long_word && hex.size() < least_packet_bytes ? start_of_base64(word, unread) : Bytes();
    run_end = std::max(run_end, base64.empty() ? hex_end : start);

    const Bytes& bytes = base64.empty() ? hex : base64;
    const size_t end = is_long_word ? start + word.size() : hex_end;
    const bool is_whole = base64.empty() ? !is_broken_hex : unread == 0;
    if (is_whole && is_packet(bytes)) {
      if (finding.packets.empty()) tag_ = tag_before(start);
      finding.packets.emplace_back(bytes);
      doubtful.reset();
      start = end - 1;
    } else if (!doubtful && (bytes.size() >= least_packet_bytes || word.starts_with("0381")) &&
               (link::find_signed_data(bytes) ||
                (!tag_.empty() && base64.empty() && tag_before(start) == tag_))) {
      doubtful = is_whole ? std::optional(bytes) : std::nullopt;
      doubtful_end = end;
    }
  }
  if (doubtful) finding.packets.push_back(*doubtful);
  if (!finding.packets.empty()) finding.time = leading_time(line);
  return finding;
}

}  // namespace v2xauth::io
