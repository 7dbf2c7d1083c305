"""Two daemons that hear each other's CAMs. sending_test.cpp has the timers and the bounds."""

import shutil

import pytest

from dot2_packets import cam
from reference_wire import Certificate, Message, Stream
from rig import pki
from signing_station import SigningStation
from signing_tools import accepted_by_all, make_pki


@pytest.fixture
def home(rig):
    make_pki(rig.directory, "--profile eu")
    return rig.directory


def station(rig, protocol, name, **options):
    pki(rig.directory, f"ticket --out {name}-pool/0 --issuer aa")
    settings = f"verify.on_demand = true\n[[signer]]\ndirectory = '{name}-pool'\npsids = 36"
    return SigningStation(rig, protocol, name, settings, **options)


def next_cam(sender, condition=lambda message: True):
    """The first one that meets the condition. Those before it are lost on the air."""
    return next(packet for _ in range(5) if condition(Message(packet := sender.client.sign(36, cam()))))


def test_a_station_asks_for_an_unknown_ticket_and_is_answered(rig, protocol, home):
    a, b = station(rig, protocol, "a"), station(rig, protocol, "b")
    first, by_digest = next_cam(a), next_cam(a, lambda message: not message.certificate)
    b.hear(by_digest)
    assert b.outcomes() == {"unknown_signer": 1}
    request = next_cam(b)
    assert Message(request).requests == [Message(first).signer[-3:]]
    a.hear(request)
    assert a.outcomes() == {"verified": 1}
    b.hear(answer := next_cam(a))
    assert b.outcomes() == {"unknown_signer": 1, "verified": 1}
    assert not Message(next_cam(b)).requests
    seen = accepted_by_all([first, request, answer], home / "trust", ["ieee1609dot2.HashedId3"])
    assert seen[1]["ieee1609dot2.HashedId3"][0].replace(":", "") == Message(first).signer[-3:].hex()


def test_a_station_asks_for_an_unknown_authority_and_is_answered(rig, protocol, home):
    (home / "only-root").mkdir()
    shutil.copy(home / "root.oer", home / "only-root")
    a, b = station(rig, protocol, "a"), station(rig, protocol, "b", trust="only-root")
    b.hear(first := next_cam(a))
    assert b.outcomes() == {"unknown_issuer": 1}
    a.hear(request := next_cam(b))
    assert a.outcomes() == {"verified": 1}
    authority = Certificate(Stream((home / "aa.oer").read_bytes()))
    assert Message(request).requests == [authority.id[-3:]]
    b.hear(answer := next_cam(a, lambda message: message.answer))
    assert Message(answer).answer.id == authority.id and not Message(answer).certificate
    assert b.outcomes() == {"unknown_issuer": 1, "verified": 1}
    accepted_by_all([first, request, answer], home / "trust")
