"""pip builds a wheel from a git URL, and the wheel works where there is no checkout.

Installing from the URL builds this same wheel, and the core is slow to compile, so it is built only once.
"""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from conftest import PATIENT
from daemon_tools import UdpDaemon, packets_of
from library_tools import by_the_command, corpus_cases, not_sanitized
from rig import ROOT, V2XAUTH, run

pytestmark = not_sanitized
CLEAN = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "LD_LIBRARY_PATH")}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Has the wheel, and an environment in which it is installed."""
    if not (ROOT / ".git").exists():
        pytest.skip("this tree is no git checkout")
    home, copy = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("copy")
    # A copy, since changes that are not committed must be tested too.
    for name in run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT).stdout.split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    git = ["git", "-C", copy, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]):
        run(*git, *command)

    run(sys.executable, "-m", "venv", home / "environment")
    pip = home / "environment/bin/pip"
    # The build must do without the daemon's libraries, so CMake and pkg-config do not get to see them.
    daemons_own = ("Protobuf", "spdlog", "SQLite3")
    hidden = " ".join(f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in daemons_own)
    # The other tests have the optimised code, which takes much longer to compile.
    flags = f"{hidden} -DCMAKE_CXX_FLAGS_RELEASE=-O0"
    environment = {**CLEAN, "CMAKE_ARGS": flags, "PKG_CONFIG_LIBDIR": str(home)}
    # On a busy machine this can outlast the time limit of run().
    url = f"git+file://{copy}@{run(*git, 'rev-parse', 'HEAD').stdout.strip()}"
    subprocess.run(
        [pip, "install", "--cache-dir", home / "cache", url], cwd=home, env=environment, check=True
    )
    shutil.rmtree(copy)
    python(home, "import v2xauth; v2xauth.Verifier()")
    # pip has kept the wheel that it built, so trying that too takes no second build.
    [wheel] = (home / "cache").rglob("v2xauth-*.whl")
    run(pip, "uninstall", "--yes", "v2xauth", env=CLEAN)
    run(pip, "install", "--no-compile", shutil.copy(wheel, home), "pandas", cwd=home, env=CLEAN)
    return home


def python(home, script, *arguments):
    return run(home / "environment/bin/python", "-c", script, *arguments, cwd=home, env=CLEAN).stdout


def test_the_wheel_carries_the_library_and_its_types(home):
    [wheel] = home.glob("*.whl")
    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert {"v2xauth/libv2xauth.so.1", "v2xauth/py.typed", "v2xauth/_native.pyi"} <= names
    assert all(name.startswith("v2xauth/") for name in names)
    output = python(home, "import v2xauth; print(v2xauth.__version__, open('/proc/self/maps').read())")
    assert wheel.name.split("-")[1] == output.split()[0] == run(V2XAUTH, "--version").stdout.split()[-1]
    libraries = {word for word in output.split() if "libv2xauth" in word}
    assert libraries == set(map(str, home.glob("environment/lib/*/site-packages/v2xauth/libv2xauth.so.1")))


def test_it_gives_the_records_of_the_command_on_the_whole_corpus(corpus, home):
    script = """if True:
        import json, sys, v2xauth
        records = v2xauth.Verifier(trust=sys.argv[2] or None).verify_file(sys.argv[1])
        print(json.dumps([record.as_dict() for record in records]))
    """
    for file, trust in corpus_cases(corpus):
        assert json.loads(python(home, script, file, trust or "")) == by_the_command(file, trust), file


def test_records_go_into_a_data_frame(home, road):
    script = """if True:
        import sys, pandas, v2xauth
        table = pandas.DataFrame(v2xauth.Verifier(trust=sys.argv[2]).verify_file(sys.argv[1]))
        print((table.outcome == "verified").sum(), table.psid.max(), table.signer.nunique())
    """
    assert python(home, script, road / "traffic.pcap", road / "trust").split() == ["380", "36", "5"]


def test_it_listens_with_the_protobuf_that_pip_chose(home, rig, road):
    daemon = UdpDaemon(rig, road, "--clock", "message", "--backend", "cpu", *PATIENT)
    script = """if True:
        import socket, sys, v2xauth
        listener = v2xauth.listen(sys.argv[1], timeout=60)
        sender = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        sender.sendto(bytes.fromhex(sys.argv[3]), ("127.0.0.1", int(sys.argv[2])))
        print(next(listener).outcome)
    """
    port = daemon.address.split(":")[1]
    assert python(home, script, daemon.socket, port, packets_of(road)[0].hex()) == "verified\n"


@pytest.mark.parametrize(
    ("flag", "package"),
    [
        ("CMAKE_DISABLE_FIND_PACKAGE_OpenSSL=ON", "libssl-dev"),
        ("CMAKE_DISABLE_FIND_PACKAGE_fmt=ON", "libfmt-dev"),
        ("CMAKE_DISABLE_FIND_PACKAGE_Python=ON", "python3-dev"),
        ("CMAKE_DISABLE_FIND_PACKAGE_LibArchive=ON", "libarchive-dev"),
        ("CMAKE_DISABLE_FIND_PACKAGE_ZLIB=ON", "zlib1g-dev"),
        ("V2XAUTH_PCAP_INCLUDE=OFF", "libpcap-dev"),
    ],
)
def test_a_missing_package_is_named(flag, package, tmp_path):
    flags = [
        "SKBUILD=2",
        "V2XAUTH_LIBRARY_ONLY=ON",
        "V2XAUTH_CUDA=OFF",
        f"Python_EXECUTABLE={sys.executable}",
    ]
    definitions = [f"-D{each}" for each in (*flags, flag)]
    result = run("cmake", "-S", ROOT, "-B", tmp_path, "-GNinja", *definitions, check=False)
    assert result.returncode != 0
    assert f"apt-get install {package}" in result.stderr
