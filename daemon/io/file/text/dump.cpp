#include "io/file/text/dump.hpp"

#include <charconv>
#include <utility>

#include "base/text.hpp"

namespace v2xauth::io {

constexpr std::string_view hex_digits = "0123456789abcdefABCDEF";

namespace {

size_t number_in(std::string_view digits, int base) {
  size_t value = 0;
  std::from_chars(digits.begin(), digits.end(), value, base);
  return value;
}

}  // namespace

std::optional<Dump::Row> Dump::read_row(std::string_view line, size_t words_before) {
  for (line = trimmed(line); words_before > 0; --words_before)
    line = trimmed(line.substr(std::min(line.find_first_of(" \t"), line.size())));
  if (line.starts_with("0x")) line.remove_prefix(2);
  Row row{.offset = line.substr(0, line.find_first_not_of(hex_digits))};
  line.remove_prefix(row.offset.size());
  row.has_colon = line.starts_with(':');
  line.remove_prefix(row.has_colon ? 1 : 0);
  if (row.offset.size() < 2 || row.offset.size() > 8 || (!line.empty() && line[0] != ' ' && line[0] != '\t'))
    return std::nullopt;

  // The bytes end where a wider gap leads to the text. Some tools also leave one in the middle of the row.
  size_t group_digits = 0;
  for (line = trimmed(line); !line.empty();) {
    const std::string_view group = line.substr(0, line.find_first_of(" \t"));
    if (group_digits == 0) group_digits = group.size();
    if (group.size() > group_digits || group.size() % 2 != 0 ||
        group.find_first_not_of(hex_digits) != std::string_view::npos)
      break;
    append(row.bytes, from_hex(group).value());
    const size_t gap = std::min(line.find_first_not_of(" \t", group.size()), line.size()) - group.size();
    if (gap > (group_digits == 2 && row.bytes.size() == 8 ? 2 : 1)) break;
    line.remove_prefix(group.size() + gap);
  }
  // Hex in groups, without an offset, has no first group that stands out.
  const bool stands_out = row.has_colon || row.offset.size() != group_digits;
  return stands_out ? std::optional(row) : std::nullopt;
}

std::optional<Dump> Dump::start(std::string_view line) {
  // A longer row is a whole packet after its number.
  constexpr size_t widest_row = 64;
  constexpr size_t most_words_before = 8;
  constexpr size_t longest_line = 400;
  for (size_t words = 0; words <= most_words_before && line.size() <= longest_line; ++words) {
    const std::optional<Row> row = read_row(line, words);
    if (!row || row->bytes.empty() || row->bytes.size() > widest_row) continue;
    const size_t offset = number_in(row->offset, 16);
    const bool is_clearly_a_row = row->offset.size() >= 4 && row->bytes.size() >= 8 && offset % 8 == 0;
    if (words == 0 ? offset != 0 && !is_clearly_a_row : offset != 0 || !is_clearly_a_row) continue;
    Dump dump;
    dump.bytes_ = row->bytes;
    dump.words_before_ = words;
    dump.offset_digits_ = row->offset.size();
    dump.first_offset_ = offset;
    return dump;
  }
  return std::nullopt;
}

bool Dump::add(std::string_view line) {
  if (trimmed(line) == "*") return has_left_out_rows_ = true;
  if (trimmed(line).empty()) return true;
  // text2pcap takes a direction and a time before the first row only.
  std::optional<Row> row = read_row(line, words_before_);
  if (const std::optional<Row> bare = read_row(line, 0);
      bare && bare->offset.size() == offset_digits_ && !bare->bytes.empty())
    row = bare;
  if (!row || row->offset.size() < offset_digits_ || number_in(row->offset, 16) <= first_offset_)
    return false;
  const auto offset_in = [&](int base) { return number_in(row->offset, base) - first_offset_; };
  if (row_bytes_ == 0) {
    for (const int base : {8, 10})
      base_ = offset_in(base) == bytes_.size() && offset_in(16) != bytes_.size() ? base : base_;
    row_bytes_ = std::min(offset_in(base_), bytes_.size());
  }

  constexpr size_t longest_frame = 1 << 18;
  const size_t offset = std::min(offset_in(base_), longest_frame);
  for (; has_left_out_rows_ && row_bytes_ > 0 && row_bytes_ <= bytes_.size() && bytes_.size() < offset;)
    bytes_.push_back(bytes_[bytes_.size() - row_bytes_]);
  has_left_out_rows_ = false;
  has_gap_ = has_gap_ || offset > bytes_.size() || offset + row_bytes_ < bytes_.size();
  bytes_.resize(std::min(offset, bytes_.size()));
  append(bytes_, ByteView(row->bytes).first(std::min(row->bytes.size(), row_bytes_)));
  return true;
}

}  // namespace v2xauth::io
