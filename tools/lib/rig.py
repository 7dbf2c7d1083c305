"""Runs the built programs for the end-to-end tests and the benchmark, on loopback or in a private network."""

import importlib
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType
from typing import IO, Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("V2XAUTH_BUILD", ROOT / "build")).resolve()
V2XAUTH = BUILD / "bin/v2xauth"
V2XAUTHD = BUILD / "bin/v2xauthd"

Argument = str | int | float | Path


def wait_until(condition: Callable[[], object], what: str, seconds: float = 60) -> None:
    """The limit only ends a run that has gone wrong; nothing is timed by it."""
    give_up = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > give_up:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.02)


def run(*command: Argument, check: bool = True, **options: Any) -> "subprocess.CompletedProcess[str]":
    arguments = [str(argument) for argument in command]
    result = subprocess.run(arguments, capture_output=True, text=True, timeout=600, check=False, **options)
    if check and result.returncode != 0:
        raise RuntimeError(f"{' '.join(arguments)} exited with {result.returncode}: {result.stderr}")
    return result


def free_address(kind: socket.SocketKind) -> str:
    with socket.socket(socket.AF_INET, kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


def generate(directory: Path, **flags: Argument) -> Path:
    options = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
    run(V2XAUTH, "generate", "--out", directory, *options)
    return directory


def pki(directory: Path, command: str) -> str:
    return run(V2XAUTH, "pki", *command.split(), cwd=directory).stdout


def compile_protocol(directory: Path) -> ModuleType:
    run(
        "protoc",
        "--experimental_allow_proto3_optional",
        f"--python_out={directory}",
        f"-I{ROOT}/proto",
        "v2xauth.proto",
    )
    sys.path.append(str(directory))
    return importlib.import_module("v2xauth_pb2")


def forged_frames(road: Path) -> set[int]:
    return {int(line) for line in (road / "forged.txt").read_text().split()}


class Rig(ExitStack):
    """Owns the processes that it starts, and ends them when it is closed."""

    def __init__(self, directory: Path) -> None:
        super().__init__()
        self.directory = directory
        self.prefix: list[str] = []
        self._files = 0

    def new_file(self, name: str) -> Path:
        self._files += 1
        return self.directory / f"{self._files}-{name}"

    def run(self, *command: Argument, check: bool = True) -> "subprocess.CompletedProcess[str]":
        return run(*self.prefix, *command, check=check)

    def start(
        self, *command: Argument, output: Path | None = None, environment: Mapping[str, str] | None = None
    ) -> "subprocess.Popen[bytes]":
        """Standard output goes to `output`, and standard error to the same name with .log added."""
        output = output or self.new_file("output")
        streams: list[IO[bytes]] = [
            self.enter_context(path.open("wb")) for path in (output, Path(f"{output}.log"))
        ]
        process = subprocess.Popen(
            [*self.prefix, *map(str, command)],
            stdout=streams[0],
            stderr=streams[1],
            env={**os.environ, **(environment or {})},
        )
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def enter_private_network(self) -> bool:
        """Later commands run in a new network namespace. Returns False if this user may not make one."""
        unshare = ["unshare", "--net"] if os.geteuid() == 0 else ["unshare", "--net", "--map-root-user"]
        if run(*unshare, "true", check=False).returncode != 0:
            return False
        ready = self.new_file("ready")
        holder = self.start(*unshare, "sh", "-c", "echo ready; exec sleep 3600", output=ready)
        wait_until(ready.read_text, "the network namespace")
        as_root = [] if os.geteuid() == 0 else ["--user", "--preserve-credentials"]
        self.prefix = ["nsenter", f"--target={holder.pid}", "--net", *as_root]
        self.run("ip", "link", "set", "lo", "up")
        return True

    def add_veth(self, sending_end: str, receiving_end: str) -> None:
        self.run("ip", "link", "add", sending_end, "type", "veth", "peer", "name", receiving_end)
        for name in (sending_end, receiving_end):
            # Without an address, the kernel sends no Neighbor Discovery of its own.
            self.run("ip", "link", "set", name, "addrgenmode", "none")
            self.run("ip", "link", "set", name, "up")


class Daemon:
    def __init__(
        self,
        rig: Rig,
        flags: Sequence[Argument],
        environment: Mapping[str, str] | None = None,
        name: str = "socket",
    ) -> None:
        self.rig = rig
        self.socket = rig.directory / name
        self._output = rig.new_file("daemon")
        if "--metrics" not in flags:
            flags = [*flags, "--metrics", "off"]
        self.process = rig.start(
            V2XAUTHD, "--socket", self.socket, *flags, output=self._output, environment=environment
        )
        wait_until(lambda: "ready on" in self.log() or self.process.poll() is not None, "the daemon")
        if self.process.poll() is not None:
            raise RuntimeError(f"the daemon did not start: {self.log()}")

    def log(self) -> str:
        return Path(f"{self._output}.log").read_text()

    def await_log(self, words: str) -> str:
        """The log, once it has these words. It has a thread of its own, so a reply can overtake it."""
        wait_until(lambda: words in self.log(), f"the log to say {words}")
        return self.log()

    def memory_kib(self, field: str) -> int:
        return int(Path(f"/proc/{self.process.pid}/status").read_text().split(f"{field}:")[1].split()[0])

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def exact_cpu_seconds(self) -> float:
        """The scheduler's own count, which is finer than the ticks in /proc/PID/stat."""
        threads = Path(f"/proc/{self.process.pid}/task").iterdir()
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9

    def connect(self) -> socket.socket:
        client = self.rig.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
        client.settimeout(60)
        client.connect(str(self.socket))
        return client

    def subscribe(self, with_signed_bytes: bool = False) -> socket.socket:
        """A client whose subscription has been answered. Protobuf is written by hand, to need no package."""
        client = self.connect()
        client.send(bytes.fromhex("0801 1202 1001" if with_signed_bytes else "0801 1200"))
        client.recv(65536)
        return client

    def reload(self) -> "subprocess.CompletedProcess[str]":
        return run(V2XAUTH, "reload", "--socket", self.socket, check=False)

    def stats(self) -> Any:
        return json.loads(run(V2XAUTH, "stats", "--socket", self.socket, "--json").stdout)

    def settled(self, frames: int) -> Any:
        """The statistics, once that many frames have an outcome or were dropped by the kernel."""

        def done() -> bool:
            stats = self.stats()
            return bool(stats["received"] + stats["kernel_drops"] - stats["in_flight"] >= frames)

        wait_until(done, f"{frames} frames")
        return self.stats()


class Listener:
    """`v2xauth listen --json`, subscribed by the time that the constructor returns."""

    def __init__(self, daemon: Daemon, *flags: Argument) -> None:
        self.output = daemon.rig.new_file("listen")
        before = daemon.stats()["clients"]["subscribed"]
        self.process = daemon.rig.start(
            V2XAUTH, "listen", "--socket", daemon.socket, "--json", *flags, output=self.output
        )
        wait_until(lambda: daemon.stats()["clients"]["subscribed"] > before, "the subscription")

    def records(self, at_least: int) -> list[Any]:
        wait_until(lambda: self.output.read_bytes().count(b"\n") >= at_least, f"{at_least} records")
        return [json.loads(line) for line in self.output.read_text().splitlines()]
