#include "io/file/text/dump.hpp"

#include <charconv>
#include <utility>

#include "base/text.hpp"

namespace v2xauth::io {

constexpr std::string_view hex_digits = "0123456789abcdefABCDEF";

std::optional<Dump::Row> Dump::read_row(std::string_view line) {
  line = trimmed(line);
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
  const std::optional<Row> row = trimmed(line).starts_with('0') ? read_row(line) : std::nullopt;
  if (!row || row->bytes.empty() || row->offset.find_first_not_of('0') != std::string_view::npos)
    return std::nullopt;
  Dump dump;
  dump.bytes_ = row->bytes;
  dump.offset_digits_ = row->offset.size();
  return dump;
}

bool Dump::add(std::string_view line) {
  if (trimmed(line) == "*") return has_left_out_rows_ = true;
  const std::optional<Row> row = read_row(line);
  if (!row || row->offset.size() < offset_digits_) return false;
  const auto offset_in = [&](int base) {
    size_t value = 0;
    std::from_chars(row->offset.begin(), row->offset.end(), value, base);
    return value;
  };
  if (offset_in(base_) == 0) return false;
  if (row_bytes_ == 0) {
    for (const int base : {8, 10})
      base_ = offset_in(base) == bytes_.size() && offset_in(16) != bytes_.size() ? base : base_;
    row_bytes_ = std::min(offset_in(base_), bytes_.size());
  }

  constexpr size_t longest_frame = 1 << 18;
  const size_t offset = std::min(offset_in(base_), longest_frame);
  for (; has_left_out_rows_ && bytes_.size() < offset;) bytes_.push_back(bytes_[bytes_.size() - row_bytes_]);
  has_left_out_rows_ = false;
  has_gap_ = has_gap_ || offset > bytes_.size() || offset + row_bytes_ < bytes_.size();
  bytes_.resize(std::min(offset, bytes_.size()));
  append(bytes_, ByteView(row->bytes).first(std::min(row->bytes.size(), row_bytes_)));
  return true;
}

}  // namespace v2xauth::io
