"""Measures what many senders and the journal cost."""

import socket
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.engine import road_of
from rig import V2XAUTH, Daemon, Rig, free_address

# The number of senders, and the configuration.
SET_UPS = {
    "one sender": (1, ""),
    "1,000 senders": (1000, ""),
    "no journal": (1, "journal.enabled = false"),
}


def start(rig: Rig, road: Path, config: str, *flags: str) -> tuple[Daemon, str]:
    address, file = free_address(socket.SOCK_DGRAM), rig.new_file("config")
    file.write_text(config)
    return Daemon(
        rig,
        ["--udp", address, "--trust", road / "trust", "--config", file, *flags],
        name=f"{file.name}.socket",
    ), address


def costs_side_by_side(road: Path, rate: int, order: list[str]) -> dict[str, float]:
    """CPU time for each verified message. The daemons run at the same time, to meet the same noise."""
    with tempfile.TemporaryDirectory(prefix="v2xauth-") as directory, Rig(Path(directory)) as rig:
        daemons = {name: start(rig, road, SET_UPS[name][1], "--clock", "message") for name in order}
        before = {name: daemon.exact_cpu_seconds() for name, (daemon, _) in daemons.items()}
        replay = (V2XAUTH, "replay", road / "traffic.pcap", "--rate", rate)
        senders = [
            rig.start(*replay, "--udp", daemons[name][1], "--senders", SET_UPS[name][0]) for name in order
        ]
        for sender in senders:
            sender.wait()
        time.sleep(0.2)
        spent = {name: daemon.exact_cpu_seconds() - before[name] for name, (daemon, _) in daemons.items()}
        return {
            name: spent[name] / daemon.stats()["outcomes"]["verified"]
            for name, (daemon, _) in daemons.items()
        }


def measure_costs(directory: Path, rounds: int, seconds: int) -> None:
    rate = 15_000
    road, names = road_of(directory, rate * seconds), list(SET_UPS)
    runs = [costs_side_by_side(road, rate, names[n % 3 :] + names[: n % 3]) for n in range(rounds)]
    print(f"CPU time for each message, at {rate} a second:")
    for what, name, base in (
        ("1,000 senders", "1,000 senders", "one sender"),
        ("The journal", "one sender", "no journal"),
    ):
        ratios = [run[name] / run[base] for run in runs]
        print(
            f"  {what}: {statistics.median(ratios):.3f} times ({min(ratios):.3f} to {max(ratios):.3f})",
            flush=True,
        )


def measure_writes(directory: Path, seconds: int) -> None:
    """The first minute is left out, since it makes the file and the hour's reasons."""
    road = road_of(directory, 0)
    with tempfile.TemporaryDirectory(prefix="v2xauth-") as name, Rig(Path(name)) as rig:
        daemon, address = start(rig, road, "")
        rig.start(V2XAUTH, "replay", "--live", road, "--udp", address, "--corridor", 70 + seconds)

        def written() -> int:
            """By the journal's thread, which writes far more than any other but the main one."""
            threads = Path(f"/proc/{daemon.process.pid}/task").iterdir()
            others = [thread for thread in threads if thread.name != str(daemon.process.pid)]
            counts = [int((thread / "io").read_text().split("wchar:")[1].split()[0]) for thread in others]
            return max(counts)

        time.sleep(60)
        before = written()
        time.sleep(seconds)
        print(
            f"The journal of 40 units writes {(written() - before) / seconds * 86400 / 1e6:.0f} MB a day",
            flush=True,
        )


def measure_units(directory: Path, rounds: int, seconds: int) -> None:
    measure_costs(directory, rounds, seconds)
    measure_writes(directory, 540)
