"""What must hold for every scheme at once, whatever is done to its frames and whoever checks them."""

import json
import random
from collections import Counter

import pytest

from conftest import nonzero, verify
from pcap import read_pcap, write_pcap
from rig import V2XAUTH, run

CLAIMS = """
    scheme signer pseudonym psid btp_port ssp generation_time payload address link_layer_address prefixes
""".split()


def flags_of(site):
    return ["--config", site / "v2xauth.toml", "--clock", "message"]


def claims(record):
    return json.dumps([record.get(field) for field in CLAIMS])


def flipped(frame, bit):
    """With Neighbor Discovery's checksum mended, as a forger would."""
    changed = bytearray(frame)
    changed[bit // 8] ^= 1 << bit % 8
    if changed[12:14] == b"\x86\xdd" and bit // 8 not in (56, 57):
        changed[56:58] = bytes(2)
        total = int.from_bytes(changed[22:], "big") + len(changed) - 54 + 58
        changed[56:58] = (-total % 0xFFFF).to_bytes(2, "big")
    return bytes(changed)


@pytest.fixture(scope="module")
def genuine(site):
    status, records = verify(site / "traffic.pcap", *flags_of(site))
    assert status == 0
    assert len({record["scheme"] for record in records}) == 6
    return records


def test_no_flipped_bit_or_cut_is_verified_with_other_content(site, genuine, tmp_path):
    frames, chance, damaged = read_pcap(site / "traffic.pcap"), random.Random(1), []
    # A message whose certificate was heard in a damaged frame must be judged rightly, so all is one run.
    for time, frame in frames:
        damaged += [(time, frame[:length]) for length in range(len(frame))]
        # Every bit of the short ones, and one in each byte of the rest.
        bits = (
            range(8 * len(frame))
            if len(frame) < 300
            else [8 * i + chance.randrange(8) for i in range(len(frame))]
        )
        # From the end, since the first good copy makes all that follow duplicates.
        damaged += [(time, flipped(frame, bit)) for bit in reversed(bits)]
    _, records = verify(write_pcap(tmp_path / "damaged", damaged), *flags_of(site))
    # A spoiled length can make a frame look like two packets, each of which gets a record.
    assert {record["frame"] for record in records} == set(range(1, len(damaged) + 1))
    passed = [claims(record) for record in records if record["outcome"] == "verified"]
    assert sorted(passed) == sorted(map(claims, genuine))
    # These would have passed, had they come first.
    repeats = [
        record for record in records if (record["outcome"], record.get("signature")) == ("duplicate", "valid")
    ]
    assert repeats and set(map(claims, repeats)) <= set(passed)
    refused = {record["scheme"] for record in records if record["outcome"] == "bad_signature"}
    assert len(refused) == 6


@pytest.fixture(scope="module")
def jumble(site, tmp_path_factory):
    """Repeats, forgeries and messages ahead of their certificates, with the reference's records."""
    frames, chance = read_pcap(site / "traffic.pcap"), random.Random(2)
    drawn = [
        (time, flipped(frame, chance.randrange(8 * len(frame))) if chance.random() < 0.8 else frame)
        for time, frame in chance.choices(frames, k=1000)
    ]
    capture = write_pcap(tmp_path_factory.mktemp("jumble") / "jumble", drawn)
    _, records = verify(capture, *flags_of(site), "--backend", "openssl", "--threads", 1)
    assert len({record["outcome"] for record in records}) >= 10
    return capture, records


@pytest.mark.parametrize(("threads", "queue_frames"), [(1, 16), (1, 8192), (3, 37), (8, 8192)])
def test_neither_threads_nor_batches_change_a_record(site, jumble, threads, queue_frames):
    capture, expected = jumble
    config = site / f"queue-{queue_frames}.toml"
    config.write_text(
        (site / "v2xauth.toml")
        .read_text()
        .replace("memory = {", f"memory = {{ queue_frames = {queue_frames},")
    )
    flags = ["--config", config, "--clock", "message", "--backend", "cpu", "--threads", threads]
    assert verify(capture, *flags)[1] == expected


def test_a_device_changes_no_record(site, jumble, stand_in_cuda):
    capture, expected = jumble
    assert verify(capture, *flags_of(site), "--backend", "cuda", env=stand_in_cuda)[1] == expected


def test_the_counters_are_those_of_the_records(site, jumble):
    capture, records = jumble
    stats = json.loads(run(V2XAUTH, "verify", capture, *flags_of(site), "--summary", check=False).stdout)
    assert nonzero(stats) == Counter(record["outcome"] for record in records)
    by_scheme = {name: counters["received"] for name, counters in stats["schemes"].items()}
    assert by_scheme == Counter(record["scheme"] for record in records if "scheme" in record)
