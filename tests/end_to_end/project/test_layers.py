"""The checks on the tree itself: which folder includes which, and where the security checks are."""

import pytest

import security_checks
from rig import ROOT, run


def complaint(root, file, line):
    (root / file).parent.mkdir(parents=True, exist_ok=True)
    (root / file).write_text(line + "\n")
    result = run("cmake", f"-DROOT={root}", "-P", ROOT / "cmake/check_includes.cmake", check=False)
    assert (result.returncode == 0) == (result.stderr == "")
    return result.stderr


@pytest.mark.parametrize(
    ("file", "included", "is_allowed"),
    [
        ("daemon/verifier/a.cpp", "schemes/dot2/scheme.hpp", True),
        ("daemon/io/a.cpp", "schemes/dot2/scheme.hpp", False),
        ("daemon/schemes/new/a.hpp", "schemes/new/b.hpp", True),
        ("daemon/schemes/new/a.hpp", "schemes/dot2/scheme.hpp", False),
        ("daemon/schemes/dot2/trust/a.hpp", "io/log.hpp", False),
        ("daemon/verifier/a.cpp", "io/log.hpp", False),
        ("daemon/link/a.cpp", "schemes/send/ndp.hpp", False),
        ("daemon/crypto/ec/a.hpp", "link/internet/ip.hpp", False),
        ("daemon/pipeline/a.cpp", "crypto/job_kind.hpp", True),
        ("daemon/pipeline/a.cpp", "crypto/mac/hmac.hpp", False),
        ("daemon/pipeline/a.cpp", "schemes/send/scheme.hpp", False),
        ("daemon/pipeline/a.cpp", "v2xauth.pb.h", False),
        ("daemon/io/a.cpp", "gpu/device.hpp", False),
        ("daemon/app/a.cpp", "tools/cli/common/output.hpp", False),
        ("daemon/base/a.cpp", "base/../app/config.hpp", False),
        ("gpu/a.cpp", "crypto/job.hpp", True),
        ("gpu/a.cpp", "crypto/cpu_backend.hpp", False),
        ("tools/cli/a.cpp", "tests/support/harness.hpp", False),
    ],
)
def test_includes_go_one_way(file, included, is_allowed, tmp_path):
    assert (file not in complaint(tmp_path, file, f'#include "{included}"')) == is_allowed


def test_no_other_spelling_or_new_folder_gets_by(tmp_path):
    assert complaint(tmp_path, "daemon/base/a.cpp", "#include <sys/stat.h>") == ""
    for line in ("#include <app/config.hpp>", ' #  include"app/config.hpp"'):
        assert "daemon/base/a.cpp" in complaint(tmp_path, "daemon/base/a.cpp", line)
    assert "daemon/new" in complaint(tmp_path, "daemon/new/a.cpp", "")


@pytest.mark.parametrize("scheme", ["dot2", "send"])
def test_at_most_three_files_of_the_daemon_depend_on_a_scheme(scheme):
    found = run(
        "grep", "-rlE", rf"schemes/{scheme}/|\b{scheme}::|\.{scheme}\.", "daemon", cwd=ROOT
    ).stdout.split()
    assert 0 < len([file for file in found if not file.startswith(f"daemon/schemes/{scheme}/")]) <= 3


def test_every_listed_security_check_is_still_in_the_source():
    checks = security_checks.find_checks(ROOT)
    explained = (ROOT / "tools/lib/redundant_checks.txt").read_text().splitlines()
    assert {line for line in explained if line and line[0] != "#"} <= set(map(str, checks))


def test_a_pattern_that_finds_no_security_check_fails(monkeypatch):
    monkeypatch.setattr(security_checks, "SEARCHED", ["daemon/moved/*pp"])
    with pytest.raises(SystemExit, match="daemon/moved"):
        security_checks.find_checks(ROOT)
