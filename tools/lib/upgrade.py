"""Lets an earlier release store one of everything, and checks that this one gets the same results."""

import argparse
import json
import os
import shutil
import socket
import sys
import tempfile
from pathlib import Path
from typing import Any

from rig import V2XAUTH, Daemon, Rig, free_address, generate, run, wait_until

SCHEMES = ("etsi", "ieee", "send", "rapid", "hashchain", "dkema")
START = "2026-06-01T12:00:00Z"
# Even with the slowest hash, about one search in 150 ends before it is interrupted, and leaves no state.
SEARCH = "cga generate --prefix fe80::/64 --sec 2 --hash sha512 --key keys/host.key --state search.json"
STORING = f"""
for scheme in {" ".join(SCHEMES)}; do
  v2xauth generate --out $scheme --scheme $scheme --vehicles 3 --count 6 --forged 0.2 --start {START} \\
    $([ $scheme != ieee ] || echo --revoked 1)
done
rm */forged.txt */authority.key
v2xauth pki root --out keys/root --start {START}
v2xauth pki ticket --out keys/unit --issuer keys/root --psid 16514 --start {START}
v2xauth pki rapid --out keys/rapid --schema schema.toml
v2xauth pki dkema --out keys/dkema
v2xauth sign schema.toml --detached --key keys/dkema.key --psid 138 --time {START} >schema.signature
v2xauth pki hashchain --out keys/fleet --start 2026-05-01T00:00:00Z --days 10000 --period-minutes 10080
v2xauth pki member --out keys/kept --authority keys/fleet --number 1
v2xauth pki member --out keys/dropped --authority keys/fleet --number 2
v2xauth pki rekey --out keys/fleet2 --authority keys/fleet --revoke 2 --start 2026-05-15T00:00:00Z
cp keys/fleet2.updates keys/kept.updates
v2xauth cga generate --prefix fe80::/64 --sec 1 --key keys/host.key --key-type p256 --out host.cga
for _ in 1 2 3; do [ -f search.json ] || timeout -s INT 3 v2xauth {SEARCH} || true; done
"""
SIGN = f"v2xauth sign --lines --time {START} --psid"
# Each prints JSON lines. A signature's record shows that the stored private key still signs.
QUESTIONS = [
    *(f"v2xauth verify {name}/traffic.pcap --config {name}/v2xauth.toml --json" for name in SCHEMES),
    "v2xauth verify etsi/traffic.pcap --config shipped.toml --trust etsi/trust --json",
    f"echo hi | {SIGN} 16514 --key keys/unit.key --certificate keys/unit.oer"
    " | v2xauth verify - --trust keys --json",
    f"echo north,red,12 | {SIGN} 137 --key keys/rapid.key | v2xauth verify - --key keys/rapid.pub:137 --json",
    f"echo hi | {SIGN} 100 --key keys/dkema.key | v2xauth verify - --key keys/dkema.key:100 --json",
    *(
        f"echo hi | {SIGN} 100 --key keys/{member}.key | v2xauth verify - --key keys/kept.key:100 --json"
        for member in ("kept", "dropped")
    ),
    "v2xauth verify schema.toml --signature schema.signature --key keys/dkema.key:138 --json",
    "v2xauth cga verify host.cga --json",
]
# A detail is for people, and a member draws a new pseudonym each time.
FREE_FIELDS = {"detail", "pseudonym"}


def shell(script: str, programs: Path, directory: Path) -> str:
    environment = {**os.environ, "PATH": f"{programs}:{os.environ['PATH']}"}
    return run("bash", "-ec", script, cwd=directory, env=environment).stdout


def answers(programs: Path, directory: Path) -> dict[str, list[dict[str, Any]]]:
    return {
        question: [
            json.loads(line) for line in shell(f"{question} || true", programs, directory).splitlines()
        ]
        for question in QUESTIONS
    }


def store(release: Path, directory: Path) -> None:
    directory.mkdir()
    shutil.copy(release / "source/config/schema.toml", directory)
    shutil.copy(release / "source/config/v2xauth.toml", directory / "shipped.toml")
    shell(STORING, release / "bin", directory)
    lines = [
        json.dumps([question, {name: value for name, value in record.items() if name not in FREE_FIELDS}])
        for question, records in answers(release / "bin", directory).items()
        for record in records
    ]
    (directory / "answers.jsonl").write_text("\n".join(lines) + "\n")


def differences(directory: Path) -> list[str]:
    """Where this release answers otherwise than the one that stored `directory`, but for new fields."""
    now, found = answers(V2XAUTH.parent, directory), []
    stored = [json.loads(line) for line in (directory / "answers.jsonl").read_text().splitlines()]
    for question in QUESTIONS:
        before = [record for asked, record in stored if asked == question]
        if not before or len(before) != len(now[question]):
            found.append(f"{question}: {len(before)} records became {len(now[question])}")
        found += [
            f"{question}: record {number}: {name} was {value}, and is {new.get(name)}"
            for number, (old, new) in enumerate(zip(before, now[question], strict=False), 1)
            for name, value in old.items()
            if new.get(name) != value
        ]
    with Rig(directory) as rig:
        output = rig.new_file("search")
        process = rig.start("env", "-C", directory, V2XAUTH, *SEARCH.split(), output=output)

        def has_gone_on() -> bool:
            return "going on after" in Path(f"{output}.log").read_text()

        wait_until(lambda: has_gone_on() or process.poll() is not None, "the search to go on")
        if not has_gone_on():
            found.append(f"{SEARCH}: the search does not go on")
    return found


def check_clients(release: Path, directory: Path) -> None:
    """Raises TimeoutError unless each of the release's clients prints every message."""
    source, address = release / "source", free_address(socket.SOCK_DGRAM)
    protoc = ["protoc", "--experimental_allow_proto3_optional", f"--python_out={directory}"]
    run(*protoc, f"--cpp_out={directory}", f"-I{source}/proto", "v2xauth.proto")
    sources = [source / "examples/listen.cpp", directory / "v2xauth.pb.cc"]
    run("g++", "-std=c++20", f"-I{directory}", *sources, "-lprotobuf", "-o", directory / "listen")
    road = generate(directory / "road", count=0)
    with Rig(directory) as rig:
        daemon = Daemon(rig, ["--udp", address, "--trust", road / "trust", "--expiry-ms", 60_000])
        clients: dict[Path, list[str | Path]] = {
            directory / "python": [sys.executable, source / "examples/listen.py"],
            directory / "c++": [directory / "listen"],
            directory / "command": [release / "bin/v2xauth", "listen", "--json", "--socket"],
        }
        for output, client in clients.items():
            rig.start(*client, daemon.socket, output=output, environment={"PYTHONPATH": str(directory)})
        wait_until(lambda: daemon.stats()["clients"]["subscribed"] == len(clients), "the subscriptions")
        run(release / "bin/v2xauth", "replay", "--live", road, "--udp", address, "--count", 100)
        wait_until(lambda: all(output.read_text().count("\n") == 100 for output in clients), "100 records")
        for command in ("stats", "reload"):
            run(release / "bin/v2xauth", command, "--socket", daemon.socket)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="its build directory, with its source in source/")
    parser.add_argument("--store", type=Path, metavar="DIR", help="only store the files, in this new folder")
    options = parser.parse_args()
    if options.store:
        store(options.release.resolve(), options.store)
        return 0
    with tempfile.TemporaryDirectory(prefix="v2xauth-") as name:
        store(options.release.resolve(), Path(name, "stored"))
        found = differences(Path(name, "stored"))
        check_clients(options.release.resolve(), Path(name))
    print("\n".join(found) or "The release's files give the same results, and its clients work.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
