#include "schemes/dot2/trust/regions/region.hpp"

#include <numbers>

#include "link/services/services.hpp"
#include "tests/support/harness.hpp"
#include "tools/traffic/awareness.hpp"
#include "tools/traffic/dot2_writer.hpp"
#include "tools/traffic/region_writer.hpp"

namespace v2xauth::test {
namespace {

using dot2::Containment;
using traffic::circle;
using traffic::countries;
using traffic::polygon;
using traffic::rectangles;

link::Position at(double latitude, double longitude) {
  return {static_cast<int32_t>(std::lround(latitude * 1e7)),
          static_cast<int32_t>(std::lround(longitude * 1e7))};
}

dot2::wire::Region parse(const Bytes& encoding) {
  Reader in(encoding);
  const dot2::wire::Region region = dot2::wire::read_region(in);
  REQUIRE((in.ok() && in.rest().empty()));
  return region;
}

Containment locate(std::optional<link::Position> position, const link::Site& site, const Bytes& region) {
  static link::Atlas atlas;
  return dot2::locate({position, site, atlas}, parse(region));
}

bool holds(const Bytes& region, link::Position position) {
  return locate(position, {}, region) == Containment::inside;
}
bool fits(const Bytes& inner, const Bytes& outer) {
  return !dot2::reaches_outside(parse(inner), parse(outer));
}

TEST_CASE("a circle is measured on the ellipsoid") {
  // At the equator, half a degree is 55,287 m northwards and 55,660 m eastwards. At 60 north, it is 27,900 m
  // east.
  CHECK(holds(circle(at(0, 0), 55'289), at(0.5, 0)));
  CHECK_FALSE(holds(circle(at(0, 0), 55'285), at(0.5, 0)));
  CHECK(holds(circle(at(0, 179.75), 55'662), at(0, -179.75)));
  CHECK_FALSE(holds(circle(at(0, 179.75), 55'658), at(0, -179.75)));
  CHECK(holds(circle(at(60, 10), 27'902), at(60, 10.5)));
  CHECK_FALSE(holds(circle(at(60, 10), 27'898), at(60, 10.5)));
}

TEST_CASE("rectangles hold their boundary and may cross the date line") {
  const Bytes two = rectangles({{at(49, 11), at(48, 12)}, {at(-10, 179), at(-11, -179)}});
  for (const link::Position inside :
       {at(49, 11), at(48, 12), at(48.5, 11.5), at(-10.5, 180), at(-10.5, -179)})
    CHECK(holds(two, inside));
  for (const link::Position outside :
       {at(49.0000001, 11), at(47.9999999, 12), at(48, 12.0000001), at(48, 10.9999999), at(-10.5, 0)}) {
    CHECK_FALSE(holds(two, outside));
  }
  CHECK_FALSE(holds(rectangles({{at(48, 11), at(49, 12)}}), at(48.5, 11.5)));
}

const Bytes notched = polygon({at(48, 11), at(48, 12), at(49, 12), at(48.2, 11.5), at(49, 11)});

TEST_CASE("a polygon may be concave and its sides are great circles") {
  CHECK(holds(notched, at(48.1, 11.5)));
  CHECK(holds(notched, at(49, 12)));
  CHECK_FALSE(holds(notched, at(48.3, 11.5)));
  CHECK_FALSE(holds(notched, at(-48.1, -168.5)));
  // The southern side bulges to 48.00108 north.
  CHECK(holds(notched, at(48.0012, 11.5)));
  CHECK_FALSE(holds(notched, at(48.0010, 11.5)));
  CHECK(holds(polygon({at(80, 0), at(80, -120), at(80, 120)}), at(90, 0)));
}

TEST_CASE("a shape fits another unless part of it lies outside") {
  const Bytes square = rectangles({{at(49, 11), at(48, 12)}});
  const Bytes halves = rectangles({{at(49, 11), at(48, 11.5)}, {at(49, 11.5), at(48, 12)}});
  const Bytes parted = rectangles({{at(49, 11), at(48, 11.51)}, {at(49, 11.511), at(48, 12)}});
  CHECK(fits(square, halves));
  CHECK_FALSE(fits(square, parted));
  CHECK_FALSE(fits(rectangles({{at(49, 11), at(48, 12.0001)}}), square));
  CHECK(fits(circle(at(0.1, 0), 1000), circle(at(0, 0), 12'060)));
  CHECK_FALSE(fits(circle(at(0.1, 0), 1000), circle(at(0, 0), 12'050)));
  CHECK(fits(circle(at(48.1, 11.5), 11'110), square));
  CHECK_FALSE(fits(circle(at(48.1, 11.5), 11'130), square));
  CHECK(fits(notched, square));
  CHECK(fits(polygon({at(48, 11), at(48, 12), at(48.2, 11.5)}), notched));
  CHECK_FALSE(fits(square, notched));
  CHECK_FALSE(fits(square, circle(at(48.5, 11.5), 65'000)));
}

const Bytes two_states = hex("83 0101 81 0348 0102 1a 38");
const Bytes one_county = hex("83 0101 82 0348 0101 1a 0101 00a1");

TEST_CASE("countries and their parts fit those that name them") {
  CHECK(fits(countries({840}), countries({124, 840})));
  CHECK_FALSE(fits(countries({840, 484}), countries({124, 840})));
  CHECK(fits(two_states, countries({840})));
  CHECK(fits(one_county, two_states));
  CHECK_FALSE(fits(countries({840}), two_states));
  CHECK_FALSE(fits(two_states, one_county));
  CHECK(fits(countries({276}), countries({65535})));
  CHECK_FALSE(fits(countries({756}), countries({65535})));
  CHECK_FALSE(fits(countries({65535}), countries({276})));

  CHECK(fits(countries({276, 756}), countries({150})));
  CHECK(fits(countries({155}), countries({150})));
  CHECK(fits(two_states, countries({19})));
  CHECK(fits(countries({65535, 392}), countries({1})));
  CHECK_FALSE(fits(countries({150}), countries({155})));
  CHECK_FALSE(fits(countries({840}), countries({150})));
  CHECK_FALSE(fits(countries({998}), countries({150})));

  const link::Site site{.countries = {{840}}};
  CHECK(locate({}, site, two_states) == Containment::unknown);
  CHECK(locate({}, site, countries({65535})) == Containment::outside);
}

struct Regional : World {
  const link::Position here = at(48.75, 11.43);
  const link::Position elsewhere = at(48.78, 11.43);

  traffic::Credential below(const traffic::Credential& issuer, const Bytes& region) const {
    traffic::CertificateSpec spec = traffic::pseudonym_spec(issuer, traffic::vehicle_permissions(), noon);
    spec.region = region;
    return traffic::issue(spec, &issuer);
  }
  traffic::Credential authority(const Bytes& region) const {
    return traffic::issue(
        {.start = link::to_its_time(noon - 2h), .hours = 999, .issuing = {{}}, .region = region}, &pki.root);
  }
};

TEST_CASE_METHOD(Regional,
                 "a region is checked by the location and else the source position and else the site") {
  const traffic::Credential signer = below(pki.authority, circle(here, 3000));
  const auto region = [&](std::optional<link::Position> location, std::optional<link::Position> source,
                          std::optional<link::Position> site) {
    traffic::MessageSpec spec = message(source ? link::psid::cam : link::psid::bsm);
    if (source)
      spec.payload =
          traffic::single_hop_broadcast({.latitude = source->latitude, .longitude = source->longitude}, 2001,
                                        traffic::sample_message(link::psid::cam, noon));
    spec.location = location;
    const Judged judged =
        Verifier(trusted(), {.policy = {.site = {site}}}).judge(traffic::sign_message(spec, signer));
    CHECK(judged.outcome == (judged.region == "inside" ? Outcome::verified : Outcome::outside_region));
    return judged.region;
  };
  const link::Position unknown{900'000'001, 0};
  CHECK(region(here, {}, elsewhere) == "inside");
  CHECK(region(elsewhere, {}, here) == "outside");
  CHECK(region({}, here, elsewhere) == "inside");
  CHECK(region({}, elsewhere, here) == "outside");
  CHECK(region(unknown, {}, elsewhere) == "outside");
  CHECK(region({}, {}, here) == "inside");
  CHECK(region({}, unknown, elsewhere) == "outside");
  CHECK(region({}, {}, {}) == "unchecked");
  CHECK(Verifier(trusted()).judge(bsm(car)).region.empty());
}

TEST_CASE_METHOD(Regional, "a message must lie in every region of its chain") {
  const traffic::Credential national = authority(countries({276}));
  const auto judge = [&](const Bytes& region, const link::Site& site) {
    return Verifier({pki.root, national}, {.policy = {.site = site}}).judge(bsm(below(national, region)));
  };
  CHECK(judge({}, {.countries = {link::NamedRegion{40}, link::NamedRegion{276}}}).region == "inside");
  CHECK(judge({}, {.countries = {{40}}}).outcome == Outcome::outside_region);
  CHECK(judge(circle(here, 10), {here}).region == "inside");
  CHECK(judge(circle(here, 10), {here, {link::NamedRegion{276}}}).region == "inside");
  CHECK(judge(circle(here, 10), {here, {link::NamedRegion{40}}}).outcome == Outcome::outside_region);
  CHECK(judge(countries({276, 40}), {.countries = {link::NamedRegion{276}}}).outcome ==
        Outcome::bad_certificate);
}

TEST_CASE_METHOD(Regional, "a region that is not well formed or too intricate is refused") {
  const auto outcome = [&](const Bytes& region) {
    return Verifier(trusted(), {.policy = {.site = {here}}}).judge(bsm(below(pki.authority, region))).outcome;
  };
  CHECK(outcome(polygon({here, elsewhere})) == Outcome::malformed);
  CHECK(outcome(circle({900'000'001, 0}, 5)) == Outcome::malformed);
  const auto around_here = [&](int corners) {
    std::vector<link::Position> points;
    for (int i = 0; i < corners; ++i) {
      const double angle = 2 * std::numbers::pi * i / corners;
      points.push_back(at(48.75 + std::sin(angle), 11.43 + std::cos(angle)));
    }
    return polygon(points);
  };
  CHECK(outcome(around_here(64)) == Outcome::verified);
  CHECK(outcome(around_here(65)) == Outcome::unsupported);
}

}  // namespace
}  // namespace v2xauth::test
