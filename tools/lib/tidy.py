"""Runs clang-tidy on the project's sources that a build compiles.

Nearly all of its time goes into the system's headers, so the files that the build compiles as one are joined
and checked as one, and so are the other files of each folder and target. A group with any complaint, if only
of a name that two files use, is split until the complaint is gone or belongs to a single file.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Group:
    flags: tuple[str, ...]
    files: list[Path]


def sources_in(file: Path) -> list[Path]:
    """A file that CMake made for a unity build stands for those that it includes."""
    if file.parent.name != "Unity":
        return [file]
    return [Path(name) for name in re.findall(r'#include "(.*)"', file.read_text())]


def groups_of(root: Path, build: Path) -> list[Group]:
    files = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        _compiler, *words = shlex.split(entry["command"])
        words = [word for word in words if not word.startswith(("-mmem", "--param"))]  # Only g++ has these.
        unit = Path(entry["file"])
        place = unit if unit.parent.name == "Unity" else unit.parent
        for file in sources_in(unit):
            if file.is_relative_to(root) and not file.is_relative_to(build):
                files[place, tuple(words[: words.index("-o")])].append(file)
    return [Group(flags, members) for (_, flags), members in files.items()]


def tidy(root: Path, file: Path, flags: tuple[str, ...]) -> str:
    """Empty if there is no complaint."""
    command = ["clang-tidy", "--quiet", f"--config-file={root / '.clang-tidy'}", str(file), "--", *flags]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    return "" if result.returncode == 0 else f"{file}:\n{result.stdout}{result.stderr}"


def complaints_of(root: Path, group: Group) -> str:
    if len(group.files) == 1:
        return tidy(root, group.files[0], group.flags)
    with tempfile.TemporaryDirectory(prefix="v2xauth-") as directory:
        joined = Path(directory) / "joined.cpp"
        joined.write_bytes(b"\n".join(file.read_bytes() for file in group.files))
        # One file's local names may hide another's.
        if not tidy(root, joined, (*group.flags, "-Wno-shadow")):
            return ""
    middle = len(group.files) // 2
    halves = group.files[:middle], group.files[middle:]
    return "".join(complaints_of(root, Group(group.flags, half)) for half in halves)


def main() -> int:
    root, build = (Path(argument).absolute() for argument in sys.argv[1:])
    groups = sorted(groups_of(root, build), key=lambda group: -len(group.files))
    if not groups:
        raise SystemExit(f"{build} compiles no file of {root}")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        complaints = "".join(pool.map(lambda group: complaints_of(root, group), groups))
    print(complaints, end="", file=sys.stderr)
    return 1 if complaints else 0


if __name__ == "__main__":
    sys.exit(main())
