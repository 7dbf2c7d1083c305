"""Invalid certificates, bytes that no signature covers, and countries."""

import json

import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from conftest import refusal
from daemon_tools import Station
from dot2_packets import (
    BERLIN,
    DENVER,
    FIELD,
    bitmap,
    bitmap_range,
    bsm,
    cam,
    certify,
    check,
    countries,
    grant,
    j2735,
    new_root,
    octets,
    polygon,
    rectangles,
    sign,
    us_states,
    with_btp,
)
from rig import V2XAUTH, pki, run

SQUARE = [(53, 13), (53, 14), (52, 14), (52, 13)]
INVALID = {
    "unknown kind of id": {"name": b"\x84" + octets(b"x")},
    "name of more than 255": {"name": b"\x81" + octets(b"x" * 256)},
    "binary id": {"name": b"\x82" + octets(bytes(65))},
    "a binary id": {"name": b"\x82" + octets(b"")},
    "PSID twice": {"permissions": [32, bitmap(36, b"\x01"), 36]},
    "more than 31 bytes": {"permissions": [32, bitmap(36, bytes(32))]},
    "two groups": {"grants": [grant(), grant(least=2)]},
    "has two groups": {"requests": [grant(), grant()]},
    "least chain length": {"grants": [grant(), grant([b"\x00\x01\x24"], least=0)]},
    "below -1": {"grants": [grant(), grant([b"\x00\x01\x24"], spread=-2)]},
    "SSP mask": {"grants": [grant(), grant([bitmap_range(36, bytes(33), bytes(33))])]},
    "an SSP mask": {"grants": [grant(), grant([bitmap_range(36, b"", b"")])]},
    "no rectangles": {"region": rectangles()},
    "no countries": {"region": countries()},
    "inverted": {"region": rectangles(((53, 13), (52, 14)), ((40, 1), (41, 2)))},
    "flat": {"region": rectangles(((53, 13), (52, 14)), ((41, 1), (41, 2)))},
    "or flat": {"region": rectangles(((53, 13), (52, 14)), ((41, 1), (40, 1)))},
    "crosses": {"region": polygon((53, 13), (52, 16), (53, 16), (52, 13))},
    "touches": {"region": polygon(*SQUARE, (52.5, 14))},
    "or touches": {"region": polygon(*SQUARE, SQUARE[0])},
}
VALID = [
    {"name": b"\x81" + octets("ä".encode() * 255)},
    {"name": b"\x82" + octets(bytes(64))},
    {"permissions": [32, bitmap(36, bytes(31))]},
    {"requests": [grant(least=0)]},
    {"region": polygon(*SQUARE)},
    # Two sides lie on one meridian, and the notch between them is a metre wide.
    {"region": polygon(*SQUARE, (52.1, 13), (52.1, 13.1), (52.10001, 13.1), (52.10001, 13))},
]


@pytest.fixture
def root(tmp_path):
    return new_root(tmp_path / "trust")


def test_an_invalid_certificate_is_refused_anywhere_in_a_chain(tmp_path, root):
    cases = []
    for number, (words, fields) in enumerate([*INVALID.items(), *(("", fields) for fields in VALID)]):
        as_ticket = certify(root, **{"permissions": [32], **fields})
        as_authority = certify(root, **{"grants": [grant()], **fields})
        as_root = new_root(tmp_path / "trust", f"root-{number}", **fields)
        (tmp_path / f"trust/authority-{number}").write_bytes(as_authority.certificate)
        for signer in (as_ticket, certify(as_authority, [32]), certify(as_root, [32])):
            cases.append(
                (sign(signer, 32, bsm(BERLIN)), *(["bad_certificate", words] if words else ["verified"]))
            )
    check(tmp_path, cases)


def test_an_ssp_needs_every_bit_that_the_mask_fixes_and_may_have_another_length(tmp_path):
    allowed = bitmap_range(32, b"\x01\x00\x00", b"\xff\x0f\x00")
    root = new_root(tmp_path / "trust", permissions=[], grants=[grant([allowed])])
    outcomes = {"01f0": True, "01f0ff": True, "01f0ffff": True, "01": False, "01f1": False, "02f0ffff": False}
    cases = [(certify(root, [bitmap(32, bytes.fromhex(ssp))]), is_good) for ssp, is_good in outcomes.items()]
    for number, (mask, is_good) in enumerate(
        {"ff0f": True, "ff0f00ff": True, "ff": False, "ff07": False}.items()
    ):
        narrower = bitmap_range(32, b"\x01".ljust(len(mask) // 2, b"\0"), bytes.fromhex(mask))
        authority = certify(root, grants=[grant([narrower])])
        (tmp_path / f"trust/{number}").write_bytes(authority.certificate)
        cases.append((certify(authority, [bitmap(32, b"\x01\x00\x00\x00")]), is_good))
    check(
        tmp_path,
        [(sign(each, 32, bsm()), "verified" if is_good else "bad_certificate") for each, is_good in cases],
    )


def test_only_the_signers_own_chain_may_be_attached(tmp_path, root):
    authority, stranger = certify(root, grants=[grant()]), certify(root, grants=[grant()])
    car = certify(authority, [32])
    real = sign(car, 32, bsm(), attached=[car.certificate, authority.certificate])
    own = b"\x81\x01\x02" + car.certificate + authority.certificate

    def attaching(*holders):
        return real.replace(
            own, bytes([0x81, 1, len(holders)]) + b"".join(each.certificate for each in holders)
        )

    cases = [
        (attaching(car, stranger, authority), "bad_certificate", "not the issuer"),
        (attaching(car, car), "bad_certificate", "not the issuer"),
        (attaching(car, authority, root, root), "bad_certificate", "not the issuer"),
        (real, "verified"),
        (attaching(car, authority, root), "duplicate"),
    ]
    check(tmp_path, cases)

    (tmp_path / "trust/root.oer").unlink()
    opt_in = "[[opt_in]]\npsid = 32\ndeliver = 'unknown_issuer'"
    records = check(
        tmp_path, [(attaching(car, stranger), "unknown_issuer"), (real, "unknown_issuer")], config=opt_in
    )
    assert [record.get("labels") for record in records] == [None, ["unknown_issuer"]]


def whole_points(tag, x):
    """The uncompressed forms of a point of P-256: with a wrong y, and with the right one."""
    y = (
        ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), bytes([2 + tag % 2]) + x)
        .public_numbers()
        .y
    )
    return [b"\x84" + x + value.to_bytes(32, "big") for value in ((y + 2) % FIELD, y)]


def test_a_points_y_must_be_on_its_curve(tmp_path, root):
    car = certify(root, [32])
    key_size, signature_size = 33, 66
    pki(tmp_path, "root --out trust/other")
    pki(tmp_path, "ticket --out implicit --issuer trust/other --implicit")
    implicit = (tmp_path / "implicit.oer").read_bytes()
    a_key = car.certificate[-signature_size - key_size : -signature_size]
    in_header = new_root(tmp_path / "trust", "third").certificate[
        -signature_size - key_size : -signature_size
    ]
    own_r = sign(car, 32, bsm())
    cases = []
    for packet, point, outcome in (
        (own_r, own_r[-65:-32], "malformed"),
        (sign(car, 32, bsm(), header=(0x02, b"\x80\x00\x80" + in_header)), in_header, "malformed"),
        (sign(car, 32, bsm()), a_key, "bad_certificate"),
        (
            sign(certify(root, [32], encryption_key=b"\x00\x80" + in_header), 32, bsm()),
            in_header,
            "bad_certificate",
        ),
        (sign(car, 32, bsm()), car.certificate[-65:-32], "bad_certificate"),
        (
            bytes.fromhex(pki(tmp_path, "message --signer implicit --psid 32")),
            implicit[-33:],
            "bad_certificate",
        ),
    ):
        wrong, right = (packet.replace(point, whole) for whole in whole_points(point[0], point[1:]))
        cases += [(wrong, outcome, "not on the curve"), (right, "verified"), (packet, "duplicate")]
    check(tmp_path, cases)


PLACES = {
    840: [DENVER, (24.56, -81.78), (21.31, -157.86), (64.84, -147.72), (41.88, -87.63), (34.05, -118.24)],
    276: [BERLIN, (48.78, 9.18), (54.18, 7.89), (48.40, 10.90)],
    124: [(45.50, -73.57), (53.55, -113.49)],
    484: [(19.43, -99.13)],
    250: [(48.86, 2.35), (-20.88, 55.45)],
    203: [(50.08, 14.44)],
    40: [(48.21, 16.37)],
    392: [(35.68, 139.69)],
    36: [(-33.87, 151.21)],
    242: [(-16.8, 179.99), (-16.8, -179.99)],
    998: [(0, 0), (30, -40), (-90, 180)],
}


def test_a_country_is_checked_against_the_signed_position(tmp_path, root):
    cases = []
    for country in PLACES:
        signer = certify(root, [32, 36, 131], region=countries(country))
        for other, places in PLACES.items():
            outcome = "verified" if other == country != 998 else "outside_region"
            for place in places:
                cases += [
                    (sign(signer, 32, bsm(place)), outcome),
                    (sign(signer, 131, j2735(31), location=place), outcome),
                    (sign(signer, 36, with_btp(2001, cam(), source=place)), outcome),
                ]
    # The site's country does not overrule it either way.
    check(tmp_path, cases, "--country", "Germany")


def test_margins_areas_states_and_a_bsm_with_two_positions(tmp_path, root):
    def under(region, *outcome, place=DENVER, **fields):
        return sign(certify(root, [32], region=region), 32, bsm(place), **fields), *outcome

    europe = certify(root, grants=[grant()], region=countries(150))
    (tmp_path / "trust/europe").write_bytes(europe.certificate)
    check(
        tmp_path,
        [
            under(countries(276), "verified", place=(48.58, 7.70)),  # Strasbourg, 8 km from the Rhine.
            *(
                under(countries(276), "verified", place=edge)
                for edge in [(48.57, 7.81), (47.42, 10.98), (55.05, 8.41)]
            ),
            *(under(countries(840), "verified", place=edge) for edge in [(42.33, -83.05), (32.54, -117.03)]),
            under(countries(276), "outside_region", place=(48.69, 6.18)),  # Nancy.
            under(countries(65535), "verified", place=BERLIN),
            under(countries(65535), "outside_region", place=(46.7, 7.6)),
            under(countries(19), "verified"),
            under(countries(150), "outside_region"),
            under(us_states(56, 8), "verified"),
            under(us_states(56), "outside_region", "generated outside"),
            under(countries(840), "outside_region", place=BERLIN, location=DENVER),
            under(countries(840), "outside_region", location=BERLIN),
            under(polygon(*SQUARE), "outside_region"),
            (sign(certify(europe, [32], region=countries(276)), 32, bsm(BERLIN)), "verified"),
            (sign(certify(europe, [32], region=countries(840)), 32, bsm(DENVER)), "bad_certificate"),
        ],
    )


@pytest.mark.parametrize(
    ("arguments", "config", "outcomes"),
    [
        ([], "", "???"),
        (["--country", "USA"], "", "+??"),
        (["--country", "united states"], "site.country = 276", "+??"),
        (["--country", "CA, us"], "", "+??"),
        (["--country", "Germany", "--country", "040"], "", "--?"),
        (["--country", "Colorado"], "", "++?"),
        ([], "site.country = ['840/56']", "+-?"),
        ([], "site.position = [39.74, -104.99]", "++-"),
        ([], "site.position = [52.52, 13.4]", "--+"),
    ],
)
def test_without_a_position_the_site_answers_or_it_is_not_verified(
    tmp_path, root, arguments, config, outcomes
):
    results = {
        "+": ["verified"],
        "-": ["outside_region", "this site is"],
        "?": ["outside_region", "set site."],
    }
    cases = [
        (sign(certify(root, [131], region=region), 131, j2735(31)), *results[outcome])
        for region, outcome in zip((countries(840), us_states(8), polygon(*SQUARE)), outcomes, strict=True)
    ]
    records = check(tmp_path, cases, *arguments, config=config)
    words = {"+": "inside", "-": "outside", "?": "unchecked"}
    assert [record["region"] for record in records] == [words[outcome] for outcome in outcomes]


def test_the_log_the_detail_and_the_summary_name_the_setting(rig, tmp_path):
    packet = sign(certify(new_root(tmp_path / "trust", region=countries(840)), [131]), 131, j2735(31))
    check(tmp_path, [(packet, "outside_region", "site.country or --country")])
    command = [V2XAUTH, "verify", "-", "--trust", tmp_path / "trust"]
    [advice, *_] = json.loads(run(*command, "--summary", input=packet.hex(), check=False).stdout)["advice"]
    assert "--country" in advice and "site.country" in advice
    assert 'did you mean "germany"' in refusal(*command, "--country", "Germny", input="")

    station = Station(rig, tmp_path)
    station.await_log("warning: neither site.country")
    assert station.judge(packet) == "outside_region"
    station.config.write_text("site.country = 'US'")
    assert station.reload().returncode == 0
    assert station.judge(packet) == "verified"
