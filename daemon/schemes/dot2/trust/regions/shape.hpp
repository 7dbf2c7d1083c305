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

  /// Looks for a point of this shape that is over a metre outside `outer`: along its own boundary, and
  /// around the corners of the other's.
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
    /// From the Earth's centre, in metres.
    Vector place() const;
    Point moved(double north_metres, double east_metres) const;
  };

  bool contains(const Point& point, double margin_metres) const;
  bool polygon_contains(const Point& point, double margin_metres) const;
  std::vector<Point> boundary() const;
  std::vector<Point> corners() const;

  const wire::Region& region_;
  /// Of a polygon's corners.
  std::array<Vector, limits::region_parts> verticals_{};
  size_t corner_count_ = 0;
};

}  // namespace v2xauth::dot2
