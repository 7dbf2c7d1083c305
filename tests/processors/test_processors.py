"""The CPU back end on emulated processors, against OpenSSL on this one. It shows nothing about speed."""

import functools
import os
import platform
import resource
import shutil
import signal
import subprocess

import pytest

from rig import BUILD, ROOT

PROGRAMS = BUILD / "tests/processors"
CROSS_COMPILER = "aarch64-linux-gnu-g++"
# With these flags, mulx and adx come without AVX, as they do on some small cores.
WITHOUT_AVX = "Broadwell,-avx,-avx2,-fma"
# Other tests check the arithmetic of x86-64 in full. Here it is enough to pass through all the code.
SAMPLE = 11

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the host is not x86-64")


def require(program, package):
    if not shutil.which(program):
        pytest.skip(f"{program} is missing: install {package}")


@functools.cache
def answers(stride):
    return subprocess.run(
        [PROGRAMS / "write-answers", str(stride)], stdout=subprocess.PIPE, check=True
    ).stdout


def run_with(given, *command):
    def leave_no_core_file():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    return subprocess.run(command, input=given, capture_output=True, preexec_fn=leave_no_core_file)


def report_of(result):
    assert result.returncode == 0, result.stderr.decode()
    return dict(line.split(": ") for line in result.stdout.decode().splitlines())


@pytest.fixture(scope="module")
def on_arm():
    require(CROSS_COMPILER, "g++-aarch64-linux-gnu")
    require("qemu-aarch64", "qemu-user")
    build = PROGRAMS / "aarch64"
    settings = {
        "CMAKE_SYSTEM_NAME": "Linux",
        "CMAKE_SYSTEM_PROCESSOR": "aarch64",
        "CMAKE_CXX_COMPILER": CROSS_COMPILER,
        "CMAKE_CXX_FLAGS": "",
        "CMAKE_EXE_LINKER_FLAGS": "-static",
        "V2XAUTH_GPU_CHECK_ONLY": "ON",
        "V2XAUTH_CUDA": "OFF",
        "V2XAUTH_WERROR": os.environ.get("V2XAUTH_WERROR", "OFF"),
    }
    flags = [f"-D{name}={value}" for name, value in settings.items()]
    generator = ["-GNinja"] if shutil.which("ninja") else []
    subprocess.run(["cmake", "-S", ROOT, "-B", build, *generator, *flags], check=True)
    subprocess.run(["cmake", "--build", build, "--target", "check-answers", "--parallel", "1"], check=True)
    # The oldest cores that a unit may have: Armv8.0, with SHA2.
    program = build / "tests/processors/check-answers"
    return lambda given, *arguments: run_with(
        given, "qemu-aarch64", "-cpu", "cortex-a53", program, *arguments
    )


@pytest.fixture
def on_intel():
    require("qemu-x86_64", "qemu-user")
    if os.environ.get("V2XAUTH_SANITIZE"):
        pytest.skip("QEMU cannot map the shadow memory of a sanitizer")
    program = PROGRAMS / "check-answers"
    return lambda model, *arguments: run_with(
        answers(SAMPLE), "qemu-x86_64", "-cpu", model, program, *arguments
    )


@pytest.mark.parametrize("instructions", ["AArch64", "NEON"])
def test_aarch64_gives_the_answers_of_openssl(on_arm, instructions):
    report = report_of(on_arm(answers(1), instructions))
    assert report.pop("instructions") == instructions
    assert report.keys() == {"operand pairs", "digests", "tables", "signatures"}
    assert all(int(count) >= 100 for count in report.values())


def test_aarch64_chooses_its_instructions_and_can_be_kept_from_neon(on_arm, monkeypatch):
    assert on_arm(b"").stdout in (b"instructions: AArch64\n", b"instructions: NEON\n")
    monkeypatch.setenv("V2XAUTH_INSTRUCTIONS", "portable")
    assert on_arm(b"").stdout == b"instructions: portable\n"


def test_aarch64_check_notices_a_wrong_answer(on_arm):
    given = bytearray(answers(1))
    given[40] ^= 1  # In the first operand.
    result = on_arm(given)
    assert result.returncode == 1
    assert b"wrong arithmetic" in result.stderr


@pytest.mark.parametrize(
    ("model", "instructions"),
    [("Nehalem", "portable"), ("Haswell", "portable"), (WITHOUT_AVX, "mulx/adx"), ("Broadwell", "AVX2")],
)
def test_x86_runs_only_instructions_that_it_has(on_intel, model, instructions):
    report = report_of(on_intel(model))
    assert report["instructions"] == instructions
    assert int(report["tables"]) > 0
    assert int(report["signatures"]) >= 100


@pytest.mark.parametrize(
    ("model", "instructions"),
    [("Nehalem", "mulx/adx"), ("Haswell", "mulx/adx"), (WITHOUT_AVX, "AVX2"), ("Broadwell", "AVX-512 IFMA")],
)
def test_x86_emulator_stops_at_an_instruction_that_is_absent(on_intel, model, instructions):
    assert on_intel(model, instructions).returncode == -signal.SIGILL
