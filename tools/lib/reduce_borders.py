"""Reduces Natural Earth's borders to the table in daemon/link/geography/border_table.cpp.

It reads ne_10m_admin_0_countries and ne_10m_admin_1_states_provinces_lakes, as
shapefiles of version 5, which are in the public domain: https://www.naturalearthdata.com/downloads/
It needs the Python packages pyshp and shapely.
"""

import argparse
import math
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import shapefile
from shapely import affinity, box, get_parts, get_rings, make_valid, unary_union
from shapely.geometry import shape

TABLE = Path(__file__).resolve().parents[2] / "daemon/link/geography/border_table.cpp"
# In degrees of latitude. Simplifying and rounding move an outline by 0.12 at most, either way.
MARGIN, TOLERANCE, STEPS_PER_DEGREE = 0.27, 0.085, 20
UNITED_STATES, ANTARCTICA = 840, 10

# UN M49's smallest areas, by Natural Earth's names for them.
AREAS = {
    "Northern Africa": 15,
    "Eastern Africa": 14,
    "Middle Africa": 17,
    "Southern Africa": 18,
    "Western Africa": 11,
    "Caribbean": 29,
    "Central America": 13,
    "South America": 5,
    "Northern America": 21,
    "Central Asia": 143,
    "Eastern Asia": 30,
    "South-Eastern Asia": 35,
    "Southern Asia": 34,
    "Western Asia": 145,
    "Eastern Europe": 151,
    "Northern Europe": 154,
    "Southern Europe": 39,
    "Western Europe": 155,
    "Australia and New Zealand": 53,
    "Melanesia": 54,
    "Micronesia": 57,
    "Polynesia": 61,
}
# Natural Earth puts these islands in no area.
AREA_OF_ISLANDS = {86: 14, 239: 5, 260: 14, 334: 53, 462: 34, 480: 14, 581: 57, 654: 11, 690: 14}
# Natural Earth draws who is in control. M49 has no code for these, and counts them with another country.
COUNTED_WITH = {"Kosovo": 688, "N. Cyprus": 196, "Somaliland": 706, "Akrotiri": 196, "Dhekelia": 196}
# Provinces that M49 counts with another country, or gives a code of their own: (code, area).
PROVINCES = {
    "UA-40": (804, 151),
    "UA-43": (804, 151),
    "FR-GF": (254, 5),
    "FR-GP": (312, 29),
    "FR-MQ": (474, 29),
    "FR-RE": (638, 14),
    "FR-YT": (175, 14),
}


@dataclass
class Territory:
    area: int = 0
    names: list[str] = field(default_factory=list)
    shapes: list[Any] = field(default_factory=list)


def features(file: Path) -> Iterator[tuple[dict[str, Any], Any]]:
    for feature in shapefile.Reader(file).iterShapeRecords():
        yield feature.record.as_dict(), make_valid(shape(feature.shape))


def read_territories(directory: Path) -> dict[tuple[int, int], Territory]:
    """By country, and by the FIPS code of a US state or else 0."""
    found: dict[tuple[int, int], Territory] = defaultdict(Territory)
    for record, outline in features(directory / "ne_10m_admin_0_countries"):
        code = COUNTED_WITH.get(record["NAME"], int(record["ISO_N3_EH"]))
        if code < 0 or code == ANTARCTICA:
            continue
        territory = found[code, 0]
        territory.shapes.append(outline)
        if record["NAME"] not in COUNTED_WITH and (not territory.names or record["HOMEPART"] == 1):
            territory.area = AREA_OF_ISLANDS.get(code) or AREAS.get(record["SUBREGION"], 0)
            keys = ("ADMIN", "NAME_LONG", "NAME_EN", "NAME_CIAWF", "ISO_A2_EH", "ISO_A3_EH")
            territory.names = [record[key] for key in keys if record[key] not in ("", "-99")]
    for record, outline in features(directory / "ne_10m_admin_1_states_provinces_lakes"):
        if record["adm0_a3"] == "USA":
            state = UNITED_STATES, int(record["fips"][2:])
            found[state] = Territory(21, [record["name"], record["iso_3166_2"]], [outline])
        elif record["iso_3166_2"] in PROVINCES:
            code, area = PROVINCES[record["iso_3166_2"]]
            territory = found[code, 0]
            territory.area, territory.names = area, territory.names or [record["name_en"]]
            territory.shapes.append(outline)
    return found


def with_margin(land: Any) -> Any:
    """A degree of longitude shrinks towards the poles, so each band of latitude has its own scale."""
    bands = []
    for south in range(-60, 85, 5):
        scale = math.cos(math.radians(south + 2.5))
        band = affinity.scale(land.intersection(box(-180, south, 180, south + 5)), scale, 1, origin=(0, 0))
        bands.append(affinity.scale(band.buffer(MARGIN), 1 / scale, 1, origin=(0, 0)))
    return unary_union(bands).simplify(TOLERANCE)


def encoded(land: Any) -> list[int]:
    """Each ring is its number of corners, and then each corner's step from the one before."""
    numbers = []
    for ring in get_rings(get_parts(with_margin(land))):
        corners = [(round(y * STEPS_PER_DEGREE), round(x * STEPS_PER_DEGREE)) for x, y in ring.coords[:-1]]
        numbers.append(len(corners))
        for (north, east), (last_north, last_east) in zip(corners, [(0, 0), *corners], strict=False):
            numbers += [north - last_north, east - last_east]
    return numbers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="holds the shapefiles")
    rows = []
    numbers: list[int] = []
    for (country, state), territory in sorted(read_territories(parser.parse_args().directory).items()):
        outline = encoded(unary_union(territory.shapes))
        names = "|".join(dict.fromkeys(territory.names))
        place = f"{{steps + {len(numbers)}, {len(outline)}}}"
        rows.append(f'  {{{country}, {state}, {territory.area}, "{names}", {place}}},')
        numbers += outline
    steps = textwrap.fill(" ".join(f"{number}," for number in numbers), 150).replace(" ", "")
    lines = [
        "// Written by tools/lib/reduce_borders.py.",
        "// Made with Natural Earth, whose maps are in the public domain.",
        '#include "link/geography/border_table.hpp"',
        "\n// clang-format off\nnamespace v2xauth::link {\nnamespace {\n",
        f"constexpr int16_t steps[] = {{\n{steps}\n}};\n",
        "constexpr Territory rows[] = {",
        *rows,
        "};\n\n}  // namespace\n",
        "const std::span<const Territory> territories = rows;\n",
        "}  // namespace v2xauth::link\n",
    ]
    TABLE.write_text("\n".join(lines))


if __name__ == "__main__":
    main()
