"""The library and the package as the build leaves them, and signers for them."""

import importlib
import os
import sys
from pathlib import Path

import pytest

from conftest import SANITIZERS, verify
from rig import BUILD, pki

LIBRARY = BUILD / "lib/libv2xauth.so"
WITH_PACKAGE = {**os.environ, "PYTHONPATH": str(BUILD / "python")}
not_sanitized = pytest.mark.skipif(bool(SANITIZERS), reason="only a sanitized program can load this build")


def import_package():
    if SANITIZERS:
        return None
    assert (BUILD / "python/v2xauth").is_dir(), "the build has no Python package; install python3-dev"
    sys.path.insert(0, str(BUILD / "python"))
    return importlib.import_module("v2xauth")


def corpus_cases(corpus):
    """(file, trust directory or None) for all that has frames."""
    files = sorted([*corpus.glob("*/input.*"), *corpus.parent.glob("pki/*/input.*")])
    assert len(files) >= 14
    return [(file, file.parent / "trust" if (file.parent / "trust").is_dir() else None) for file in files]


def by_the_command(file, trust, *flags):
    return verify(file, *(["--trust", trust] if trust else []), *flags)[1]


def make_car(home: Path, flags=""):
    """Makes trust/, and the credential `car`, which may sign for the private PSID 16514."""
    (home / "trust").mkdir()
    pki(home, "root --out root")
    pki(home, "authority --out aa --issuer root")
    pki(home, f"ticket --out car --issuer aa --psid 32,16514 {flags}")
    for name in ("root.oer", "aa.oer"):
        (home / "trust" / name).write_bytes((home / name).read_bytes())
    return home
