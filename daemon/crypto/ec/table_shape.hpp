#pragma once

#include <cstddef>

namespace v2xauth::crypto::ec {

/// A table for the point P has one row for each `window` bits of a scalar. Row j holds the odd multiples
/// 1, 3, ..., 2^window - 1 of 2^(window * j) * P, so a multiple of P is a sum of one entry from each
/// row, with no doubling.
struct TableShape {
  unsigned window = 0;
  /// The width of the curve's coordinates and scalars.
  unsigned bits = 256;

  constexpr size_t rows() const { return (bits + window - 1) / window; }
  constexpr size_t row_size() const { return size_t{1} << (window - 1); }
  constexpr size_t row_bytes() const { return row_size() * bits / 4; }
  constexpr size_t size() const { return rows() * row_size(); }
  constexpr size_t bytes() const { return rows() * row_bytes(); }
};

/// A table in memory, aligned to 64 bytes. If `entries` is null, there is no table.
struct Table {
  void* entries = nullptr;
  TableShape shape;
};

}  // namespace v2xauth::crypto::ec
