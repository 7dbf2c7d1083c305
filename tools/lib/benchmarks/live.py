"""Measures the daemon, which shares the machine with tcpreplay and a client."""

import json
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from floods import forged_certificates, forged_denms
from pcap import read_pcap, write_pcap
from rig import ROOT, V2XAUTH, Argument, Daemon, Listener, Rig, generate, run, wait_until
from stalls import watching_for_stalls

VEHICLES = 350
ROAD_RATE = 10 * VEHICLES
FAST_RATE = 50_000
# So that a vehicle, once known, stays so.
NO_PSEUDONYM_CHANGES = 86400
FLOOD_DELAY_SECONDS = 1
LASTING_BSMS = "[[freshness]]\npsid = 32\nmax_age_ms = 600000\n"

MessageId = tuple[str, str, int]


def id_of(record: Any) -> MessageId:
    return record["signer"], record["generation_time"], record["psid"]


class Site:
    """A daemon that has just started, on two veth pairs, with a client."""

    def __init__(self, rig: Rig, road: Path, flags: Sequence[Argument]) -> None:
        self.rig = rig
        for pair in "01":
            rig.add_veth(f"air{pair}", f"radio{pair}")
        self.flags: list[Argument] = ["--interface", "radio0", "--trust", road / "trust", *flags]
        self.daemon = Daemon(rig, self.flags)
        self.listener = Listener(self.daemon)
        self.senders: list[Any] = []
        self.sent = 0

    def send(self, capture: Path, rate: int, count: int, pair: int = 0) -> None:
        # The default timer spins, which would take a core from the daemon and the client.
        pace = ["--timer=nano", f"--pps={rate}", f"--limit={count}"]
        self.senders.append(self.rig.start("tcpreplay", *pace, f"--intf1=air{pair}", capture))
        self.sent += count

    def send_fresh(self, road: Path, vehicles: int, rate: int, count: int, seed: int) -> None:
        flags = f"--vehicles {vehicles} --rate {rate} --count {count} --seed {seed} --pseudonym-seconds 20"
        command: list[Argument] = ["replay", "--live", road, "--scheme=ieee", "--interface=air0"]
        self.senders.append(self.rig.start(V2XAUTH, *command, *flags.split()))
        self.sent += count

    def restart(self) -> None:
        self.daemon.process.kill()
        self.daemon.process.wait()
        self.daemon = Daemon(self.rig, self.flags)

    def finish(self) -> Any:
        """The statistics, with the seconds that sending took from now and the longest stall of a core."""
        start = time.monotonic()
        with watching_for_stalls() as longest_stall:
            if any(sender.wait() != 0 for sender in self.senders):
                raise RuntimeError("a sender failed")
        seconds = time.monotonic() - start
        return {**self.daemon.settled(self.sent), "seconds": seconds, "stall": longest_stall()}

    def delivered(self, stats: Any) -> list[MessageId]:
        expected = stats["outcomes"]["verified"] - stats["clients"]["missed"]
        wait_until(lambda: self.listener.output.read_bytes().count(b"\n") >= expected, "the client")
        with self.listener.output.open() as lines:
            return [id_of(json.loads(line)) for line in lines]

    def peak_mib(self) -> float:
        return self.daemon.memory_kib("VmHWM") / 1024


@contextmanager
def site_for(road: Path, *flags: Argument, clock: str = "message") -> Iterator[Site]:
    with tempfile.TemporaryDirectory(prefix="v2xauth-") as directory, Rig(Path(directory)) as rig:
        if not rig.enter_private_network():
            raise SystemExit("This user may not make a network namespace, so the daemon cannot be measured.")
        yield Site(rig, road, ["--clock", clock, *flags])


def measure_memory(directory: Path) -> None:
    """Many messages and quick changes of pseudonym fill every store, as days on a road would.

    The messages are BSMs that are signed as they are sent. They stay fresh for the whole run, so they fill
    the memory of duplicates as 100,000 a second would, and the oldest signers then have to give way.
    """
    print("Peak memory of v2xauthd with full stores, after a flood of forged certificates, and in a restart")
    road = generate(directory / "memory", count=1000)
    flood = write_pcap(road / "flood.pcap", forged_certificates(read_pcap(road / "traffic.pcap"), 50_000))
    bsms = generate(directory / "memory-bsms", scheme="ieee", count=0)
    shutil.copytree(bsms / "trust", road / "trust/bsms")
    # The defaults get as many threads as they would on 16 cores.
    for config, flags, vehicles, count, rate in (
        ("v2xauth", ["--threads=15"], 3500, 3_400_000, 35_000),
        ("small-box", [], 350, 430_000, 7000),
    ):
        settings = directory / f"{config}.toml"
        settings.write_text((ROOT / "config" / settings.name).read_text() + LASTING_BSMS)
        with site_for(road, "--config", settings, *flags, clock="now") as site:
            # One process cannot sign so fast.
            for seed in (1, 2):
                site.send_fresh(bsms, vehicles // 2, rate // 2, count // 2, seed)
            stats, full = site.finish(), site.peak_mib()
            site.send(flood, 250_000, 50_000)
            site.finish()
            flooded = site.peak_mib()
            site.restart()
            print(
                f"  {config}.toml, {count / stats['seconds']:.0f} a second,"
                f" {stats['verification_ratio']:.2%} verified:"
                f" {full:.0f}, {flooded:.0f} and {site.peak_mib():.0f} MiB",
                flush=True,
            )


def measure_reload_memory(directory: Path) -> None:
    """The old list stays in force while the new one is indexed, so a reload is when memory peaks."""
    entries = 1_000_000
    roads = [
        generate(directory / name, scheme="ieee", count=1, made_up_revocations=entries)
        for name in ("old", "new")
    ]
    with site_for(roads[0]) as site:
        site.send(roads[0] / "traffic.pcap", 1, 1)
        site.finish()
        before, start = site.peak_mib(), site.daemon.cpu_seconds()
        shutil.rmtree(roads[0] / "trust")
        (roads[1] / "trust").rename(roads[0] / "trust")
        site.daemon.reload().check_returncode()
        print(
            f"  With a linkage list of {entries:,} entries: {before:.0f} MiB, and {site.peak_mib():.0f} MiB"
            f" in a reload that replaces it, which takes {site.daemon.cpu_seconds() - start:.1f} s"
        )


class LiveBenchmark:
    def __init__(self, directory: Path, seconds: int) -> None:
        self.seconds = seconds
        count = seconds * FAST_RATE
        self.road = generate(
            directory / "live",
            vehicles=VEHICLES,
            count=count,
            forged=0.01,
            pseudonym_seconds=NO_PSEUDONYM_CHANGES,
        )
        self.capture = self.road / "traffic.pcap"
        lines = run(
            V2XAUTH, "verify", self.capture, "--trust", self.road / "trust", "--json", check=False
        ).stdout
        records = map(json.loads, lines.splitlines())
        self.genuine = [id_of(record) if record["outcome"] == "verified" else None for record in records]

    def report(self, label: str, site: Site, count: int) -> float:
        """Returns the messages delivered a second."""
        stats = site.finish()
        genuine = {message for message in self.genuine[:count] if message}
        delivered = site.delivered(stats)
        good = len(genuine.intersection(delivered))
        latency = ", ".join(f"{name} {1e3 * value:.2f}" for name, value in stats["latency_seconds"].items())
        counts = stats["outcomes"] | {
            "kernel_drops": stats["kernel_drops"],
            "missed": stats["clients"]["missed"],
        }
        print(
            f"  {label}\n    delivered {good} of {len(genuine)} genuine ({good / len(genuine):.3%}) and"
            f" {len(delivered) - good} others in {stats['seconds']:.1f} s; latency {latency} ms;"
            f" {site.peak_mib():.0f} MiB; longest stall of a core {1e3 * stats['stall']:.0f} ms"
            f"\n    {json.dumps({name: n for name, n in counts.items() if n})}",
            flush=True,
        )
        return float(good / stats["seconds"])

    def steady(self, label: str, rate: int, *flags: Argument) -> float:
        count = min(rate * self.seconds, len(self.genuine))
        with site_for(self.road, *flags) as site:
            site.send(self.capture, rate, count)
            return self.report(f"{rate} a second{label}", site, count)

    def measure_load(self) -> None:
        print(f"v2xauthd from a cold start, with {VEHICLES} vehicles on veth and 1% forgeries")
        self.steady("", ROAD_RATE)
        self.steady("", FAST_RATE)
        self.steady(", small-box.toml", ROAD_RATE, "--config", ROOT / "config/small-box.toml")
        with site_for(self.road) as site:
            before = site.daemon.cpu_seconds()
            time.sleep(self.seconds)
            print(f"  idle: {(site.daemon.cpu_seconds() - before) / self.seconds:.2%} of a core")

    def measure_overload(self) -> int:
        """Returns the peak rate."""
        print("Overload, on the openssl back end")
        rate, peak = 2 * ROAD_RATE, 0.0
        # Up in steps, until a tenth of what is offered is lost.
        while rate < FAST_RATE and (delivered := self.steady("", rate, "--backend", "openssl")) > 0:
            peak = max(peak, delivered)
            if delivered < 0.9 * rate:
                break
            rate = round(1.25 * rate)
        delivered = self.steady("", round(3 * peak), "--backend", "openssl")
        print(f"  at three times its peak of {peak:.0f} a second, it delivers {delivered / peak:.0%} of that")
        return round(peak)

    def measure_floods(self, backend: str, rate: int) -> None:
        print(f"Floods of {rate} a second beside {ROAD_RATE} honest messages, on the {backend} back end")
        frames = read_pcap(self.capture)[: 10 * ROAD_RATE]
        count = rate * (self.seconds - FLOOD_DELAY_SECONDS)
        for label, forge, pair in (
            ("new forged certificates, on the same interface", forged_certificates, 0),
            ("forged DENMs of known signers, on another interface", forged_denms, 1),
            ("forged DENMs of known signers, on the same interface", forged_denms, 0),
        ):
            flood = write_pcap(self.road / "flood.pcap", forge(frames, count))
            with site_for(self.road, "--backend", backend, "--interface", "radio1") as site:
                site.send(self.capture, ROAD_RATE, ROAD_RATE * self.seconds)
                time.sleep(FLOOD_DELAY_SECONDS)
                site.send(flood, rate, count, pair)
                self.report(label, site, ROAD_RATE * self.seconds)
