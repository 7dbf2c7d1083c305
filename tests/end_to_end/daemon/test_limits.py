"""At a limit in the manual the input passes, and beyond it the refusal is clear. All under caps."""

import gzip
import json
import re
import shutil
import struct

import pytest

from conftest import SANITIZERS
from mixed_site import in_wsmp
from pcap import read_pcap, write_pcap
from rig import ROOT, V2XAUTH, V2XAUTHD, pki, run
from trust_tools import make_chain, message

# Far above what any of these needs, and far below what an input could ask for. Sanitizers map terabytes.
CAPS = [] if SANITIZERS else ["prlimit", f"--data={512 << 20}", "--cpu=20"]


@pytest.fixture
def home(tmp_path):
    make_chain(tmp_path)
    return tmp_path


def capped_verify(home, file):
    flags = [
        "--trust",
        home / "trust",
        "--config",
        ROOT / "config/small-box.toml",
        "--clock",
        "message",
        "--threads",
        1,
    ]
    return run(*CAPS, V2XAUTH, "verify", file, *flags, "--json", check=False)


def outcome_of(home, packet):
    (home / "packet").write_text(packet.hex())
    record = json.loads(capped_verify(home, home / "packet").stdout)
    return f"{record['outcome']}: {record.get('detail', '')}"


def complaint_about(config_text, home):
    (home / "config").write_text(config_text)
    result = run(*CAPS, V2XAUTHD, "--config", home / "config", "--check-config", check=False)
    assert result.returncode in (0, 2)
    return result.stderr if result.returncode == 2 else None


def test_frame_size(home):
    packet = message(home)
    assert outcome_of(home, packet.ljust(8448, b"\0")) == "verified: "
    assert outcome_of(home, packet.ljust(8449, b"\0")) == "unsupported: the frame is longer than 8448 bytes"
    assert outcome_of(home, bytes(20 << 20)) == "malformed: line 1 is too long"


def test_nesting(home):
    assert "nested too deeply" in outcome_of(home, b"\x03\x81\x00\x40" * 2000)


def test_vlan_tags(home):
    frame = in_wsmp(message(home), 37)
    capture = write_pcap(
        home / "tags", [(0, frame[:12] + b"\x81\0\0\1" * tags + frame[12:]) for tags in (2, 3, 2000)]
    )
    records = [json.loads(line) for line in capped_verify(home, capture).stdout.splitlines()]
    assert [record.get("detail") for record in records] == [None, *["Ethernet: too many VLAN tags"] * 2]


def test_chain_length(tmp_path):
    pki(tmp_path, "root --out trust/0")
    for authorities in (6, 7):
        issuer = "trust/0"
        for below in range(authorities, 0, -1):
            name = f"trust/{authorities}-{below}"
            pki(
                tmp_path,
                f"authority --out {name} --issuer {issuer} --hours {9000 + below} --chain-length {below}",
            )
            issuer = name
        pki(tmp_path, f"ticket --out car{authorities} --issuer {issuer}")
    assert outcome_of(tmp_path, message(tmp_path, signer="car6")) == "verified: "
    assert "more than 8 certificates" in outcome_of(tmp_path, message(tmp_path, signer="car7"))


def test_certificate_size(home):
    def ticket(name, name_bytes):
        permissions = ",".join(f"{psid}:{'00' * 31}" for psid in range(1000, 1049))
        pki(
            home,
            f"ticket --out {name} --issuer aa --psid 37:01ffffff,{permissions} --name {'n' * name_bytes}",
        )
        return (home / f"{name}.oer").read_bytes()

    room = 2048 - len(ticket("probe", 1)) + 1
    largest = ticket("largest", room)
    packet = message(home, signer="largest")
    assert (len(largest), outcome_of(home, packet)) == (2048, "verified: ")
    longer = packet.replace(bytes([room]) + b"n" * room, bytes([room + 1]) + b"n" * (room + 1))
    assert re.match("unsupported: .*2,048", outcome_of(home, longer))


def test_region_parts(home):
    pki(home, "ticket --out local --issuer aa" + " --rectangle 49,11,48,12" * 64)
    packet = message(home, "--location 48.5,11.5", signer="local")
    assert outcome_of(home, packet) == "verified: "
    rectangle = struct.pack(">4i", *(degrees * 10**7 for degrees in (49, 11, 48, 12)))
    longer = packet.replace(b"\x40" + rectangle, b"\x41" + rectangle * 2)
    assert re.match("unsupported: .*more than 64", outcome_of(home, longer))


def test_a_count_or_length_from_the_wire_reserves_nothing(home):
    packet = message(home)
    certificates = packet.index(b"\x81\x01\x01")
    for lie in (
        packet[: certificates + 1] + b"\x08" + b"\xff" * 8 + packet[certificates + 3 :],
        packet[:6] + b"\x88" + b"\xff" * 99,
    ):
        assert outcome_of(home, lie).startswith(("malformed", "unsupported"))


def test_list_entries(home):
    pki(home, "crl --out trust/long --signer root --made-up-devices 100000")
    assert outcome_of(home, message(home)) == "verified: "
    for size in (64 << 20, (64 << 20) + 1, 50 << 30):
        with (home / "trust/long").open("ab") as file:
            file.truncate(size)
        result = capped_verify(home, home / "packet")
        assert result.returncode == (2 if size > 64 << 20 else 0)
        assert bool(re.search("trust/long.* larger than", result.stderr)) == (size > 64 << 20)


@pytest.mark.parametrize("form", ["pcap", "pcapng", "gzip"])
def test_a_capture_that_claims_or_unpacks_to_gigabytes(home, form):
    start = write_pcap(home / "capture", []).read_bytes()
    section = struct.pack("<IIIHHqI", 0x0A0D0D0A, 28, 0x1A2B3C4D, 1, 0, -1, 28)
    (home / "capture").write_bytes(
        {
            "pcap": start + struct.pack("<IIII", 0, 0, 2**32 - 1, 2**32 - 1) + bytes(100),
            "pcapng": section + struct.pack("<II", 6, 2**32 - 4) + bytes(100),
            "gzip": gzip.compress(start)
            + gzip.compress(struct.pack("<IIII", 0, 0, 60000, 60000) + bytes(60000)) * 10_000,
        }[form]
    )
    result = capped_verify(home, home / "capture")
    if form == "gzip":
        assert result.returncode == 2 and "decompression bomb" in result.stderr
        assert result.stdout.count('"ignored"') < 500
    else:
        assert result.returncode == 2 and "4294967" in result.stderr


def test_more_signers_than_are_remembered(home):
    run(V2XAUTH, "generate", "--out", home / "road", "--vehicles", 5000, "--count", 5000)
    shutil.copytree(home / "road/trust", home / "trust/road")
    frames = read_pcap(home / "road/traffic.pcap")
    assert capped_verify(home, write_pcap(home / "many", frames)).stdout.count('"verified"') == 5000


def test_sources_and_forwards(home):
    def sources(count):
        return f"input.interfaces = {[f'radio{i}' for i in range(count)]}"

    def forwards(count):
        return "".join(f"[[forward]]\naddress = '127.0.0.1:{20000 + i}'\n" for i in range(count))

    assert complaint_about(f"{sources(64)}\n{forwards(1024)}", home) is None
    assert "64" in complaint_about(sources(65), home)
    assert "64" in complaint_about(sources(60_000), home)
    assert "1024" in complaint_about(forwards(1025), home)


def test_keys_and_their_files(home):
    def keys(count):
        return "input.udp = '127.0.0.1:20000'\n" + "".join(
            f"[[key]]\nfile = '{number}.key'\npsids = 32\n" for number in range(count)
        )

    for number in range(257):
        pki(home, f"dkema --out {number}")
    assert complaint_about(keys(256), home) is None
    assert "256" in complaint_about(keys(257), home).replace("256.key", "")
    with (home / "0.key").open("ab") as file:
        file.truncate((16 << 20) + 1)
    assert "larger than" in complaint_about(keys(1), home)


def test_the_configuration_file(home):
    assert "larger than" in complaint_about("#" * (2 << 20), home)
    assert "line 1" in complaint_about("a = " + "[" * 100_000, home)
    assert complaint_about(f"input.udp = '127.0.0.1:20000'\n#{'.' * 100_000}", home) is None


@pytest.mark.parametrize("form", ["[{}a]", "[[{}a]]", "{}a = 1", "a = {{{}a = 1}}"])
def test_the_depth_of_keys(home, form):
    assert "line 2: a: unknown key" in complaint_about("\n" + form.format("a." * 8192), home)
    for dots in (8193, 500_000):
        complaint = complaint_about("\n" + form.format("a." * dots), home)
        assert "line 2: the file has more than 8192 dots" in complaint


@pytest.mark.parametrize("field", ["version", "parameters"])
def test_the_depth_of_json(home, field):
    (home / "cga").write_text(f'{{"{field}": {"[" * 500_000}{"]" * 500_000}}}')
    result = run(*CAPS, V2XAUTH, "cga", "verify", home / "cga", check=False)
    assert result.returncode == 2 and field in result.stderr
