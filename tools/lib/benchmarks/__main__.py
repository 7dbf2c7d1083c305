"""Measures the whole `verify` process and the live daemon. `v2xauth bench` measures the arithmetic."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import plots
from benchmarks.engine import measure_engine
from benchmarks.files import measure_python, measure_revocation, measure_verify
from benchmarks.live import FAST_RATE, LiveBenchmark, measure_memory, measure_reload_memory
from benchmarks.peers import measure_peers
from benchmarks.requests import measure_requests
from benchmarks.scale import measure_scale
from benchmarks.units import measure_units


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/benchmark", description=__doc__)
    parser.add_argument(
        "--only",
        choices=[
            "peers",
            "verify",
            "python",
            "revocation",
            "memory",
            "scale",
            "engine",
            "units",
            "requests",
            "live",
            "overload",
        ],
    )
    parser.add_argument("--plots", type=Path, metavar="DIR", help="only draw the plots against vehicle count")
    parser.add_argument("--rounds", type=int, default=5, help="runs of verify (default: 5)")
    parser.add_argument("--seconds", type=int, default=20, help="length of each live run (default: 20)")
    options = parser.parse_args()
    if options.rounds < 1 or options.seconds < 2:
        parser.error("it takes at least 1 round and 2 seconds")

    def wanted(part: str) -> bool:
        return options.only in (None, part)

    with tempfile.TemporaryDirectory(prefix="v2xauth-") as name:
        directory = Path(name)
        if options.plots:
            plots.plot(plots.measure(directory, options.seconds), options.plots)
            return
        if wanted("peers"):
            measure_peers(options.rounds)
        if wanted("verify"):
            measure_verify(directory, options.rounds)
        if wanted("python"):
            measure_python(directory, options.rounds)
        if wanted("revocation"):
            measure_revocation(directory, options.rounds)
        if wanted("memory"):
            measure_memory(directory)
            measure_reload_memory(directory)
        if wanted("scale"):
            measure_scale(directory)
        if wanted("engine"):
            measure_engine(directory, options.rounds, options.seconds)
        if wanted("units"):
            measure_units(directory, options.rounds, options.seconds)
        if wanted("requests"):
            measure_requests(directory, 6 * options.seconds)
        if not wanted("live") and not wanted("overload"):
            return
        live = LiveBenchmark(directory, options.seconds)
        if wanted("live"):
            live.measure_load()
        if wanted("overload"):
            live.measure_floods("openssl", 3 * live.measure_overload())
            live.measure_floods("cpu", 2 * FAST_RATE)


if __name__ == "__main__":
    main()
