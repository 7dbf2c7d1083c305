#pragma once

#include <bit>
#include <initializer_list>

#include "base/bytes.hpp"

namespace v2xauth::link {

/// A cursor over the Unaligned Packed Encoding Rules (ITU-T X.691). Callers skip fields by their width in
/// bits, without decoding them. As with Reader, the first error is kept and all later reads return zero.
class UperReader {
 public:
  /// The bits that say which OPTIONAL fields a SEQUENCE has.
  class Presence {
   public:
    Presence(uint32_t bits, unsigned count) : bits_(bits), left_(count) {}
    bool next() { return (bits_ >> --left_ & 1) != 0; }

   private:
    uint32_t bits_;
    unsigned left_;
  };

  explicit UperReader(ByteView bytes) : bytes_(bytes), end_(8 * bytes.size()) {}

  bool ok() const { return problem_ == nullptr; }
  /// Returns the first error, or null.
  const char* problem() const { return problem_; }
  void fail(const char* problem) {
    if (ok()) problem_ = problem;
    position_ = end_;
  }

  void skip(size_t count) {
    if (count > end_ - position_) return fail("it is cut short");
    position_ += count;
  }

  /// Reads at most 32 bits.
  uint32_t bits(unsigned count) {
    const size_t first_byte = position_ / 8;
    skip(count);
    if (!ok()) return 0;
    // Load up to eight bytes at once, and shift out the bits that follow the field.
    const size_t window_bytes = std::min<size_t>(bytes_.size() - first_byte, 8);
    const uint64_t window = big_endian(bytes_.subspan(first_byte, window_bytes));
    const size_t bits_past = 8 * (first_byte + window_bytes) - position_;
    return static_cast<uint32_t>(window >> bits_past % 64 & ((uint64_t{1} << count) - 1));
  }
  bool flag() {
    const size_t place = position_;
    skip(1);
    return ok() && (bytes_[place / 8] & 0x80U >> place % 8) != 0;
  }
  Presence presence(unsigned count) { return {bits(count), count}; }

  /// Skips those of the next OPTIONAL fields that are present.
  void skip_optional(Presence& present, std::initializer_list<unsigned> widths) {
    for (const unsigned width : widths) skip(present.next() ? width : 0);
  }

  /// The index of one of `count` alternatives of a CHOICE, or values of an ENUMERATED (clauses 14 and 23).
  unsigned index(unsigned count) {
    const unsigned value = bits(static_cast<unsigned>(std::bit_width(count - 1)));
    if (value >= count) fail("a value is out of its range");
    return ok() ? value : 0;
  }
  /// Like index(), for an extensible type. Additions count from `count`; in a CHOICE an open type follows.
  unsigned extensible_index(unsigned count) { return flag() ? count + small_number() : index(count); }

  /// A length without an upper bound (clause 11.9). No V2X message is long enough to come in fragments.
  size_t length() {
    if (!flag()) return bits(7);
    if (!flag()) return bits(14);
    fail("a length is out of its range");
    return 0;
  }
  /// An open type, or an OCTET STRING or UTF8String without a bound on its size.
  void skip_octets() { skip(8 * length()); }
  /// An INTEGER whose range has an extension marker.
  void skip_extensible_integer(unsigned width) { flag() ? skip_octets() : skip(width); }

  /// Runs `read` on the content of an open type, and then moves to its end.
  template <class Read>
  void open_type(const Read& read) {
    const size_t count = 8 * length();
    const size_t start = position_;
    skip(count);
    if (!ok()) return;
    const size_t outer_end = end_;
    end_ = position_;
    position_ = start;
    read();
    position_ = ok() ? end_ : outer_end;
    end_ = outer_end;
  }

  /// A SEQUENCE OF with `least` to `most` items.
  template <class ReadItem>
  void list(unsigned least, unsigned most, const ReadItem& read_item) {
    repeat(least + index(most - least + 1), read_item);
  }
  /// Like list(), for a size constraint with an extension marker.
  template <class ReadItem>
  void extensible_list(unsigned least, unsigned most, const ReadItem& read_item) {
    flag() ? repeat(length(), read_item) : list(least, most, read_item);
  }

  /// Calls `visit` with the number of each extension addition (clause 19) present. It may read the content.
  template <class Visit>
  void extensions(const Visit& visit) {
    const unsigned count = small_number() + 1;
    uint64_t present = 0;
    for (unsigned number = 0; number < count; ++number) present |= uint64_t{bits(1)} << number;
    for (unsigned number = 0; number < count; ++number) {
      if ((present >> number & 1) != 0) open_type([&] { visit(number); });
    }
  }
  void skip_extensions() {
    extensions([](unsigned) {});
  }

 private:
  /// A "normally small" number (clause 11.6). No type here has as many as 64 additions.
  unsigned small_number() {
    if (flag()) fail("a value is out of its range");
    return bits(6);
  }

  /// Every item takes at least one bit, so a forged count cannot loop past the end of the input.
  template <class ReadItem>
  void repeat(size_t count, const ReadItem& read_item) {
    for (; count > 0 && ok(); --count) read_item();
  }

  ByteView bytes_;
  /// Bit offsets. `position_` never passes `end_`.
  size_t position_ = 0;
  size_t end_;
  const char* problem_ = nullptr;
};

}  // namespace v2xauth::link
