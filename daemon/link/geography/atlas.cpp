#include "link/geography/atlas.hpp"

#include <algorithm>

#include "link/geography/border_table.hpp"

namespace v2xauth::link {
namespace {

/// A cell is 2^17 tenths of a microdegree wide, which is 1.5 km at the equator.
constexpr int cell_bits = 17;

struct Corner {
  int north;
  int east;
};

template <class Visit>
void for_each_side(const Territory& territory, const Visit& visit) {
  for (std::span<const int16_t> rest = territory.outline; !rest.empty();) {
    const std::span<const int16_t> steps = rest.subspan(1, 2 * static_cast<size_t>(rest[0]));
    const Corner first{steps[0], steps[1]};
    Corner from = first;
    for (size_t i = 2; i < steps.size(); i += 2) {
      const Corner to{from.north + steps[i], from.east + steps[i + 1]};
      visit(from, to);
      from = to;
    }
    visit(from, first);
    rest = rest.subspan(1 + steps.size());
  }
}

/// Ray casting: a point is inside if a ray due east from it crosses an odd number of sides.
bool has_inside(const Territory& territory, double north, double east) {
  bool is_inside = false;
  for_each_side(territory, [&](Corner from, Corner to) {
    if ((from.north > north) == (to.north > north)) return;
    if (east < from.east + (north - from.north) * (to.east - from.east) / (to.north - from.north))
      is_inside = !is_inside;
  });
  return is_inside;
}

double middle_in_steps(int32_t cell) {
  return (cell + 0.5) * (1 << cell_bits) * Territory::steps_per_degree / Position::units_per_degree;
}

}  // namespace

Atlas::Atlas() {
  for (const Territory& territory : territories) {
    Box& box = boxes_.emplace_back();
    for_each_side(territory, [&](Corner corner, Corner /*next*/) {
      box = {std::min(box.south, corner.north), std::max(box.north, corner.north),
             std::min(box.west, corner.east), std::max(box.east, corner.east)};
    });
  }
}

std::span<const NamedRegion> Atlas::regions_at(Position position) {
  const int32_t row = position.latitude >> cell_bits;
  const int32_t column = position.longitude >> cell_bits;
  Cell& cell = cells_[static_cast<size_t>(row) % cached_cells_each_way * cached_cells_each_way +
                      static_cast<size_t>(column) % cached_cells_each_way];
  if (cell.row != row || cell.column != column) search(cell = {row, column});
  return std::span(cell.regions).first(cell.count);
}

void Atlas::search(Cell& cell) const {
  const double north = middle_in_steps(cell.row);
  const double east = middle_in_steps(cell.column);
  for (size_t i = 0; i < territories.size() && cell.count < cell.regions.size(); ++i) {
    const Territory& territory = territories[i];
    const Box& box = boxes_[i];
    if (north < box.south || north > box.north || east < box.west || east > box.east ||
        !has_inside(territory, north, east))
      continue;
    NamedRegion region{territory.country};
    // A state comes right after its country in the table, and replaces it in the result.
    if (territory.state != 0 && cell.count > 0 && cell.regions.at(cell.count - 1) == region) --cell.count;
    if (territory.state != 0) region.province = territory.state;
    cell.regions.at(cell.count++) = region;
  }
}

}  // namespace v2xauth::link
