"""SEND's timestamps, nonces and replays."""

import os
from dataclasses import replace
from ipaddress import IPv6Address

import pytest
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature, encode_dss_signature

import reference_send as send
from reference_send import NA, NS, new_host
from send_cases import (
    BAD_SIGNATURE,
    HOP_BY_HOP,
    MTU_OPTION,
    NOW,
    P256_ORDER,
    RSA_KEY,
    SECOND,
    VERIFIED,
    at,
    fields,
    flipped,
    judge,
    with_vlans,
)


@pytest.mark.parametrize(("limit", "settings"), [(300, {}), (5, {"max_skew_ms": 5000})])
def test_freshness(tmp_path, limit, settings):
    offsets = {
        -limit - 0.01: "stale",
        -limit + 0.01: "verified",
        limit - 0.01: "verified",
        limit + 0.01: "future",
    }
    cases = [
        (f"{offset} s", new_host().frame(NS, at(offset)), fields(outcome, signature="valid"))
        for offset, outcome in offsets.items()
    ]
    cases.append(("old and forged", new_host().forged_frame(NS, 0), fields("stale", signature="invalid")))
    cases.append(("last timestamp", new_host().frame(NS, (2**48 - 1) * SECOND), "future"))
    judge(tmp_path, cases, **settings)


def test_the_clock_can_be_chosen(tmp_path):
    frame = new_host().frame(NS, at(-1000))
    for clock, outcome in (("capture", "stale"), ("message", "verified"), ("2023-11-14T21:00:00Z", "future")):
        judge(tmp_path, [(clock, frame, outcome)], "--clock", clock)


def test_replays(tmp_path):
    host, curve_host = new_host(RSA_KEY), new_host()
    draft, curve_draft = host.draft(NS, NOW), curve_host.draft(NS, NOW)
    message, early = host.sign(draft), new_host().frame(NS, at(290))
    frame, (r, s) = message.frame(), decode_dss_signature(curve_host.signature(curve_draft))
    first, mirrored = (
        curve_draft.plus(curve_host.signature_option(encode_dss_signature(r, each))).frame()
        for each in (s, P256_ORDER - s)
    )
    forged = draft.plus(host.signature_option(b"\1" * 128)).frame()
    cases = [
        ("a forgery comes first", forged, BAD_SIGNATURE),
        ("original", frame, VERIFIED),
        ("copy", frame, fields("duplicate", signature="valid")),
        ("forged copy", forged, fields("duplicate", signature="invalid")),
        ("other padding", host.sign(draft, fill=b"\xee").frame(), "duplicate"),
        ("other hash", replace(host, signature_id=1).sign(draft).frame(), "duplicate"),
        ("trailing option", message.plus(MTU_OPTION).frame(), "duplicate"),
        ("extension header", message.frame(HOP_BY_HOP), "duplicate"),
        ("other Ethernet header", with_vlans(flipped(frame, 11), "81000005"), "duplicate"),
        ("other nonce", host.frame(NS, NOW), VERIFIED),
        ("ECDSA", first, VERIFIED),
        ("the other s", mirrored, "duplicate"),
        ("signed again", curve_host.sign(curve_draft).frame(), "duplicate"),
        ("late copy", frame, "duplicate", 299),
        ("copy after the window", frame, "stale", 301),
        ("from a fast clock", early, VERIFIED),
        ("copy at the end of its window", early, "duplicate", 589),
    ]
    judge(tmp_path, cases)


def conversation(*steps):
    """One peer, first heard at 0. Each step is a timestamp, an arrival time and an outcome."""
    host = new_host()
    return [
        (f"{steps} at {arrival}", host.frame(NS, at(sent)), outcome, arrival)
        for sent, arrival, outcome in ((0, 0, "verified"), *steps)
    ]


def test_a_known_peer_cannot_fall_behind(tmp_path):
    cases = [
        *conversation((-1.9, 0, "verified")),
        *conversation((-2.1, 0, "stale")),
        *conversation((97.1, 100, "verified")),
        *conversation((96.9, 100, "stale"), (97.1, 100, "verified")),
        *conversation((200, 1, "verified"), (2, 2, "stale")),
        # An older timestamp passes within the fuzz but is not stored, or the peer could walk back.
        *conversation((-1.5, 0, "verified"), (-3, 0, "stale")),
        *conversation((400, 1, "future"), (2, 2, "verified")),
    ]
    host, other = new_host(), new_host()
    neighbor = replace(host, address=str(IPv6Address(int(IPv6Address(host.address)) | 1 << 56)))
    cases += [
        ("forged and ahead", host.forged_frame(NS, at(200)), BAD_SIGNATURE),
        ("unsigned and ahead", host.draft(NS, at(200)).frame(), "unsigned"),
        ("not held back by those", host.frame(NS, NOW), VERIFIED),
        ("behind, in another kind of message", host.frame(NA, at(-10)), "stale"),
        ("behind, in DAD", host.frame(NS, at(-10), source="::"), "stale"),
        ("behind and forged", host.forged_frame(NS, at(-10)), fields("stale", signature="invalid")),
        ("same parameters, other address", neighbor.frame(NS, at(-10)), VERIFIED),
        ("DAD", new_host().frame(NS, NOW, source="::"), VERIFIED),
        ("DAD of a slower peer", other.frame(NS, at(-10), source="::"), VERIFIED),
    ]
    judge(tmp_path, cases)


def test_fuzz_and_drift_can_be_set(tmp_path):
    steps = [(-9.9, 0, "verified"), (-10.1, 0, "stale"), (80.1, 100, "verified"), (79.9, 100, "stale")]
    judge(tmp_path, [case for step in steps for case in conversation(step)], fuzz_ms=5000, drift=0.1)


@pytest.mark.parametrize("match_nonces", [False, True])
def test_nonces(tmp_path, match_nonces):
    def exchange(name, expected, delay=1, lag=0, to=None, asked="verified", echo=bytes, size=6, source=None):
        asker, nonce = new_host(), os.urandom(size)
        ask = asker.frame if asked == "verified" else asker.forged_frame
        answer = new_host().frame(NA, at(delay - lag), destination=to or asker.address, nonce=echo(nonce))
        question = ask(NS, NOW, nonce=nonce, source=source)
        return [(f"question: {name}", question, asked), (name, answer, expected, delay)]

    matched = fields("verified", nonce="matched")
    unmatched = fields("stale" if match_nonces else "verified", nonce="unmatched")
    cases = [
        *exchange("at once", matched, delay=0),
        *exchange("just in time", matched, delay=9.9),
        *exchange("too late", unmatched, delay=10.1),
        *exchange("to all nodes", matched, to=send.ALL_NODES),
        *exchange("defending an address", matched, to=send.ALL_NODES, source="::"),
        *exchange("to another host", unmatched, to=send.NEIGHBOR),
        *exchange("to a forged question", unmatched, asked="bad_signature"),
        *exchange("long", matched, size=30),
        *exchange("last bit differs", unmatched, size=30, echo=lambda nonce: flipped(nonce, -1)),
        *exchange("only its start", unmatched, size=14, echo=lambda nonce: nonce[:6]),
        *exchange("no nonce", fields("verified", nonce=None), echo=lambda nonce: None),
        *exchange("old timestamp", "stale", lag=301),
    ]
    judge(tmp_path, cases, **({"match_nonces": True} if match_nonces else {}))
