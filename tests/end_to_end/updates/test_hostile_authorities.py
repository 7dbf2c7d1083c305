"""What a registration authority without keys, or the holder of one stolen key, must not be able to do."""

import base64

import pytest

from dot2_packets import DAY, certify, grant, items, judge, octets, opaque, sign
from list_servers import Europe, UnitedStates
from published_lists import (
    LONG,
    Provider,
    at,
    chain_file,
    electors_list,
    european_list,
    ieee_revocations,
    new_elector,
    new_manager,
)


@pytest.fixture
def us(rig, tmp_path):
    return UnitedStates(rig, tmp_path, 1)


def update(region):
    return region.command("update", "--from", region.url)


def without_anchors(us):
    for file in us.trust.iterdir():
        file.unlink()


def test_nothing_unsigned_in_an_electors_list_reaches_the_disk(us):
    update(us)
    us.vote()
    pem = b"\n-----BEGIN X-----\n" + base64.encodebytes(b"\x03\x81 planted") + b"-----END X-----\n"
    real = [holder.certificate for holder in [*us.electors, us.providers[0].root]]
    padded = us.list.replace(
        octets(items(real)), octets(items(real + [certify(None, [35]).certificate] * 300))
    )
    votes = padded.index(b"\x01\x03\x03\x81\x01")
    junk_vote = sign(certify(None, [35]), 35, pem, attached=[])
    us.serve(b"\x02\x85" + padded[2:votes] + b"\x01\x04" + padded[votes + 2 :] + junk_vote, us.lists)

    assert update(us).returncode == 0
    [stored] = [file.read_bytes() for file in us.fetched.glob("ctl-*-1.oer")]
    assert stored.startswith(b"\x02\x84") and b"BEGIN" not in stored and len(stored) <= len(us.list)
    assert us.outcomes(us.providers[0].new_vehicle()) == ["verified"]


def test_init_wants_every_elector_whose_fingerprint_is_given(us):
    without_anchors(us)
    us.serve(electors_list(us.electors[:1], us.electors[:1], [us.providers[0].root], day=-1), [])
    fingerprints = [f"--fingerprint={elector.hash.hex()}" for elector in us.electors]
    result = us.command("init", "--from", us.url, *fingerprints)
    assert result.returncode == 1 and "no certificate has the fingerprint" in result.stderr
    assert list(us.trust.iterdir()) == []


def test_init_does_not_mix_two_bodies_of_electors(us):
    update(us)
    us.vote([*us.electors[1:], new_elector()])
    update(us)
    result = us.command("init", "--from", us.url, input="yes\n")
    assert result.returncode == 2 and "not among these" in result.stderr
    assert us.outcomes(us.providers[0].new_vehicle()) == ["verified"]


def test_init_says_when_the_new_electors_have_not_signed(us):
    without_anchors(us)
    us.vote([*us.electors[1:], new_elector()])
    result = us.command("init", "--from", us.url, input="yes\n")
    assert result.returncode == 1 and "give the previous list" in result.stderr


def test_the_server_cannot_choose_the_series(us):
    us.serve(
        electors_list(us.electors, us.electors, [Provider().root], day=-1, series=bytes(7) + b"\x09"), []
    )
    assert update(us).returncode == 1 and us.roots() == set()
    us.publish()
    assert update(us).returncode == 0


def test_an_end_entity_cannot_revoke_as_its_own_craca(us):
    [provider] = us.providers
    holder = certify(provider.root, [opaque(35, b"\x87\x00\x02")], days=LONG)
    entries = items([b"\x00" + provider.authority.hash[-10:] + at(2000)])
    body = b"\x01\x00\x02" + holder.id + at(-0.5) + at(100) + b"\x00\x80" + bytes(5) + entries
    us.serve(us.list, [*us.lists, sign(holder, 35, body, age=DAY / 2)])
    assert "is no authority" in update(us).stderr
    assert us.outcomes(provider.new_vehicle()) == ["verified"]


def test_a_revoked_signers_list_from_the_future_replaces_nothing(us):
    root, car = us.providers[0].root, us.providers[0].new_vehicle()
    may_revoke = [opaque(256, bytes.fromhex("00 01 01 0101 0001"))]
    stolen, honest = (
        certify(root, may_revoke, days=LONG, craca_and_series=root.id[-3:] + b"\0\2") for _ in range(2)
    )
    us.serve(us.list, [ieee_revocations(root, 1, [car], -0.6, honest)])
    update(us)
    revocation = ieee_revocations(root, 2, [stolen], -0.5)
    us.serve(us.list, [revocation, ieee_revocations(root, 1, [], 1000, stolen)])
    update(us)
    assert us.outcomes(car) == ["revoked"]
    us.serve(us.list, [revocation, ieee_revocations(root, 1, [car], -0.1, honest)])
    assert update(us).returncode == 0


def test_a_revoked_authority_cannot_fill_the_folder(us):
    [provider] = us.providers
    root = provider.root
    thief = certify(
        root, grants=[grant(least=1, spread=-1)], days=LONG, craca_and_series=root.id[-3:] + b"\0\2"
    )
    provider.authorities += [thief, *(certify(thief, [35], days=LONG) for _ in range(30))]
    us.serve(us.list, [ieee_revocations(root, 2, [thief], -0.5)])
    update(us)
    assert len(list(us.fetched.glob("authority-*"))) == 2


def test_a_root_of_the_electors_cannot_act_as_a_manager(us):
    root, other = certify(None, [256, 624], [grant()], days=LONG), Provider()
    (us.trust / "electors").write_bytes(electors_list(us.electors, us.electors, [root], day=-1))
    (us.trust / "roots").write_bytes(european_list(root, us.url, [(other.root, "")], day=-1))
    (us.trust / "authority").write_bytes(other.authority.certificate)
    assert us.outcomes(other.new_vehicle()) == ["unknown_issuer"]


def test_a_root_that_is_approved_again_returns_on_its_date(us, tmp_path):
    [provider] = us.providers
    for number, (day, roots) in enumerate([(-9, [provider.root]), (-5, []), (10, [provider.root])]):
        listed = electors_list(us.electors, us.electors, roots, number, day)
        (us.trust / str(number)).write_bytes(chain_file(listed, [provider.authority]))
    records = judge(tmp_path, [us.message(provider.new_vehicle(), age) for age in (0, -11 * DAY)])
    assert [record["outcome"] for record in records] == ["unknown_issuer", "verified"]


def test_a_change_of_manager_that_cannot_be_followed_is_a_failure(rig, tmp_path):
    europe = Europe(rig, tmp_path, 1)
    update(europe)
    for number, is_by_link in enumerate([True, False, True]):
        europe.hand_over(new_manager(days=(-900 + number, 1600)), is_by_link)
    result = update(europe)
    assert result.returncode == 1 and "no link leads from a known manager" in result.stderr
