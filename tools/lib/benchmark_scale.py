"""Measures how time and memory grow with the work, at the usual size and at ten times that."""

import shutil
import socket
from collections.abc import Callable
from pathlib import Path

from benchmark_files import Case, start_verify, usage_of
from pcap import read_pcap, write_pcap
from rig import V2XAUTH, Daemon, Rig, free_address, generate, run

# CPU seconds, and peak KiB.
Usage = tuple[float, int]


def verifying(directory: Path, **flags: int | str) -> Usage:
    return usage_of(start_verify(Case("", generate(directory / "scale", **flags), 0)))


def with_trust_files(directory: Path, count: int) -> Usage:
    road = generate(directory / f"files-{count}", count=1)
    for number in range(count):
        run(V2XAUTH, "pki", "root", "--out", directory / f"root-{count}-{number}")
        shutil.move(directory / f"root-{count}-{number}.oer", road / "trust")
    return usage_of(start_verify(Case("", road, 0)))


def serving(directory: Path, clients: int = 1, sources: int = 1) -> Usage:
    """Each source gets 500 messages. The clients' sockets hold them all, so none has to read."""
    road = generate(directory / "scale", count=0)
    with Rig(directory) as rig:
        addresses = [free_address(socket.SOCK_DGRAM) for _ in range(sources)]
        daemon = Daemon(rig, ["--trust", road / "trust", *(f"--udp={address}" for address in addresses)])
        for _ in range(clients):
            daemon.subscribe()
        start = daemon.cpu_seconds()
        for address in addresses:
            run(V2XAUTH, "replay", "--live", road, "--udp", address, "--count", 500, "--rate", 500)
        daemon.settled(500 * sources)
        return daemon.cpu_seconds() - start, daemon.memory_kib("VmHWM")


def compare(label: str, usual: int, measure: Callable[[int], Usage]) -> None:
    (seconds, kib), (more_seconds, more_kib) = measure(usual), measure(10 * usual)
    print(
        f"  {label:<44} {usual:7,} to {10 * usual:9,}: {more_seconds / seconds:4.1f}x the CPU time"
        f" ({seconds:.2f} s), {more_kib / kib:.2f}x the memory ({kib / 1024:.0f} MiB)",
        flush=True,
    )


def measure_large_capture(directory: Path) -> None:
    """Its frames repeat, and `verify` checks the signature of a duplicate too."""
    road = generate(directory / "scale", vehicles=350, count=35_000)
    frames = read_pcap(road / "traffic.pcap")
    for copies in (2, 2 * 10**9 // (road / "traffic.pcap").stat().st_size + 1):
        size = (
            write_pcap(road / "traffic.pcap", (frame for _ in range(copies) for frame in frames))
            .stat()
            .st_size
        )
        _, kib = usage_of(start_verify(Case("", road, 0)), expected_status=1)
        print(f"  A capture of {size / 1e6:,.0f} MB takes {kib / 1024:.0f} MiB", flush=True)


def measure_scale(directory: Path) -> None:
    print("Ten times the work")
    compare("messages", 35_000, lambda n: verifying(directory, vehicles=350, count=n))
    compare("signers, with 100 messages each", 350, lambda n: verifying(directory, vehicles=n, count=100 * n))
    compare(
        "entries of a revocation list",
        100_000,
        lambda n: verifying(directory, scheme="ieee", count=1, made_up_revocations=n),
    )
    compare("files in the trust directory", 200, lambda n: with_trust_files(directory, n))
    compare("clients", 50, lambda n: serving(directory, clients=n))
    compare("sources, with 500 messages each", 6, lambda n: serving(directory, sources=n))
    measure_large_capture(directory)
