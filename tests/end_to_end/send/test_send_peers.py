"""SEND against other people's packets, and what we generate against tshark and the reference."""

import csv

import pytest

import reference_send as send
from conftest import verify
from pcap import read_pcap, write_pcap
from reference_send import NS, RA, REDIRECT
from reference_x509 import certified_keys
from rig import forged_frames, generate, run
from send_cases import (
    MESSAGE_NAMES,
)


@pytest.fixture
def recorded(corpus):
    """The time, the frame and the expected values of everything in the corpus, by case."""
    cases = {}
    for table in sorted((corpus.parent / "send").glob("*/expected.tsv")):
        rows = csv.DictReader(table.read_text().splitlines(), delimiter="\t")
        cases[table.parent] = list(zip(read_pcap(table.parent / "input.pcap"), rows, strict=True))
    assert cases
    return cases


def arithmetic(row, unchecked_keys=("secp256k1",)):
    is_unchecked = row["signature"] == "absent" or row["key"] in unchecked_keys
    return row["cga"], "unchecked" if is_unchecked else row["signature"]


def test_the_reference_agrees_with_the_corpus(recorded):
    for case, entries in recorded.items():
        for (_, frame), row in entries:
            assert send.check(frame)[1:] == arithmetic(row, unchecked_keys=()), (case.name, row)


@pytest.mark.parametrize("backend", ["cpu", "openssl"])
def test_corpus(recorded, backend):
    for case, entries in recorded.items():
        _, records = verify(case / "input.pcap", "--backend", backend)
        for record, ((_, frame), row) in zip(records, entries, strict=True):
            context, kind = (case.name, record), int(row["icmp_type"])
            assert (record["cga"], record["signature"]) == arithmetic(row), context
            assert (record["message"], record["address"]) == (MESSAGE_NAMES[kind], send.check(frame).address)
            if row["signature"] == "absent":
                assert record["outcome"] == "unsigned", context
            elif row["key"] == "secp256k1":
                assert record["outcome"] == "unsupported", context
            elif row["signature"] == "valid":
                assert record["outcome"] == (
                    "unknown_issuer" if kind in (RA, REDIRECT) else "verified"
                ), context
                assert record["generation_time"] == row["timestamp_utc"], context


def test_corpus_on_a_device(tmp_path, recorded, device):
    backend, environment = device
    entries = [entry for each in recorded.values() for entry in each]
    capture = write_pcap(tmp_path / "joined.pcap", [frame for frame, _ in entries])
    _, records = verify(capture, "--backend", backend, env=environment)
    assert [(each["cga"], each["signature"]) for each in records] == [arithmetic(row) for _, row in entries]


@pytest.fixture(scope="module")
def link(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("link"), scheme="send", vehicles=8, count=200, forged=0.1)


def test_exactly_the_listed_frames_are_forged(link):
    forged, keys = forged_frames(link), certified_keys(link / "trust")
    verdicts = [send.check(frame, keys) for _, frame in read_pcap(link / "traffic.pcap")]
    assert len(verdicts) == 200 and len(forged) == 20
    assert "invalid" not in {verdict.cga for verdict in verdicts}
    is_forged = [number in forged for number in range(1, 201)]
    assert [verdict.signature for verdict in verdicts] == [
        "invalid" if each else "valid" for each in is_forged
    ]

    status, records = verify(link / "traffic.pcap", "--config", link / "v2xauth.toml")
    assert status == 1
    assert [each["outcome"] for each in records] == [
        "bad_signature" if each else "verified" for each in is_forged
    ]
    assert [(each["address"], each["cga"], each["signature"]) for each in records] == verdicts


def test_generated_traffic_has_every_message_and_form(link):
    messages = [send.parse(frame) for _, frame in read_pcap(link / "traffic.pcap")]
    kinds = {(message.header[0], message.source == "::") for message in messages}
    assert kinds >= {(NS, True), *((kind, False) for kind in MESSAGE_NAMES)}
    signatures = [each for message in messages for each in message.options if each[0] == send.SIGNATURE]
    forms = {("RSA" if len(each) > 128 else "P-256", each[3]) for each in signatures}
    assert forms >= {("RSA", 0), ("RSA", 1), ("P-256", 0), ("P-256", 9)}


def test_tshark_finds_no_fault(link):
    sound = f"icmpv6.checksum.status == 1 && icmpv6.opt.type == {send.CGA} && icmpv6.opt.rsa.key_hash"
    faulty = f"!({sound}) || _ws.malformed || _ws.expert.severity >= error"
    assert run("tshark", "-r", link / "traffic.pcap", "-Y", faulty).stdout == ""
