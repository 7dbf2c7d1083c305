"""Measures the whole `v2xauth verify` process, in CPU time, beside OpenSSL."""

import os
import pickle
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from pcap import read_pcap, write_pcap
from rig import BUILD, ROOT, V2XAUTH, Argument, generate, run

VEHICLES = 350
# Shorter than the time between two messages of a vehicle.
ONE_SHOT_SECONDS = 0.01
ON_ONE_CORE = ("taskset", "--cpu-list", max(os.sched_getaffinity(0)))

# The frames come from a pickle, as if the program had them already. Loading that is counted too.
PYTHON_RUN = """
import pickle, sys, v2xauth
road, method = sys.argv[1:]
verifier = v2xauth.Verifier(trust=f"{road}/trust")
if method == "verify_file":
    records = verifier.verify_file(f"{road}/traffic.pcap")
else:
    with open(f"{road}/frames.pickle", "rb") as file:
        times, frames = pickle.load(file)
    if method == "verify_many":
        records = verifier.verify_many(frames, times=times)
    else:
        records = [verifier.verify(frame, time=time) for time, frame in zip(times, frames)]
sys.exit(not all(record.outcome == "verified" for record in records))
"""


@dataclass
class Case:
    label: str
    road: Path
    messages: int
    flags: tuple[Argument, ...] = ("--summary",)
    prefix: tuple[Argument, ...] = ON_ONE_CORE


def openssl_verifications_per_second(curve: int = 256) -> float:
    """`openssl speed` divides by CPU time."""
    lines = run(*ON_ONE_CORE, "openssl", "speed", "-mr", "-seconds", 1, f"ecdsap{curve}").stdout.splitlines()
    return float(next(line for line in lines if line.startswith("+F")).split(":")[4])


def start_verify(case: Case) -> "subprocess.Popen[bytes]":
    command = [V2XAUTH, "verify", case.road / "traffic.pcap", "--trust", case.road / "trust", *case.flags]
    return subprocess.Popen(
        [str(part) for part in (*case.prefix, *command)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


def usage_of(process: "subprocess.Popen[bytes]", expected_status: int = 0) -> tuple[float, int]:
    """CPU seconds of all threads, user and system, and the peak resident memory in KiB."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != expected_status:
        raise RuntimeError(f"{process.args!r} exited with {process.returncode}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss


def measure(case: Case, rounds: int) -> None:
    peer = [openssl_verifications_per_second()]
    rates, ratios, peak_kib = [], [], 0
    for _ in range(rounds):
        seconds, kib = usage_of(start_verify(case))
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


def measure_scaling(case: Case, rounds: int) -> None:
    def elapsed(prefix: tuple[Argument, ...]) -> float:
        start = time.monotonic()
        usage_of(start_verify(Case("", case.road, case.messages, case.flags, prefix)))
        return time.monotonic() - start

    gains = [elapsed(ON_ONE_CORE) / elapsed(()) for _ in range(rounds)]
    print(
        f"    by the wall clock, {statistics.median(gains):.2f} times as fast as on one"
        f" ({min(gains):.2f} to {max(gains):.2f})"
    )


def measure_verify(directory: Path, rounds: int) -> None:
    def road(label: str, vehicles: int, each: int, **flags: Argument) -> Case:
        place = generate(directory / "file", vehicles=vehicles, count=vehicles * each, **flags)
        return Case(label, place, vehicles * each)

    print("v2xauth verify on one core, between runs of `openssl speed ecdsap256`")
    usual = road("350 vehicles x 1,000", VEHICLES, 1000)
    variants: list[tuple[str, tuple[Argument, ...]]] = [
        (usual.label, usual.flags),
        ("  with --json", ("--json",)),
        ("  with small-box.toml", ("--summary", "--config", ROOT / "config/small-box.toml")),
    ]
    for label, flags in variants:
        measure(Case(label, usual.road, usual.messages, flags), rounds)
    measure(Case("  on all cores", usual.road, usual.messages, prefix=()), rounds)
    measure_scaling(usual, rounds)
    measure(road("3,500 vehicles x 300", 10 * VEHICLES, 300), rounds)
    for scheme, kind in (("etsi", "explicit"), ("ieee", "implicit")):
        label = f"a new {kind} certificate in every message"
        measure(road(label, VEHICLES, 200, scheme=scheme, pseudonym_seconds=ONE_SHOT_SECONDS), rounds)
    measure(road("50 vehicles x 1,000 on brainpoolP256r1", 50, 1000, curve="brainpoolP256r1"), rounds)


def measure_python(directory: Path, rounds: int) -> None:
    """Whole processes, from the interpreter's start to its end, between runs of `v2xauth verify --json`."""
    if not (BUILD / "python/v2xauth").is_dir():
        print("This build has no Python package to measure; install python3-dev")
        return
    messages = 600 * VEHICLES
    road = generate(directory / "python", vehicles=VEHICLES, count=messages)
    captured = read_pcap(road / "traffic.pcap")
    times, frames = [moment / 1e6 for moment, _ in captured], [frame for _, frame in captured]
    (road / "frames.pickle").write_bytes(pickle.dumps((times, frames)))
    peer = Case("", road, messages, ("--json", "--backend", "cpu"))
    # The build makes the package for the distribution's Python.
    python = shutil.which("python3", path="/usr/bin") or sys.executable
    environment = {**os.environ, "PYTHONPATH": str(BUILD / "python"), "PYTHONDONTWRITEBYTECODE": "1"}

    print("The Python package on one core, 350 vehicles x 600, between runs of `v2xauth verify --json`")
    for method in ("verify_many", "verify_file", "verify"):
        command = [str(part) for part in (*ON_ONE_CORE, python, "-c", PYTHON_RUN, road, method)]
        peer_seconds = [usage_of(start_verify(peer))[0]]
        rates, ratios = [], []
        for _ in range(rounds):
            seconds, _ = usage_of(subprocess.Popen(command, env=environment))
            peer_seconds.append(usage_of(start_verify(peer))[0])
            rates.append(messages / seconds)
            ratios.append(statistics.mean(peer_seconds[-2:]) / seconds)
        print(
            f"  {method:<44} {statistics.median(rates):7.0f} messages per CPU second,"
            f" {statistics.median(ratios):.2f}x the command ({min(ratios):.2f} to {max(ratios):.2f})",
            flush=True,
        )


def measure_revocation(directory: Path, rounds: int) -> None:
    """The same traffic runs with and without the list at once, on one core, so both meet the same noise.

    A run on one frame, which has the list indexed, gives the time of start-up.
    """
    entries = 100_000
    road = generate(
        directory / "crl",
        scheme="ieee",
        vehicles=VEHICLES,
        count=1000 * VEHICLES,
        made_up_revocations=entries,
    )
    first_frame = write_pcap(directory / "first.pcap", read_pcap(road / "traffic.pcap")[:1])
    unlisted = shutil.copytree(road / "trust", directory / "unlisted", ignore=shutil.ignore_patterns("*.crl"))

    def pair_for(capture: Path) -> list[Case]:
        cases = []
        for trust in (road / "trust", unlisted):
            place = Path(tempfile.mkdtemp(dir=directory))
            (place / "traffic.pcap").symlink_to(capture)
            (place / "trust").symlink_to(trust)
            cases.append(Case("", place, 0))
        return cases

    def seconds_of(cases: list[Case]) -> list[float]:
        processes = [start_verify(case) for case in cases]
        return [usage_of(process)[0] for process in processes]

    starts, wholes = pair_for(first_frame), pair_for(road / "traffic.pcap")
    loads, costs = [], []
    for _ in range(3 * rounds):
        start_with, start_without = seconds_of(starts)
        whole_with, whole_without = seconds_of(wholes)
        loads.append(start_with - start_without)
        costs.append(1 - (whole_without - start_without) / (whole_with - start_with))
    print(
        f"A CRL of {entries:,} linkage entries loads in {statistics.median(loads):.2f} s, and costs"
        f" {statistics.median(costs):.1%} of throughput ({min(costs):.1%} to {max(costs):.1%})"
    )
