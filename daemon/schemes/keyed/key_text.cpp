#include "schemes/keyed/key_text.hpp"

#include <fmt/format.h>

#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"
#include "crypto/hash/sha256/blocks.hpp"
#include "schemes/keyed/methods.hpp"

namespace v2xauth::keyed {
namespace {

constexpr std::string_view check_field = "check";
constexpr size_t check_bytes = 8;

[[noreturn]] void refuse_field(std::string_view field) {
  throw Error(fmt::format("it is damaged: its field \"{}\" is missing or has a wrong value", field));
}

uint64_t to_number(std::string_view field, std::string_view text, uint64_t most) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number > most) refuse_field(field);
  return number;
}

// Constant-time hex: no branch or table look-up depends on a digit's value.

/// Returns all ones if least <= value <= most, and zero otherwise.
int mask_if_between(int value, int least, int most) {
  return ((least - 1 - value) & (value - most - 1)) >> 8;
}

uint8_t to_digit(int value) {
  return static_cast<uint8_t>(value + '0' + (mask_if_between(value, 10, 15) & 39));
}

/// Returns a negative number if the character is not a hex digit.
int from_digit(uint8_t digit) {
  const int letter = digit | 0x20;
  return (mask_if_between(digit, '0', '9') & (digit - '0' + 1)) +
         (mask_if_between(letter, 'a', 'f') & (letter - 'a' + 11)) - 1;
}

}  // namespace

KeyTextReader::KeyTextReader(std::string_view whole) {
  for (const std::string_view line : split_lines(whole)) {
    if (!line.empty() && line[0] != '#') lines_.push_back(line);
  }
  if (lines_.empty()) throw Error("it is empty");
  if (!is_at(trust::key_file_marker)) throw Error(fmt::format("it {}", not_a_key_file));
  if (const uint64_t version = number(trust::key_file_marker, UINT32_MAX); version != key_file_version)
    throw Error(
        fmt::format("it has version {}, and this release reads only version {}", version, key_file_version));

  next_ = lines_.size() - 1;
  if (!is_at(check_field))
    throw Error("it is damaged: it does not end with its checksum, so it may be cut short");
  std::array<uint8_t, check_bytes> check{};
  fill(check_field, check);
  lines_.pop_back();
  crypto::sha::Hasher hasher;
  for (const std::string_view line : lines_) hasher.add(as_bytes(line)).add(as_bytes("\n"));
  if (!same_in_constant_time(hasher.digest().data(), check.data(), check.size()))
    throw Error("it is damaged: its checksum does not match");
  next_ = 1;
}

bool KeyTextReader::is_at(std::string_view field) const {
  return next_ < lines_.size() && lines_[next_].starts_with(field) &&
         lines_[next_].substr(field.size(), 1) == " ";
}

std::string_view KeyTextReader::text(std::string_view field) {
  if (!is_at(field)) refuse_field(field);
  return lines_[next_++].substr(field.size() + 1);
}

uint64_t KeyTextReader::number(std::string_view field, uint64_t most) {
  return to_number(field, text(field), most);
}

std::vector<uint64_t> KeyTextReader::numbers(std::string_view field, uint64_t most) {
  std::vector<uint64_t> values;
  for (const std::string_view part : split(text(field), ',')) values.push_back(to_number(field, part, most));
  return values;
}

SecretBytes KeyTextReader::bytes(std::string_view field) {
  const ByteView digits = as_bytes(text(field));
  SecretBytes value(digits.size() / 2);
  int all = 0;
  for (size_t i = 0; i < value.size(); ++i) {
    const int byte = 16 * from_digit(digits[2 * i]) | from_digit(digits[2 * i + 1]);
    value[i] = static_cast<uint8_t>(byte);
    all |= byte;
  }
  if (all < 0 || digits.size() % 2 != 0) refuse_field(field);
  return value;
}

void KeyTextReader::fill(std::string_view field, std::span<uint8_t> out) {
  const SecretBytes value = bytes(field);
  if (value.size() != out.size()) refuse_field(field);
  std::copy(value.begin(), value.end(), out.begin());
}

void KeyTextReader::expect_end() const {
  if (next_ < lines_.size()) throw Error("it has a field that its kind of key does not have");
}

KeyTextWriter& KeyTextWriter::text(std::string_view field, std::string_view value) {
  for (const std::string_view part : {field, std::string_view(" "), value, std::string_view("\n")})
    text_.insert(text_.end(), part.begin(), part.end());
  return *this;
}

KeyTextWriter& KeyTextWriter::bytes(std::string_view field, ByteView value) {
  SecretBytes digits(2 * value.size());
  for (size_t i = 0; i < value.size(); ++i) {
    digits[2 * i] = to_digit(value[i] >> 4);
    digits[2 * i + 1] = to_digit(value[i] & 15);
  }
  return text(field, as_text(digits));
}

SecretBytes KeyTextWriter::finish() {
  return bytes(check_field, ByteView(crypto::sha::Hasher().add(text_).digest()).first(check_bytes)).text_;
}

}  // namespace v2xauth::keyed
