"""Measures the whole `v2xauth verify` process, in CPU time, beside OpenSSL."""

import os
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path

from pcap import read_pcap, write_pcap
from rig import ROOT, V2XAUTH, Argument, generate, run

VEHICLES = 350
# Shorter than the time between two messages of a vehicle.
ONE_SHOT_SECONDS = 0.01


@dataclass
class Case:
    label: str
    road: Path
    messages: int
    flags: tuple[Argument, ...] = ("--summary",)


def openssl_verifications_per_second() -> float:
    """`openssl speed` divides by CPU time."""
    lines = run("openssl", "speed", "-mr", "-seconds", 1, "ecdsap256").stdout.splitlines()
    return float(next(line for line in lines if line.startswith("+F")).split(":")[4])


def run_verify(case: Case) -> tuple[float, int]:
    """CPU seconds of all threads, user and system, and the peak resident memory in KiB."""
    command = [V2XAUTH, "verify", case.road / "traffic.pcap", "--trust", case.road / "trust", *case.flags]
    process = subprocess.Popen(
        [str(part) for part in command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise RuntimeError(f"{case.label}: not every frame was verified")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss


def measure(case: Case, rounds: int) -> None:
    peer = [openssl_verifications_per_second()]
    rates, ratios, peak_kib = [], [], 0
    for _ in range(rounds):
        seconds, kib = run_verify(case)
        peer.append(openssl_verifications_per_second())
        rates.append(case.messages / seconds)
        ratios.append(rates[-1] / statistics.mean(peer[-2:]))
        peak_kib = max(peak_kib, kib)
    print(
        f"  {case.label:<44} {statistics.median(rates):7.0f} messages per CPU second,"
        f" {statistics.median(ratios):4.1f}x OpenSSL ({min(ratios):.1f} to {max(ratios):.1f}),"
        f" {peak_kib / 1024:.0f} MiB",
        flush=True,
    )


def measure_verify(directory: Path, rounds: int) -> None:
    def road(label: str, vehicles: int, each: int, **flags: Argument) -> Case:
        place = generate(directory / "file", vehicles=vehicles, count=vehicles * each, **flags)
        return Case(label, place, vehicles * each)

    print("v2xauth verify, between runs of `openssl speed ecdsap256`")
    usual = road("350 vehicles x 1,000", VEHICLES, 1000)
    small_pages = directory / "small-pages.toml"
    small_pages.write_text("memory.huge_pages = false")
    variants: list[tuple[str, tuple[Argument, ...]]] = [
        (usual.label, usual.flags),
        ("  with --json", ("--json",)),
        ("  without huge pages", ("--summary", "--config", small_pages)),
        ("  with small-box.toml", ("--summary", "--config", ROOT / "config/small-box.toml")),
    ]
    for label, flags in variants:
        measure(Case(label, usual.road, usual.messages, flags), rounds)
    measure(road("3,500 vehicles x 300", 10 * VEHICLES, 300), rounds)
    measure(
        road("a new certificate in every message", VEHICLES, 200, pseudonym_seconds=ONE_SHOT_SECONDS), rounds
    )


def measure_revocation(directory: Path, rounds: int) -> None:
    """Each round runs the same traffic with and without the list, less the time of a run on one frame.

    That frame has the list indexed. Noise only ever adds time, so the quickest run of each kind counts.
    """
    entries = 100_000
    road = generate(
        directory / "crl",
        scheme="ieee",
        vehicles=VEHICLES,
        count=1000 * VEHICLES,
        made_up_revocations=entries,
    )
    first = directory / "first"
    first.mkdir()
    write_pcap(first / "traffic.pcap", read_pcap(road / "traffic.pcap")[:1])
    (first / "trust").symlink_to(road / "trust")

    listed, aside = road / "trust/revoked.crl", road / "revoked.crl"
    times = []
    for _ in range(4 * rounds):
        with_list = [run_verify(Case("with the list", place, 0))[0] for place in (first, road)]
        listed.rename(aside)
        times.append(with_list + [run_verify(Case("without it", place, 0))[0] for place in (first, road)])
        aside.rename(listed)
    start_with, whole_with, start_without, whole_without = map(min, zip(*times, strict=True))
    print(
        f"A CRL of {entries:,} linkage entries loads in {start_with - start_without:.2f} s, and costs"
        f" {1 - (whole_without - start_without) / (whole_with - start_with):.1%} of throughput"
    )
