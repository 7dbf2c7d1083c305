"""Things going wrong around a running daemon. After each, it must verify again, and its counters must add up.

test_daemon.py has slow and rude clients, test_network.py vanishing interfaces,
and test_reload.py half-written files.
"""

import contextlib
import os
import random
import resource
import signal
import socket
import time
from datetime import datetime, timedelta, timezone

import pytest

from conftest import PATIENT, SANITIZERS, nonzero
from daemon_tools import Station, UdpDaemon
from rig import V2XAUTH, Listener, pki, wait_until
from test_devices import AFTER_SELF_TEST
from trust_tools import make_chain, message

YEAR = 365 * 86400


def still_verifies(daemon, road):
    before = daemon.stats()
    daemon.replay("--live", road, "--count", 50, "--forged", 0.2, "--vehicles", 50)
    after = daemon.settled(before["received"] + before["kernel_drops"] + 50)
    return nonzero(after).get("verified", 0) - before["outcomes"]["verified"] == 40


def subscriber(daemon, protocol):
    client = daemon.connect()
    client.send(protocol.Request(version=1, subscribe={}).SerializeToString())
    assert protocol.Reply.FromString(client.recv(65536)).HasField("subscribed")
    return client


def descriptors_of(daemon):
    return len(os.listdir(f"/proc/{daemon.process.pid}/fd"))


def test_500_clients_each_get_every_record_and_leave_nothing_behind(rig, road, protocol):
    daemon = UdpDaemon(rig, road, *PATIENT)
    at_rest = descriptors_of(daemon)
    clients = [subscriber(daemon, protocol) for _ in range(500)]
    assert still_verifies(daemon, road)
    for client in clients:
        replies = [protocol.Reply.FromString(client.recv(65536)) for _ in range(40)]
        assert [(reply.sequence, reply.missed) for reply in replies] == [(i + 1, 0) for i in range(40)]
        client.close()
    wait_until(lambda: descriptors_of(daemon) <= at_rest, "the descriptors to be closed")


def test_clients_that_send_rubbish_or_ask_without_reading_harm_nobody(rig, road, protocol):
    daemon = UdpDaemon(rig, road, *PATIENT)
    listener, chance = Listener(daemon), random.Random(1)
    for _ in range(200):
        with daemon.connect() as client:
            client.send(chance.randbytes(chance.choice([0, 1, 9, 5000])))
    greedy = daemon.connect()
    with pytest.raises(ConnectionError):
        for _ in range(100_000):
            greedy.send(protocol.Request(version=1, get_statistics={}).SerializeToString())
    assert still_verifies(daemon, road)
    assert len(listener.records(40)) == 40


@pytest.mark.skipif("undefined" in SANITIZERS, reason="UBSan needs a pipe of its own to check a virtual call")
def test_without_a_free_descriptor_it_goes_on_and_recovers(rig, road, protocol):
    daemon = UdpDaemon(rig, road, *PATIENT)
    listener, controller = (
        Listener(daemon),
        rig.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)),
    )
    controller.settimeout(60)
    controller.connect(f"{daemon.socket}.control")
    usual = resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE)
    daemon.stats()
    resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, (descriptors_of(daemon) + 5, usual[1]))
    crowd, turned_away = [daemon.connect() for _ in range(20)], 0
    for client in crowd:
        with contextlib.suppress(ConnectionError):
            client.send(protocol.Request(version=1, get_statistics={}).SerializeToString())
            turned_away -= len(client.recv(65536)) > 0
        turned_away += 1
    assert 10 <= turned_away < 20
    daemon.await_log("Too many open files")

    controller.send(protocol.Request(version=1, reload={}).SerializeToString())
    assert "Too many open files" in protocol.Reply.FromString(controller.recv(65536)).reloaded.problems[0]
    rig.run(V2XAUTH, "replay", "--live", road, "--udp", daemon.address, "--count", 20, "--rate", 1000)
    assert len(listener.records(20)) == 20
    for client in crowd:
        client.close()
    wait_until(lambda: daemon.reload().returncode == 0, "a reload")
    assert still_verifies(daemon, road)


def test_a_daemon_that_is_frozen_again_and_again_accounts_for_every_frame(rig, road):
    daemon = UdpDaemon(rig, road)
    sender = rig.start(
        V2XAUTH, "replay", "--live", road, "--udp", daemon.address, "--count", 2000, "--rate", 1000
    )
    wait_until(lambda: daemon.stats()["received"] > 0, "the traffic")
    while sender.poll() is None:
        daemon.freeze()
        time.sleep(0.2)
        daemon.process.send_signal(signal.SIGCONT)
        time.sleep(0.1)
    stats = daemon.settled(2000)
    assert stats["received"] + stats["kernel_drops"] == 2000
    assert "expired" in nonzero(stats) and set(nonzero(stats)) <= {"verified", "expired", "overload"}
    wait_until(lambda: still_verifies(daemon, road), "messages to pass")


@pytest.mark.parametrize("years", [3, -3])
def test_a_step_of_years_admits_no_replay_and_stops_nothing(rig, tmp_path, years):
    start = f"--start {datetime.now().year - 5}-01-01 --hours 90000"
    pki(tmp_path, f"root --out trust/root {start}")
    pki(tmp_path, f"ticket --out car --issuer trust/root {start}")
    station = Station(rig, tmp_path, stepped=True)

    def step_to(seconds, received_before=0):
        """Returns a message that is fresh then."""
        station.step_clock(seconds, received_before)
        return message(
            tmp_path, f"--time {(datetime.now(timezone.utc) + timedelta(seconds=seconds)).isoformat()}"
        )

    before = step_to(0)
    assert station.judge(before) == "verified"
    during = step_to(years * YEAR)
    assert station.judge(before) == ("stale" if years > 0 else "future")
    assert [station.judge(during), station.judge(during)] == ["verified", "duplicate"]
    after = step_to(0)
    assert station.judge(after) == "verified"
    assert station.judge(before) in ("duplicate", "overload")
    assert station.judge(during) == ("future" if years > 0 else "stale")
    assert station.judge(step_to(700)) == "verified"
    assert station.judge(after) == "stale"
    # The step comes while a frame waits in the kernel.
    waiting = step_to(0)
    step_to(years * YEAR, received_before=years * YEAR)
    assert station.judge(waiting) == ("expired" if years > 0 else "verified")
    assert 0 < station.stats()["latency_seconds"]["max"] < 60


@pytest.mark.parametrize("fault", ["crashes", "hangs", "accepts-all", "refuses-all", "skips-kernels"])
def test_a_device_that_fails_under_traffic_costs_no_verdict(rig, road, stand_in_cuda, fault):
    environment = {
        **stand_in_cuda,
        "V2XAUTH_STAND_IN_FAULT": fault,
        "V2XAUTH_STAND_IN_FAULT_AT": str(int(AFTER_SELF_TEST) + 8),
    }
    daemon = UdpDaemon(
        rig, road, "--backend", "cuda", "--clock", "message", *PATIENT, environment=environment
    )
    daemon.replay(road / "traffic.pcap", rate=1000)
    stats = daemon.settled(400)
    assert nonzero(stats) == {"verified": 380, "bad_signature": 20}
    daemon.await_log(stats["backends"]["cuda"]["failure"])
    daemon.process.terminate()
    assert daemon.process.wait(60) == 0


def test_after_sigkill_it_starts_again_on_the_same_sockets(rig, tmp_path):
    make_chain(tmp_path)
    station, packet = Station(rig, tmp_path), message(tmp_path)
    listener = Listener(station)
    assert [station.judge(packet), station.judge(packet)] == ["verified", "duplicate"]
    station.process.kill()
    station.process.wait(60)
    assert listener.process.wait(60) == 2 and station.socket.exists()
    station = Station(rig, tmp_path, address=station.address)
    assert [station.judge(packet), station.judge(message(tmp_path))] == ["duplicate", "verified"]
    assert station.reload().returncode == 0
