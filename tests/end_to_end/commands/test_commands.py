"""The command line: output, exit statuses and error messages."""

import gzip
import json
import os
import subprocess

import pytest

from conftest import free_udp_address, nonzero, refusal, verify
from pcap import read_pcap
from rig import V2XAUTH, V2XAUTHD, Daemon, forged_frames, pki, run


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
    *lines, tally = run(*command, check=False).stdout.splitlines()[:401]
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
        ("verify binary", "binary is not a capture, text or a packet"),
        ("verify packed", "packed is cut off"),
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
        ("generate --out text", "cannot create text"),
        ("generate --out d --forged nan", "--forged"),
        ("generate --out d --vehicles 0", "--vehicles"),
        ("generate --out d --scheme slow", "--scheme"),
        ("generate --out d --carrier wsmp", "--carrier"),
        ("replay --live . --scheme dkema --udp 127.0.0.1:9", "keys/dkema.key"),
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
        "packed": gzip.compress(b"03")[:10],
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
        *([V2XAUTH, name] for name in "verify sign listen stats generate replay bench".split()),
        *([V2XAUTH, "pki", name] for name in "rapid hashchain member rekey dkema".split()),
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


def test_inspect_takes_hex_of_any_size_and_names_a_pipe(tmp_path, road):
    packet = read_pcap(road / "traffic.pcap")[0][1][18:]
    (tmp_path / "large").write_text(packet.hex() + "\n" + ("#" * 1023 + "\n") * (1 << 16))
    assert "Result: " in run(V2XAUTH, "inspect", tmp_path / "large", "--frame", 1, check=False).stdout
    assert "standard input is empty" in refusal(V2XAUTH, "inspect", "-", input="")


@pytest.mark.parametrize("location", ["1,2,-", "1,2,1e", "1,2x", "1", "91,0", "nan,0"])
def test_a_location_is_two_numbers_on_the_earth(tmp_path, location):
    pki(tmp_path, "root --out root")
    assert "--location" in refusal(
        V2XAUTH, "pki", "message", "--signer", tmp_path / "root", "--psid", 32, "--location", location
    )


def test_sign_and_verify_read_lines_of_hex_alike(tmp_path):
    pki(tmp_path, "dkema --out key")
    lines = '// a heading\n00aa // a remark\n"00bb" # another\n'
    signed = run(V2XAUTH, "sign", "--key", tmp_path / "key.key", "--psid", 32, "--hex", input=lines).stdout
    _, records = verify("-", "--key", f"{tmp_path}/key.key:32", input=signed)
    assert [record["payload"] for record in records] == ["00aa", "00bb"]


def test_a_socket_gets_its_directories_or_an_error_that_names_its_group(rig, road):
    assert Daemon(rig, ["--udp", free_udp_address(), "--trust", road / "trust"], name="a/b/socket").stats()
    (rig.directory / "config").write_text("control.group = '54321'")
    files = ["--config", rig.directory / "config", "--socket", rig.directory / "other"]
    without_privilege = ["setpriv", "--bounding-set=-chown"] if os.geteuid() == 0 else []
    error = refusal(*without_privilege, V2XAUTHD, "--udp", free_udp_address(), "--metrics", "off", *files)
    assert "group 54321" in error and not any(path.is_socket() for path in rig.directory.glob("other*"))
