import json
import os
import re
import shutil
import socket
import tempfile
from pathlib import Path

import pytest

from mixed_site import make_site
from rig import BUILD, ROOT, V2XAUTH, Rig, compile_protocol, free_address, generate, run

SANITIZERS = re.search(r"V2XAUTH_SANITIZE:STRING=(.*)", (BUILD / "CMakeCache.txt").read_text())[1]
CORPUS = Path(os.environ.get("V2XAUTH_CORPUS", ROOT / "../shared/corpus")) / "v2x"
# A slow test machine must not turn into expired messages.
PATIENT = ["--expiry-ms", 60000]


def verify(path, *flags, **options):
    """The exit status and the records."""
    result = run(V2XAUTH, "verify", path, "--json", *flags, check=False, **options)
    return result.returncode, [json.loads(line) for line in result.stdout.splitlines()]


def refusal(*command, **options):
    result = run(*command, check=False, **options)
    assert result.returncode == 2
    return result.stderr


def nonzero(stats):
    """The outcomes that occurred, once the counters are seen to add up."""
    for counters in (stats, *stats["sources"].values(), *stats["schemes"].values()):
        assert counters["received"] == sum(counters["outcomes"].values()) + counters["in_flight"]
    assert stats["received"] == sum(source["received"] for source in stats["sources"].values())
    return {name: count for name, count in stats["outcomes"].items() if count}


def server_program(name):
    """tools/test unpacks servers in the build directory, since installing them would start them."""
    path = os.pathsep.join(
        [os.environ["PATH"], "/usr/sbin", *(f"{BUILD}/unpacked/usr/{d}" for d in ("bin", "sbin"))]
    )
    return shutil.which(name, path=path) or pytest.skip(f"there is no {name}")


def free_tcp_address():
    return free_address(socket.SOCK_STREAM)


def free_udp_address():
    return free_address(socket.SOCK_DGRAM)


@pytest.fixture
def rig():
    # Not tmp_path, which can be too long for a socket's address.
    with tempfile.TemporaryDirectory(prefix="v2xauth-") as directory, Rig(Path(directory)) as rig:
        yield rig
        # It is shown only if the test has failed.
        for log in sorted(rig.directory.glob("*.log")):
            print(f"== {log.name}", log.read_text(errors="replace")[-2000:], sep="\n")


@pytest.fixture
def network(rig):
    if not rig.enter_private_network():
        pytest.skip("this user may not make a network namespace")
    return rig


@pytest.fixture(scope="session")
def road(tmp_path_factory):
    """400 CAMs, of which 20 are forged."""
    return generate(tmp_path_factory.mktemp("road"), vehicles=5, count=400, forged=0.05)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    return make_site(tmp_path_factory.mktemp("site"))


@pytest.fixture(scope="session")
def protocol(tmp_path_factory):
    return compile_protocol(tmp_path_factory.mktemp("protocol"))


@pytest.fixture
def corpus():
    if not CORPUS.is_dir():
        pytest.skip("the corpus is absent")
    return CORPUS


@pytest.fixture
def stand_in_cuda():
    """The environment in which the programs find the stand-in for the CUDA driver."""
    directory = BUILD / "tests/stand_in_cuda"
    if not (directory / "libcuda.so.1").exists():
        pytest.skip("this build has no CUDA")
    return {**os.environ, "LD_LIBRARY_PATH": str(directory)}


@pytest.fixture(params=["opencl", "cuda"])
def device(request):
    return request.param, request.getfixturevalue("stand_in_cuda") if request.param == "cuda" else dict(
        os.environ
    )
