"""Measures how time and memory grow with the work, at the usual size and at ten times that."""

import shutil
import socket
from collections.abc import Callable
from pathlib import Path

from benchmarks.files import Case, start_verify, usage_of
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
    """Each source gets 500 messages of ten vehicles, all in the same 5 s. The clients' sockets hold them."""
    road = generate(directory / "scale", vehicles=10 * sources, count=500 * sources)
    with Rig(directory) as rig:
        addresses: set[str] = set()
        while len(addresses) < sources:
            addresses.add(free_address(socket.SOCK_DGRAM))
        inputs = [f"--udp={address}" for address in addresses]
        daemon = Daemon(
            rig, ["--trust", road / "trust", "--clock", "message", "--expiry-ms", 60_000, *inputs]
        )
        for _ in range(clients):
            daemon.subscribe()
        frames = read_pcap(road / "traffic.pcap")
        shares = [write_pcap(rig.new_file("share"), frames[first::sources]) for first in range(sources)]
        start = daemon.cpu_seconds()
        for sender in [
            rig.start(V2XAUTH, "replay", share, "--udp", address)
            for share, address in zip(shares, addresses, strict=True)
        ]:
            sender.wait()
        if daemon.settled(len(frames))["outcomes"]["verified"] != len(frames):
            raise RuntimeError("not every message was verified")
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
