#pragma once

#include <bit>
#include <stdexcept>

#include "link/writer.hpp"

/// Makes the traffic that tests, demonstrations and benchmarks use.
namespace v2xauth::traffic {

using link::Writer;

/// The Unaligned Packed Encoding Rules (ITU-T X.691), as far as CAMs and BSMs need them.
class BitWriter {
 public:
  /// INTEGER (least..most), which also serves for enumerations and counts.
  BitWriter& ranged(int64_t value, int64_t least, int64_t most) {
    if (value < least || value > most) throw std::out_of_range("a generated field is outside its range");
    return bits(static_cast<uint64_t>(value - least),
                static_cast<size_t>(std::bit_width(static_cast<uint64_t>(most - least))));
  }
  BitWriter& bits(uint64_t value, size_t count) {
    while (count-- > 0) {
      if (used_ % 8 == 0) bytes_.push_back(0);
      bytes_.back() |= static_cast<uint8_t>((value >> count & 1) << (7 - used_++ % 8));
    }
    return *this;
  }
  BitWriter& flag(bool set) { return bits(set ? 1 : 0, 1); }
  /// The bit that opens an extensible type.
  BitWriter& not_extended() { return flag(false); }

  const Bytes& bytes() const { return bytes_; }

 private:
  Bytes bytes_;
  size_t used_ = 0;
};

}  // namespace v2xauth::traffic
