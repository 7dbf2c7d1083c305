"""What a service manager and the applications behind the daemon see of it."""

import re
import signal
import socket
import sys
from pathlib import Path

import pytest

from conftest import PATIENT, free_udp_address, refusal
from daemon_tools import UdpDaemon, packets_of
from rig import BUILD, ROOT, V2XAUTHD, Listener, wait_until


def datagram_socket(rig, family, address):
    receiver = rig.enter_context(socket.socket(family, socket.SOCK_DGRAM))
    receiver.bind(address)
    receiver.settimeout(60)
    return receiver


def test_the_manager_hears_ready_alive_and_stopping(rig, road):
    path = str(rig.directory / "notify")
    manager = datagram_socket(rig, socket.AF_UNIX, path)
    daemon = UdpDaemon(rig, road, environment={"NOTIFY_SOCKET": path, "WATCHDOG_USEC": "200000"})
    assert b"READY=1" in manager.recv(999)
    assert [b"WATCHDOG=1" for _ in range(3)] == [manager.recv(999) for _ in range(3)]
    daemon.process.terminate()
    wait_until(lambda: b"STOPPING=1" in manager.recv(999), "the last word")
    assert daemon.process.wait(60) == 0


def test_sigterm_delivers_what_the_kernel_still_holds(rig, road):
    daemon = UdpDaemon(rig, road, "--clock", "message", *PATIENT)
    listener = Listener(daemon)
    daemon.freeze()
    daemon.send(packets_of(road)[:100])
    daemon.process.terminate()
    daemon.process.send_signal(signal.SIGCONT)
    assert daemon.process.wait(60) == 0
    [verified] = map(int, re.findall(r"stopped after 100 frames: (\d+) verified", daemon.log()))
    assert len(listener.records(verified)) == verified > 80


def test_the_log_names_no_signer_or_position(rig, road):
    daemon = UdpDaemon(rig, road, "--clock", "message", *PATIENT)
    packets = packets_of(road)
    daemon.send([packets[-1], *packets[:100], packets[50], packets[60][:-9]])
    daemon.settled(103)
    daemon.process.terminate()
    daemon.process.wait(60)
    for outcome in ("bad_signature", "duplicate", "malformed"):
        daemon.await_log(f"{outcome} on udp")
    assert not re.search(r"[0-9a-f]{12}|\d\.\d{4}", re.sub(r"(?m)^\S+Z ", "", daemon.log()))


def test_check_config_reports_every_mistake_with_its_line(tmp_path):
    (tmp_path / "c.toml").write_text(
        "[verify]\nthraeds = 2\nbackend = 'tpu'\n[trust]\ndirectory = 'absent'\n"
        "[[forward]]\naddress = 'nowhere'\n[[key]]\nfile = 'absent.key'\npsids = 32\n"
    )
    errors = refusal(V2XAUTHD, "--config", tmp_path / "c.toml", "--check-config")
    assert sorted(map(int, re.findall(r"c.toml,? line (\d+)", errors))) == [2, 3, 5, 7, 9]
    assert "did you mean threads" in errors
    assert errors.count("\n") == refusal(V2XAUTHD, "--config", tmp_path / "c.toml").count("\n")


def test_verified_messages_are_forwarded_by_psid_and_nothing_else_is(rig, road):
    payloads, originals = (datagram_socket(rig, socket.AF_INET, ("127.0.0.1", 0)) for _ in range(2))
    addresses = [f"127.0.0.1:{receiver.getsockname()[1]}" for receiver in (payloads, originals)]
    config = (
        f"[[forward]]\naddress = '{addresses[0]}'\npsids = [32]\n"
        f"[[forward]]\naddress = '{addresses[1]}'\nform = 'original'\n"
        "[[opt_in]]\npsid = 'other'\ndeliver = ['duplicate', 'unknown_issuer', 'unsigned']"
    )
    daemon = UdpDaemon(rig, road, *PATIENT, config=config)
    listener = Listener(daemon, "--signed-bytes")
    for scheme in ("etsi", "ieee"):
        daemon.replay("--live", road, "--count", 20, "--forged", 0.25, "--scheme", scheme, "--vehicles", 20)
    records = listener.records(30)
    assert [payloads.recv(9999).hex() for _ in range(15)] == [
        r["payload"] for r in records if r["psid"] == 32
    ]
    packets = [originals.recv(9999) for _ in range(30)]
    assert [packet.hex() for packet in packets] == [record["signed_bytes"] for record in records]

    daemon.send(packets[:1])
    stats = daemon.settled(41)
    assert stats["outcomes"]["duplicate"] == 1
    assert [stats["forwards"][address] for address in addresses] == [
        {"sent": n, "failed": 0} for n in (15, 30)
    ]


def test_a_forward_is_demand_and_outlasts_an_absent_receiver(rig, road):
    address = free_udp_address()
    config = f"verify.on_demand = true\n[[forward]]\naddress = '{address}'\npsids = 32"
    daemon = UdpDaemon(rig, road, *PATIENT, config=config)

    def verified(scheme):
        return daemon.replay("--live", road, "--count", 5, "--scheme", scheme)["verified"]

    assert (verified("etsi"), verified("ieee")) == (0, 5)
    receiver = datagram_socket(rig, socket.AF_INET, ("127.0.0.1", int(address.split(":")[1])))
    assert verified("ieee") == 5
    assert all(receiver.recv(9999) for _ in range(5))


@pytest.mark.parametrize(
    "command", [[BUILD / "bin/v2xauth-example-listen"], [sys.executable, ROOT / "examples/listen.py"]]
)
def test_the_example_clients_print_what_they_asked_for(command, rig, road, protocol):
    daemon = UdpDaemon(rig, road, *PATIENT)
    listener, output = Listener(daemon, "--psid", 32), rig.new_file("example")
    environment = {"PYTHONPATH": str(Path(protocol.__file__).parent)}
    example = rig.start(*command, daemon.socket, 32, output=output, environment=environment)
    wait_until(lambda: daemon.stats()["clients"]["subscribed"] == 2, "the example")
    for scheme in ("etsi", "ieee"):
        daemon.replay("--live", road, "--count", 10, "--forged", 0.2, "--scheme", scheme)
    expected = [f"32 {record['payload']}" for record in listener.records(8)]
    daemon.process.terminate()
    assert example.wait(60) == 0
    assert output.read_text().splitlines() == expected
