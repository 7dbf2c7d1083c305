"""Plots verification ratio and latency against vehicle count, after figure 15 of Abdel Hakeem et al."""

from pathlib import Path
from typing import Any

from benchmarks.live import site_for
from rig import generate

VEHICLE_COUNTS = (100, 350, 700, 1000, 1500, 2500, 3500, 5000, 7500)
COLOURS = {"openssl": "#d55e00", "cpu": "#0072b2"}


def measure(directory: Path, seconds: int) -> dict[str, list[Any]]:
    results: dict[str, list[Any]] = {backend: [] for backend in COLOURS}
    for vehicles in VEHICLE_COUNTS:
        count = 10 * vehicles * seconds
        road = generate(directory / "plot", vehicles=vehicles, count=count)
        for backend, series in results.items():
            with site_for(road, "--backend", backend) as site:
                site.send(road / "traffic.pcap", 10 * vehicles, count)
                series.append(stats := site.finish())
                print(
                    f"  {vehicles:5} vehicles, {backend:<7}: ratio {stats['verification_ratio']:.4f},"
                    f" p99 {1e3 * stats['latency_seconds']['p99']:.2f} ms, {site.peak_mib():.0f} MiB,"
                    f" sent in {stats['seconds']:.1f} s, longest stall {1e3 * stats['stall']:.0f} ms",
                    flush=True,
                )
    return results


def plot(results: dict[str, list[Any]], out: Path) -> None:
    from matplotlib import rcParams
    from matplotlib.figure import Figure

    rcParams.update(
        {"svg.fonttype": "none", "svg.hashsalt": "v2xauth", "font.sans-serif": ["DejaVu Sans", "Arial"]}
    )
    figures = {
        name: Figure(figsize=(6.4, 3.6), layout="constrained") for name in ("verification-ratio", "latency")
    }
    ratio, latency = (figure.subplots() for figure in figures.values())
    for backend, series in results.items():
        style = {"color": COLOURS[backend], "marker": "o", "markersize": 4}
        ratio.plot(VEHICLE_COUNTS, [stats["verification_ratio"] for stats in series], label=backend, **style)
        for quantile, line in (("p99", "-"), ("p50", ":")):
            milliseconds = [1e3 * stats["latency_seconds"][quantile] for stats in series]
            latency.plot(VEHICLE_COUNTS, milliseconds, line, label=f"{backend}, {quantile}", **style)
    ratio.set(ylabel="Verification ratio", ylim=(0, 1.05))
    latency.axhline(100, color="grey", linewidth=1, label="deadline")
    latency.set(ylabel="Latency of verified messages, ms", yscale="log")
    latency.yaxis.set_major_formatter("{x:g}")
    out.mkdir(parents=True, exist_ok=True)
    for (name, figure), axes in zip(figures.items(), (ratio, latency), strict=True):
        axes.set(xlabel="Vehicles, each sending 10 messages a second", xlim=(0, None))
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")
        figure.savefig(out / f"{name}.svg", metadata={"Date": None, "Creator": None})
        print(f"Wrote {out / name}.svg")
