"""Exits 0 if memory stays flat, the genuine is delivered and nothing else, and the counters add up.

Honest traffic goes to one input. The other gets only forgeries and replays, so no record may name it.
"""

import argparse
import contextlib
import json
import random
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, deque
from pathlib import Path
from typing import Any

from rig import V2XAUTH, Daemon, Rig, free_address, generate, wait_until

FORGED_SHARE = 0.01
LEAST_VERIFIED = 0.999
# A vehicle whose first frame the kernel has dropped is unknown for a second.
OUTCOMES_OF_THE_HONEST = {"verified", "expired", "overload", "unknown_signer"}
SIGNED_DATA = bytes.fromhex("038100400380")
SECONDS_BETWEEN_FLOODS, FLOOD_FRAMES, SECONDS_BETWEEN_RELOADS = 30, 20_000, 5
MOST_GROWTH = 0.02


class Client(threading.Thread):
    def __init__(self, daemon: Daemon, hostile_input: str) -> None:
        super().__init__(daemon=True)
        self.connection = daemon.subscribe(with_signed_bytes=True)
        self.hostile_origin = f"udp:{hostile_input}".encode()
        self.records = self.forgeries = 0
        self.latest: deque[bytes] = deque(maxlen=1000)

    def run(self) -> None:
        # The rig closes the socket at the end. An earlier failure shows in the count of records.
        with contextlib.suppress(OSError):
            while reply := self.connection.recv(65536):
                if SIGNED_DATA in reply:
                    self.records += 1
                    self.forgeries += self.hostile_origin in reply
                    self.latest.append(reply)


def spoiled(reply: bytes, chance: random.Random) -> bytes:
    """A delivered packet as it was, or with a bit flipped in its payload, certificate or signature."""
    start = reply.rindex(SIGNED_DATA)
    length = reply[start - 2] & 0x7F | reply[start - 1] << 7
    packet = bytearray(reply[start : start + length])
    if chance.random() < 0.8:
        packet[chance.randrange(length)] ^= 1 << chance.randrange(8)
    return bytes(packet)


class Soak:
    def __init__(self, rig: Rig, seconds: int, rate: int) -> None:
        self.rig, self.seconds, self.count = rig, seconds, seconds * rate
        self.road = generate(rig.directory / "road", count=0)
        self.honest, self.hostile = free_address(socket.SOCK_DGRAM), free_address(socket.SOCK_DGRAM)
        self.daemon = Daemon(
            rig, ["--udp", self.honest, "--udp", self.hostile, "--trust", self.road / "trust"]
        )
        self.client = Client(self.daemon, self.hostile)
        self.client.start()
        self.report = rig.new_file("replay")
        self.forged = round(FORGED_SHARE * self.count)
        self.sender = self.send(self.honest, self.count, f"--vehicles {rate // 10}", self.report)
        self.forger = self.send(
            self.hostile, self.forged, f"--forged 1 --seed 2 --rate {FORGED_SHARE * rate}"
        )
        self.flooded = self.reloads = 0
        self.memory: list[int] = []
        self.problems: list[str] = []

    def send(self, to: str, count: int, flags: str, report: Path | None = None) -> "subprocess.Popen[bytes]":
        flags += f" --udp {to} --count {count} --pseudonym-seconds 60 --json"
        return self.rig.start(V2XAUTH, "replay", "--live", self.road, *flags.split(), output=report)

    def flood(self, chance: random.Random) -> None:
        replies = list(self.client.latest.copy())
        host, port = self.hostile.split(":")
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as flooder:
            for reply in chance.choices(replies, k=FLOOD_FRAMES):
                flooder.sendto(spoiled(reply, chance), (host, int(port)))
        self.flooded += FLOOD_FRAMES

    def expect(self, holds: bool, promise: str) -> None:
        if not holds:
            self.problems.append(promise)

    def look(self) -> Any:
        stats = self.daemon.stats()
        for counters in (stats, *stats["sources"].values(), *stats["schemes"].values()):
            self.expect(
                counters["received"] == sum(counters["outcomes"].values()) + counters["in_flight"],
                "the counters add up",
            )
        self.memory.append(self.daemon.memory_kib("VmRSS"))
        return stats

    def run(self) -> None:
        chance = random.Random(1)
        while self.sender.poll() is None:
            time.sleep(SECONDS_BETWEEN_RELOADS)
            self.expect(self.daemon.reload().returncode == 0, "every reload is applied")
            self.reloads += 1
            stats = self.look()
            if self.reloads * SECONDS_BETWEEN_RELOADS % SECONDS_BETWEEN_FLOODS == 0:
                print(f"  {stats['received']:11,} frames, {self.memory[-1] / 1024:.1f} MiB", flush=True)
                self.flood(chance)

    def conclude(self) -> None:
        sent = json.loads(self.report.read_text())
        self.forger.wait(60)
        total = self.count + self.forged + self.flooded
        self.daemon.settled(total)
        stats = self.look()
        honest, hostile = (stats["sources"][f"udp:{address}"] for address in (self.honest, self.hostile))
        verified, missed = stats["outcomes"]["verified"], stats["clients"]["missed"]
        wait_until(lambda: self.client.records >= verified - missed, "the client")
        # The stores fill in the first half.
        half, end = max(self.memory[: len(self.memory) // 2 + 1]), max(self.memory)

        self.expect(sent["seconds"] < 1.01 * self.seconds + 1, "this machine can send at that rate")
        self.expect(stats["received"] + stats["kernel_drops"] == total, "every frame is counted")
        self.expect(self.client.records == verified - missed, "the client gets what is verified")
        self.expect(
            self.client.forgeries + hostile["outcomes"]["verified"] == 0, "nothing hostile is delivered"
        )
        self.expect(hostile["outcomes"]["bad_signature"] > 0, "forgeries get as far as the arithmetic")
        self.expect(
            set(+Counter(honest["outcomes"])) <= OUTCOMES_OF_THE_HONEST, "nothing genuine is called bad"
        )
        self.expect(
            verified >= LEAST_VERIFIED * self.count, f"{LEAST_VERIFIED:.1%} of the genuine is verified"
        )
        self.expect(end <= (1 + MOST_GROWTH) * half, "memory stays flat")
        print(
            f"{self.count:,} messages in {sent['seconds']:.0f} s,",
            f"{self.forged + self.flooded:,} hostile frames, {self.reloads} reloads",
        )
        for name, source in (("honest", honest), ("hostile", hostile)):
            print(f"{name}: {dict(+Counter(source['outcomes']))}, and {source['kernel_drops']} kernel drops")
        print(
            f"{verified / self.count:.3%} of the genuine were verified,",
            f"and the client missed {missed}",
        )
        print(
            f"p99 {1000 * stats['latency_seconds']['p99']:.1f} ms;",
            f"{half / 1024:.1f} MiB at half time, {end / 1024:.1f} at most",
        )


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/soak", description=__doc__)
    parser.add_argument("--seconds", type=int, default=1200, help="default: 1200")
    parser.add_argument("--rate", type=int, default=20_000, help="messages a second (default: 20000)")
    options = parser.parse_args()
    if options.seconds < 1 or options.rate < 10 or options.rate % 10 != 0:
        parser.error("it takes at least 1 second, and a rate that is a multiple of 10")
    with tempfile.TemporaryDirectory(prefix="v2xauth-") as directory, Rig(Path(directory)) as rig:
        soak = Soak(rig, options.seconds, options.rate)
        soak.run()
        soak.conclude()
    for problem in dict.fromkeys(soak.problems):
        print(f"FAILED: it does not hold that {problem}", file=sys.stderr)
    return 1 if soak.problems else 0


if __name__ == "__main__":
    sys.exit(main())
