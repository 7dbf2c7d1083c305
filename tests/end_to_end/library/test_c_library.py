"""libv2xauth as a C programmer meets it: installed, linked, and called wrongly."""

import ctypes
import os
import re

import pytest

from library_tools import LIBRARY, by_the_command, corpus_cases, make_car, not_sanitized
from rig import BUILD, ROOT, pki, run

pytestmark = not_sanitized
HEADER = (ROOT / "daemon/api/v2xauth.h").read_text()
NOW = ctypes.c_int64(-(2**63))


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed in one place and moved to another."""
    directory = tmp_path_factory.mktemp("installed")
    for component in ("library", "development"):
        run("cmake", "--install", BUILD, "--prefix", directory / "first", "--component", component)
    return (directory / "first").rename(directory / "moved")


def by_pkg_config(prefix, directory):
    [file] = prefix.rglob("v2xauth.pc")
    environment = {**os.environ, "PKG_CONFIG_PATH": str(file.parent)}
    flags = run("pkg-config", "--cflags", "--libs", "v2xauth", env=environment).stdout.split()
    strict = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", f"-Wl,-rpath,{file.parents[1]}"]
    run("cc", prefix / "share/v2xauth/examples/verify.c", *strict, *flags, "-o", directory / "verify")
    return directory / "verify"


def by_find_package(prefix, directory):
    (directory / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        project(example C)
        find_package(v2xauth 0.1 REQUIRED)
        add_executable(verify {prefix}/share/v2xauth/examples/verify.c)
        target_link_libraries(verify v2xauth::v2xauth)""")
    run("cmake", "-S", directory, "-B", directory / "build", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", directory / "build")
    return directory / "build/verify"


def outcomes_of(example, trust, packets, directory):
    for number, packet in enumerate(packets):
        (directory / str(number)).write_bytes(packet)
    result = run(example, trust, *range(len(packets)), cwd=directory, check=False)
    return result.returncode, [line.split()[1] for line in result.stdout.splitlines()]


@pytest.mark.parametrize("build", [by_pkg_config, by_find_package])
def test_the_example_builds_from_an_installed_tree(build, prefix, tmp_path):
    example = build(prefix, tmp_path)
    trust = make_car(tmp_path) / "trust"
    good = bytes.fromhex(pki(tmp_path, "message --signer car --psid 32"))
    forged = good[:-1] + bytes([good[-1] ^ 1])
    assert outcomes_of(example, trust, [good], tmp_path) == (0, ["verified"])
    assert outcomes_of(example, trust, [forged, good, good, b""], tmp_path) == (
        1,
        ["bad_signature", "verified", "duplicate", "malformed"],
    )
    result = run(example, tmp_path / "nowhere", tmp_path / "0", check=False)
    assert (result.returncode, result.stdout) == (2, "")
    assert "nowhere" in result.stderr
    assert len((ROOT / "examples/verify.c").read_text().splitlines()) <= 40


def test_the_example_gives_the_outcomes_of_the_command_on_the_corpus(corpus, prefix, tmp_path):
    example = by_pkg_config(prefix, tmp_path)
    (tmp_path / "empty").mkdir()
    for file, trust in corpus_cases(corpus):
        records = by_the_command(file, trust, "--clock", "now", "--signed-bytes")
        records = [record for record in records if "signed_bytes" in record]
        packets = [bytes.fromhex(record["signed_bytes"]) for record in records]
        _, outcomes = outcomes_of(example, trust or tmp_path / "empty", packets, tmp_path)
        assert outcomes == [record["outcome"] for record in records], file


def test_it_exports_the_functions_of_the_header_and_nothing_else():
    declared = set(re.findall(r"V2XAUTH_(?:API|CHECKED) [\w *]+?(v2xauth_\w+)\(", HEADER))
    symbols = {line.split()[-1] for line in run("nm", "-D", "--defined-only", LIBRARY).stdout.splitlines()}
    assert len(declared) > 20
    assert symbols == {"V2XAUTH_1", *(f"{name}@@V2XAUTH_1" for name in declared)}


def test_it_needs_only_openssl_and_the_languages_libraries():
    dynamic = run("readelf", "--dynamic", LIBRARY).stdout
    needed = set(re.findall(r"\(NEEDED\).*\[(lib[^.]+)", dynamic))
    assert {"libcrypto"} <= needed <= {"libcrypto", "libstdc++", "libgcc_s", "libm", "libc"}
    assert "[libv2xauth.so.1]" in dynamic


@pytest.fixture(scope="module")
def library():
    library = ctypes.CDLL(str(LIBRARY))
    for name in re.findall(r"V2XAUTH_CHECKED v2xauth_error\* (\w+)\(", HEADER):
        getattr(library, name).restype = ctypes.c_void_p
    library.v2xauth_records_at.restype = ctypes.POINTER(ctypes.c_int32)
    library.v2xauth_error_message.restype = library.v2xauth_outcome_name.restype = ctypes.c_char_p
    return library


def message_of(library, error):
    if error is None:
        return None
    message = library.v2xauth_error_message(ctypes.c_void_p(error)).decode()
    library.v2xauth_error_free(ctypes.c_void_p(error))
    return message


def test_the_outcomes_have_the_numbers_of_the_protocol(library, protocol):
    numbers = {name.removeprefix("OUTCOME_"): number for name, number in protocol.Outcome.items() if number}
    constants = re.findall(r"V2XAUTH_(?!FRAMING)(\w+) = (\d+)", HEADER)
    assert {name: int(number) for name, number in constants} == numbers
    for name, number in numbers.items():
        assert library.v2xauth_outcome_name(number).decode() == name.lower()
    assert [library.v2xauth_outcome_name(number) for number in (0, -1, 256 + 17)] == [None] * 3


def test_null_is_an_error_and_never_a_crash(library):
    zeros = [ctypes.c_void_p()] * 6
    for name in re.findall(r"V2XAUTH_CHECKED v2xauth_error\* (\w+)\(", HEADER):
        assert "is NULL" in message_of(library, getattr(library, name)(*zeros)), name
    for name in re.findall(r"void (\w+_free)\(", HEADER):
        getattr(library, name)(None)


class LaterFrame(ctypes.Structure):
    """v2xauth_frame, with a field that some later release might add."""

    _fields_ = (
        ("data", ctypes.c_char_p),
        ("size", ctypes.c_size_t),
        ("framing", ctypes.c_int32),
        ("has_time", ctypes.c_bool),
        ("time", ctypes.c_int64),
        ("damage", ctypes.c_char_p),
        ("later", ctypes.c_int64),
    )


def test_a_refused_batch_changes_nothing(library, tmp_path):
    trust = make_car(tmp_path) / "trust"
    verifier, records = ctypes.c_void_p(), ctypes.c_void_p()
    assert library.v2xauth_verifier_new(None, ctypes.byref(verifier)) is None
    assert library.v2xauth_verifier_trust_directory(verifier, bytes(trust)) is None
    assert library.v2xauth_verifier_set_clock(verifier, b"message") is None
    packet = bytes.fromhex(pki(tmp_path, "message --signer car --psid 32"))

    def attempt(frame_size=None, **second):
        good = {"data": packet, "size": len(packet)}
        frames = (LaterFrame * 2)(LaterFrame(**good), LaterFrame(**{**good, **second}))
        sizes = map(ctypes.c_size_t, (2, frame_size or ctypes.sizeof(LaterFrame)))
        return message_of(
            library, library.v2xauth_verify_sized(verifier, frames, *sizes, NOW, ctypes.byref(records))
        )

    assert "does not know" in attempt(later=1)
    assert "not the size" in attempt(frame_size=8)
    assert "99 is not a framing" in attempt(framing=99)
    assert "1970 to 9999" in attempt(has_time=True, time=-1)
    assert "data is NULL" in attempt(data=None)
    assert not records
    assert attempt(damage=b"the radio says so") is None
    library.v2xauth_verifier_free(verifier)
    first, second, third = (library.v2xauth_records_at(records, ctypes.c_size_t(i)) for i in range(3))
    assert [library.v2xauth_outcome_name(one[0]) for one in (first, second)] == [b"verified", b"malformed"]
    assert not third
    library.v2xauth_records_free(records)
