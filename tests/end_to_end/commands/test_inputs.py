"""Files in every form, each against the same traffic in plain pcap."""

import gzip
import json
import random
import subprocess
import zlib

import pytest

from conftest import refusal, verify
from link_layers import LINK_LAYERS, QOS_DATA, in_ipv4, pcapng_section
from pcap import read_pcap, write_pcap
from rig import V2XAUTH, generate, run


def essence(records):
    return [(record["frame"], record["outcome"], record.get("payload")) for record in records]


@pytest.fixture(scope="module")
def clean(road):
    return essence(verify(road / "traffic.pcap", "--trust", road / "trust")[1])


@pytest.mark.parametrize("name", LINK_LAYERS)
def test_every_link_layer_gives_the_same_records(road, clean, tmp_path, name):
    link_type, convert = LINK_LAYERS[name]
    frames = [(time, convert(frame)) for time, frame in read_pcap(road / "traffic.pcap")]
    assert (
        essence(verify(write_pcap(tmp_path / "whole", frames, link_type), "--trust", road / "trust")[1])
        == clean
    )
    if "UDP" not in name and "bare" not in name and "without its" not in name:
        assert run("tshark", "-r", tmp_path / "whole", "-c", 5, "-Y", "its").stdout.count("CAM") >= 5

    time, first = frames[0]
    cuts = [(time, first[:length]) for length in range(len(first) - 4)]
    _, records = verify(write_pcap(tmp_path / "cuts", cuts, link_type), "--trust", road / "trust")
    assert {record["outcome"] for record in records} <= {"malformed", "ignored"}


def test_other_radio_and_ip_traffic_is_ignored(road, tmp_path):
    packet = read_pcap(road / "traffic.pcap")[0][1][12:]
    beacon, no_data, encrypted = (
        start + QOS_DATA[2:] + packet for start in (b"\x80\x00", b"\xc8\x00", b"\x88\x40")
    )
    dns_query = bytes.fromhex("038101000001000000000000")
    for link_type, frames in (
        (105, [beacon, no_data, encrypted, b"\xd4\x00" + bytes(8)]),
        (
            1,
            [
                in_ipv4(dns_query),
                in_ipv4(b"x" + packet[10:]),
                in_ipv4(packet[6:], fragment=5),
                in_ipv4(in_ipv4(dns_query)),
            ],
        ),
    ):
        status, records = verify(write_pcap(tmp_path / "other", [(0, frame) for frame in frames], link_type))
        assert (status, [record["outcome"] for record in records]) == (2, ["ignored"] * 4)


def test_pcapng_may_mix_sections_byte_orders_link_types_and_resolutions(road, tmp_path):
    frames = read_pcap(road / "traffic.pcap")
    (tmp_path / "mixed").write_bytes(pcapng_section("<", frames[:200]) + pcapng_section(">", frames[200:]))
    assert len(run("tshark", "-r", tmp_path / "mixed", "-Y", "its").stdout.splitlines()) == 400
    plain, mixed = (
        verify(path, "--trust", road / "trust")[1] for path in (road / "traffic.pcap", tmp_path / "mixed")
    )
    assert [{**record, "origin": ""} for record in mixed] == [{**record, "origin": ""} for record in plain]


def test_a_damaged_pcapng_file_is_named_and_never_crashes(road, tmp_path):
    whole, path = pcapng_section("<", read_pcap(road / "traffic.pcap")[:3]), tmp_path / "damaged"
    path.write_bytes(whole[:-5])
    assert "is cut off after frame 2" in refusal(V2XAUTH, "verify", path)
    path.write_bytes(whole[:-4] + bytes(4))
    assert "after frame 2: a block's two lengths differ" in refusal(V2XAUTH, "verify", path)
    generator = random.Random(2)
    for _ in range(100):
        damaged = bytearray(whole)
        damaged[generator.randrange(4, 140)] = generator.choice([0, 1, 0x7F, 0xFF])
        path.write_bytes(damaged)
        assert verify(path, "--backend", "openssl")[0] in (1, 2)


def test_gzip_is_read_in_one_member_or_several(road, clean, tmp_path):
    capture, path = (road / "traffic.pcap").read_bytes(), tmp_path / "packed"
    for packed in (
        gzip.compress(capture),
        gzip.compress(capture[:3]) + gzip.compress(b"") + gzip.compress(capture[3:]),
        gzip.compress(capture) + bytes(20_000),
    ):
        path.write_bytes(packed)
        status, records = verify(path, "--trust", road / "trust")
        assert (status, essence(records)) == (1, clean)


@pytest.mark.parametrize("form", ["pcap", "pcapng", "hex"])
def test_a_cut_gzip_file_gives_all_that_stands_before_the_cut(road, clean, tmp_path, form):
    whole, path = tmp_path / "whole", tmp_path / "packed"
    if form == "hex":
        whole.write_text("".join(frame.hex() + "\n" for _, frame in read_pcap(road / "traffic.pcap")))
    else:
        run("editcap", "-F", form, road / "traffic.pcap", whole)
    packed = gzip.compress(whole.read_bytes())
    for size in 900, 3000, len(packed) // 2, len(packed) - 8:
        before = zlib.decompressobj(31).decompress(packed[:size])
        path.write_bytes(before[: before.rindex(b"\n") + 1] if form == "hex" else before)
        expected = verify(path, "--trust", road / "trust")[1]
        path.write_bytes(packed[:size])
        status, records = verify(path, "--trust", road / "trust")
        assert expected and (status, essence(records)) == (2, essence(expected)), size
        assert "is cut off" in refusal(V2XAUTH, "verify", path)
    assert len(records) == len(clean)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda packed: packed[:-8] + bytes(4) + packed[-4:], "incorrect data check"),
        (lambda packed: packed + b"more", "incorrect header check"),
    ],
)
def test_damage_to_a_gzip_file_is_named_after_its_frames(road, clean, tmp_path, damage, cause):
    path = tmp_path / "packed"
    path.write_bytes(damage(gzip.compress((road / "traffic.pcap").read_bytes())))
    assert essence(verify(path, "--trust", road / "trust")[1]) == clean
    assert f"is damaged: {cause}" in refusal(V2XAUTH, "verify", path)


def test_the_checksum_of_gzip_around_tar_is_checked(road, clean, tmp_path):
    path = tmp_path / "packed"
    # Large records put the checksum far behind the archive's end.
    run("tar", "--blocking-factor=1024", "-czf", path, "-C", road, "traffic.pcap")
    status, records = verify(path, "--trust", road / "trust")
    assert (status, essence(records)) == (1, clean)
    packed = path.read_bytes()
    path.write_bytes(packed[:-8] + bytes(4) + packed[-4:])
    assert "is damaged: incorrect data check" in refusal(V2XAUTH, "verify", path)


@pytest.mark.parametrize("form", ["pcapng", "nsecpcap", "big-endian", "vlan", "padded"])
def test_captures_in_every_form_give_the_same_records(road, clean, tmp_path, form):
    path, frames = tmp_path / "capture", read_pcap(road / "traffic.pcap")
    if form == "big-endian":
        write_pcap(path, frames, order=">")
    elif form == "vlan":
        write_pcap(
            path, [(time, frame[:12] + bytes.fromhex("81000007") + frame[12:]) for time, frame in frames]
        )
    elif form == "padded":
        write_pcap(path, [(time, frame + bytes(4)) for time, frame in frames])
    else:
        run("editcap", "-F", form, road / "traffic.pcap", path)
    assert essence(verify(path, "--trust", road / "trust")[1]) == clean


@pytest.mark.parametrize(
    ("spell", "line_end", "encoding"),
    [
        (bytes.hex, "\n", "utf-8"),
        (lambda packet: packet.hex(" ").upper() + "  # a CAM", "\r\n\r\n", "utf-8-sig"),
        (lambda packet: "\t" + packet.hex(":"), "\r", "utf-8"),
        (lambda packet: ", ".join(f"0x{byte:02x}" for byte in packet), "\n// next\n", "utf-8"),
        (lambda packet: f'"0x{packet.hex()}"', "\r\n", "utf-16"),
    ],
)
def test_hex_as_people_save_it_gives_the_same_records(road, clean, tmp_path, spell, line_end, encoding):
    lines = [spell(frame[18:]) for _, frame in read_pcap(road / "traffic.pcap")]
    (tmp_path / "packets").write_bytes(line_end.join(["# heard at noon", *lines]).encode(encoding))
    assert essence(verify(tmp_path / "packets", "--trust", road / "trust")[1]) == clean


def test_a_bad_hex_line_is_named_and_the_rest_are_judged(road):
    packet = read_pcap(road / "traffic.pcap")[0][1][18:].hex()
    _, records = verify("-", input=f"\n{packet[:-1]}\nhello\n{'ab' * 50000}\n{packet}\n")
    assert [record["outcome"] for record in records] == ["malformed"] * 3 + ["unknown_issuer"]
    assert [record["detail"][:6] for record in records[:3]] == ["line 2", "line 3", "line 4"]


def test_a_pipe_gets_its_records_before_it_ends(road):
    capture, first_frame = (road / "traffic.pcap").read_bytes(), read_pcap(road / "traffic.pcap")[0][1]
    with subprocess.Popen(
        [V2XAUTH, "verify", "-", "--json"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        process.stdin.write(capture[: 24 + 16 + len(first_frame)])
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["frame"] == 1


def test_frames_before_a_cut_get_their_records(road, clean, tmp_path):
    cut = tmp_path / "cut.pcap"
    cut.write_bytes((road / "traffic.pcap").read_bytes()[:-10])
    status, records = verify(cut, "--trust", road / "trust")
    assert (status, essence(records)) == (2, clean[:-1])
    assert "cut.pcap is cut off after frame 399" in refusal(V2XAUTH, "verify", cut)


def test_frames_that_the_capture_shortened_are_malformed(road, tmp_path):
    run("editcap", "-C", "-1", road / "traffic.pcap", tmp_path / "short")
    _, records = verify(tmp_path / "short", "--trust", road / "trust")
    assert {(record["outcome"], record["detail"][:21]) for record in records} == {
        ("malformed", "the capture kept only")
    }


def test_other_traffic_is_ignored_and_other_link_types_are_unsupported(tmp_path):
    directory = generate(tmp_path, count=3)
    frames = [*read_pcap(directory / "traffic.pcap"), (0, bytes(12) + b"\x08\x00" + bytes(20000))]
    status, records = verify(write_pcap(tmp_path / "mixed", frames), "--trust", directory / "trust")
    assert (status, [record["outcome"] for record in records]) == (0, ["verified"] * 3 + ["ignored"])
    status, records = verify(write_pcap(tmp_path / "other", frames, link_type=147))
    assert (status, {record["outcome"] for record in records}) == (1, {"unsupported"})
