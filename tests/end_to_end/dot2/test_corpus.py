"""Other people's packets, against results that a separate implementation computed."""

import csv
import hashlib
import re
import shutil
from collections import Counter

import pytest

from conftest import verify
from rig import V2XAUTH, run

# On the default clock, at a site in the US. The first of the TIMs from ISS has text in place of a TIM.
OUTCOMES = {
    "eu-car-cam-ethernet": {"unknown_issuer": 9},
    "eu-noncanonical-cert": {"unknown_issuer": 1},
    "eu-vanetza-full-chain": {"verified": 1},
    "eu-vw-golf8": {"unknown_signer": 2, "unknown_issuer": 3},
    "lab-flexstack": {"unknown_signer": 180, "unknown_issuer": 20},
    "lab-vanetza-v2": {"unsupported": 200},
    "lab-vanetza-v3": {"stale": 200},
    "eu-vendor-mix": {"unknown_issuer": 10},
    "eu-ectl-l2-brainpool384": {"verified": 1},
    "us-commsignia-bsm-map-tim": {"unknown_signer": 1, "unknown_issuer": 661},
    "us-implicit-psid-not-permitted": {"unknown_issuer": 1},
    "us-iss-tim-implicit-chain": {"not_permitted": 1, "verified": 1, "duplicate": 1},
    "us-link-layers": {"unknown_signer": 2},
    "us-wyoming-bsm-tim": {"unknown_signer": 4, "unknown_issuer": 460},
}


def run_case(case, *flags):
    trust = ["--trust", case / "trust"] if (case / "trust").is_dir() else []
    return verify(next(case.glob("input.*")), "--signed-bytes", "--country", "US", *trust, *flags)


def unsecured_data(record):
    packet = bytes.fromhex(record["signed_bytes"])
    length_size = packet[6] - 128 if packet[6] > 127 else 0
    length = int.from_bytes(packet[7 : 7 + length_size], "big") if length_size else packet[6]
    return packet[7 + length_size :][:length]


@pytest.mark.parametrize("backend", ["cpu", "openssl", "opencl"])
@pytest.mark.parametrize("name", OUTCOMES)
def test_case_gives_its_expected_results(corpus, name, backend):
    status, records = run_case(corpus / name, "--backend", backend)
    with open(corpus / name / "expected.tsv") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert Counter(record["outcome"] for record in records) == OUTCOMES[name]
    assert status == (0 if set(OUTCOMES[name]) == {"verified"} else 1)
    assert len(records) == len(rows)
    for record, row in zip(records, rows, strict=True):
        assert record["frame"] == int(row["frame"])
        assert ("detail" in record) == (record["outcome"] != "verified")
        handled = row["signature"] in ("valid", "invalid")
        assert record["signature"] == (row["signature"] if handled else "unchecked")
        if row["family"] == "etsi-legacy":
            continue
        assert (record["scheme"], str(record["psid"]), record["signer"]) == (
            row["family"],
            row["psid"],
            row["signer_id"],
        )
        assert record.get("generation_time", "-") == row["generation_time_utc"]
        assert hashlib.sha256(unsecured_data(record)).hexdigest() == row["payload_sha256"]
        assert unsecured_data(record).hex().endswith(record["payload"])
        if record["psid"] == 36:
            assert (record["btp_port"], record["payload"][2:4]) == (2001, "02")


def test_a_sender_without_leap_seconds_verifies_at_its_own_time(corpus):
    status, records = run_case(corpus / "lab-vanetza-v3", "--clock", "message")
    assert status == 0
    assert [(record["outcome"], record["clock"]) for record in records] == [("verified", "message")] * 200


def test_another_root_verifies_nothing(corpus):
    _, records = verify(
        corpus / "lab-vanetza-v3/input.pcap",
        "--clock",
        "message",
        "--trust",
        corpus / "eu-vanetza-full-chain/trust",
    )
    assert Counter(record["outcome"] for record in records) == {"unknown_issuer": 200}


def test_every_case_is_listed(corpus):
    assert {case.name for case in corpus.iterdir() if case.is_dir()} == set(OUTCOMES)


def test_the_european_trust_list_makes_its_roots_anchors(corpus, tmp_path):
    case = corpus / "eu-ectl-l2-brainpool384"
    trust = shutil.copytree(case / "trust", tmp_path / "trust")
    roots = sorted((case / "extra").iterdir())
    flags = ["--trust", trust, "--clock", "2025-06-01"]
    assert [run(V2XAUTH, "inspect", root, *flags, check=False).returncode for root in roots] == [1, 1]
    shutil.copy(case / "input.hex", trust)
    for root in roots:
        report = run(V2XAUTH, "inspect", root, *flags)
        assert f"Certificate {root.stem}" in report.stdout
        assert "an anchor" in report.stdout
        assert "overdue since 2025" in report.stderr


def test_a_signer_without_the_psid_is_not_delivered_even_by_opting_in(corpus, tmp_path):
    (tmp_path / "opt-in.toml").write_text("[[opt_in]]\npsid = 'other'\ndeliver = 'unknown_issuer'\n")
    _, [record] = run_case(corpus / "us-implicit-psid-not-permitted", "--config", tmp_path / "opt-in.toml")
    assert "labels" not in record
    assert "does not hold PSID 12257" in record["detail"]


def test_the_summary_says_how_far_the_clock_is_off_and_its_advice_works(corpus):
    case = corpus / "lab-vanetza-v3"
    report = run(V2XAUTH, "verify", case / "input.pcap", "--trust", case / "trust", check=False).stdout
    assert "5.0 s behind the clock, as if they left out the leap seconds" in report
    assert run_case(case, *re.search(r"--clock-offset-ms \S+", report)[0].split())[0] == 0


def test_a_real_tim_needs_to_know_the_sites_country(corpus):
    case = corpus / "us-iss-tim-implicit-chain"
    for flags, words in (([], "set site.country or --country"), (["--country", "Germany"], "this site is")):
        record = verify(case / "input.hex", "--trust", case / "trust", *flags)[1][1]
        assert record["outcome"] == "outside_region" and words in record["detail"]


def test_a_real_cam_verifies_up_to_the_european_list_until_its_manager_ends(corpus):
    case = corpus.parent / "pki/eu-l0-full-chain"
    _, [record] = run_case(case)
    assert (record["outcome"], record["content"]) == ("verified", "ssp")
    _, [record] = run_case(case, "--clock", "2025-05-15")
    assert record["outcome"] == "unknown_issuer" and "ended at 2025-05-14" in record["detail"]


def test_real_lists_load_or_parse(corpus):
    pki = corpus.parent / "pki"
    for directory, name in (("eu-l0-lists", "ectl-22.oer"), ("us-iss-production", "CRL-2020-2025.oer")):
        run(V2XAUTH, "inspect", pki / directory / name, "--trust", pki / directory, "--clock", "2025-06-01")
    for file in (pki / "us-openscms").iterdir():
        report = run(V2XAUTH, "inspect", file, check=False)
        assert "IEEE 1609.2.1" in report.stdout and "malformed" not in report.stdout
