"""No command destroys a key or a site's files, and stopping one keeps what it has done."""

import json
import signal
import socket
import subprocess

import pytest

from conftest import refusal, verify
from pcap import read_pcap, write_pcap
from rig import V2XAUTH, generate, pki, run, wait_until


def contents_of(directory):
    return {file: file.read_bytes() for file in directory.rglob("*") if file.is_file()}


@pytest.mark.parametrize("name", ["v2xauth.toml", "authority.key", "trust/root.oer", "trust/mine"])
def test_generate_replaces_only_its_own_files(tmp_path, name):
    (tmp_path / "site/trust").mkdir(parents=True)
    (tmp_path / "site" / name).write_text("# Mine")
    before = contents_of(tmp_path / "site")
    assert name.split("/")[0] in refusal(V2XAUTH, "generate", "--out", tmp_path / "site")
    assert contents_of(tmp_path / "site") == before
    first = contents_of(generate(tmp_path / "road", count=1))
    assert contents_of(generate(tmp_path / "road", count=1)) != first


@pytest.mark.parametrize("kind", ["dkema", "root", "DER"])
def test_no_output_takes_the_place_of_a_key(tmp_path, road, kind):
    key, cga = tmp_path / "precious.key", tmp_path / "host.cga"
    if kind == "DER":
        run("openssl", "ecparam", "-genkey", "-name", "prime256v1", "-noout", "-outform", "DER", "-out", key)
    else:
        pki(tmp_path, f"{kind} --out precious")
    making = ["cga", "generate", "--prefix", "fe80::/64", "--sec", 0, "--key", tmp_path / "host.key"]
    run(V2XAUTH, *making, "--key-type", "p256", "--out", cga)
    before = contents_of(tmp_path)
    for command in (
        ["verify", road / "traffic.pcap", "--write"],
        ["verify", road / "traffic.pcap", "--report"],
        ["cga", "renumber", cga, "--prefix", "2001:db8::/64", "--out"],
        [*making, "--out"],
    ):
        assert "keys are never overwritten" in refusal(V2XAUTH, *command, key)
    assert "give a NAME" in refusal(V2XAUTH, "pki", "root", "--out", f"{tmp_path}/")
    assert contents_of(tmp_path) == before


def reading_a_pipe(rig, data, *arguments):
    output = rig.new_file("output")
    with output.open("wb") as stream:
        command = [V2XAUTH, *map(str, arguments)]
        process = rig.enter_context(
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=stream, stderr=stream)
        )
    rig.callback(process.kill)
    process.stdin.write(data)
    process.stdin.flush()
    return process, output


def test_ctrl_c_on_a_pipe_keeps_the_capture_and_the_report(rig, road, tmp_path):
    flags = ["--trust", road / "trust", "--write", tmp_path / "kept", "--report", tmp_path / "page"]
    process, output = reading_a_pipe(rig, (road / "traffic.pcap").read_bytes(), "verify", "-", *flags)
    wait_until(lambda: output.read_text().count("\n") >= 400, "the records")
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 2
    assert "400 frames: 380 verified" in output.read_text() and "a signal has stopped" in output.read_text()
    assert len(verify(tmp_path / "kept")[1]) == 400
    assert "bad_signature" in (tmp_path / "page").read_text()


def test_ctrl_c_keeps_the_report_though_it_also_ends_the_reader(rig, road, tmp_path):
    command = [V2XAUTH, "verify", "-", "--report", tmp_path / "page"]
    process = rig.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
    rig.callback(process.kill)
    process.stdin.write(write_pcap(tmp_path / "one", read_pcap(road / "traffic.pcap")[:1]).read_bytes())
    process.stdin.flush()
    assert process.stdout.readline()
    process.stdout.close()
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 2 and "unknown_issuer" in (tmp_path / "page").read_text()


@pytest.mark.parametrize("gap_seconds", [0, 10**6])
def test_replay_reports_when_it_is_stopped_on_an_idle_pipe_or_in_a_gap(rig, road, tmp_path, gap_seconds):
    (time, first), (_, second) = read_pcap(road / "traffic.pcap")[:2]
    capture = write_pcap(tmp_path / "two", [(time, first), (time + gap_seconds * 10**6, second)])
    receiver = rig.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
    receiver.bind(("127.0.0.1", 0))
    receiver.settimeout(60)
    address = f"127.0.0.1:{receiver.getsockname()[1]}"
    process, output = reading_a_pipe(rig, capture.read_bytes(), "replay", "-", "--udp", address, "--json")
    expected = 1 if gap_seconds else 2
    for _ in range(expected):
        receiver.recv(9000)
    wait_until(lambda: ("give --rate" in output.read_text()) == bool(gap_seconds), "the warning")
    process.terminate()
    assert process.wait(60) == 0
    assert json.loads(output.read_text().splitlines()[-1])["transmitted"] == expected
