#pragma once

#include <algorithm>
#include <iterator>

#include "base/reader.hpp"

/// The Canonical Octet Encoding Rules (ITU-T X.696), as far as IEEE 1609.2 uses them. A value that is
/// not in its shortest form is malformed.
namespace v2xauth::dot2::wire::coer {

inline uint64_t read_length(Reader& in) {
  const uint8_t first = in.u8();
  if (first < 0x80) return first;
  const ByteView digits = in.take(first & 0x7fU);
  const uint64_t length = big_endian(digits);
  if (digits.empty() || digits.size() > 8 || digits[0] == 0 || length < 0x80) {
    in.malformed("a length is not in its shortest form");
  }
  return length;
}

inline ByteView read_octets(Reader& in) { return in.take(read_length(in)); }

/// INTEGER (0..MAX), which is also how a SEQUENCE OF gives its count.
inline uint64_t read_unsigned(Reader& in) {
  const ByteView digits = read_octets(in);
  if (digits.empty() || (digits.size() > 1 && digits[0] == 0)) {
    in.malformed("an integer is not in its shortest form");
  }
  if (digits.size() > 8) in.unsupported("an integer is longer than 64 bits");
  return big_endian(digits);
}

inline int64_t read_signed(Reader& in) {
  const ByteView digits = read_octets(in);
  const bool padded = digits.size() > 1 && digits[0] == (digits[1] < 0x80 ? 0x00 : 0xff);
  if (digits.empty() || padded) in.malformed("an integer is not in its shortest form");
  if (digits.size() > 4) in.unsupported("an integer is longer than 32 bits");
  if (!in.ok()) return 0;
  const auto value = static_cast<int64_t>(big_endian(digits));
  return digits[0] < 0x80 ? value : value - (int64_t{1} << 8 * digits.size());
}

/// The index of a CHOICE's alternative. Those after the extension marker are open types.
inline unsigned read_choice(Reader& in) {
  const uint8_t tag = in.u8();
  if ((tag & 0xc0) != 0x80) in.malformed("a choice has a bad tag");
  return tag & 0x3fU;
}

/// Runs `read` on an open type: a value with a length prefix.
template <class Read>
void read_open_type(Reader& in, const Read& read) {
  in.within(read_length(in), read);
}

/// The preamble of a SEQUENCE: an extension bit if the type is extensible, then one bit for each OPTIONAL or
/// DEFAULT field. No type in IEEE 1609.2 has more than eight.
class Presence {
 public:
  Presence(Reader& in, unsigned count) : bits_(in.u8()) {
    if ((bits_ & (0xffU >> count)) != 0) in.malformed("padding bits are set");
  }

  bool next() {
    const bool present = (bits_ & 0x80) != 0;
    bits_ <<= 1;
    return present;
  }

 private:
  unsigned bits_;
};

/// Reads a SEQUENCE's extension additions, and calls `visit` with the number and content of each. Bit i of
/// the result says that addition i is present; bit 31 also stands for all later ones. The length of the
/// bitmap on the wire depends on the sender's edition of the schema.
template <class Visit>
uint32_t read_extensions(Reader& in, const Visit& visit) {
  const ByteView field = read_octets(in);
  if (field.size() < 2 || field[0] > 7 || (field.back() & ((1U << field[0]) - 1)) != 0) {
    in.malformed("an extension bitmap is damaged");
    return 0;
  }
  const ByteView bitmap = field.subspan(1);
  uint32_t present = 0;
  for (size_t i = 0; i < 8 * bitmap.size() && in.ok(); ++i) {
    if ((bitmap[i / 8] & (0x80U >> i % 8)) == 0) continue;
    present |= 1U << std::min<size_t>(i, 31);
    visit(i, read_octets(in));
  }
  return present;
}

inline uint32_t skip_extensions(Reader& in) {
  return read_extensions(in, [](size_t, ByteView) {});
}

/// Calls `read_item` for each item of a SEQUENCE OF, and returns the count. Every item takes at least one
/// byte, so a forged count cannot loop past the end of the input.
template <class ReadItem>
uint64_t read_sequence(Reader& in, const ReadItem& read_item) {
  const uint64_t count = read_unsigned(in);
  for (uint64_t i = 0; i < count && in.ok(); ++i) read_item();
  return count;
}

/// A SEQUENCE OF that was checked when it was read. Its items are decoded again on each visit, so it
/// needs no memory of its own.
template <auto ReadItem>
class List {
 public:
  using Item = decltype(ReadItem(std::declval<Reader&>()));

  class Iterator {
   public:
    explicit Iterator(ByteView items) : in_(items) { ++*this; }
    const Item& operator*() const { return item_; }
    Iterator& operator++() {
      ended_ = in_.rest().empty();
      if (!ended_) item_ = ReadItem(in_);
      return *this;
    }
    bool operator==(std::default_sentinel_t /*end*/) const { return ended_; }

   private:
    Reader in_;
    Item item_{};
    bool ended_ = false;
  };

  static List read(Reader& in) {
    const uint64_t count = read_unsigned(in);
    const ByteView start = in.rest();
    for (uint64_t i = 0; i < count && in.ok(); ++i) ReadItem(in);
    List list;
    if (in.ok()) list.items_ = in.since(start);
    return list;
  }

  /// For items that the caller has checked in some quicker way.
  static List of_checked(ByteView items) {
    List list;
    list.items_ = items;
    return list;
  }

  Iterator begin() const { return Iterator(items_); }
  std::default_sentinel_t end() const { return {}; }
  bool empty() const { return items_.empty(); }
  /// The items as they were read, without their count.
  ByteView encoding() const { return items_; }

  template <class Test>
  std::optional<Item> find(const Test& test) const {
    for (const Item& item : *this) {
      if (test(item)) return item;
    }
    return std::nullopt;
  }
  template <class Test>
  bool any(const Test& test) const {
    return find(test).has_value();
  }

 private:
  ByteView items_;
};

}  // namespace v2xauth::dot2::wire::coer
