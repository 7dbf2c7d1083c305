"""The reference verifier's regions. Positions are (latitude, longitude) in degrees.

The Earth is flat around each shape, so this answers only for small shapes, and not close to their edges.
"""

import math
from dataclasses import dataclass

METRES_PER_DEGREE = 111_200


@dataclass
class Circle:
    centre: tuple
    metres: int

    def radii(self):
        north = self.metres / METRES_PER_DEGREE
        return north, north / math.cos(math.radians(self.centre[0]))

    def holds(self, position):
        return (
            math.hypot(*((p - c) / r for p, c, r in zip(position, self.centre, self.radii(), strict=True)))
            <= 1
        )

    def outline(self):
        (latitude, longitude), (north, east) = self.centre, self.radii()
        angles = map(math.radians, range(0, 360, 5))
        return [(latitude + north * math.cos(a), longitude + east * math.sin(a)) for a in angles]


@dataclass
class Polygon:
    corners: list

    def sides(self):
        return zip(self.corners, self.corners[1:] + self.corners[:1], strict=True)

    def holds(self, position):
        y, x = position
        crossings = sum(
            (y1 > y) != (y2 > y) and x < x1 + (y - y1) * (x2 - x1) / (y2 - y1)
            for (y1, x1), (y2, x2) in self.sides()
        )
        return crossings % 2 == 1

    def outline(self):
        return [
            (y1 + (y2 - y1) * step / 20, x1 + (x2 - x1) * step / 20)
            for (y1, x1), (y2, x2) in self.sides()
            for step in range(20)
        ]


@dataclass
class Rectangles:
    """Each is its north-western and its south-eastern corner."""

    corners: list

    def holds(self, position):
        return any(s <= position[0] <= n and w <= position[1] <= e for (n, w), (s, e) in self.corners)

    def outline(self):
        polygons = [Polygon([(n, w), (n, e), (s, e), (s, w)]) for (n, w), (s, e) in self.corners]
        return [position for polygon in polygons for position in polygon.outline()]


def may_contain(outer, inner):
    """A set is a list of countries, which cannot be compared with a shape."""
    if outer is None or inner is None or outer == inner or isinstance(outer, set) != isinstance(inner, set):
        return True
    return inner <= outer if isinstance(outer, set) else all(map(outer.holds, inner.outline()))


def country_at(position):
    """It knows only the places that the tests use."""
    for country, box in (
        (276, Rectangles([((54, 9), (47.7, 13.2))])),
        (840, Rectangles([((42.5, -120), (33, -80))])),
    ):
        if box.holds(position):
            return country
    raise AssertionError(f"the reference has no country at {position}")


def locate(regions, position, countries, site_position):
    """A record's `region`, for a message under all of these."""

    def answer(region):
        place = position or site_position
        if not isinstance(region, set):
            return region.holds(place) if place else None
        if countries and not position:
            return bool(region & countries)
        return country_at(place) in region if place else None

    answers = {answer(region) for region in regions if region is not None}
    if not answers:
        return None
    return "outside" if False in answers else "unchecked" if None in answers else "inside"
