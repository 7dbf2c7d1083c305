#pragma once

#include "base/limits.hpp"
#include "schemes/dot2/wire/region.hpp"

namespace v2xauth::dot2 {

/// The geometry of a circle, rectangles or a polygon on the Earth.
///
/// A circle's radius is measured on the WGS 84 ellipsoid. A rectangle runs along meridians and parallels,
/// eastwards from its first corner. A polygon's sides are great circles, and it must fit a hemisphere.
class Shape {
 public:
  /// The region must outlast the shape.
  explicit Shape(const wire::Region& region);

  bool contains(link::Position position) const { return contains(Point(position), 0); }

  /// Whether some point of this shape is over a metre outside `outer`. It samples this shape's boundary, and
  /// the points around the corners of `outer`.
  bool reaches_outside(const Shape& outer) const;

  /// Whether two sides of a polygon cross or touch, other than at the corner that joins them.
  bool crosses_itself() const;

 private:
  using Vector = std::array<double, 3>;

  struct Point {
    /// In degrees.
    double latitude;
    double longitude;

    Point(double north, double east) : latitude(north), longitude(east) {}
    explicit Point(link::Position position);
    explicit Point(const Vector& vertical);

    /// The unit vector that points up.
    Vector vertical() const;
    /// The Earth-centred Cartesian position, in metres.
    Vector place() const;
    Point moved(double north_metres, double east_metres) const;
  };

  bool contains(const Point& point, double margin_metres) const;
  bool polygon_contains(const Point& point, double margin_metres) const;
  std::vector<Point> boundary() const;
  std::vector<Point> corners() const;

  const wire::Region& region_;
  /// The vertical() of each corner of a polygon.
  std::array<Vector, limits::region_parts> verticals_{};
  size_t corner_count_ = 0;
};

}  // namespace v2xauth::dot2
