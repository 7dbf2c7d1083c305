"""Measures the whole `v2xauth verify` process, in CPU time, beside OpenSSL."""

import os
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path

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
    process = subprocess.Popen([str(part) for part in command], stdout=subprocess.DEVNULL)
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
    """Each round runs the same traffic with and without the list, less the time of a run on no frames."""
    entries = 100_000
    road = generate(
        directory / "crl",
        scheme="ieee",
        vehicles=VEHICLES,
        count=1000 * VEHICLES,
        made_up_revocations=entries,
    )
    empty = directory / "empty"
    empty.mkdir()
    (empty / "traffic.pcap").write_bytes((road / "traffic.pcap").read_bytes()[:24])
    (empty / "trust").symlink_to(road / "trust")

    def start_up_and_traffic() -> tuple[float, float]:
        start_up = run_verify(Case("start-up", empty, 0))[0]
        return start_up, run_verify(Case("traffic", road, 0))[0] - start_up

    loads, costs = [], []
    listed, aside = road / "trust/revoked.crl", road / "revoked.crl"
    for _ in range(3 * rounds):
        with_list = start_up_and_traffic()
        listed.rename(aside)
        without = start_up_and_traffic()
        aside.rename(listed)
        loads.append(with_list[0] - without[0])
        costs.append(1 - without[1] / with_list[1])
    print(
        f"A CRL of {entries:,} linkage entries loads in {statistics.median(loads):.2f} CPU seconds, and costs"
        f" {statistics.median(costs):.1%} of throughput ({min(costs):.1%} to {max(costs):.1%})"
    )
