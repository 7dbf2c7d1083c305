"""Measures the whole `verify` process and the live daemon. `v2xauth bench` measures the arithmetic."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from rig import V2XAUTH, Daemon, Listener, Rig, forged_frames, generate, run

VEHICLES = 350
RATE = 10 * VEHICLES


def openssl_verifications_per_second() -> float:
    """`openssl speed` divides by CPU time."""
    lines = run("openssl", "speed", "-mr", "-seconds", 1, "ecdsap256").stdout.splitlines()
    return float(next(line for line in lines if line.startswith("+F")).split(":")[4])


def run_verify(road: Path, config: Path, output_flag: str) -> tuple[float, int]:
    """CPU seconds of all threads, user and system, and the peak resident memory in KiB."""
    command = [str(V2XAUTH), "verify", str(road / "traffic.pcap"), "--config", str(config), output_flag]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise RuntimeError("not every frame was verified")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss


def measure_verify(directory: Path, rounds: int) -> None:
    messages = 1000 * VEHICLES
    road = generate(directory / "file", vehicles=VEHICLES, count=messages)
    config = road / "v2xauth.toml"
    small_pages = road / "small-pages.toml"
    small_pages.write_text(config.read_text() + "[memory]\nhuge_pages = false\n")
    print(
        f"v2xauth verify on {VEHICLES} vehicles x 1,000 messages, between runs of `openssl speed ecdsap256`"
    )
    for label, settings, flag in (
        ("--summary", config, "--summary"),
        ("--json", config, "--json"),
        ("--json, no huge pages", small_pages, "--json"),
    ):
        peer = [openssl_verifications_per_second()]
        rates, ratios, peak_kib = [], [], 0
        for _ in range(rounds):
            seconds, kib = run_verify(road, settings, flag)
            peer.append(openssl_verifications_per_second())
            rates.append(messages / seconds)
            ratios.append(rates[-1] / statistics.mean(peer[-2:]))
            peak_kib = max(peak_kib, kib)
        print(
            f"  {label:<22} {statistics.median(rates):7.0f} messages per CPU second,"
            f" {statistics.median(ratios):.1f}x OpenSSL ({min(ratios):.1f} to {max(ratios):.1f}),"
            f" {peak_kib / 1024:.0f} MiB",
            flush=True,
        )


def measure_live(directory: Path, seconds: int) -> None:
    messages = seconds * RATE
    road = generate(directory / "live", vehicles=VEHICLES, count=messages, forged=0.01)
    genuine = set(range(1, messages + 1)) - forged_frames(road)
    print(f"v2xauthd from a cold start, with tcpreplay sending {RATE} messages/s over veth for {seconds} s")
    with Rig(directory) as rig:
        if not rig.enter_private_network():
            print("  not measured: this user may not make a network namespace")
            return
        rig.add_veth("air", "radio")
        daemon = Daemon(rig, ["--interface", "radio", "--trust", road / "trust", "--clock", "message"])
        listener = Listener(daemon)
        # Its default timer spins, which would take a core from the daemon and the client.
        rig.run("tcpreplay", "--timer=nano", f"--pps={RATE}", "--intf1=air", road / "traffic.pcap")
        stats = daemon.settled(messages)
        records = listener.records(stats["outcomes"]["verified"] - stats["clients"]["missed"])
    delivered = {record["frame"] for record in records}
    print(
        f"  delivered {len(delivered & genuine)} of {len(genuine)} genuine messages,"
        f" and {len(delivered - genuine)} forged"
    )
    print("  outcomes", json.dumps({name: count for name, count in stats["outcomes"].items() if count}))
    print(
        "  latency",
        ", ".join(f"{name} {1e3 * value:.2f} ms" for name, value in stats["latency_seconds"].items()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/benchmark", description=__doc__)
    parser.add_argument("--only", choices=["verify", "live"])
    parser.add_argument("--rounds", type=int, default=5, help="runs of verify (default: 5)")
    parser.add_argument("--seconds", type=int, default=20, help="length of the live run (default: 20)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="v2xauth-") as directory:
        if options.only != "live":
            measure_verify(Path(directory), options.rounds)
        if options.only != "verify":
            measure_live(Path(directory), options.seconds)


if __name__ == "__main__":
    main()
