"""What `v2xauth sign` puts in each service's packets, as others read them, and what it will not sign."""

import time

import pytest

from conftest import refusal
from dot2_packets import bsm, cam, denm, with_btp
from reference_wire import Certificate, Message, Stream
from rig import V2XAUTH, generate, pki, run
from scheme_tools import judge, outcomes
from signing_tools import accepted_by_all, codec, iso, make_pki

TIM, SPAT = bytes.fromhex("001f00"), bytes.fromhex("001300")
PLACE = ("--location", "48.75,11.43,372.5")


@pytest.fixture
def home(tmp_path):
    make_pki(tmp_path)
    pki(tmp_path, "ticket --out unit --issuer aa --psid 32,tim,spat,36:010000,37:01ffffff,141")
    return tmp_path


def command(home, psid, *flags, name="unit"):
    return (
        V2XAUTH,
        "sign",
        "--key",
        home / f"{name}.key",
        "--certificate",
        home / f"{name}.oer",
        "--psid",
        psid,
        "--hex",
        *flags,
    )


def sign(home, psid, payload, *flags, **options):
    return bytes.fromhex(run(*command(home, psid, *flags, **options), input=payload.hex()).stdout)


def test_each_service_has_the_header_of_its_profile(home):
    expiry = int(time.time()) + 3600
    packets = [
        sign(home, 32, bsm(), *PLACE),
        sign(home, 36, cam(), *PLACE),
        sign(home, 37, denm(), *PLACE, "--radius", 500),
        sign(home, 131, TIM, "--expiry", iso(expiry)),
        sign(home, 130, SPAT, *PLACE),
    ]
    headers = [
        codec().decode("Ieee1609Dot2Data", each)["content"][1]["tbsData"]["headerInfo"] for each in packets
    ]
    assert [set(header) - {"psid", "generationTime"} for header in headers] == [
        set(),
        set(),
        {"generationLocation"},
        {"expiryTime"},
        {"generationLocation"},
    ]
    assert Message(packets[2]).elevation == 372.5
    seen = accepted_by_all(
        packets, home / "trust", ["geonw.ch.htype", "geonw.gxc.radius", "geonw.gxc.latitude"]
    )
    assert int(seen[1]["geonw.ch.htype"][0], 0) == 0x50
    assert int(seen[2].pop("geonw.ch.htype")[0], 0) == 0x40
    assert seen[2] == {"geonw.gxc.radius": ["500"], "geonw.gxc.latitude": ["487500000"]}
    for later, outcome in ((-1, "verified"), (1, "stale")):
        assert outcomes([packets[3]], "--trust", home / "trust", "--clock", iso(expiry + later)) == [outcome]


@pytest.mark.parametrize("curve", ["brainpoolP256r1", "brainpoolP384r1", "P-384"])
def test_others_accept_the_other_curves(home, curve):
    pki(home, f"ticket --out other --issuer aa --curve {curve}")
    accepted_by_all([sign(home, 36, cam(), name="other")], home / "trust")


def test_a_cam_gives_its_own_position_to_geonetworking(home):
    [sample] = judge([bytes.fromhex(pki(home, "message --signer unit --psid 36 --location 48.5,-11.25"))])
    [record] = judge([sign(home, 36, bytes.fromhex(sample["payload"]))], "--trust", home / "trust")
    assert (record["outcome"], record["latitude"], record["longitude"]) == ("verified", 48.5, -11.25)


def test_a_denm_with_headers_takes_its_location_from_them(home):
    packet = sign(home, 37, with_btp(2002, denm(), (48, 11)), "--has-headers")
    assert Message(packet).location == (48, 11)
    assert outcomes([packet], "--trust", home / "trust") == ["verified"]


def test_a_certificate_can_be_attached_before_it_is_due(home):
    def attached(*flags):
        lines = run(
            *command(home, 32, "--time", iso(time.time()), *flags), input=f"{bsm().hex()}\n" * 2
        ).stdout
        return [Message(bytes.fromhex(line)).certificate is not None for line in lines.split()]

    assert (attached(), attached("--attach-certificate")) == ([True, False], [True, True])


def test_nothing_is_signed_that_the_verifier_would_refuse(home):
    pki(home, "ticket --out narrow --issuer aa --psid 37:01000000,32 --circle 48,11,1000")
    soon, past = iso(time.time() + 60), iso(time.time() - 60)
    for name, psid, payload, flags, reason in [
        ("narrow", 37, denm(94), ("--location", "48,11"), "SSP does not allow"),
        ("narrow", 32, bsm((50, 11)), (), "outside the region"),
        ("unit", 32, TIM, (), "would refuse"),
        ("unit", 141, b"x", (), "needs the sender's position"),
        ("unit", 32, bsm(), ("--expiry", soon), "no expiry time"),
        ("unit", 130, SPAT, ("--expiry", soon), "no expiry time"),
        ("unit", 131, TIM, ("--expiry", past), "not after the generation time"),
        ("unit", 37, denm(), ("--location", "48,11,9000"), "elevation"),
        ("unit", 37, denm(), (*PLACE, "--radius", 70_000), "65535"),
        ("unit", 37, denm(), (), "must have a location"),
        ("unit", 32, bsm(), ("--has-headers",), "no GeoNetworking headers"),
    ]:
        assert reason in refusal(*command(home, psid, *flags, name=name), input=payload.hex())
    assert judge([sign(home, 32, b"any", "--content", "off")])[0]["payload"] == b"any".hex()


def test_a_key_in_a_token_needs_its_certificate():
    key = "pkcs11:token=unit;object=key"
    assert "needs its certificate" in refusal(V2XAUTH, "sign", "--key", key, "--psid", 32, input="")


def test_a_key_may_be_in_der(home):
    for form in (["pkey"], ["pkcs8", "-topk8", "-nocrypt"]):
        pki(home, f"ticket --out {form[0]} --issuer aa")
        key = home / f"{form[0]}.key"
        run("openssl", *form, "-in", key, "-outform", "DER", "-out", home / "der")
        key.write_bytes((home / "der").read_bytes())
        assert outcomes([sign(home, 32, bsm(), name=form[0])], "--trust", home / "trust") == ["verified"]


def fields_of(path):
    return codec().decode("Certificate", path.read_bytes())["toBeSigned"]


def test_european_test_certificates_have_the_fields_of_real_ones(tmp_path, corpus):
    real = fields_of(next((corpus / "../pki/eu-l0-full-chain/trust").glob("*AA*")))
    make_pki(tmp_path, "--profile eu")
    pki(tmp_path, "ticket --out car --issuer aa")
    generate(tmp_path / "road", count=0)
    for made in map(fields_of, (tmp_path / "aa.oer", tmp_path / "road/trust/authority.oer")):
        assert made.keys() == real.keys()
        assert all(made[name] == real[name] for name in ("cracaId", "crlSeries", "appPermissions"))
    car = fields_of(tmp_path / "car.oer")
    assert (car["cracaId"], car["crlSeries"]) == (bytes(3), 0)
    assert [held["psid"] for held in car["appPermissions"]] == [36, 37]
    assert "--format etsi" in refusal(
        V2XAUTH, "pki", *"crl --out c --signer root --format ieee --revoke car".split(), cwd=tmp_path
    )


def test_us_test_certificates_have_opaque_permissions(home):
    pki(home, "ticket --out rsu --issuer aa --psid spat,map:opaque:0102,32")
    rsu = Certificate(Stream((home / "rsu.oer").read_bytes()))
    assert rsu.permissions == {130: bytes.fromhex("0080013040"), 2113687: b"\x01\x02", 32: None}
    assert rsu.series == 1
