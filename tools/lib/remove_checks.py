"""Builds a copy with a switch on each check, notes which tests make it refuse, and runs those without it.

Exits 0 if each removal fails a test, apart from those of the checks that redundant_checks.txt explains.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rig import BUILD, ROOT, run
from security_checks import Check, find_checks, with_switches

HOME = BUILD / "remove-checks"
SOURCE, PROGRAMS, LOG, SECONDS = HOME / "source", HOME / "build", HOME / "refusals", HOME / "seconds.json"
# The tests that reach a check are tried in groups, the quickest first, until one fails.
TESTS_AT_ONCE, MOST_SECONDS = 12, 120
UNRELATED = re.compile(
    r"test_(fuzz|install|layers|mqtt|ptx|ptx_keyed|watching|cga|limits|pip|bundle|manual|c_library|python_\w+"
    r"|flexstack)"
)
CORES = len(os.sched_getaffinity(0))


def build(checks: list[Check]) -> None:
    for file in run(
        "git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT
    ).stdout.splitlines():
        content = (ROOT / file).read_bytes()
        if file.startswith(("daemon/", "gpu/", "tools/cli/")):
            content = with_switches(file, content.decode(), checks).encode()
        if not (SOURCE / file).exists() or (SOURCE / file).read_bytes() != content:
            (SOURCE / file).parent.mkdir(parents=True, exist_ok=True)
            (SOURCE / file).write_bytes(content)
    flags = [
        f"-DCMAKE_CXX_FLAGS=-w -include {SOURCE}/tools/lib/removal_switch.hpp",
    ]
    run("cmake", "-S", SOURCE, "-B", PROGRAMS, "-G", "Ninja", *flags)
    targets = ["v2xauth", "v2xauthd", "v2xauth-tests", "v2xauth-gpu-check", "v2xauth-example-listen"]
    targets.append("stepped_clock")
    subprocess.run(["cmake", "--build", PROGRAMS, "--parallel", str(CORES), "--target", *targets], check=True)


def passes(test: str, **variables: str) -> bool:
    """A test is a case of Catch2, or a file or node of pytest."""
    if test.startswith("tests/"):
        command = [sys.executable, "-B", "-m", "pytest", "-qx", "-p", "no:cacheprovider", *test.split("\n")]
    else:
        command = [str(PROGRAMS / "bin/v2xauth-tests"), "--abort", test.replace(",", "\\,")]
    corpus = os.environ.get("V2XAUTH_CORPUS", str(ROOT / "../shared/corpus"))
    environment = {
        **os.environ,
        "V2XAUTH_BUILD": str(PROGRAMS),
        "V2XAUTH_CORPUS": corpus,
        "PYTHONPATH": str(ROOT / "build/python-packages"),
        "PYTEST_CURRENT_TEST": test,
        **variables,
    }
    limit = [
        "timeout",
        "--signal=INT",
        "--kill-after=10",
        str(MOST_SECONDS if "V2XAUTH_REMOVED_CHECK" in variables else 1200),
    ]
    return (
        subprocess.run(
            [*limit, *command], cwd=SOURCE, env=environment, capture_output=True, check=False
        ).returncode
        == 0
    )


def trace(only: str) -> None:
    seconds = json.loads(SECONDS.read_text()) if only else {}
    LOG.write_text(LOG.read_text() if only else "")
    cases = run(PROGRAMS / "bin/v2xauth-tests", "--list-test-names-only", check=False).stdout.splitlines()
    files = [
        str(file.relative_to(SOURCE))
        for file in SOURCE.glob("tests/end_to_end/*/test_*.py")
        if not UNRELATED.fullmatch(file.stem)
    ]

    def time_of(test: str) -> None:
        start = time.monotonic()
        if not passes(test, V2XAUTH_CHECK_LOG=str(LOG)):
            print(f"It fails with every check in place, so it is left out: {test}")
            seconds.pop(test, None)
        else:
            seconds[test] = time.monotonic() - start

    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(time_of, [test for test in files + cases if re.search(only, test)]))
    SECONDS.write_text(json.dumps(seconds))


def tests_by_check() -> dict[int, list[str]]:
    """Those that reach few other checks are the likeliest to be about this one."""
    seconds, reached = json.loads(SECONDS.read_text()), defaultdict(set)
    for line in LOG.read_text().splitlines():
        number, _, test = re.sub(r" \((setup|call|teardown)\)$", "", line).partition(" ")
        if test.split("::")[0] in seconds:
            reached[test].add(int(number))
    found = defaultdict(list)
    for test in sorted(
        reached, key=lambda test: (seconds.get(test, 2) > 1, seconds.get(test, 0) > 10, len(reached[test]))
    ):
        for check in reached[test]:
            found[check].append(test)
    return found


def is_missed(number: int, tests: list[str]) -> bool:
    cases = [test for test in tests if not test.startswith("tests/")]
    nodes = [test for test in tests if test.startswith("tests/")]
    runs = []
    for start in range(0, len(tests), TESTS_AT_ONCE):
        runs += [*cases[start : start + TESTS_AT_ONCE], "\n".join(nodes[start : start + TESTS_AT_ONCE])]
    # A failure counts only if the same command passes with every check in place.
    return any(
        not passes(test, V2XAUTH_REMOVED_CHECK=str(number)) and passes(test, V2XAUTH_REMOVED_CHECK="-1")
        for test in runs
        if test
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/remove-checks", description=__doc__)
    parser.add_argument("--checks", default="", metavar="REGEX", help="only these checks")
    parser.add_argument(
        "--tests",
        default="",
        metavar="REGEX",
        help="trace only these again, and keep the last trace of the rest",
    )
    options = parser.parse_args()
    checks = find_checks(ROOT)
    chosen = [number for number, check in enumerate(checks) if re.search(options.checks, str(check))]
    if not chosen:
        parser.error("no check matches --checks")
    build(checks)
    trace(options.tests)
    tests = tests_by_check()
    explained = Path(__file__).with_name("redundant_checks.txt").read_text().splitlines()

    def verdict_on(number: int) -> str:
        check = checks[number]
        verdict = (
            "redundant"
            if str(check) in explained
            else "tested"
            if is_missed(number, tests[number])
            else "NOT TESTED"
        )
        line = (ROOT / check.file).read_text().count("\n", 0, check.start) + 1
        print(f"{verdict}: {check}  (line {line}, {len(tests[number])} tests reach it)", flush=True)
        return verdict

    with ThreadPoolExecutor(CORES) as pool:
        verdicts = list(pool.map(verdict_on, chosen))
    print(", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in sorted(set(verdicts))))
    return 1 if "NOT TESTED" in verdicts else 0


if __name__ == "__main__":
    sys.exit(main())
