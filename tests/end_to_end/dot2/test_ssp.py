"""What an ETSI message claims must be within its signer's SSP."""

import random

import pytest

import etsi_messages as etsi
from conftest import refusal
from dot2_packets import bitmap, bits, cam, certify, check, denm, etsi_header, new_root, opaque, sign_etsi
from etsi_messages import BITS, ssp_for
from rig import V2XAUTHD


@pytest.fixture
def under(tmp_path):
    """Signs a payload under a new ticket with that permission, or that bitmap SSP."""
    root = new_root(tmp_path / "trust")

    def signed(psid, payload, ssp=None, permission=None):
        ticket = certify(root, [permission or (psid if ssp is None else bitmap(psid, ssp))])
        return sign_etsi(ticket, psid, payload)

    return signed


def cases_for(under, psid, payload, claims, provider=b""):
    """Exactly the claims' bits are enough, and all the bits but any one of them are not."""
    if not claims <= set(BITS[psid]):
        return [(under(psid, payload, b"\x02" + b"\xff" * 30), "not_permitted", *claims)]
    cases = [(under(psid, payload, ssp_for(psid, claims, provider)), "verified")]
    for claim in sorted(claims):
        ssp = ssp_for(psid, set(BITS[psid]) - {claim}, provider)
        cases.append((under(psid, payload, ssp), "not_permitted", f"has {claim},"))
    return cases


@pytest.mark.parametrize("psid", etsi.TYPES)
def test_random_messages_need_the_bits_that_other_decoders_find(tmp_path, under, psid):
    generator = random.Random(psid)
    messages = [
        etsi.random_message(psid, generator) for _ in range({37: 900, 138: 40, 139: 900}.get(psid, 300))
    ]
    by_tshark = etsi.claims_by_tshark(psid, [payload for _, payload in messages], tmp_path)
    cases, all_claims = [], set()
    for (value, payload), tshark_claims in zip(messages, by_tshark, strict=True):
        claims = etsi.claims_of(psid, value)
        all_claims |= claims
        assert tshark_claims <= claims if psid == 139 else tshark_claims == claims & set(BITS[psid])
        provider = b""
        if psid == 139:
            named = value["ivi"]["mandatory"]["serviceProviderId"]
            provider = bits(named["countryCode"], (named["providerIdentifier"], 14))
        cases += cases_for(under, psid, payload, claims, provider)
    records = check(tmp_path, cases)
    assert {(record["content"], record["ssp_kind"]) for record in records} == {("ssp", "bitmap")}
    assert set(BITS[psid]) - all_claims <= {"twoWheeler", "cyclist", "tram", "ocit"}


@pytest.mark.parametrize("psid", [36, 37])
def test_release_2_as_asn1tools_reads_and_writes_it(tmp_path, under, psid):
    generator, codec, name = random.Random(psid), etsi.release_2(psid), {36: "CAM", 37: "DENM"}[psid]
    cases = []
    for _ in range(150):
        value, payload = etsi.random_message(psid, generator)
        if psid == 37:
            # Release 2 has no room for other causes, and rules out some mixtures of the later containers.
            value["denm"] = {
                key: value["denm"][key] for key in ("management", "situation") if key in value["denm"]
            }
            payload = etsi.TYPES[psid][0].to_uper(value)
        if any(path[-1:] == ("causeCode",) and code > 128 for path, code in etsi.fields_in(value)):
            continue
        decoded = codec.decode(name, payload)
        claims = etsi.claims_of(psid, decoded)
        assert claims == etsi.claims_of(psid, value)
        if psid == 36:
            cyclist = {"typeSpecificInformation": ("cyclist", {})}
            extra, added = generator.choice([({}, {"twoWheeler"}), (cyclist, {"twoWheeler", "cyclist"})])
            decoded["cam"]["camParameters"]["extensionContainers"] = [
                {"containerId": 3, "containerData": b"\x00"},
                {"containerId": 1, "containerData": codec.encode("TwoWheelerContainer", extra)},
            ]
            payload, claims = codec.encode(name, decoded), claims | added
        cases += cases_for(under, psid, payload, claims)
    assert len(cases) > 150
    check(tmp_path, cases)


def srem(*requestor):
    return etsi_header(9) + bits((0, 5 + 16), *requestor)


def test_the_additions_to_a_signal_request(tmp_path, under):
    def with_added_role(number):
        return srem((0b010000000, 9), (0, 33), (0, 6), (1, 1), (number, 7))

    cases = cases_for(under, 140, with_added_role(0), {"tram"})
    cases.append((under(140, with_added_role(1), b"\x02\xff\xff\xff"), "not_permitted", "extension"))
    # pycrate writes a requestor's other fields before an addition that it does not know.
    generator, kind = random.Random(1), etsi.TYPES[140][0]
    for _ in range(60):
        value, _ = etsi.random_message(140, generator)
        value["srm"]["requestor"]["_ext_1"] = b"\x00"
        cases += cases_for(under, 140, kind.to_uper(value), etsi.claims_of(140, value) | {"ocit"})
    check(tmp_path, cases)


def test_no_ssp_and_an_opaque_one_give_no_special_permission(tmp_path, under):
    records = check(
        tmp_path,
        [
            (under(36, cam(role=0)), "verified"),
            (under(36, cam(role=12), b""), "verified"),
            (under(37, denm()), "verified"),
            (under(36, cam(role=0), permission=opaque(36, b"\x01\xff\xff")), "verified"),
            (under(36, cam(role=6), permission=opaque(36, b"\x01\xff\xff")), "not_permitted", "bitmap"),
            (under(36, cam(role=6)), "not_permitted", "emergency"),
            (under(36, cam(role=6), b"\x01"), "not_permitted", "emergency"),
            (under(36, cam(role=6), b"\x01\x00\x00"), "not_permitted", "emergency"),
            (under(36, cam(role=6), b"\x03\x02\x00"), "verified"),
            (under(37, denm(3)), "not_permitted", "cause3"),
            (under(37, denm(100), b"\x01\xff\xff\xff"), "not_permitted", "cause100"),
        ],
    )
    assert [record.get("ssp_kind") for record in records[:4]] == [None, "bitmap", None, "opaque"]


def test_an_ivim_must_name_its_signers_provider_and_known_containers(tmp_path, under):
    def ivim(*containers):
        start = [(bool(containers), 1), (0, 5), (0xC04001, 24), (0, 16 + 3)]
        return etsi_header(6) + bits(*start, *([(0, 4), *containers] if containers else []))

    def addition(number):
        return (1, 1), (number, 7), (1, 8), (0, 8)

    everything = bytes.fromhex("01c04001ffff")
    a_general_part = [(1, 4), (0, 5), (0, 15), (0, 3), (0, 3), (0, 1)]

    def with_a_destinations_sign(has_attributes):
        a_sign = [(0, 1), (0b001, 3), (1, 1), (0, 1 + 3 + 3 + 11)]
        an_attribute = [(0, 4), (7, 3), (0, 3), (0, 4), (0b1000000, 7), (0, 3)]
        a_place = [(0, 3), (0b1000, 4), (0, 5), (has_attributes, 1), (0, 1 + 3 + 3 + 11)]
        return ivim(*a_general_part[:-1], *a_sign, *an_attribute, *a_place)

    check(
        tmp_path,
        [
            (under(139, with_a_destinations_sign(False), everything), "verified"),
            (under(139, with_a_destinations_sign(True), everything), "not_permitted", "has attributes"),
            (under(139, ivim(), everything), "verified"),
            (under(139, ivim(), bytes.fromhex("01640001ffff")), "not_permitted", "serviceProviderId"),
            (under(139, ivim()), "not_permitted", "serviceProviderId"),
            (under(139, ivim(*addition(3)), everything), "verified"),
            (under(139, ivim(*addition(4)), everything), "not_permitted", "extension"),
            (under(139, ivim(*a_general_part, *addition(0)), everything), "not_permitted", "extension"),
        ],
    )


def test_what_cannot_be_read_is_refused_whatever_its_version(tmp_path, under):
    ordinary, everything = b"\x01\x00\x00", b"\x02" + b"\xff" * 5
    cases = []
    for version in (0, 1, 2, 3, 255):
        cases += [
            (under(36, cam(version=version), ordinary), "verified"),
            (under(36, cam(role=6, version=version), ordinary), "not_permitted"),
            (under(36, cam(role=0, version=version)[:40], everything), "not_permitted", "cannot be read"),
            (under(37, denm(3, version)[:41], everything), "not_permitted", "cannot be read"),
        ]
    cases += [
        (under(psid, etsi_header(number), everything), "not_permitted")
        for psid, (_, number) in etsi.TYPES.items()
    ]
    unknown_special_vehicle = etsi_header(2) + bits((0, 18), (1, 1), (0, 255), (1, 1), (0, 7), (1, 8), (0, 8))

    def with_extension_container(*identifier):
        container = bits((0, 1 + 3), *identifier, (1, 8), (0, 8))
        additions = [(0, 7), (1, 1), (len(container), 8), *((byte, 8) for byte in container)]
        return etsi_header(2) + bits((0, 16), (1, 1), (0, 3 + 131 + 2 + 7 + 114), *additions)

    def with_special_vehicle(*choice):
        return etsi_header(2) + bits((0, 18), (1, 1), (0, 255), *choice, (0, 32))

    cases += [
        (under(36, with_extension_container((0, 1), (2, 4)), ordinary), "verified"),
        (under(36, with_extension_container((1, 1), (2, 4)), everything), "not_permitted", "extension"),
        (under(36, with_special_vehicle((0, 1), (6, 3)), everything), "verified"),
        (under(36, with_special_vehicle((0, 1), (7, 3)), everything), "not_permitted", "out of its range"),
        (under(36, with_special_vehicle((1, 1), (1, 1)), everything), "not_permitted", "out of its range"),
        # Its fields lie five bits later than those of version 2, where a role could hide.
        (under(36, cam(role=0, version=1), everything), "not_permitted", "version 1"),
        (under(37, denm(3, version=1), everything), "not_permitted", "version 1"),
        (under(36, cam(role=0b10000), everything), "not_permitted", "extension"),
        (under(36, unknown_special_vehicle, everything), "not_permitted", "extension"),
    ]
    check(tmp_path, cases)


def test_the_operator_can_replace_a_table_or_do_without(tmp_path, under):
    first_bit, second_bit = b"\x01\x80", b"\x01\x40"
    config = "[[service]]\npsid = 37\nssp_bits = ['', 'cause200']\n[[service]]\npsid = 36\ncontent = 'type'"
    records = check(
        tmp_path,
        [
            (under(37, denm(200), second_bit), "verified"),
            (under(37, denm(200), first_bit), "not_permitted"),
            (under(37, denm(1), first_bit), "not_permitted"),
            (under(36, denm()), "not_permitted"),
            (under(36, cam(role=6)), "verified"),
        ],
        config=config,
    )
    assert records[-1]["content"] == "type"


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("psid = 36\nssp_bits = ['emergancy']", '"emergancy" is not one of tollingZone'),
        ("psid = 37\nssp_bits = ['cause256']", "cause0 to cause255"),
        ("psid = 138\nssp_bits = ['intersections', 'intersections']", "comes twice"),
        ("psid = 32\nssp_bits = ['police']", "only PSIDs 36"),
        ("psid = 32\ncontent = 'none'", "off, type, ssp"),
        ("psid = 32\n[[service]]\npsid = 32", "set twice"),
    ],
)
def test_a_mistake_in_a_table_is_named(tmp_path, entry, words):
    (tmp_path / "c.toml").write_text(f"[[service]]\n{entry}")
    assert words in refusal(V2XAUTHD, "--config", tmp_path / "c.toml", "--check-config")
