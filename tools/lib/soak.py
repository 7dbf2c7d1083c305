"""Exits 0 if the daemon delivers 99.99% of the genuine messages, nothing hostile and nothing twice.

Forty senders send genuine traffic to one input. A second input gets only forgeries, replays and revoked
messages, so no record may name it. Lists are updated throughout. In the first half of the time, memory must
stay flat. In the second, the disk fills up now and then, and the daemon is killed ten times. The traffic
that a kill interrupts goes to a third input, and is left out of the count.
"""

import argparse
import contextlib
import errno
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

from rig import V2XAUTH, Daemon, Rig, free_address, generate, run, wait_until
from soak_lists import ChangingPki

SENDERS, FORGED_SHARE, LEAST_DELIVERED, MOST_GROWTH = 40, 0.01, 0.9999, 0.02
# A vehicle whose first frame the kernel has dropped is unknown for a second.
OUTCOMES_OF_THE_HONEST = {"verified", "expired", "overload", "unknown_signer"}
SIGNED_DATA = bytes.fromhex("038100400380")
SECONDS_BETWEEN_RELOADS, RELOADS_BETWEEN_FLOODS, FLOOD_FRAMES = 5, 6, 20_000
KILLS, DISK_MIB = 10, 16
# A repeat is looked for among this many messages, which span much more than a freshness window.
MESSAGES_REMEMBERED = 500_000


def signed_packet(reply: bytes) -> bytes:
    """The signed bytes in a reply. Their length comes before them, in two bytes."""
    start = reply.rindex(SIGNED_DATA)
    return reply[start : start + (reply[start - 2] & 0x7F | reply[start - 1] << 7)]


def spoiled(packet: bytes, chance: random.Random) -> bytes:
    """A delivered packet as it was, or with a bit flipped in its payload, certificate or signature."""
    copy = bytearray(packet)
    if chance.random() < 0.8:
        copy[chance.randrange(len(copy))] ^= 1 << chance.randrange(8)
    return bytes(copy)


class Client:
    """Counts the records of each input, across all runs of the daemon."""

    def __init__(self, inputs: dict[str, str]) -> None:
        self.origins = {name: f"udp:{address}".encode() for name, address in inputs.items()}
        self.records: Counter[str] = Counter()
        self.repeats = 0
        self.latest: deque[bytes] = deque(maxlen=1000)
        self.hashes: deque[int] = deque()
        self.seen: set[int] = set()

    def follow(self, daemon: Daemon) -> threading.Thread:
        reader = threading.Thread(target=self.read, args=[daemon.subscribe(True)], daemon=True)
        reader.start()
        return reader

    def read(self, connection: socket.socket) -> None:
        # A kill ends the connection. Any other failure shows in the count of records.
        with contextlib.suppress(OSError):
            while reply := connection.recv(65536):
                self.records.update(name for name, origin in self.origins.items() if origin in reply)
                self.remember(signed_packet(reply))

    def remember(self, packet: bytes) -> None:
        self.repeats += hash(packet) in self.seen
        self.latest.append(packet)
        self.seen.add(hash(packet))
        self.hashes.append(hash(packet))
        if len(self.hashes) > MESSAGES_REMEMBERED:
            self.seen.discard(self.hashes.popleft())


class Soak:
    def __init__(self, rig: Rig, rate: int) -> None:
        self.rig, self.rate, self.chance = rig, rate, random.Random(1)
        self.road = generate(rig.directory / "road", count=0)
        self.lab = ChangingPki(rig, self.road / "trust")
        self.disk = rig.directory / "disk"
        self.disk.mkdir()
        run("mount", "-t", "tmpfs", "-o", f"size={DISK_MIB}m", "tmpfs", self.disk)
        rig.callback(run, "umount", "--lazy", self.disk)
        self.inputs = {name: free_address(socket.SOCK_DGRAM) for name in ("honest", "hostile", "uncounted")}
        self.socket = rig.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
        self.client = Client(self.inputs)
        self.sent: Counter[str] = Counter()
        self.outcomes: dict[str, Counter[str]] = {name: Counter() for name in self.inputs}
        self.reloads = 0
        self.memory: list[int] = []
        self.problems: list[str] = []
        self.start_daemon()

    def expect(self, holds: bool, promise: str) -> None:
        if not holds:
            self.problems.append(promise)

    def start_daemon(self) -> None:
        inputs = [f"--udp={address}" for address in self.inputs.values()]
        self.daemon = Daemon(
            self.rig, [*inputs, "--trust", self.road / "trust", "--state", self.disk / "state"]
        )
        self.reader = self.client.follow(self.daemon)

    def replay(
        self, to: str, count: int, flags: str, output: Path | None = None
    ) -> "subprocess.Popen[bytes]":
        self.sent[to] += count
        flags += f" --udp {self.inputs[to]} --count {count} --pseudonym-seconds 20 --json"
        return self.rig.start(V2XAUTH, "replay", "--live", self.road, *flags.split(), output=output)

    def send(self, to: str, packet: bytes) -> None:
        self.sent[to] += 1
        self.socket.sendto(packet, ("127.0.0.1", int(self.inputs[to].split(":")[1])))

    def flood(self) -> None:
        for packet in self.chance.choices(list(self.client.latest.copy()), k=FLOOD_FRAMES):
            self.send("hostile", spoiled(packet, self.chance))

    def fill_disk(self) -> None:
        try:
            (self.disk / "filler").write_bytes(bytes(DISK_MIB << 20))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise

    def look(self) -> Any:
        stats = self.daemon.stats()
        for counters in (stats, *stats["sources"].values(), *stats["schemes"].values()):
            self.expect(
                counters["received"] == sum(counters["outcomes"].values()) + counters["in_flight"],
                "the counters add up",
            )
        self.memory.append(self.daemon.memory_kib("VmRSS"))
        return stats

    def reload(self) -> None:
        self.expect(self.daemon.reload().returncode == 0, "every reload is applied")
        self.reloads += 1

    def disturb(self) -> None:
        """Reloads, and now and then updates the lists and floods."""
        if self.reloads % RELOADS_BETWEEN_FLOODS > 0:
            return self.reload()
        self.lab.replace_authority()
        self.reload()
        self.send("honest", self.lab.message(is_revoked=False))
        self.send("hostile", self.lab.message(is_revoked=True))
        return self.flood()

    def carry_traffic(self, seconds: int) -> None:
        report = self.rig.new_file("replay")
        count = seconds * self.rate
        sender = self.replay("honest", count, f"--vehicles {self.rate // 10} --senders {SENDERS}", report)
        forger = self.replay(
            "hostile", round(FORGED_SHARE * count), f"--forged 1 --seed 2 --rate {FORGED_SHARE * self.rate}"
        )
        while sender.poll() is None:
            time.sleep(SECONDS_BETWEEN_RELOADS)
            self.disturb()
            self.look()
        forger.wait(60)
        self.expect(
            json.loads(report.read_text())["seconds"] < 1.01 * seconds + 1, "the sender keeps its rate"
        )
        wait_until(lambda: self.look()["in_flight"] == 0, "the last frames")
        for name, address in self.inputs.items():
            source = self.look()["sources"][f"udp:{address}"]
            self.outcomes[name].update(source["outcomes"], kernel_drops=source["kernel_drops"])
        print(f"  {self.sent['honest']:11,} messages, {self.memory[-1] / 1024:.1f} MiB", flush=True)

    def kill_and_restart(self) -> None:
        """The kill comes in the midst of traffic, which is replayed while it is still fresh."""
        interrupted = self.replay("uncounted", 2 * self.rate, f"--vehicles {self.rate // 10}")
        time.sleep(1 + self.chance.random() / 2)
        self.daemon.process.kill()
        self.daemon.process.wait()
        self.reader.join()
        self.start_daemon()
        self.flood()
        interrupted.wait(60)

    def run(self, seconds: int) -> None:
        self.carry_traffic(seconds // 2)
        # The stores fill in the first half of this.
        early, late = max(self.memory[: len(self.memory) // 2 + 1]), max(self.memory)
        self.expect(late <= (1 + MOST_GROWTH) * early, "memory stays flat")
        print(f"  At most {early / 1024:.1f} MiB in the first quarter, and {late / 1024:.1f} in the second")
        for kill in range(KILLS):
            # A daemon is killed on a full disk, and the next one starts on it. The disk then stays full for
            # that run, and is freed before its kill.
            if kill % 3 == 1:
                self.fill_disk()
            else:
                (self.disk / "filler").unlink(missing_ok=True)
            self.kill_and_restart()
            self.carry_traffic(seconds // 2 // KILLS)

    def conclude(self) -> None:
        honest, hostile = (+self.outcomes[name] for name in ("honest", "hostile"))
        delivered = self.client.records["honest"] / self.sent["honest"]
        self.expect(honest.total() == self.sent["honest"], "every genuine frame is counted")
        self.expect(self.client.records["hostile"] + hostile["verified"] == 0, "nothing hostile is delivered")
        self.expect(self.client.repeats == 0, "nothing is delivered twice")
        self.expect({"bad_signature", "duplicate", "revoked"} <= set(hostile), "every attack meets its check")
        self.expect(set(honest) <= {*OUTCOMES_OF_THE_HONEST, "kernel_drops"}, "nothing genuine is called bad")
        self.expect(delivered >= LEAST_DELIVERED, f"{LEAST_DELIVERED:.2%} of the genuine are delivered")
        print(f"{self.reloads} reloads, {self.lab.updates} updates of the lists, {KILLS} kills")
        print(f"{self.sent['honest']:,} genuine: {dict(honest)}")
        print(f"{self.sent['hostile']:,} hostile: {dict(hostile)}")
        print(f"The client got {delivered:.4%} of the genuine.")
        print(f"Memory peaked at {max(self.memory) / 1024:.0f} MiB.")


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/soak", description=__doc__)
    parser.add_argument("--seconds", type=int, default=3600, help="default: 3600")
    parser.add_argument("--rate", type=int, default=3500, help="messages a second (default: 3500)")
    options = parser.parse_args()
    if options.seconds < 2 * KILLS or options.rate < 10 or options.rate % 10 != 0:
        parser.error(f"it takes at least {2 * KILLS} seconds, and a rate that is a multiple of 10")
    with tempfile.TemporaryDirectory(prefix="v2xauth-") as directory, Rig(Path(directory)) as rig:
        soak = Soak(rig, options.rate)
        soak.run(options.seconds)
        soak.conclude()
    for problem in dict.fromkeys(soak.problems):
        print(f"FAILED: it does not hold that {problem}", file=sys.stderr)
    return 1 if soak.problems else 0


if __name__ == "__main__":
    sys.exit(main())
