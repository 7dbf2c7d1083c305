"""Measures what the daemon costs and withstands by UDP, with its sender and clients on the same cores."""

import json
import os
import select
import socket
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from benchmarks.files import openssl_verifications_per_second
from floods import made_up_chains
from rig import V2XAUTH, Argument, Daemon, Rig, compile_protocol, free_address, generate, wait_until
from stalls import watching_for_stalls

ROAD_RATE = 3500
NO_PSEUDONYM_CHANGES = 86400
SUBSCRIBE, GET_STATISTICS = bytes.fromhex("0801 1200"), bytes.fromhex("0801 1a00")


class Junction:
    """A daemon that has just started, with `v2xauth listen` as its client."""

    def __init__(self, rig: Rig, road: Path) -> None:
        self.rig, self.road = rig, road
        self.address = free_address(socket.SOCK_DGRAM)
        self.daemon = Daemon(rig, ["--udp", self.address, "--trust", road / "trust", "--clock", "message"])
        self.output = rig.new_file("listen")
        rig.start(V2XAUTH, "listen", "--socket", self.daemon.socket, output=self.output)
        self.wait_for_clients("subscribed", 1)

    def wait_for_clients(self, kind: str, count: int) -> None:
        wait_until(lambda: self.daemon.stats()["clients"][kind] >= count, "the clients")

    def helper(self, *arguments: Argument) -> None:
        self.rig.start(sys.executable, "-B", "-m", __name__, *arguments)

    def play(self, rate: int) -> dict[str, Any]:
        """Sends the whole road. Returns the statistics, what was sent, what the client got, and the cost."""
        before = self.daemon.exact_cpu_seconds()
        with watching_for_stalls() as longest_stall:
            replay = ("replay", self.road / "traffic.pcap", "--udp", self.address, "--rate", rate, "--json")
            sent = json.loads(self.rig.run(V2XAUTH, *replay).stdout)
        time.sleep(0.3)
        cost = (self.daemon.exact_cpu_seconds() - before) / sent["transmitted"]
        got = self.output.read_bytes().count(b"\n") / sent["transmitted"]
        stats = self.daemon.stats()
        verified = stats["outcomes"]["verified"] / sent["transmitted"]
        print(
            f"    {verified:.2%} verified and {got:.2%} printed"
            f" of {sent['transmitted']} in {sent['seconds']:.1f} s;"
            f" p99 {1e3 * stats['latency_seconds']['p99']:.1f} ms; {1e6 * cost:.1f} us of CPU time each;"
            f" {self.daemon.memory_kib('VmHWM') >> 10} MiB;"
            f" longest stall of a core {1e3 * longest_stall():.0f} ms",
            flush=True,
        )
        return {**stats, "cost": cost}


@contextmanager
def junction_for(road: Path) -> Iterator[Junction]:
    with tempfile.TemporaryDirectory(prefix="v2xauth-") as directory, Rig(Path(directory)) as rig:
        yield Junction(rig, road)


def road_of(directory: Path, count: int, vehicles: int = 350, **flags: Argument) -> Path:
    flags = {"pseudonym_seconds": NO_PSEUDONYM_CHANGES, **flags}
    return generate(directory / "engine", vehicles=vehicles, count=count, **flags)


def measure_cost(directory: Path, rounds: int, seconds: int) -> None:
    for rate, length in ((ROAD_RATE, seconds), (80_000, 5)):
        print(f"  {rate} a second, from a cold start")
        road = road_of(directory, rate * length)
        peer, ratios = [openssl_verifications_per_second()], []
        for _ in range(rounds):
            with junction_for(road) as junction:
                cost = junction.play(rate)["cost"]
            peer.append(openssl_verifications_per_second())
            ratios.append(cost * statistics.mean(peer[-2:]))
        print(
            f"    {statistics.median(ratios):.3f} OpenSSL checks each"
            f" ({min(ratios):.3f} to {max(ratios):.3f})"
        )


def measure_cold_start(directory: Path, rounds: int, _seconds: int) -> None:
    for label, rate, length, vehicles, scheme in (
        ("100,000 a second", 100_000, 4, 350, "etsi"),
        ("3,500 vehicles with implicit certificates", 35_000, 2, 3500, "ieee"),
    ):
        print(f"  {label}, from a cold start")
        road = road_of(directory, rate * length, vehicles, scheme=scheme)
        for _ in range(rounds):
            with junction_for(road) as junction:
                junction.play(rate)


def measure_clients(directory: Path, _rounds: int, seconds: int) -> None:
    road = road_of(directory, ROAD_RATE * seconds)
    for kind, count in (("stuck", 500), ("polling", 500), ("reading", 200), ("timing", 1)):
        print(f"  {ROAD_RATE} a second, beside {count} {kind} clients")
        with junction_for(road) as junction:
            junction.helper(kind, junction.daemon.socket, count, seconds + 2, directory)
            junction.wait_for_clients("connected" if kind == "polling" else "subscribed", count + 1)
            junction.play(ROAD_RATE)
            if kind == "timing":
                wait_until((directory / "latency").exists, "the timing client")
                print((directory / "latency").read_text())


def measure_floods(directory: Path, _rounds: int, seconds: int) -> None:
    """A new pseudonym each second makes a tenth of the messages the first of a new vehicle."""
    road = road_of(directory, ROAD_RATE * seconds, pseudonym_seconds=1)
    for label, rate, corners in (
        ("six made-up certificates", 6000, 0),
        ("4 kB chains with polygons", 15_000, 64),
    ):
        print(f"  {ROAD_RATE} a second, and {rate} a second with {label} from another address")
        flood = directory / "flood"
        frames = made_up_chains(directory / f"forger-{corners}", road, corners, 30_000)
        flood.write_bytes(b"".join(frames))
        with junction_for(road) as junction:
            junction.helper("flooding", junction.address, rate, seconds + 2, flood, len(frames[0]))
            wait_until(lambda: junction.daemon.stats()["received"] > 0, "the flood")
            stats = junction.play(ROAD_RATE)
            print(
                f"    {json.dumps({name: n for name, n in stats['outcomes'].items() if n})};"
                f" {len(frames[0])} bytes"
            )


def measure_engine(directory: Path, rounds: int, seconds: int) -> None:
    print(f"v2xauthd by UDP, on {len(os.sched_getaffinity(0))} cores with its sender and `v2xauth listen`")
    for measure in (measure_cost, measure_cold_start, measure_clients, measure_floods):
        measure(directory, rounds, seconds)


def send_flood(address: str, rate: int, seconds: int, frames: bytes, size: int) -> None:
    host, port = address.split(":")
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.2", 0))
        udp.connect((host, int(port)))
        start = time.monotonic()
        for number in range(rate * seconds):
            if number % 16 == 0:
                time.sleep(max(0, start + number / rate - time.monotonic()))
            place = number * size % len(frames)
            udp.send(frames[place : place + size])


def be_clients(kind: str, path: str, count: int, seconds: int, directory: Path) -> None:
    """Clients of the first release, which get a packet for each record."""
    clients, ready = {}, select.epoll()
    request = GET_STATISTICS if kind == "polling" else SUBSCRIBE
    for _ in range(count):
        client = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        client.connect(path)
        client.send(request)
        client.setblocking(False)
        clients[client.fileno()] = client
        if kind != "stuck":
            ready.register(client, select.EPOLLIN)

    arrivals, end = [], time.monotonic() + seconds
    while time.monotonic() < end:
        for descriptor, _ in ready.poll(0.1):
            with suppress(BlockingIOError):
                for _ in range(64):
                    packet = clients[descriptor].recv(65536)
                    if kind == "timing":
                        arrivals.append((time.time_ns() // 1000, packet))
                    if kind == "polling":
                        clients[descriptor].send(request)
    if kind == "timing":
        parse = compile_protocol(directory).Reply.FromString
        waits = sorted(now - parse(packet).record.reception_time for now, packet in arrivals[1:])
        (directory / "draft").write_text(
            f"    in that client, p99 {waits[99 * len(waits) // 100] / 1e3:.1f} ms"
        )
        (directory / "draft").rename(directory / "latency")


def run_helper(kind: str, target: str, arguments: Sequence[str]) -> None:
    number, seconds, path = int(arguments[0]), int(arguments[1]), Path(arguments[2])
    if kind == "flooding":
        send_flood(target, number, seconds, path.read_bytes(), int(arguments[3]))
    else:
        be_clients(kind, target, number, seconds, path)


if __name__ == "__main__":
    run_helper(sys.argv[1], sys.argv[2], sys.argv[3:])
