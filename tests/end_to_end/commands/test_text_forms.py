"""Packets in dumps, logs and tables: their times and fields are found, and damage is never passed over."""

import json
from datetime import datetime, timezone

import pytest

from conftest import refusal
from file_forms import TEXTS, THREE, Lab, table
from rig import V2XAUTH, run
from wrappings import (
    CAPTURED,
)


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


def test_the_dumps_of_wiresharks_tools_are_read(lab):
    capture = lab.capture(lab.frames)
    for flags in ["-x"], ["-x", "-P"], ["-x", "-V"], ["--hexdump", "noascii"]:
        assert lab.outcomes(lab.file(run("tshark", "-r", capture, *flags).stdout)) == THREE, flags
    fields = run(
        "tshark",
        "-r",
        lab.capture(map(CAPTURED[1], lab.packets)),
        "-Tfields",
        "-eframe.time_epoch",
        "-eudp.payload",
    )
    assert lab.outcomes(lab.file(fields.stdout), "--clock", "capture") == THREE
    run("text2pcap", "-u", "40000,9000", lab.file(TEXTS["od"](lab.packets)), lab.directory / "made")
    assert lab.outcomes(lab.directory / "made") == THREE


def test_a_tcpdump_dump_has_times_and_a_gap_is_named(lab):
    def dump(frame):
        rows = [
            f"\t0x{at:04x}:  {frame[at : at + 16].hex(' ', -2):<39}  cafe.face.beef..\n"
            for at in range(0, len(frame), 16)
        ]
        return [f"{lab.now + 100:.6f} 02:aa:bb:cc:dd:ee > ff:ff:ff:ff:ff:ff, length 300\n", *rows]

    lines = [line for frame in lab.frames for line in dump(frame)]
    assert lab.outcomes(lab.file("".join(lines))) == ["stale"] * 3
    del lines[3]
    assert lab.outcomes(lab.file("".join(lines)), "--clock", "message") == ["malformed", *THREE[1:]]


@pytest.mark.parametrize(
    "spell",
    [
        str,
        lambda seconds: round(seconds * 1e3),
        lambda seconds: round(seconds * 1e9),
        lambda seconds: datetime.fromtimestamp(seconds, timezone.utc).isoformat(" "),
    ],
)
def test_a_time_in_the_line_is_the_time_of_reception(lab, spell):
    rows = [
        (spell(lab.now + delay), packet.hex()) for delay, packet in zip((0, 100), lab.packets, strict=False)
    ]
    for content in (
        table([["hex", "rxTime"], *(row[::-1] for row in rows)]),
        "".join(
            json.dumps({"metadata": {"odeReceivedAt": when}, "bytes": packet}) + "\n" for when, packet in rows
        ),
        "".join(f"[{when}] rx {packet}\n" for when, packet in rows),
    ):
        assert lab.outcomes(lab.file(content)) == ["verified", "stale"]


@pytest.mark.parametrize(
    ("top", "first"),
    [
        ([["time", "rssi", "packet"], ["", "-", ""]], []),
        ([["time", "rssi", "packet"], ["s", "dBm", "hex"]], []),
        ([["Updated", "by", "us"], ["time", "rssi", "packet"]], []),
        ([["time", "", ""]], []),
        ([["time", "rssi", "packet"], [1798690000, -60, "#VALUE!"]], ["malformed"]),
    ],
)
def test_rows_around_a_header_hide_neither_the_times_nor_a_damaged_packet(lab, top, first):
    path = lab.file(table([*top, *([lab.now + 3600, -60, item.hex()] for item in lab.packets[:2])]))
    assert lab.outcomes(path) == [*first, "stale", "stale"]


def test_two_fields_with_packets_need_a_choice(lab):
    path = lab.file(
        table(
            [["sent", "heard"], [lab.packets[0].hex(), lab.packets[2].hex()], [lab.packets[1].hex(), "zz!"]]
        )
    )
    assert 'both "sent" and "heard" hold packets; choose one with --field' in refusal(V2XAUTH, "verify", path)
    assert lab.outcomes(path, "--field", "Sent") == ["verified"] * 2
    assert lab.outcomes(path, "--field", "2") == ["bad_signature", "malformed"]
    assert "its fields are sent, heard" in refusal(V2XAUTH, "verify", path, "--field", "other")


def test_a_short_damaged_frame_is_neither_a_heading_nor_chatter(lab):
    whole = lab.packets[0].hex()
    assert lab.outcomes(lab.file(f"RX {whole}\nRX {whole[:16]}\n")) == ["verified", "malformed"]
    first, second = lab.outcomes(lab.file(table([["id", "hex"], [1, "ab" * 30], [2, whole]])))
    assert first != "verified" and second == "verified"


def test_a_damaged_frame_in_a_log_is_no_chatter(lab):
    good = [packet.hex() for packet in lab.packets]
    lines = [
        "hello",
        f"RX {good[0][:-1]}",
        f"RX {good[1]}",
        f"RX ff{good[0][60:]}",
        f"RX {good[0][:100]}",
        "bye",
    ]
    assert lab.outcomes(lab.file("\n".join(lines))) == ["malformed", "verified", "unsupported", "malformed"]
    in_json = [json.dumps({"data": packet}) for packet in ("ff" * 60, good[2][:-1], good[0])]
    assert lab.outcomes(lab.file("\n".join(in_json[::2]))) == ["unsupported", "verified"]
    assert lab.outcomes(lab.file("\n".join(in_json[1:]))) == ["malformed", "verified"]
    assert lab.outcomes(lab.file("\n".join(["ab" * 20, "cd" * 20, good[0]]))) == ["unsupported"] * 2 + [
        "verified"
    ]
    assert lab.outcomes(lab.file("".join(packet[:180] + "\n" for packet in good))) == ["malformed"] * 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Dear all,\nthe capture follows.\n" * 33, 'it starts with "Dear all,"'),
        ('{"messageId": 20, "value": {"speed": 3}}\n' * 66, "a decoded message cannot be verified"),
        ("<MessageFrame>\n<messageId>20</messageId>\n", "is XML"),
        ("-----BEGIN CERTIFICATE-----\nMIIBszCCAVmgAwIBAgIU\n-----END CERTIFICATE-----\n", "is PEM"),
    ],
)
def test_text_without_packets_gets_one_message(lab, text, cause):
    result = run(V2XAUTH, "verify", lab.file(text), "--json", check=False)
    assert (result.returncode, result.stdout) == (2, "") and cause in result.stderr
