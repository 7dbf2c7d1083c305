#include "schemes/dot2/trust/regions/shape.hpp"

#include <cmath>
#include <numbers>

namespace v2xauth::dot2 {
namespace {

using RegionKind = wire::Region::Kind;
using Vector = std::array<double, 3>;

constexpr double radians_per_degree = std::numbers::pi / 180;
constexpr double equatorial_radius = 6'378'137;
constexpr double eccentricity_squared = 6.69437999014e-3;
/// An approximation, which is close enough for margins and probes.
constexpr double metres_per_degree = equatorial_radius * radians_per_degree;
constexpr double tolerance_metres = 1;
constexpr double rounding_metres = 0.001;
constexpr int samples_per_side = 8;
constexpr int samples_per_circle = 64;

double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

/// a * p + b * q
Vector mix(double a, const Vector& p, double b, const Vector& q) {
  return {a * p[0] + b * q[0], a * p[1] + b * q[1], a * p[2] + b * q[2]};
}

double distance(const Vector& a, const Vector& b) {
  const Vector difference = mix(1, a, -1, b);
  return std::sqrt(dot(difference, difference));
}

/// Returns an angle from 0 up to 360.
double degrees_eastward(double from, double to) { return to - from - 360 * std::floor((to - from) / 360); }

/// Returns the distance from the origin of a plane to the segment between two points.
double distance_to_side(double x0, double y0, double x1, double y1) {
  const double length_squared = (x1 - x0) * (x1 - x0) + (y1 - y0) * (y1 - y0);
  const double along =
      length_squared == 0 ? 0 : std::clamp((x0 * (x0 - x1) + y0 * (y0 - y1)) / length_squared, 0.0, 1.0);
  return std::hypot(x0 + along * (x1 - x0), y0 + along * (y1 - y0));
}

/// Which side of the great circle through a and b the point p is on: 1, -1, or 0 if it is on the circle.
int side_of(const Vector& a, const Vector& b, const Vector& p) {
  // Differences keep their precision where the points are metres apart.
  const Vector along = mix(1, b, -1, a);
  const Vector normal = {a[1] * along[2] - a[2] * along[1], a[2] * along[0] - a[0] * along[2],
                         a[0] * along[1] - a[1] * along[0]};
  const double scaled_metres = equatorial_radius * dot(normal, mix(1, p, -1, a));
  if (std::abs(scaled_metres) <= rounding_metres * distance(a, b)) return 0;
  return scaled_metres > 0 ? 1 : -1;
}

bool lies_on_side(const Vector& a, const Vector& b, const Vector& p) {
  return side_of(a, b, p) == 0 && dot(mix(1, a, -1, p), mix(1, b, -1, p)) <= 0;
}

}  // namespace

Shape::Point::Point(link::Position position)
    : Point(position.latitude / double{link::Position::units_per_degree},
            position.longitude / double{link::Position::units_per_degree}) {}

Shape::Point::Point(const Vector& vertical)
    : Point(std::atan2(vertical[2], std::hypot(vertical[0], vertical[1])) / radians_per_degree,
            std::atan2(vertical[1], vertical[0]) / radians_per_degree) {}

Vector Shape::Point::vertical() const {
  const double north = latitude * radians_per_degree;
  const double east = longitude * radians_per_degree;
  return {std::cos(north) * std::cos(east), std::cos(north) * std::sin(east), std::sin(north)};
}

Vector Shape::Point::place() const {
  const Vector up = vertical();
  const double radius = equatorial_radius / std::sqrt(1 - eccentricity_squared * up[2] * up[2]);
  return {radius * up[0], radius * up[1], radius * (1 - eccentricity_squared) * up[2]};
}

Shape::Point Shape::Point::moved(double north_metres, double east_metres) const {
  const Vector sideways = mix(north_metres, Point(latitude + 90, longitude).vertical(), east_metres,
                              Point(0, longitude + 90).vertical());
  return Point(mix(equatorial_radius, vertical(), 1, sideways));
}

Shape::Shape(const wire::Region& region) : region_(region) {
  for (const link::Position& corner : region.polygon)
    verticals_.at(corner_count_++) = Point(corner).vertical();
}

bool Shape::contains(const Point& point, double margin_metres) const {
  if (region_.kind == RegionKind::polygon) return polygon_contains(point, margin_metres);
  // A radius is at most 65 km, over which the chord is within 0.3 m of the distance along the ground.
  if (region_.kind == RegionKind::circle) {
    return distance(point.place(), Point(region_.centre).place()) <= region_.radius_metres + margin_metres;
  }
  const double margin = margin_metres / metres_per_degree;
  return region_.rectangles.any([&](const wire::Rectangle& rectangle) {
    const Point first(rectangle.north_west);
    const Point second(rectangle.south_east);
    const double width = second.longitude - first.longitude + (second.longitude < first.longitude ? 360 : 0);
    return point.latitude <= first.latitude + margin && point.latitude >= second.latitude - margin &&
           degrees_eastward(first.longitude - margin, point.longitude) <= width + 2 * margin;
  });
}

/// Ray casting in the plane tangent at the point: a side crosses the ray due east exactly if its projected
/// chord does. An odd count means that the point or its antipode is inside, and `nearness` says which.
bool Shape::polygon_contains(const Point& point, double margin_metres) const {
  const Vector up = point.vertical();
  const Vector north = Point(point.latitude + 90, point.longitude).vertical();
  const Vector east = Point(0, point.longitude + 90).vertical();
  bool crossed = false;
  bool is_near = false;
  double nearness = 0;
  const Vector* from = &verticals_.at(corner_count_ - 1);
  for (const Vector& to : std::span(verticals_).first(corner_count_)) {
    const double x0 = dot(*from, east), y0 = dot(*from, north), x1 = dot(to, east), y1 = dot(to, north);
    if ((y0 > 0) != (y1 > 0) && (x0 * y1 - x1 * y0 > 0) == (y1 > y0)) crossed = !crossed;
    is_near =
        is_near || equatorial_radius * distance_to_side(x0, y0, x1, y1) <= margin_metres + rounding_metres;
    nearness += dot(to, up);
    from = &to;
  }
  return (crossed || is_near) && nearness > 0;
}

bool Shape::crosses_itself() const {
  const auto corner = [&](size_t i) -> const Vector& { return verticals_.at(i % corner_count_); };
  for (size_t i = 0; i < corner_count_; ++i) {
    const Vector &a = corner(i), &b = corner(i + 1);
    for (size_t other = i + 2; other < i + corner_count_; ++other) {
      const Vector &c = corner(other), &d = corner(other + 1);
      if (lies_on_side(a, b, c)) return true;
      // Two great circles meet twice, so the sides must also be on the same half of the Earth.
      if (side_of(a, b, c) * side_of(a, b, d) < 0 && side_of(c, d, a) * side_of(c, d, b) < 0 &&
          dot(mix(1, a, 1, b), mix(1, c, 1, d)) > 0)
        return true;
    }
  }
  return false;
}

std::vector<Shape::Point> Shape::corners() const {
  std::vector<Point> points;
  for (const link::Position& corner : region_.polygon) points.emplace_back(corner);
  for (const wire::Rectangle& rectangle : region_.rectangles) {
    for (const int32_t latitude : {rectangle.north_west.latitude, rectangle.south_east.latitude}) {
      points.emplace_back(link::Position{latitude, rectangle.north_west.longitude});
      points.emplace_back(link::Position{latitude, rectangle.south_east.longitude});
    }
  }
  return points;
}

std::vector<Shape::Point> Shape::boundary() const {
  std::vector<Point> points;
  for (int sample = 0; region_.kind == RegionKind::circle && sample < samples_per_circle; ++sample) {
    const Point centre(region_.centre);
    const double bearing = 2 * std::numbers::pi * sample / samples_per_circle;
    const auto at = [&](double metres) {
      return centre.moved(metres * std::cos(bearing), metres * std::sin(bearing));
    };
    // The first estimate assumes a sphere. Its error gives the correction for the ellipsoid.
    const double tried = region_.radius_metres + 1.0;
    points.push_back(at(region_.radius_metres * tried / distance(at(tried).place(), centre.place())));
  }
  for (int sample = 0; sample <= samples_per_side; ++sample) {
    const double along = sample / double{samples_per_side};
    for (size_t i = 0; i < corner_count_; ++i) {
      points.emplace_back(mix(1 - along, verticals_[i], along, verticals_[(i + 1) % corner_count_]));
    }
    for (const wire::Rectangle& rectangle : region_.rectangles) {
      const Point first(rectangle.north_west);
      const Point second(rectangle.south_east);
      const double latitude = std::lerp(first.latitude, second.latitude, along);
      const double longitude = first.longitude + along * degrees_eastward(first.longitude, second.longitude);
      points.insert(points.end(), {{latitude, first.longitude},
                                   {latitude, second.longitude},
                                   {first.latitude, longitude},
                                   {second.latitude, longitude}});
    }
  }
  return points;
}

bool Shape::reaches_outside(const Shape& outer) const {
  if (region_.kind == RegionKind::circle && outer.region_.kind == RegionKind::circle) {
    return !outer.contains(Point(region_.centre), tolerance_metres - region_.radius_metres);
  }
  const auto is_outside = [&](const Point& point) { return !outer.contains(point, tolerance_metres); };
  const std::vector<Point> own = boundary();
  if (std::any_of(own.begin(), own.end(), is_outside)) return true;

  constexpr double probe_metres = 3 * tolerance_metres;
  for (const Point& corner : outer.corners()) {
    for (const double north : {-probe_metres, 0.0, probe_metres}) {
      for (const double east : {-probe_metres, 0.0, probe_metres}) {
        const Point probe = corner.moved(north, east);
        if (is_outside(probe) && contains(probe, 0)) return true;
      }
    }
  }
  return false;
}

}  // namespace v2xauth::dot2
