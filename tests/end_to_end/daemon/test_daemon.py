"""The daemon on loopback UDP, and its socket as a client in another language sees it."""

import json
import signal
import socket
import time

import pytest

from conftest import PATIENT, free_udp_address, nonzero, verify
from daemon_tools import UdpDaemon, packets_of
from rig import V2XAUTH, V2XAUTHD, Listener, forged_frames, generate, run, wait_until


def test_fresh_traffic_reaches_the_clients_that_want_it(rig, road):
    daemon = UdpDaemon(rig, road, *PATIENT)
    everything, bsms, first_five = (
        Listener(daemon),
        Listener(daemon, "--psid", 32, "--psid", 7),
        Listener(daemon, "--count", 5),
    )
    cams = daemon.replay("--live", road, "--count", 200, "--forged", 0.1)
    assert (cams["transmitted"], cams["verified"], cams["verification_ratio"]) == (200, 180, 0.9)
    assert daemon.replay("--live", road, "--count", 100, "--scheme", "ieee")["verified"] == 100

    assert [record["psid"] for record in everything.records(280)] == [36] * 180 + [32] * 100
    assert bsms.records(100) == everything.records(280)[180:]
    assert first_five.process.wait(60) == 0
    assert first_five.records(5) == everything.records(280)[:5]
    stats = daemon.stats()
    assert nonzero(stats) == {"verified": 280, "bad_signature": 20}
    assert "clock" not in stats
    assert (
        0
        < stats["latency_seconds"]["p50"]
        <= stats["latency_seconds"]["p99"]
        <= stats["latency_seconds"]["max"]
    )
    assert "93.33%" in run(V2XAUTH, "stats", "--socket", daemon.socket).stdout
    assert daemon.await_log("bad_signature on udp").count("bad_signature on udp") < 20


def test_a_recording_passes_only_on_the_message_clock_and_only_once(rig, tmp_path):
    road = generate(tmp_path, count=100, forged=0.1, start="2020-01-01")
    daemon = UdpDaemon(rig, road, *PATIENT)
    assert daemon.replay(road / "traffic.pcap")["verified"] == 0
    assert nonzero(daemon.stats()) == {"stale": 100}
    daemon.process.terminate()
    assert daemon.process.wait(60) == 0
    assert not daemon.socket.exists()

    daemon = UdpDaemon(rig, road, "--clock", "message", *PATIENT)
    listener = Listener(daemon, "--signed-bytes")
    assert [daemon.replay(road / "traffic.pcap")["verified"] for _ in range(2)] == [90, 0]
    assert nonzero(daemon.stats()) == {"verified": 90, "duplicate": 90, "bad_signature": 20}
    assert daemon.stats()["clock"] == "message"
    daemon.await_log("warning: --clock message")

    def lasting(record):
        return {
            name: value
            for name, value in record.items()
            if name not in ("origin", "sender", "reception_time", "deadline")
        }

    _, from_file = verify(
        road / "traffic.pcap", "--trust", road / "trust", "--clock", "message", "--signed-bytes"
    )
    assert list(map(lasting, listener.records(90))) == [
        lasting(r) for r in from_file if r["outcome"] == "verified"
    ]


def test_a_replay_waits_for_its_own_frames_among_those_of_others(rig, road, protocol):
    server = rig.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
    server.settimeout(60)
    server.bind(str(rig.directory / "mock"))
    server.listen()
    output = rig.new_file("replay")
    flags = ["--count", 10, "--udp", free_udp_address(), "--socket", server.getsockname(), "--json"]
    replay = rig.start(V2XAUTH, "replay", "--live", road, *flags, output=output)
    client = rig.enter_context(server.accept()[0])
    for counters in (
        {},
        {"received": 12, "in_flight": 2, "outcomes": {"verified": 8, "unsigned": 2}},
        {"received": 12, "outcomes": {"verified": 10, "unsigned": 2}},
    ):
        assert client.recv(1024)
        client.send(protocol.Reply(version=1, statistics={"total": counters}).SerializeToString())
    assert replay.wait(60) == 0
    assert json.loads(output.read_text())["verified"] == 10


def test_time_in_the_kernel_counts_against_the_default_deadline(rig, road):
    daemon = UdpDaemon(rig, road, "--clock", "message")
    listener = Listener(daemon)
    daemon.freeze()
    daemon.send(packets_of(road)[:50])
    time.sleep(0.11)
    daemon.process.send_signal(signal.SIGCONT)
    stats = daemon.settled(50)
    assert (nonzero(stats), stats["in_time_ratio"]) == ({"expired": 50}, 0)
    daemon.process.terminate()
    listener.process.wait(60)
    assert listener.records(0) == []


def test_what_the_kernel_drops_is_counted(rig, road):
    daemon = UdpDaemon(rig, road)
    daemon.freeze()
    daemon.send([bytes(8000)] * 3000)
    daemon.process.send_signal(signal.SIGCONT)
    stats = daemon.settled(3000)
    assert stats["kernel_drops"] > 0
    assert nonzero(stats) == {"unsupported": 3000 - stats["kernel_drops"]}


def test_empty_and_oversized_datagrams_get_an_outcome(rig, road):
    daemon = UdpDaemon(rig, road, "--clock", "message")
    daemon.send([b"", packets_of(road)[0] + bytes(20000)])
    assert nonzero(daemon.settled(2)) == {"malformed": 1, "unsupported": 1}


def test_a_client_that_does_not_read_loses_only_its_own_and_learns_how_many(rig, road, protocol):
    daemon = UdpDaemon(rig, road, *PATIENT, config="output.client_queue_kib = 16")
    slow = daemon.connect()
    slow.send(protocol.Request(version=1, subscribe={"with_signed_bytes": True}).SerializeToString())
    assert protocol.Reply.FromString(slow.recv(65536)).HasField("subscribed")
    slow.shutdown(socket.SHUT_WR)
    listener = Listener(daemon)
    delivered = 0
    while daemon.stats()["clients"]["missed"] == 0:
        delivered += daemon.replay("--live", road, "--count", 200, "--seed", delivered, rate=5000)["verified"]
        assert len(listener.records(delivered)) == delivered < 20000

    received = missed = 0
    while received + missed < delivered:
        reply = protocol.Reply.FromString(slow.recv(65536))
        missed = reply.missed
        if reply.HasField("record"):
            received += 1
            assert (reply.version, reply.sequence, reply.record.outcome) == (
                1,
                received,
                protocol.OUTCOME_VERIFIED,
            )
            assert reply.record.payload in reply.record.signed_bytes
            assert reply.record.deadline - reply.record.reception_time == 60 * 10**6
    assert missed == daemon.stats()["clients"]["missed"] == delivered - received


@pytest.mark.parametrize(
    ("request_bytes", "complaint"),
    [
        (b"\xff\xff", "not a v2xauth.v1.Request"),
        (b"\x08\x02", "version 2"),
        (b"\x08\x01", "kind"),
        (bytes(5000), "at most 4096"),
    ],
)
def test_a_bad_request_is_told_why_and_harms_nobody(rig, road, protocol, request_bytes, complaint):
    daemon = UdpDaemon(rig, road, "--clock", "message", *PATIENT)
    listener, client = Listener(daemon), daemon.connect()
    client.send(request_bytes)
    assert complaint in protocol.Reply.FromString(client.recv(65536)).error
    assert client.recv(65536) == b""
    daemon.send(packets_of(road)[:20])
    genuine = sorted(set(range(1, 21)) - forged_frames(road))
    assert [record["frame"] for record in listener.records(len(genuine))] == genuine


def test_subscribers_beyond_the_limit_are_told_so_and_idle_clients_lock_nobody_out(rig, road):
    daemon = UdpDaemon(rig, road, config="output.max_clients = 2")
    clients = [daemon.subscribe(), daemon.subscribe()]
    assert "max_clients" in run(V2XAUTH, "listen", "--socket", daemon.socket, check=False).stderr
    idle = [daemon.connect() for _ in range(40)]
    assert daemon.stats()["clients"]["subscribed"] == 2
    assert b"max_clients" in idle[0].recv(65536)
    clients[0].close()
    wait_until(lambda: daemon.stats()["clients"]["subscribed"] == 1, "a free place")
    Listener(daemon)


def test_a_busy_socket_or_port_is_named_and_a_dead_socket_is_replaced(rig, road):
    def refusal(address, path):
        result = run(V2XAUTHD, "--udp", address, "--socket", path, check=False)
        assert result.returncode == 2
        return result.stderr

    daemon = UdpDaemon(rig, road)
    assert f"{daemon.socket} is in use" in refusal(free_udp_address(), daemon.socket)
    assert f"{daemon.address}: Address already in use" in refusal(daemon.address, rig.directory / "other")
    assert "is not a socket" in refusal(free_udp_address(), daemon.config)
    assert daemon.stats()["verification_ratio"] is None
    daemon.process.kill()
    daemon.process.wait()
    assert daemon.socket.exists()
    assert UdpDaemon(rig, road).stats()["received"] == 0


def test_on_demand_only_what_a_client_wants_is_verified(rig, road):
    daemon = UdpDaemon(rig, road, "--clock", "message", *PATIENT, config="verify.on_demand = true")

    def outcomes_after(frames):
        run(V2XAUTH, "replay", road / "traffic.pcap", "--udp", daemon.address, "--rate", 2000)
        return nonzero(daemon.settled(frames))

    Listener(daemon, "--psid", 37)
    assert outcomes_after(400) == {"skipped": 400}
    assert daemon.stats()["backends"]["cpu"]["jobs"] == 0
    Listener(daemon, "--psid", 36)
    assert outcomes_after(800) == {"skipped": 400, "verified": 380, "bad_signature": 20}
    assert daemon.stats()["verification_ratio"] == 0.95
