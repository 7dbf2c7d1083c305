"""Daemons on loopback UDP."""

import json
import signal
import socket
import struct
from collections import Counter

from conftest import PATIENT, free_udp_address, nonzero
from pcap import read_pcap
from rig import BUILD, V2XAUTH, Daemon, run, wait_until


class UdpDaemon(Daemon):
    def __init__(self, rig, road, *flags, config="", **options):
        self.address = free_udp_address()
        self.config = rig.new_file("config")
        self.config.write_text(config)
        super().__init__(
            rig,
            ["--udp", self.address, "--trust", road / "trust", "--config", self.config, *flags],
            **options,
        )

    def replay(self, *arguments, rate=2000):
        command = [
            V2XAUTH,
            "replay",
            *arguments,
            "--udp",
            self.address,
            "--rate",
            rate,
            "--socket",
            self.socket,
            "--json",
        ]
        return json.loads(run(*command).stdout)

    def send(self, packets):
        host, port = self.address.split(":")
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
            for packet in packets:
                sender.sendto(packet, (host, int(port)))

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)
        with open(f"/proc/{self.process.pid}/stat") as state:
            wait_until(lambda: state.seek(0) or state.read().split()[2] == "T", "the daemon to stop")


def packets_of(road):
    return [frame[18:] for _, frame in read_pcap(road / "traffic.pcap")]


class Station(Daemon):
    """A daemon on loopback that trusts `directory`/trust, and a socket to send to it from."""

    def __init__(
        self,
        rig,
        directory,
        *flags,
        form="",
        config="",
        address=None,
        stepped=False,
        environment=None,
        expiry_ms=PATIENT[1],
    ):
        """With `stepped`, it has a wall clock of its own."""
        self.address = address or free_udp_address()
        self.sent = 0
        self.sender = rig.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
        self.sender.bind(("127.0.0.1", 0))
        self.config = directory / "config"
        self.config.write_text(config)
        self.step = directory / "step"
        self.again = lambda: Station(
            rig,
            directory,
            *flags,
            form=form,
            config=self.config.read_text(),
            stepped=stepped,
            environment=environment,
        )
        if stepped:
            self.step.write_bytes(self.step.read_bytes() if self.step.exists() else bytes(16))
            environment = {
                "V2XAUTH_CLOCK_STEP": str(self.step),
                "LD_PRELOAD": str(BUILD / "tests/libstepped_clock.so"),
                "ASAN_OPTIONS": "verify_asan_link_order=0",
            }
        files = ["--trust", directory / "trust", "--config", self.config]
        super().__init__(
            rig, ["--udp", self.address + form, *files, "--expiry-ms", expiry_ms, *flags], environment
        )

    def restart(self, how, meanwhile=lambda: None):
        self.process.send_signal(how)
        assert self.process.wait(60) == (0 if how == signal.SIGTERM else -how)
        meanwhile()
        return self.again()

    def step_clock(self, seconds, received_before=0):
        with self.step.open("r+b") as file:
            file.write(struct.pack("qq", seconds, seconds - received_before))

    def judge_all(self, datagrams):
        """How many got each outcome."""
        before = Counter(self.stats()["outcomes"])
        host, port = self.address.split(":")
        for datagram in datagrams:
            self.sender.sendto(datagram, (host, int(port)))
            self.sent += 1
            # The kernel's buffer holds a few hundred.
            if self.sent % 150 == 0:
                self.settled(self.sent)
        return Counter(nonzero(self.settled(self.sent))) - before

    def judge_each(self, datagrams):
        return [self.judge(datagram) for datagram in datagrams]

    def judge(self, datagram, address=None):
        """The outcome whose counter rises."""
        before = Counter(self.stats()["outcomes"])
        host, port = (address or self.address).split(":")
        self.sender.sendto(datagram, (host, int(port)))
        self.sent += 1
        [outcome] = Counter(nonzero(self.settled(self.sent))) - before
        return outcome
