#pragma once

#include "link/geography/countries.hpp"

namespace v2xauth::link {

/// Finds the countries around a position. Not thread-safe.
class Atlas {
 public:
  Atlas();

  /// Returns every country that the position is in or near (in the US, every such state), and none on the
  /// open sea. The result is valid until the next call.
  std::span<const NamedRegion> regions_at(Position position);

 private:
  /// A bounding box, in the steps of the border table.
  struct Box {
    int south = INT32_MAX;
    int north = INT32_MIN;
    int west = INT32_MAX;
    int east = INT32_MIN;
  };

  /// Positions are rounded to cells of about a kilometre, so that a few cached searches cover a receiver's
  /// radio range. The answer depends only on the cell, never on the state of the cache.
  struct Cell {
    int32_t row = INT32_MAX;
    int32_t column = 0;
    size_t count = 0;
    /// No place on Earth is near this many regions.
    std::array<NamedRegion, 12> regions;
  };
  static constexpr size_t cached_cells_each_way = 8;

  void search(Cell& cell) const;

  /// The bounding box of each territory.
  std::vector<Box> boxes_;
  std::vector<Cell> cells_ = std::vector<Cell>(cached_cells_each_way * cached_cells_each_way);
};

}  // namespace v2xauth::link
