"""The shares of a UDP input, the threads, and a daemon that has nothing to do."""

import signal
import socket
import sys
import time
from pathlib import Path

import pytest

from conftest import PATIENT, SANITIZERS, nonzero
from daemon_tools import UdpDaemon, packets_of
from rig import Daemon, Listener, forged_frames, wait_until

BROADCAST = """
import socket, sys
for number, datagram in enumerate(sys.argv[1:]):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        sender.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        sender.bind((f"127.0.0.{1 + number % 4}", 0))
        sender.sendto(bytes.fromhex(datagram), ("127.255.255.255", 9000))
"""


def send_from_eight_hosts(rig, address, packets):
    host, port = address.split(":")
    senders = [rig.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM)) for _ in range(8)]
    for number, sender in enumerate(senders):
        sender.bind((f"127.0.0.{1 + number}", 0))
    for number, packet in enumerate(packets):
        senders[number % 8].sendto(packet, (host, int(port)))


@pytest.mark.parametrize("threads", [1, 4])
def test_datagrams_from_many_hosts_keep_their_order_of_arrival(rig, road, threads):
    daemon = UdpDaemon(rig, road, "--clock", "message", "--threads", threads, *PATIENT)
    listener = Listener(daemon)
    send_from_eight_hosts(rig, daemon.address, packets_of(road))

    good = [number for number in range(1, 401) if number not in forged_frames(road)]
    assert nonzero(daemon.settled(400)) == {"verified": 380, "bad_signature": 20}
    heard = [(record["frame"], record["sender"].split(":")[0]) for record in listener.records(380)]
    assert heard == [(number, f"127.0.0.{1 + (number - 1) % 8}") for number in good]


def test_a_backlog_keeps_its_order_across_the_four_sockets(rig, road):
    daemon = UdpDaemon(rig, road, "--clock", "message", *PATIENT)
    listener = Listener(daemon)
    port = int(daemon.address.split(":")[1])
    assert Path("/proc/net/udp").read_text().count(f"0100007F:{port:04X} ") == 4

    daemon.process.send_signal(signal.SIGSTOP)
    for host, packets in (1, packets_of(road)[:40]), (2, packets_of(road)[40:50]):
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
            sender.bind((f"127.0.0.{host}", 0))
            for packet in packets:
                sender.sendto(packet, ("127.0.0.1", port))
    daemon.process.send_signal(signal.SIGCONT)
    good = [number for number in range(1, 51) if number not in forged_frames(road)]
    heard = [(record["frame"], record["sender"].split(":")[0]) for record in listener.records(len(good))]
    assert heard == [(number, "127.0.0.1" if number <= 40 else "127.0.0.2") for number in good]


def test_a_broadcast_is_read_once(network, road):
    flags = ["--udp", "0.0.0.0:9000", "--trust", road / "trust", "--clock", "message", *PATIENT]
    daemon = Daemon(network, flags)
    network.run(sys.executable, "-c", BROADCAST, *(packet.hex() for packet in packets_of(road)[:40]))
    daemon.settled(40)
    daemon.process.terminate()
    assert daemon.process.wait(60) == 0
    daemon.await_log("stopped after 40 frames")


def wakeups(daemon):
    threads = Path(f"/proc/{daemon.process.pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[2]) for thread in threads)


@pytest.mark.skipif("thread" in SANITIZERS, reason="ThreadSanitizer has a thread that ticks")
def test_an_idle_daemon_sleeps_and_still_hears(rig, road):
    daemon = UdpDaemon(rig, road, "--clock", "message", *PATIENT)
    Listener(daemon)
    packets = packets_of(road)
    daemon.send(packets[:20])
    daemon.settled(20)

    def sleeps():
        try:
            before = wakeups(daemon)
            time.sleep(3)
            return wakeups(daemon) == before
        except FileNotFoundError:  # A thread has just ended.
            return False

    wait_until(sleeps, "three seconds without a wakeup", seconds=120)
    daemon.send(packets[20:21])
    assert daemon.settled(21)["received"] == 21
