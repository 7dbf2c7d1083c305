"""What version 0.1 has stored gives the same results now. `tools/upgrade-check` is the long form of this."""

import shutil

import pytest

from rig import ROOT
from upgrade import differences


@pytest.fixture
def stored(tmp_path):
    directory = shutil.copytree(ROOT / "tests/stored/0.1", tmp_path / "stored")
    for key in directory.rglob("*.key"):
        key.chmod(0o600)
    return directory


def test_the_files_of_the_first_release_give_the_same_results(stored):
    assert differences(stored) == []


def test_a_changed_result_is_noticed(stored):
    (stored / "ieee/trust/revoked.crl").unlink()
    (stored / "search.json").write_text("{}")
    found = "\n".join(differences(stored))
    assert "outcome was revoked" in found and "the search does not go on" in found
