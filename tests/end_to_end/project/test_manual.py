"""The guides work as they are written, and the generated pages are current."""

import re

import pytest

from conftest import SANITIZERS
from reference_pages import PAGES
from rig import BUILD, ROOT, V2XAUTH

GUIDES = sorted((ROOT / "docs/guides").glob("*.md"))


def blocks(guide, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", guide.read_text(), re.DOTALL))


def is_shown(line, output):
    """Three dots stand for anything, and columns may have any width."""
    return re.search(
        ".*".join(r"\s+".join(map(re.escape, part.split())) for part in line.split("...")), output
    )


@pytest.mark.parametrize("guide", GUIDES, ids=[guide.stem for guide in GUIDES])
def test_a_guide_prints_what_it_shows(network, guide):
    """The blocks that install something are marked `shell`, and are left to the tests of installing."""
    if guide.stem == "library" and SANITIZERS:
        pytest.skip("only a sanitized program can load this build")
    start = (
        f'cd "{network.directory}"; export PATH="{V2XAUTH.parent}:/usr/bin:$PATH" PYTHONPATH="{BUILD}/python"'
    )
    # Only the deadline is added, so that a slow machine loses no message.
    commands = blocks(guide, "sh").replace("--metrics off", "--metrics off --expiry-ms 60000")
    output = network.run("bash", "-c", f"exec 2>&1; {start}\n{commands}", check=False).stdout
    shown = blocks(guide, "text").splitlines()
    assert shown and [line for line in shown if not is_shown(line, output)] == [], output
    assert output.count("error") == "".join(shown).count("error") and "not found" not in output, output


@pytest.mark.parametrize("page", PAGES)
def test_a_generated_page_is_current(page):
    assert (ROOT / "docs/reference" / page).read_text() == PAGES[page](), "run tools/reference"


def test_every_page_can_be_reached_from_the_index():
    index = (ROOT / "docs/README.md").read_text()
    pages = [str(page.relative_to(ROOT / "docs")) for page in (ROOT / "docs").rglob("*.md")]
    assert [page for page in pages if f"({page})" not in index] == ["README.md"]
