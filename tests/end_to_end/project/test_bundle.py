"""The archive for boxes that cannot build or install anything."""

import json
import os
import shutil
from pathlib import Path

import pytest

from rig import BUILD, ROOT, run


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    if "V2XAUTH_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text():
        pytest.skip("sanitizers' libraries are not bundled")
    archive = Path(run(ROOT / "tools/bundle", "--built").stdout.splitlines()[-1])
    assert archive.stat().st_size < 40 << 20
    place = tmp_path_factory.mktemp("a box")
    shutil.unpack_archive(archive, place)
    archive.unlink()
    return next(place.iterdir())


@pytest.mark.parametrize("program", ["bin/v2xauth", "bin/v2xauthd", "tools/gpu-check"])
def test_only_the_c_library_comes_from_the_box(bundle, program):
    lines = [line.split(" => ") for line in run("ldd", bundle / program).stdout.splitlines() if "=>" in line]
    outside = {name.strip().split(".")[0] for name, path in lines if not path.startswith(str(bundle))}
    assert "libc" in outside
    assert outside <= {"libc", "libm", "libresolv"}


def test_it_measures_the_pipeline_with_no_other_tool(bundle):
    command = ("bench", "--pipeline", "--frames", 2000, "--rounds", 1, "--json")
    result = json.loads(run(bundle / "bin/v2xauth", *command, cwd="/", env={}).stdout)
    on_cpu = [row for row in result["runs"] if row["backend"] == "cpu"]
    assert (on_cpu[0]["threads"], on_cpu[-1]["threads"]) == (1, len(os.sched_getaffinity(0)))
    assert all(row["frames_per_second"] > 0 for row in on_cpu)
    assert sum(result["stage_seconds"].values()) == pytest.approx(1 / on_cpu[0]["frames_per_second"])
