"""What each PSID may carry, on which port, with which header, and for how long."""

import time

import pytest

from conftest import verify
from dot2_packets import (
    BERLIN,
    NOWHERE,
    PORTS,
    PRIVATE_PSID,
    bitmap,
    bsm,
    cam,
    certify,
    check,
    denm,
    etsi_header,
    in_geonetworking,
    j2735,
    new_root,
    opaque,
    sign,
    sign_etsi,
    with_btp,
)
from mixed_site import in_wsmp
from pcap import write_pcap
from reference_envelope import sign_hashchain
from reference_keys import member_of, new_authority, write_key

FRAMES = {32: [20], 39: [32], 130: [19, 18, 30], 131: [31], 2113685: [30], 2113686: [29], 2113687: [18]}
ETSI_IDS = {36: 2, 37: 1, 137: 4, 138: 5, 139: 6, 140: 9, 637: 10, 639: 14}
OTHERS = [38, 71, 141, 640, *range(1618, 1623), PRIVATE_PSID]
TYPE_ONLY = "".join(f"[[service]]\npsid = {psid}\ncontent = 'type'\n" for psid in ETSI_IDS)


@pytest.fixture
def signer(tmp_path):
    return certify(new_root(tmp_path / "trust"), [*FRAMES, *ETSI_IDS, *OTHERS])


def test_a_psid_carries_only_its_own_messages(tmp_path, signer):
    cases = []
    for psid, allowed in FRAMES.items():
        for number in (18, 19, 20, 29, 30, 31, 32, 0, 20 + 256, 20 + 0x8000):
            cases.append(
                (sign(signer, psid, j2735(number)), "verified" if number in allowed else "not_permitted")
            )
        cases.append((sign(signer, psid, cam()), "not_permitted", "PSID 36 (cam)"))
    for psid, allowed in ETSI_IDS.items():
        for number in (0, *ETSI_IDS.values()):
            packet = sign_etsi(signer, psid, etsi_header(number))
            cases.append((packet, "verified" if number == allowed else "not_permitted"))
        cases.append((sign_etsi(signer, psid, etsi_header(allowed)[:5]), "not_permitted"))
    records = check(tmp_path, cases, config=TYPE_ONLY)
    assert {record["content"] for record in records} == {"type"}


def test_only_padding_may_follow_a_frame(tmp_path, signer):
    long_frame = bytes.fromhex("0014 8100") + b"\xff" * 256
    check(
        tmp_path,
        [
            (sign(signer, 32, bsm() + bytes(3)), "verified"),
            (sign(signer, 32, long_frame), "verified"),
            (sign(signer, 32, bsm() + j2735(29)), "not_permitted", "padding"),
            (sign(signer, 32, long_frame + b"\x00\x01"), "not_permitted", "padding"),
            (sign(signer, 32, bsm()[:-1]), "not_permitted", "cut short"),
            (sign(signer, 32, b""), "not_permitted"),
            (sign(signer, 141, with_btp(0, b"")), "verified"),
            (sign(signer, 141, with_btp(0, denm(3, version=9))), "not_permitted", "no payload"),
        ],
    )


def test_a_us_ssp_is_reported_and_not_interpreted(tmp_path):
    root = new_root(tmp_path / "trust")
    permissions = [131, opaque(131, bytes.fromhex("008001f040")), bitmap(131, b"\x00")]
    records = check(
        tmp_path, [(sign(certify(root, [each]), 131, j2735(31)), "verified") for each in permissions]
    )
    assert [(record["content"], record.get("ssp_kind")) for record in records] == [
        ("type", None),
        ("type", "opaque"),
        ("type", "bitmap"),
    ]


def test_any_bytes_pass_under_a_private_psid_or_with_the_check_off(tmp_path, signer):
    cases = [
        (sign(signer, PRIVATE_PSID, b"hello"), "verified"),
        (sign(signer, 32, b"hello"), "verified"),
        (sign(signer, 32, j2735(29)), "verified"),
        (sign(signer, 131, b"hello"), "not_permitted", 'content = "off"'),
        # Every US vehicle holds PSID 38, for reports of misbehaviour.
        (sign(signer, 38, j2735(29)), "not_permitted", "(srm)"),
    ]
    records = check(tmp_path, cases, config="[[service]]\npsid = 32\ncontent = 'off'")
    assert [record["content"] for record in records[:3]] == ["unchecked"] * 3


def test_a_key_signs_any_bytes_but_another_services_message(tmp_path, signer):
    now = time.time_ns() // 10**6
    group = new_authority(now - 1000, 60_000, 100, 4, 6)
    write_key(tmp_path / "member.key", member_of(group, 1))
    allowed = [
        (32, b""),
        (32, b"hello"),
        (32, b"\x00\x01\x02"),
        (32, bsm() + b"x"),
        (36, cam(role=6)),
        (131, j2735(29)),
    ]
    cases = [(sign_hashchain(group, psid, now, payload), "verified") for psid, payload in allowed]
    for psid, payload in ((32, j2735(29)), (32, cam()), (36, denm(3)), (36, bsm()), (PRIVATE_PSID, denm(3))):
        cases.append((sign_hashchain(group, psid, now, payload), "not_permitted", "opens as"))
    key = f"{tmp_path}/member.key:32,36,131,{PRIVATE_PSID}"
    records = check(tmp_path, cases, "--key", key, config="[[service]]\npsid = 131\ncontent = 'off'")
    assert records[0]["content"] == "unchecked"


def as_ethernet(packet):
    return b"\xff" * 12 + b"\x89\x47" + in_geonetworking(packet)


def judge_frames(tmp_path, frames):
    capture = write_pcap(tmp_path / "frames.pcap", [(0, frame) for frame in frames])
    return verify(capture, "--trust", tmp_path / "trust", "--clock", "message")[1]


def test_geonetworking_headers_are_found_by_the_carrier(tmp_path, signer):
    payloads = {32: bsm(), 640: etsi_header(15)}
    own_ports = {71: 2026, 640: 2019, 1618: 2023, 1619: 2010, 1621: 2025}
    cases = []
    for psid in (32, 71, 640, *range(1618, 1623), PRIVATE_PSID):
        for port in (2000, *range(2001, 2027), 2027):
            payload = payloads.get(psid, b"data")
            is_allowed = port in (2000, 2027, own_ports.get(psid)) or (psid, port) == (1619, 2025)
            cases.append((sign(signer, psid, with_btp(port, payload)), is_allowed, port, payload))
    for records in (
        judge_frames(tmp_path, [as_ethernet(case[0]) for case in cases]),
        check(tmp_path, [(case[0], "verified" if case[1] else "not_permitted") for case in cases]),
    ):
        assert [
            (r["outcome"] == "verified", r["btp_port"], bytes.fromhex(r["payload"])) for r in records
        ] == [case[1:] for case in cases]


def test_a_change_of_carrier_cannot_put_headers_in_the_payload(tmp_path, signer):
    message, looks_like_headers = cam(), with_btp(9, b"data")
    frames = [
        in_wsmp(sign_etsi(signer, 36, message), 36),
        in_wsmp(sign(signer, 38, looks_like_headers), 38),
        as_ethernet(sign(signer, 32, bsm())),
    ]
    records = judge_frames(tmp_path, frames)
    assert [(r["outcome"], r["payload"]) for r in records[:2]] == [
        ("verified", message.hex()),
        ("verified", looks_like_headers.hex()),
    ]
    assert records[2]["outcome"] in ("malformed", "unsupported")


def test_the_header_profiles(tmp_path, signer):
    learning_request, missing_list = (0x08, bytes(3)), (0x04, bytes(6))
    encryption_key = (0x02, b"\x81\x80" + bytes(16))
    inline_request = bytes.fromhex("020480 05 0101aabbcc")
    cases = [
        (sign_etsi(signer, 36, cam()), "verified"),
        (sign_etsi(signer, 36, cam(), attached=[], header=(0x80, inline_request)), "verified"),
        (sign_etsi(signer, 36, cam(), location=BERLIN), "not_permitted", "no generation location"),
        (sign_etsi(signer, 37, denm()), "verified"),
        (sign_etsi(signer, 37, denm(), location=None), "not_permitted", "must have a generation location"),
        (sign_etsi(signer, 37, denm(), location=NOWHERE), "not_permitted", "must have a generation location"),
        (sign_etsi(signer, 37, denm(), location=(91, 0)), "malformed", "not on the Earth"),
        (sign_etsi(signer, 37, denm(), attached=[]), "not_permitted", "certificate attached"),
        (sign_etsi(signer, 639, etsi_header(14), location=BERLIN, life=1, header=encryption_key), "verified"),
        (sign_etsi(signer, 639, etsi_header(14), header=learning_request), "not_permitted"),
        (sign(signer, 32, bsm(), header=learning_request), "verified"),
        (sign(signer, 32, bsm(), header=(0x88, bytes(3) + inline_request)), "malformed", "both ways"),
    ]
    for psid, message in ((36, cam), (37, denm)):
        cases.append((sign_etsi(signer, psid, message(), life=72000), "not_permitted", "no expiry time"))
        for header in (learning_request, missing_list, encryption_key):
            cases.append((sign_etsi(signer, psid, message(), header=header), "not_permitted", "TS 103 097"))
    check(tmp_path, cases)


def test_an_expiry_time_lengthens_only_a_standing_message_and_never_past_the_operators_limit(
    tmp_path, signer
):
    def old(psid, payload):
        return (sign_etsi if psid in PORTS else sign)(signer, psid, payload, age=86400, life=200_000)

    momentary = [old(130, j2735(19)), old(130, j2735(30)), old(2113686, j2735(29)), old(137, etsi_header(4))]
    standing = [old(131, j2735(31)), old(130, j2735(18)), old(139, etsi_header(6)), old(PRIVATE_PSID, b"x")]

    def windows(setting):
        return TYPE_ONLY + "".join(
            f"[[freshness]]\npsid = {n}\n{setting}\n" for n in (130, 131, 139, PRIVATE_PSID)
        )

    for config, outcome in (
        (TYPE_ONLY, "verified"),
        (windows("max_ahead_ms = 5"), "verified"),
        (windows("max_age_ms = 30000"), "stale"),
    ):
        cases = [(packet, "stale") for packet in momentary] + [(packet, outcome) for packet in standing]
        check(tmp_path, cases, "--clock", "now", config=config)
