"""Live capture, on veth pairs in a network namespace of the test's own."""

import os
import signal
import sys
from pathlib import Path

import pytest

from conftest import PATIENT, nonzero, verify
from pcap import read_pcap, write_pcap
from rig import V2XAUTH, V2XAUTHD, Daemon, Listener, forged_frames, generate, wait_until


def capture_on(rig, trust, *interfaces, more=()):
    flags = [flag for name in interfaces for flag in ("--interface", name)]
    return Daemon(rig, [*flags, *more, "--trust", trust, "--clock", "message", *PATIENT])


def tcpreplay(rig, interface, capture, rate=3500):
    rig.run("tcpreplay", "--timer=nano", f"--pps={rate}", f"--intf1={interface}", capture)


def test_350_vehicles_reach_a_client_without_their_forgeries(network, tmp_path):
    road = generate(tmp_path, vehicles=350, count=17500, forged=0.02, pseudonym_seconds=20)
    network.add_veth("air", "radio")
    # There is room for every frame, so that a slow machine loses none.
    (tmp_path / "roomy").write_text(
        "memory = { capture_buffer_mib = 48, queue_frames = 32768 }\noutput.client_queue_kib = 16384"
    )
    daemon = capture_on(network, road / "trust", "radio", more=["--config", tmp_path / "roomy"])
    listener = Listener(daemon)
    tcpreplay(network, "air", road / "traffic.pcap")

    stats = daemon.settled(17500)
    assert nonzero(stats) == {"verified": 17150, "bad_signature": 350}
    assert (stats["kernel_drops"], stats["verification_ratio"], stats["in_time_ratio"]) == (0, 0.98, 1)
    forged = forged_frames(road)
    genuine = [
        (r["frame"], r["payload"]) for r in verify(road / "traffic.pcap")[1] if r["frame"] not in forged
    ]
    assert [(record["frame"], record["payload"]) for record in listener.records(17150)] == genuine


def test_a_replay_of_another_stack_verifies(network, corpus):
    network.add_veth("air", "radio")
    daemon = capture_on(network, corpus / "lab-vanetza-v3/trust", "radio")
    tcpreplay(network, "air", corpus / "lab-vanetza-v3/input.pcap")
    assert nonzero(daemon.settled(200)) == {"verified": 200}


def test_several_interfaces_with_wsmp_and_vlans_share_one_duplicate_memory(network, tmp_path):
    road = generate(tmp_path, scheme="ieee", count=90)
    tags = ["", "81000007", "88a8000781000008"]
    frames = read_pcap(road / "traffic.pcap")
    tagged = [
        (time, frame[:12] + bytes.fromhex(tags[i % 3]) + frame[12:]) for i, (time, frame) in enumerate(frames)
    ]
    other_traffic = [(0, b"\xff" * 12 + b"\x08\x06" + bytes(46))]
    network.add_veth("air0", "radio0")
    network.add_veth("air1", "radio1")
    daemon = capture_on(network, road / "trust", "radio0", "radio1")

    # What the box itself sends is not something that it heard.
    tcpreplay(network, "radio0", road / "traffic.pcap")
    tcpreplay(network, "air0", write_pcap(tmp_path / "tagged", other_traffic + tagged))
    daemon.settled(90)
    network.run(V2XAUTH, "replay", road / "traffic.pcap", "--interface", "air1", "--rate", 0)
    stats = daemon.settled(180)
    assert nonzero(stats) == {"verified": 90, "duplicate": 90}
    assert (
        stats["sources"]["radio0"]["outcomes"]["verified"]
        == stats["sources"]["radio1"]["outcomes"]["duplicate"]
        == 90
    )


def test_capture_follows_an_interface_that_appears_goes_down_and_is_made_again(network, road):
    daemon = capture_on(network, road / "trust", "radio")
    daemon.await_log("radio does not exist")

    def expect_capture():
        def heard():
            before = daemon.stats()["outcomes"]["verified"]
            network.run(V2XAUTH, "replay", "--live", road, "--count", 5, "--rate", 100, "--interface", "air")
            return daemon.stats()["outcomes"]["verified"] > before

        wait_until(heard, "capture")

    network.add_veth("air", "radio")
    expect_capture()
    network.run("ip", "link", "set", "radio", "down")
    network.run("ip", "link", "set", "radio", "up")
    expect_capture()
    for down_first in (False, True):
        if down_first:
            network.run("ip", "link", "set", "radio", "down")
        network.run("ip", "link", "delete", "radio")
        network.add_veth("air", "radio")
        expect_capture()

    # While the daemon is frozen, its netlink socket overflows, and the events that matter are lost.
    daemon.process.send_signal(signal.SIGSTOP)
    commands = network.new_file("commands")
    commands.write_text("link set air down\nlink set air up\n" * 300 + "link delete radio\n")
    network.run("ip", "-batch", commands)
    network.add_veth("air", "radio")
    daemon.process.send_signal(signal.SIGCONT)
    expect_capture()


def test_frames_that_overflow_the_ring_are_counted(network, road):
    network.add_veth("air", "radio")
    daemon = capture_on(network, road / "trust", "radio")
    daemon.process.send_signal(signal.SIGSTOP)
    network.run("tcpreplay", "--pps=50000", "--loop=30", "--intf1=air", road / "traffic.pcap")
    daemon.process.send_signal(signal.SIGCONT)
    stats = daemon.settled(12000)
    assert stats["kernel_drops"] > 0
    assert sum(nonzero(stats).values()) + stats["kernel_drops"] == 12000


@pytest.mark.parametrize("interface", ["lo", "absent"])
def test_a_missing_privilege_is_named(network, interface):
    without = ["setpriv", "--bounding-set=-net_raw"]
    result = network.run(
        *without, V2XAUTHD, "--interface", interface, "--socket", network.directory / "socket", check=False
    )
    assert result.returncode == 2
    assert f"no permission to capture on {interface}" in result.stderr
    assert "CAP_NET_RAW" in result.stderr


SEND_DATAGRAMS = """
import socket, sys
family, _, _, _, target = socket.getaddrinfo(sys.argv[1], 9000, type=socket.SOCK_DGRAM)[0]
with socket.socket(family, socket.SOCK_DGRAM) as sender:
    for datagram in sys.argv[2:]:
        sender.sendto(bytes.fromhex(datagram), target)
"""


@pytest.mark.parametrize(
    ("listen", "target"),
    [
        ("[::1]:9000", "::1"),
        ("239.1.2.3:9000@radio", "239.1.2.3"),
        ("[ff02::1609]:9000@radio", "ff02::1609%radio"),
    ],
)
def test_datagrams_of_every_form_arrive_by_ipv6_and_multicast(network, tmp_path, listen, target):
    if ":" in target and not Path("/proc/net/if_inet6").exists():
        pytest.skip("this kernel has no IPv6")
    network.add_veth("air", "radio")
    network.run(
        "ip",
        "address",
        "add",
        *(["fe80::1/64", "nodad"] if ":" in target else ["192.0.2.1/24"]),
        "dev",
        "radio",
    )
    network.run("ip", "route", "add", "239.0.0.0/8", "dev", "radio")
    road = generate(tmp_path, scheme="ieee", count=5)
    frames = [frame for _, frame in read_pcap(road / "traffic.pcap")]
    european = generate(tmp_path / "europe", count=1)
    (road / "trust/europe").symlink_to(european / "trust")
    datagrams = [
        frames[0],
        frames[1][14:],
        b"\x01" + frames[2][14:],
        frames[3][19:],
        read_pcap(european / "traffic.pcap")[0][1][14:],
    ]
    daemon = Daemon(network, ["--udp", listen, "--trust", road / "trust", "--clock", "message", *PATIENT])
    network.run(sys.executable, "-c", SEND_DATAGRAMS, target, *(datagram.hex() for datagram in datagrams))
    stats = daemon.settled(5)
    assert (nonzero(stats), list(stats["sources"])) == ({"verified": 5}, [f"udp:{listen}"])


# A tun device that claims to be a radio. Told to, it goes into monitor mode and sends what it reads.
MONITOR = """
import fcntl, os, struct, sys, time
TUNSETIFF, TUNSETLINK, IFF_TUN, ARPHRD_ETHER, ARPHRD_IEEE80211_RADIOTAP = 0x400454CA, 0x400454CD, 1, 1, 803
device = os.open("/dev/net/tun", os.O_RDWR)
fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH22x", b"radio", IFF_TUN))
fcntl.ioctl(device, TUNSETLINK, ARPHRD_ETHER)
print("ready", flush=True)
open(sys.argv[2]).read()
fcntl.ioctl(device, TUNSETLINK, ARPHRD_IEEE80211_RADIOTAP)
print("switched", flush=True)
for line in open(sys.argv[1]):
    os.write(device, bytes.fromhex("00000019" + line))
time.sleep(600)
"""


def test_a_radio_that_goes_into_monitor_mode_is_heard(network, road):
    if not os.access("/dev/net/tun", os.R_OK | os.W_OK):
        pytest.skip("there is no tun device")
    frames, switch, ready = map(network.new_file, ("frames", "switch", "ready"))
    os.mkfifo(frames)
    os.mkfifo(switch)
    network.start(sys.executable, "-c", MONITOR, frames, switch, output=ready)
    wait_until(ready.read_text, "the device")
    network.run("ip", "link", "set", "radio", "up")
    daemon = capture_on(network, road / "trust", "radio")
    network.run("ip", "link", "set", "radio", "down")
    switch.write_text("")
    wait_until(lambda: "switched" in ready.read_text(), "monitor mode")
    network.run("ip", "link", "set", "radio", "up")
    wait_until(
        lambda: "it has changed" in daemon.log() and daemon.stats()["inputs"]["radio"]["open"], "the capture"
    )
    radiotap = "0000080000000000"
    beacon = radiotap + "80" + "00" * 40
    data = [radiotap + "88" + "00" * 25 + frame[12:].hex() for _, frame in read_pcap(road / "traffic.pcap")]
    frames.write_text("\n".join([beacon, *data]))
    assert nonzero(daemon.settled(400)) == {"verified": 380, "bad_signature": 20}
