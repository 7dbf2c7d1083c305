"""Runs each fuzz target on its seeds, on some damaged ones, and on all that tools/fuzz has ever found."""

import os
import random
import shutil

import pytest

from conftest import verify
from pcap import read_pcap, write_pcap
from rig import BUILD, ROOT, run
from seeds import seeds_of, stored_site

TARGETS = (
    "link_layers wsmp payloads geonetworking coer lists send envelope hex captures requests signing control"
    " state library pipeline insider"
).split()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return stored_site(tmp_path_factory.mktemp("fuzz") / "site")


@pytest.fixture(scope="module")
def seeds(site):
    return seeds_of(site)


def replay(target, site, files):
    environment = {**os.environ, "V2XAUTH_FUZZ": target, "V2XAUTH_FUZZ_SITE": str(site)}
    return run(BUILD / "bin/v2xauth-fuzz", *files, env=environment, check=False)


def damaged(data, chance):
    start = chance.randrange(len(data))
    return (
        data[:start]
        + chance.randbytes(chance.randrange(3))
        + data[start + chance.choice([0, 1, 2, len(data)]) :]
    )


@pytest.mark.parametrize("target", TARGETS)
def test_no_input_breaks_a_promise(target, site, seeds, tmp_path):
    chance = random.Random(1)
    inputs = seeds[target] + [damaged(chance.choice(seeds[target]), chance) for _ in range(500)]
    for number, data in enumerate(inputs):
        (tmp_path / str(number)).write_bytes(data)
    files = [*sorted(tmp_path.iterdir()), *sorted((ROOT / "tests/fuzz/found" / target).glob("*"))]
    result = replay(target, site, files)
    assert result.returncode == 0, (result.stdout.splitlines()[-1:], result.stderr)
    assert len(result.stdout.splitlines()) == len(files) and set(seeds) == set(TARGETS)


def test_the_pipeline_target_notices_a_verified_message_that_is_not_the_sites(site, tmp_path):
    other = shutil.copytree(site, tmp_path / "site")
    first, *rest = read_pcap(site / "traffic.pcap")
    write_pcap(other / "traffic.pcap", rest)
    (tmp_path / "input").write_bytes(b"\0" + first[1])
    assert "only what was signed is verified" in replay("pipeline", other, [tmp_path / "input"]).stderr


def test_the_stored_keys_lists_and_frames_still_open_and_verify(site):
    _, records = verify(site / "traffic.pcap", "--config", site / "v2xauth.toml", "--clock", "message")
    assert len({record["scheme"] for record in records}) == 6
    # That frame is from Germany, under a certificate for the United States.
    assert [(r["frame"], r["outcome"]) for r in records if r["outcome"] != "verified"] == [
        (40, "outside_region")
    ]
