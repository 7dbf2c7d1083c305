"""Nobody can lock others out, and nothing late looks fresh."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from daemon_tools import Station
from dot2_packets import DAY, bsm, certify, j2735, new_root, sign, signed_crl
from rig import BUILD, ROOT, V2XAUTH, wait_until

SMALL = "memory = { duplicate_entries = 256, duplicate_entries_per_signer = 16 }"


def tims(signer, count, life=30 * DAY):
    return [sign(signer, 131, j2735(31), life=life) for _ in range(count)]


def test_the_heaviest_signers_are_the_ones_refused(rig, tmp_path):
    root = new_root(tmp_path / "trust")
    pseudonyms, honest = [certify(root, [131]) for _ in range(16)], certify(root, [131])
    flood = [packet for each in pseudonyms for packet in tims(each, 16)]
    station = Station(rig, tmp_path, config=SMALL)
    assert station.judge_all(flood) == {"verified": 256}
    for how in (signal.SIGKILL, signal.SIGTERM):
        own = tims(honest, 3, life=3600)
        assert station.judge_all(own) == {"verified": 3}
        assert station.judge_all([tims(each, 1)[0] for each in pseudonyms]) == {"overload": 16}
        station = station.restart(how)
        assert station.judge_all(own) == {"duplicate": 3}
        assert set(station.judge_all(flood)) == {"duplicate", "overload"}


def test_a_revoked_signers_entries_are_freed(rig, tmp_path):
    root = new_root(tmp_path / "trust")
    thieves, honest = [certify(root, [131]) for _ in range(62)], certify(root, [131])
    flood = [packet for each in thieves for packet in tims(each, 4)]
    station = Station(rig, tmp_path, config=SMALL)
    assert station.judge_all(flood + tims(honest, 8)) == {"verified": 256}
    assert station.judge_all(tims(honest, 1)) == {"overload": 1}
    (tmp_path / "trust/root.crl").write_bytes(signed_crl(root, *thieves))
    assert station.reload().returncode == 0
    assert station.judge_all(tims(honest, 8)) == {"verified": 8}
    (tmp_path / "trust/root.crl").unlink()
    assert station.reload().returncode == 0
    assert station.judge_all(flood) == {"overload": 248}


@pytest.fixture
def hurried(rig, tmp_path):
    """A daemon whose records last a second, and what sends it a number of BSMs."""
    car = certify(new_root(tmp_path / "trust"), [32])
    station = Station(rig, tmp_path, expiry_ms=1000)

    def send(count):
        payloads = [bsm() for _ in range(count)]
        assert station.judge_all([sign(car, 32, payload) for payload in payloads]) == {"verified": count}
        return [payload.hex() for payload in payloads]

    return station, send


@pytest.mark.parametrize("client", ["listen", "c++", "python"])
def test_a_stalled_client_counts_old_records_as_missed(rig, hurried, protocol, client):
    station, send = hurried
    command = {
        "listen": [V2XAUTH, "listen", "--json", "--socket"],
        "c++": [BUILD / "bin/v2xauth-example-listen"],
        "python": [sys.executable, ROOT / "examples/listen.py"],
    }[client]
    output = rig.new_file("client")
    environment = {"PYTHONPATH": str(Path(protocol.__file__).parent)}
    process = rig.start(*command, station.socket, output=output, environment=environment)
    wait_until(lambda: station.stats()["clients"]["subscribed"], "the client")
    process.send_signal(signal.SIGSTOP)
    send(5)
    time.sleep(1.1)
    process.send_signal(signal.SIGCONT)
    [fresh] = send(1)
    wait_until(
        lambda: fresh in output.read_text() and "missed 5" in Path(f"{output}.log").read_text(), "the count"
    )
    assert len(output.read_text().splitlines()) == 1


def test_listen_prints_nothing_late_to_a_reader_that_was_stalled(rig, hurried):
    station, send = hurried
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    filling = os.write(writing, bytes(1 << 20))
    os.set_blocking(writing, True)
    command = [V2XAUTH, "listen", "--json", "--count", "1", "--socket", station.socket]
    listener = subprocess.Popen(command, stdout=writing)
    rig.callback(listener.kill)
    os.close(writing)
    wait_until(lambda: station.stats()["clients"]["subscribed"], "the client")
    send(3)
    time.sleep(1.1)
    with open(reading, "rb") as pipe:
        pipe.read(filling)
        [fresh] = send(1)
        assert json.loads(pipe.read())["payload"] == fresh
    assert listener.wait(60) == 0
