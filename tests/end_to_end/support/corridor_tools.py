"""A daemon that several units on loopback send to, and the software behind it."""

import json
import socket

from daemon_tools import Station
from dot2_packets import certify, new_root, opaque
from rig import V2XAUTH, run

SRM = 2113686


class Corridor:
    def __init__(self, rig, directory, config="", **options):
        self.rig = rig
        self.root = new_root(directory / "trust")
        self.car = certify(self.root, [32, 36, 37, opaque(SRM, b"\x00\x07")])
        self.bus = certify(self.root, [32, opaque(SRM, b"\x41\x07")])
        self.unit = certify(self.root, [130, 131])
        self.daemon = Station(rig, directory, config=config, **options)

    def send(self, unit, *packets, wait=True):
        """From 127.0.0.`unit`, or for a higher number from the networks after that."""
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
            sender.bind((f"127.0.{unit // 256}.{unit % 256}", 0))
            for packet in packets:
                sender.sendto(packet, ("127.0.0.1", int(self.daemon.address.split(":")[1])))
        self.daemon.sent += len(packets)
        return self.daemon.settled(self.daemon.sent) if wait else None

    def journal(self, *flags):
        output = run(V2XAUTH, "journal", "--socket", self.daemon.socket, "--json", *flags).stdout
        return [json.loads(line) for line in output.splitlines()]


class Receiver:
    """Takes the place of the software that a forward sends to."""

    def __init__(self, rig):
        self.socket = rig.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
        self.socket.bind(("127.0.0.1", 0))
        self.socket.setblocking(False)
        self.address = f"127.0.0.1:{self.socket.getsockname()[1]}"
        self.sources = []

    def entry(self, settings=""):
        return f'[[forward]]\naddress = "{self.address}"\n{settings}\n'

    def take(self):
        """All that has come. A forward has sent a frame by the time that it is counted."""
        datagrams = []
        try:
            while True:
                datagram, (source, _) = self.socket.recvfrom(9000)
                datagrams.append(datagram)
                self.sources.append(source)
        except BlockingIOError:
            return datagrams
