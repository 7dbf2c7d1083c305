"""The command line: formats of input, exit statuses and error messages."""

import gzip
import json
import os
import subprocess

import pytest

from conftest import nonzero, read_pcap, verify, write_pcap
from rig import V2XAUTH, V2XAUTHD, forged_frames, generate, run


def essence(records):
    return [(record["frame"], record["outcome"], record.get("payload")) for record in records]


@pytest.fixture(scope="module")
def clean(road):
    return essence(verify(road / "traffic.pcap", "--trust", road / "trust")[1])


def refusal(*command, **options):
    result = run(*command, check=False, **options)
    assert result.returncode == 2
    return result.stderr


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


def test_the_summary_and_the_plain_output_count_the_same(road):
    command = [
        V2XAUTH,
        "verify",
        road / "traffic.pcap",
        "--config",
        road / "v2xauth.toml",
        "--threads",
        3,
        "--backend",
        "cpu",
    ]
    stats = json.loads(run(*command, "--summary", check=False).stdout)
    assert (
        nonzero(stats)
        == nonzero({**stats, **stats["schemes"]["etsi"]})
        == {"verified": 380, "bad_signature": 20}
    )
    assert (stats["verification_ratio"], stats["in_time_ratio"], list(stats["backends"])) == (
        0.95,
        1,
        ["cpu"],
    )
    *lines, tally = run(*command, check=False).stdout.splitlines()
    assert {int(line.split()[0]) for line in lines if "bad_signature" in line} == forged_frames(road)
    assert tally == "400 frames: 380 verified, 20 bad_signature"


@pytest.mark.parametrize(
    ("clock", "outcome"), [("2020-01-01", "future"), ("2099-01-01T00:00:00+01:00", "stale")]
)
def test_a_fixed_clock_judges_every_frame(road, clock, outcome):
    _, records = verify(road / "traffic.pcap", "--trust", road / "trust", "--clock", clock)
    assert {record["outcome"] for record in records} == {outcome}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("verify absent.pcap", "cannot open absent.pcap: No such file"),
        ("verify .", "cannot read .: Is a directory"),
        ("verify empty", "empty is empty"),
        ("verify binary", "binary is not pcap, pcapng or hex"),
        ("verify packed", "gzip"),
        ("verify header", "header is cut off in its header"),
        ("verify text --trust absent", "trust directory absent"),
        ("verify text --config absent.toml", "absent.toml"),
        ("verify text --config bad.toml", "bad.toml, line 2: verify.thread: unknown key"),
        ("verify text --clock capture", "no capture times"),
        ("verify text --clock yesterday", '"yesterday" is not a clock'),
        ("verify text --backend gpu", "--backend"),
        ("verify text --threads -1", "--threads"),
        ("verify text --frobnicate", "--frobnicate"),
        ("verify text --json --summary", "excludes"),
        ("verify", "FILE"),
        ("verfy", "verfy"),
        ("", "subcommand"),
        ("stats --socket absent", "not listening on absent"),
        ("listen --socket absent", "not listening on absent"),
        ("generate --out text", "cannot create text/trust"),
        ("generate --out d --forged nan", "--forged"),
        ("generate --out d --vehicles 0", "--vehicles"),
        ("generate --out d --scheme rapid", "--scheme"),
        ("generate --out d --start 1999-01-01", "--start"),
        ("replay text", "--interface or --udp"),
        ("replay text --udp 9000", '"9000" is not a UDP address'),
        ("replay --live . --udp 127.0.0.1:9", "authority.key"),
    ],
)
def test_a_mistake_is_named(tmp_path, arguments, message):
    files = {
        "empty": b"",
        "binary": bytes(range(256)),
        "packed": gzip.compress(b"03"),
        "header": bytes.fromhex("d4c3b2a102"),
        "text": b"0381\n",
        "bad.toml": b"[verify]\nthread = 1\n",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    assert message in refusal(V2XAUTH, *arguments.split(), cwd=tmp_path)


def test_a_full_disk_is_an_error(road):
    with open("/dev/full", "w") as full:
        result = subprocess.run(
            [V2XAUTH, "verify", road / "traffic.pcap"], stdout=full, stderr=subprocess.PIPE, check=False
        )
    assert result.returncode == 2
    assert b"No space left" in result.stderr


def test_a_file_name_stays_text(road, tmp_path):
    path = tmp_path / os.fsdecode(b'a"\x1b[2J\xff')
    assert "\x1b" not in refusal(V2XAUTH, "verify", path)
    path.symlink_to(road / "traffic.pcap")
    origin = str(tmp_path / 'a"\\x1b[2J\\xff')
    assert verify(path)[1][0]["origin"] == origin
    assert list(json.loads(run(V2XAUTH, "verify", path, "--summary", check=False).stdout)["sources"]) == [
        origin
    ]


@pytest.mark.parametrize(
    "command",
    [
        [V2XAUTHD],
        [V2XAUTH],
        *([V2XAUTH, name] for name in "verify listen stats generate replay bench".split()),
    ],
)
def test_help_has_examples(command):
    assert "Example" in run(*command, "--help").stdout
    assert run(command[0], "--version").stdout.startswith(f"{command[0].name} 0.")


def test_check_config_reports_every_mistake(road, tmp_path):
    assert "valid" in run(V2XAUTHD, "--config", road / "v2xauth.toml", "--check-config").stdout
    (tmp_path / "bad.toml").write_text("[verify]\nthreads = 'two'\n[outptu]\n")
    message = refusal(V2XAUTHD, "--config", tmp_path / "bad.toml", "--check-config")
    assert "line 2" in message
    assert "line 3" in message
    assert "no input" in refusal(V2XAUTHD)


def test_bench_reports_each_row_beside_openssl():
    results = json.loads(run(V2XAUTH, "bench", "--json", "--rounds", 1, "--backend", "cpu").stdout)["results"]
    assert {"known_key", "known_key_small_pages", "first_seen_key"} <= set(results)
    for row in results.values():
        assert row["speedup"] == pytest.approx(row["openssl_seconds_each"] / row["seconds_each"])
