"""Makes SEND frames with one fault each, and holds their records to what is expected."""

import json
from datetime import datetime
from types import SimpleNamespace
from typing import NamedTuple

import reference_send as send
from conftest import verify
from pcap import write_pcap
from reference_send import NA, NS, RA, REDIRECT, RS, RsaKey, new_host, option

SECOND = 10**6
NOW = 1_700_000_000 * SECOND
P256_ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
RSA_KEY = RsaKey()
MTU_OPTION = option(5, bytes.fromhex("0000000005dc"))
HOP_BY_HOP = send.padding_header(send.HOP_BY_HOP)
MESSAGE_NAMES = {
    RS: "router_solicitation",
    RA: "router_advertisement",
    NS: "neighbor_solicitation",
    NA: "neighbor_advertisement",
    REDIRECT: "redirect",
}


def fields(outcome, **others):
    """What a record must hold. None stands for a field that is left out."""
    return {"outcome": outcome, **others}


VERIFIED = fields("verified", cga="valid", signature="valid", proves="address")
BAD_SIGNATURE = fields("bad_signature", cga="valid", signature="invalid")


def because(outcome, reason):
    """For a fault that a later check would refuse too."""
    return fields(outcome, detail=Mentioning(reason))


class Mentioning(str):
    def __ne__(self, text):
        return self not in (text or "")


class Case(NamedTuple):
    name: str
    frame: bytes
    expected: str | dict
    arrival: float = 0


def at(seconds):
    return NOW + round(seconds * SECOND)


def write_config(directory, **settings):
    def toml(value):
        return value.isoformat() + "Z" if isinstance(value, datetime) else json.dumps(value)

    path = directory / "v2xauth.toml"
    path.write_text("[send]\n" + "".join(f"{name} = {toml(value)}\n" for name, value in settings.items()))
    return path


def judge(directory, rows, *flags, **settings):
    """Puts the cases in one capture, in order of arrival, and holds each record to what is expected of it."""
    cases = sorted((Case(*row) for row in rows), key=lambda case: case.arrival)
    capture = write_pcap(directory / "cases.pcap", [(at(case.arrival), case.frame) for case in cases])
    config = ["--config", write_config(directory, **settings)] if settings else []
    status, records = verify(capture, *config, *flags)
    assert len(records) == len(cases)
    differences = []
    for case, record in zip(cases, records, strict=True):
        expected = fields(case.expected) if isinstance(case.expected, str) else case.expected
        if any(value != record.get(name) for name, value in expected.items()):
            found = {name: record.get(name) for name in (*expected, "frame", "detail")}
            differences.append(f"{case.name}: expected {expected}, found {found}")
    assert not differences, "\n".join(differences)
    assert status == any(record["outcome"] not in ("verified", "ignored") for record in records)
    return records


def solicitation(key=RSA_KEY, signature_id=None, **cga):
    return new_host(key, signature_id, **cga).frame(NS, NOW)


def with_signature(key, make, **changes):
    """`make` turns the right signature into the one that is sent."""
    host = new_host(key)
    draft = host.draft(NS, NOW)
    return draft.plus(host.signature_option(make(host.signature(draft)), **changes)).frame()


def with_public(key, public):
    """A key that signs as before, but is sent and hashed as other bytes."""
    return SimpleNamespace(public=public, sign=key.sign, usual_signature_id=key.usual_signature_id)


def flipped(data, position):
    changed = bytearray(data)
    changed[position] ^= 1
    return bytes(changed)


def with_vlans(frame, tags):
    return frame[:12] + bytes.fromhex(tags) + frame[12:]
