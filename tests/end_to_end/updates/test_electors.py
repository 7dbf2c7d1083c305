"""The US: the electors' lists, chain files and composite CRLs, as files and from a registration authority."""

import base64
import json
import shutil
import signal

import pytest

from daemon_tools import Station
from dot2_packets import DAY, Holder, certify, judge, opaque
from list_servers import UnitedStates, ids
from published_lists import (
    LONG,
    Provider,
    chain_file,
    composite_crl,
    electors_list,
    ieee_revocations,
    new_elector,
    wrapped,
)
from rig import V2XAUTH, run

P384_ORDER = (
    0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFC7634D81F4372DDF581A0DB248B0A77AECEC196ACCC52973
)


@pytest.fixture
def us(rig, tmp_path):
    return UnitedStates(rig, tmp_path)


def twin_of(elector):
    """The same certificate with n - s for s, which anyone can make."""
    s = P384_ORDER - int.from_bytes(elector.certificate[-48:], "big")
    return Holder(elector.key, elector.certificate[:-48] + s.to_bytes(48, "big"))


@pytest.mark.parametrize("form", [bytes, wrapped, lambda pdu: pdu.hex().encode(), base64.encodebytes])
def test_the_files_of_an_scms_serve_as_they_are(us, form):
    (ours, _), foreign = us.providers, Provider()
    good, revoked = ours.new_vehicle(), ours.new_vehicle()
    lists = [
        ieee_revocations(foreign.root, 1),
        ieee_revocations(foreign.root, 3, kind=b"\x8f"),
        ieee_revocations(ours.root, 1, [revoked]),
    ]
    (us.trust / "ccf").write_bytes(
        form(chain_file(us.list, [ours.authority, foreign.root, foreign.authority]))
    )
    (us.trust / "composite.crl").write_bytes(form(composite_crl(us.list, lists)))
    (us.trust / "empty.crl").write_bytes(form(composite_crl(us.list, [])))
    (us.trust / "ctl.oer").write_bytes(form(us.list))
    assert us.outcomes(good, revoked, foreign.new_vehicle()) == ["verified", "revoked", "unknown_issuer"]


def test_a_list_of_our_own_root_that_is_not_understood_stops_the_start(us):
    unknown = ieee_revocations(us.providers[0].root, 3, kind=b"\x8f")
    (us.trust / "composite").write_bytes(composite_crl(us.list, [unknown]))
    result = run(V2XAUTH, "verify", "-", "--trust", us.trust, input="00", check=False)
    assert result.returncode == 2 and "unknown kind of entries" in result.stderr


def test_only_a_quorum_of_distinct_entitled_electors_makes_anchors(us):
    a, b, c, *_ = electors = us.electors
    root, strangers = us.providers[0].root, [new_elector() for _ in range(3)]
    good = electors_list([a, b, c], electors, [root], quorum=3, day=-1)
    other = electors_list([a, b, c], electors, [Provider().root], quorum=3, day=-1)
    votes = good.index(b"\x01\x03\x03\x81\x01")
    bad = {
        "two": electors_list([a, b], electors, [root], quorum=3),
        "two that lower the bar": electors_list([a, b], [a, b], [root], quorum=1),
        "one thrice": electors_list([a, a, a], electors, [root]),
        "a twin": electors_list([a, b, twin_of(a)], [*electors, twin_of(a)], [root]),
        "strangers that it carries": electors_list(strangers, strangers, [root]),
        "another service": electors_list([a, b, c], electors, [root], psid=36),
        "ended": electors_list([a, b, c], electors, [root], day=1600),
        "forged": good[:-1] + bytes([good[-1] ^ 1]),
        "votes for another list": good[:votes] + other[votes:],
    }
    (us.trust / "twin").write_bytes(twin_of(a).certificate)
    for name, content in bad.items():
        (us.trust / "list").write_bytes(content)
        status = us.status()
        assert status["roots"] == [] and "good signatures" in status["warnings"][0], name
    (us.trust / "list").write_bytes(good)
    assert us.roots() == {root.id.hex()}


def test_a_root_that_is_carried_and_not_approved_is_no_anchor(us):
    approved, carried = us.providers
    listed = electors_list(
        us.electors, us.electors, [approved.root], day=-1, carried=[approved.root, carried.root]
    )
    (us.trust / "list").write_bytes(listed)
    assert us.roots() == ids([approved])


def test_a_root_cannot_issue_electors(us):
    root = us.providers[0].root
    issued = certify(root, [opaque(35, bytes.fromhex("800002"))], days=LONG)
    (us.trust / "issued").write_bytes(root.certificate + issued.certificate)
    status = json.loads(run(V2XAUTH, "trust", "status", "--trust", us.trust, "--json").stdout)
    assert len(status["electors"]) == len(us.electors)


def test_each_list_says_who_signs_the_next_and_how_many(us):
    old, new = us.electors, [new_elector() for _ in range(4)]
    first, second = (each.root for each in us.providers)
    (us.trust / "0").write_bytes(electors_list(old[:3], new, [first], 0, day=-3, quorum=4))
    for signers, day in ((old, -2), (new[:3], -2), (new, -4)):
        (us.trust / "1").write_bytes(electors_list(signers, new, [second], 1, day, quorum=1))
        assert us.roots() == {first.id.hex()}
    (us.trust / "1").write_bytes(electors_list(new, new, [second], 1, day=-2))
    assert us.roots() == {second.id.hex()}
    # Without a quorum of its own, list 1 passes on that of list 0.
    (us.trust / "2").write_bytes(electors_list(new[:3], new, [first], 2, day=-1))
    assert us.roots() == {second.id.hex()}


def test_a_dropped_root_is_not_trusted_even_from_the_directory(us):
    (kept, dropped), own = us.providers, Provider()
    for number, each in enumerate((kept, dropped, own)):
        (us.trust / f"root-{number}").write_bytes(each.root.certificate + each.authority.certificate)
    us.update()
    us.providers.remove(dropped)
    us.vote()
    warnings = us.update()
    assert "root-1: the electors have dropped root" in warnings
    assert "root-0" not in warnings and "root-2" not in warnings
    assert us.outcomes(*(each.new_vehicle() for each in (kept, dropped, own))) == [
        "verified",
        "unknown_issuer",
        "verified",
    ]


def test_a_list_takes_effect_on_its_date(us):
    cars = [each.new_vehicle() for each in us.providers]
    for number, (day, each) in enumerate(zip((-1, 10), us.providers, strict=True)):
        listed = electors_list(us.electors, us.electors, [each.root], number, day)
        (us.trust / str(number)).write_bytes(chain_file(listed, [each.authority]))
    for day, expected in ((0, ["verified", "unknown_issuer"]), (11, ["unknown_issuer", "verified"])):
        records = judge(us.directory, [us.message(car, -day * DAY) for car in cars])
        assert [record["outcome"] for record in records] == expected


def test_the_daemon_keeps_the_lists_that_lead_to_the_one_in_a_file(us):
    first, cars = us.list, [each.new_vehicle() for each in us.providers]
    (us.trust / "authorities").write_bytes(b"".join(each.authority.certificate for each in us.providers))
    station, lists = Station(us.rig, us.directory), [first]
    us.vote([new_elector() for _ in range(5)])
    lists.append(us.list)
    us.providers.pop()
    us.vote()
    for content in (*lists, us.list, first):
        (us.trust / "ctl.oer").write_bytes(content)
        assert station.reload().returncode == 0
    station = station.restart(signal.SIGKILL)
    assert station.judge_each(map(us.message, cars)) == ["verified", "unknown_issuer"]


@pytest.mark.parametrize("is_first_update", [False, True])
def test_an_update_catches_up_on_changes_of_electors(us, is_first_update):
    if not is_first_update:
        us.update()
    for _ in range(3):
        us.vote([new_elector() for _ in range(5)])
    newcomer = us.add_provider()
    us.vote()
    assert "warning" not in us.update()
    assert us.outcomes(newcomer.new_vehicle()) == ["verified"]
    assert us.command("update").stdout.startswith("Nothing has changed")
    assert [each["retired"] for each in us.status()["electors"]] == [True] * 5 + [False] * 5


def test_the_electors_list_is_fetched_by_itself_if_the_files_enclose_a_providers_own(us):
    own = [new_elector() for _ in range(3)]
    us.serve(electors_list(own, own, [Provider().root], series=bytes.fromhex("ffffffffffffff00")), us.lists)
    us.update(status=1)
    assert us.roots() == set()
    us.server.pages[us.path("ctl")] = wrapped(us.list)
    us.update()
    assert us.roots() == ids(us.providers)


def test_retired_electors_can_neither_fork_the_series_nor_start_another(us):
    retired, planted = us.electors, [Provider().root]
    us.vote([new_elector() for _ in range(5)])
    us.update()
    before = us.lists_on_disk()
    for fields in ({"sequence": 0}, {"sequence": 1}, {"sequence": 2}, {"series": bytes(8)}):
        us.serve(electors_list(retired, retired, planted, **fields), us.lists)
        us.update(status=1)
        assert us.lists_on_disk() == before


def test_a_composite_cannot_take_a_revocation_back(us):
    provider = us.providers[0]
    car, before = provider.new_vehicle(), us.lists
    provider.revoked = [car]
    us.publish()
    us.update()
    for lists, status in ((before, 1), ([], 0), ([*us.lists, *before], 1)):
        us.serve(us.list, lists)
        us.update(status=status)
        assert us.outcomes(car) == ["revoked"]


def test_a_revoked_signer_of_lists_cannot_replace_them_and_its_successor_can(us):
    provider = us.providers[0]
    root, car = provider.root, provider.new_vehicle()
    may_sign = [opaque(256, bytes.fromhex("00 01 01 0101 0001"))]
    stolen, successor = (
        certify(root, may_sign, days=LONG, craca_and_series=root.id[-3:] + b"\x00\x02") for _ in range(2)
    )
    us.serve(
        us.list, [ieee_revocations(root, 1, [car], -0.5, stolen), ieee_revocations(root, 2, [stolen], -0.4)]
    )
    us.update()
    us.serve(us.list, [ieee_revocations(root, 1, [], -0.3, stolen)])
    assert "is revoked" in us.update(status=1)
    assert us.outcomes(car) == ["revoked"]
    us.serve(us.list, [ieee_revocations(root, 1, [car], -0.2, successor)])
    us.update()
    assert not list(us.fetched.glob(f"crl-{stolen.id.hex()}*")) and us.outcomes(car) == ["revoked"]


def test_a_server_that_strips_certificates_takes_nothing_away_and_is_made_good_later(us):
    us.update()
    known = list(us.providers)
    us.add_provider()
    roots = [each.root for each in us.providers]
    whole = electors_list(us.electors, us.electors, roots, 1, day=-0.5, carried=roots)
    start = whole.index(roots[0].certificate) - 5
    end = whole.index(roots[-1].certificate) + len(roots[-1].certificate)
    us.serve(whole[:start] + b"\x02\x01\x00" + whole[end:], us.lists)
    assert "whose certificate is missing" in us.update()
    assert us.roots() == ids(known)
    us.serve(whole, us.lists)
    us.update()
    assert us.roots() == ids(us.providers)


def test_another_implementations_files_load_and_make_no_anchor(corpus, tmp_path):
    shutil.copytree(corpus / "../pki/us-openscms", tmp_path / "trust")
    status = json.loads(run(V2XAUTH, "trust", "status", "--trust", tmp_path / "trust", "--json").stdout)
    assert status["roots"] == status["problems"] == []
    for file in (tmp_path / "trust").iterdir():
        shown = run(V2XAUTH, "inspect", file, check=False).stdout
        assert "ffffffffffffff00" in shown and "cannot be read" not in shown
