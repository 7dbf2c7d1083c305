"""Packets in people's own files: each gets the same outcome in every form, and none passes in silence."""

import base64
import csv
import random
import struct
import tarfile
import zipfile

import pytest

from conftest import CORPUS, refusal, verify
from daemon_tools import Station
from dot2_packets import PRIVATE_PSID, bsm, cam, certify, j2735, sign, sign_etsi
from file_forms import TEXTS, THREE, Lab, forged, through
from link_layers import SNAP
from rig import V2XAUTH, run
from wrappings import (
    CAPTURED,
    STARTS,
    WIFI,
    ethernet,
    ipv4,
    ipv6,
    network_layer,
    ppi,
    radiotap,
    tzsp,
    udp,
    wsmp,
)


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


@pytest.mark.parametrize("seed", range(3))
def test_a_packet_gets_the_same_outcome_in_every_wrapping(lab, seed):
    generator = random.Random(seed)
    stranger = certify(certify(None, [32]), [32, 36])
    kinds = [(lab.car, bytes), (lab.car, bytes), (lab.car, forged), (stranger, bytes)]
    for form in [*TEXTS, *CAPTURED]:
        is_european = generator.random() < 0.5
        packets = []
        for signer, spoil in generator.choices(kinds, k=4):
            payload = (
                cam() + generator.randbytes(generator.randrange(60))
                if is_european
                else j2735(20, generator.randbytes(generator.randrange(1, 120)))
            )
            packets.append(
                spoil(sign_etsi(signer, 36, payload) if is_european else sign(signer, 32, payload))
            )
        expected = lab.outcomes(lab.file(TEXTS["hex"](packets)))
        start = generator.choice([None, *STARTS])
        items = [STARTS[start](network_layer(packet, is_european)) if start else packet for packet in packets]
        path = (
            lab.file(TEXTS[form](items)) if form in TEXTS else lab.capture(map(CAPTURED[form], items), form)
        )
        assert len(expected) == 4 and lab.outcomes(path, "--clock", "message") == expected, (
            form,
            start,
            is_european,
        )


def test_a_captured_datagram_gets_the_outcome_that_it_gets_live(rig, lab):
    datagrams = [
        *(start(network_layer(sign(lab.car, 32, bsm()), False)) for start in STARTS.values()),
        STARTS["modem"](network_layer(sign_etsi(lab.car, 36, cam()), True)),
        *(wsmp(bsm()), bsm(), cam(), b"\x03\x80\x03" + bsm()[:3]),
        *(b"\x02\x00\x97\x01" + bytes(20) + lab.packets[0], b"keep alive"),
        lab.packets[1][:-9],
    ]
    expected = ["verified"] * (len(STARTS) + 1) + ["unsigned"] * 4 + ["unsupported"] * 2 + ["malformed"]
    records = lab.records(lab.capture(map(CAPTURED[1], datagrams)), "--clock", "message")
    assert [record["outcome"] for record in records] == expected
    assert {record["sender"] for record in records} == {"192.0.2.1:40000"}
    assert "02009701" in records[-3]["detail"] and "after 24 bytes" in records[-3]["detail"]
    assert Station(rig, lab.directory, "--clock", "message").judge_each(datagrams) == expected


def test_each_packet_in_a_datagram_is_judged(rig, lab):
    many = b"".join(sign(lab.car, 32, bsm()) for _ in range(18))
    datagrams = [b"".join(lab.packets), sign(lab.car, 32, bsm()) + lab.packets[0][:50], many]
    records = lab.records(lab.capture(map(CAPTURED[1], datagrams)), "--write", lab.directory / "out")
    expected = [*THREE, "verified", "malformed", *["verified"] * 16, "unsupported"]
    assert [(record["frame"], record["outcome"]) for record in records] == list(
        zip([1] * 3 + [2] * 2 + [3] * 17, expected, strict=True)
    )
    comments = run("tshark", "-r", lab.directory / "out", "-Tfields", "-eframe.comment").stdout.splitlines()
    assert len(comments) == 3 and comments[0].count("verified") == 2 and "bad_signature" in comments[0]

    assert lab.outcomes(lab.capture([lab.frames[0] + b"".join(lab.packets[1:])])) == THREE
    assert lab.outcomes(lab.capture([CAPTURED[1](b"\x13\x66" + bytes(9) + lab.packets[2])])) == [
        "unsupported"
    ]

    station = Station(rig, lab.directory)
    station.sender.sendto(datagrams[0], ("127.0.0.1", int(station.address.split(":")[1])))
    assert station.settled(3)["outcomes"]["bad_signature"] == 1


def test_a_capture_without_v2x_says_what_it_has(lab):
    like_a_cam = ipv4(udp(b"\x02\x02\x01\x00\x00\x01" + bytes(20), port=53))
    path = lab.capture([ethernet(ipv4(bytes(20), protocol=6))] * 2 + [ethernet(like_a_cam)])
    assert "no V2X or SEND frame to judge. It has: TCP (2 frames); UDP to port 53 (1 frame)" in refusal(
        V2XAUTH, "verify", path
    )
    assert "has no frames" in refusal(V2XAUTH, "verify", lab.capture([]))
    [record] = lab.records(lab.capture([b"x"], 187))
    assert record["outcome"] == "unsupported" and "link type 187 (Bluetooth" in record["detail"]


def test_fragments_are_joined_in_any_order_and_a_missing_one_is_named(lab):
    whole = udp(sign(lab.car, PRIVATE_PSID, b"long" * 700))
    places = [(at, at + 1200 < len(whole)) for at in range(0, len(whole), 1200)]
    in_ipv4 = [ipv4(whole[at : at + 1200], fragment=at // 8 | more << 13) for at, more in places]
    in_ipv6 = [
        ipv6(struct.pack(">BxHI", 17, at | more, 5) + whole[at : at + 1200], 44) for at, more in places
    ]
    for pieces in in_ipv4, in_ipv6, in_ipv4[::-1], [in_ipv6[1], *in_ipv6]:
        assert lab.outcomes(lab.capture(map(ethernet, pieces))) == ["verified"]
    path = lab.capture([lab.frames[0], *map(ethernet, in_ipv4[::2])])
    result = run(V2XAUTH, "verify", path, "--trust", lab.directory / "trust", check=False)
    assert result.returncode == 1 and "1 datagram of V2X could not be judged" in result.stderr


MONITORS = {
    "radiotap": (127, lambda frame, is_damaged: radiotap(frame, 0x40 * is_damaged)),
    "PPI": (192, lambda frame, is_damaged: ppi(frame, 4 * is_damaged)),
    "TZSP": (1, lambda frame, is_damaged: CAPTURED[1](tzsp(frame, is_damaged))),
    "tcpdump -i any": (
        276,
        lambda frame, is_damaged: struct.pack(">H6xH10x", 3, 803) + radiotap(frame, 0x40 * is_damaged),
    ),
}


@pytest.mark.parametrize("monitor", MONITORS)
def test_a_frame_that_the_radio_marks_as_damaged_is_no_forgery(lab, monitor):
    link_type, wrap = MONITORS[monitor]
    frames = [WIFI + SNAP + frame[12:] for frame in lab.frames]
    path = lab.capture(
        [wrap(frames[0], False), wrap(frames[1], True), wrap(frames[2], False), wrap(frames[2], True)],
        link_type,
    )
    records = lab.records(path)
    assert [record["outcome"] for record in records] == [*THREE, "malformed"]
    assert "damaged" in records[3]["detail"] and records[3]["signature"] == "unchecked"
    assert {(r["signal_dbm"], r["link_address"], r["link_address_signed"]) for r in records} == {
        (-61, "02:aa:bb:cc:dd:ee", False)
    }
    if monitor in ("radiotap", "PPI"):
        assert run("tshark", "-r", path, "-Tfields", "-ewlan_radio.signal_dbm").stdout.split() == ["-61"] * 4


def test_compressed_files_and_archives_of_one_file_are_read(lab):
    capture = lab.capture(lab.frames)
    for command in "gzip", "bzip2", "xz", "zstd":
        assert lab.outcomes(lab.file(through(command, capture.read_bytes()))) == THREE, command
    path = lab.directory / "archive"
    for mode in "w", "w:gz":
        with tarfile.open(path, mode) as archive:
            archive.add(lab.directory / "trust", "folder", recursive=False)
            archive.add(capture, "folder/capture")
        assert lab.outcomes(path) == THREE
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("capture.gz", through("gzip", capture.read_bytes()))
        archive.writestr("__MACOSX/._capture.gz", "attributes")
    assert lab.outcomes(path) == THREE
    with zipfile.ZipFile(path, "a") as archive:
        archive.write(capture, "second")
    assert "more than one file" in refusal(V2XAUTH, "verify", path)
    assert "decompression bomb" in refusal(V2XAUTH, "verify", lab.file(through("zstd", b"\n" * 10**8)))
    hollow = through("gzip", through("gzip", b"") * 10**6)
    assert "decompression bomb" in refusal(V2XAUTH, "verify", lab.file(hollow))


def test_an_on_board_log_for_ode_is_refused_by_name(lab):
    log = b"".join(b"\x02" + bytes(23) + struct.pack("<H", len(packet)) + packet for packet in lab.packets)
    assert "USDOT's ODE" in refusal(V2XAUTH, "verify", lab.file(log))


def test_several_files_are_one_stream(lab):
    by_digest = lab.file(sign(lab.car, 32, bsm(), attached=[]).hex())
    status, records = verify(
        lab.capture(lab.frames[:2]), lab.directory / "absent", by_digest, "--trust", lab.directory / "trust"
    )
    assert status == 2 and {record["outcome"] for record in records} == {"verified"}
    assert [(record["frame"], record["origin"][-5:], record.get("clock")) for record in records] == [
        (1, "pture", None),
        (2, "pture", None),
        (1, "input", "message"),
    ]


def test_without_the_issuer_the_summary_says_what_else_is_wrong(lab):
    packets = [
        *lab.packets,
        sign(lab.car, 130, j2735(19)),
        sign(lab.car, 32, bsm(), age=45),
        sign(lab.car, 32, bsm(), attached=[])[:40],
    ]
    summary = lab.summary(
        lab.capture(
            [STARTS["broadcast"](b"\x88\xdc" + wsmp(p, 130 if n == 3 else 32)) for n, p in enumerate(packets)]
        )
    )
    assert summary["outcomes"]["unknown_issuer"] == 5
    assert summary["signatures"] == {"valid": 4, "invalid": 1, "unchecked": 1}
    advice = "\n".join(summary["advice"])
    text = run(V2XAUTH, "verify", lab.directory / "capture", check=False).stdout
    assert "4 valid, 1 invalid, 1 unchecked. Frame 3 is the first that is forged" in text
    assert (
        "1 frame will be not_permitted" in advice
        and "PSID 130" in advice
        and "1 frame will be stale" in advice
    )


def test_an_issuer_that_is_named_by_the_wrong_hash_is_found(lab):
    authority = certify(lab.root, grants=[b"\x00\x81"])
    point = authority.key.public_key().public_numbers()
    compressed = bytes([0x82 + point.y % 2]) + point.x.to_bytes(32, "big")
    authority.certificate = authority.certificate.replace(
        compressed, b"\x84" + compressed[1:] + point.y.to_bytes(32, "big")
    )
    (lab.directory / "trust/aa.oer").write_bytes(authority.certificate)
    [record] = lab.records(lab.file(sign(certify(authority, [32]), 32, bsm())))
    assert record["outcome"] == "unknown_issuer" and "aa.oer is the issuer" in record["detail"]


def test_trust_files_take_the_comments_and_quotes_of_message_files(lab):
    root, path = lab.root.certificate, lab.file(lab.packets[0])
    (lab.directory / "trust/old").write_bytes(b"\x02\x00\x04\x03lab" + bytes(100))
    for text in (
        f'// The root\r"{root.hex()}" // ends here\r',
        f"'{base64.b64encode(root).decode()}' // a root\n// done\n",
    ):
        (lab.directory / "trust/root.oer").write_text(text)
        result = run(V2XAUTH, "verify", path, "--trust", lab.directory / "trust")
        assert "obsolete format of ETSI TS 103 097 v1.2.1" in result.stderr


def test_a_choice_may_have_any_letter_case(lab):
    (lab.directory / "config").write_text(
        'verify = {backend = "CPU", clock = "Message"}\ninput.udp = "127.0.0.1:9/WSMP"'
    )
    assert lab.outcomes(lab.file(lab.packets[0]), "--config", lab.directory / "config") == ["verified"]


def test_the_shared_samples_get_their_outcomes():
    folder = CORPUS.parents[1] / "cases/files"
    if not folder.is_dir():
        pytest.skip("the samples are absent")
    for row in csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t"):
        status, records = verify(folder / row["file"], "--trust", folder / "trust")
        outcomes = [record["outcome"] for record in records if record["outcome"] != "ignored"]
        is_refused = row["may_refuse"] == "yes" and status != 0 and set(outcomes) <= {"unsupported"}
        assert outcomes == row["outcomes"].split() or is_refused, row
