#pragma once

#include "link/position.hpp"
#include "schemes/dot2/trust/regions/countries.hpp"

namespace v2xauth::dot2 {

/// Finds the countries around a position. For one thread.
class Atlas {
 public:
  Atlas();

  /// Every country that the position is in or near, and in the US every such state instead. It is empty on
  /// the open sea. The result lasts until the next call.
  std::span<const NamedRegion> regions_at(link::Position position);

 private:
  /// In the steps of the border table.
  struct Box {
    int south = INT32_MAX;
    int north = INT32_MIN;
    int west = INT32_MAX;
    int east = INT32_MIN;
  };

  /// A position is rounded to a cell of about a kilometre, so that all that a receiver hears takes a few
  /// searches. The answer depends on the cell alone, and not on what the cache holds.
  struct Cell {
    int32_t row = INT32_MAX;
    int32_t column = 0;
    size_t count = 0;
    /// More than meet anywhere.
    std::array<NamedRegion, 12> regions;
  };
  static constexpr size_t cached_cells_each_way = 8;

  void search(Cell& cell) const;

  /// Of each territory.
  std::vector<Box> boxes_;
  std::vector<Cell> cells_ = std::vector<Cell>(cached_cells_each_way * cached_cells_each_way);
};

}  // namespace v2xauth::dot2
