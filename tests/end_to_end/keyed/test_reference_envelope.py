"""Shows that the reference for docs/reference/envelope.md is right, without the product."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.keywrap import InvalidUnwrap, aes_key_unwrap

from reference_dkema import dkema_tag
from reference_envelope import (
    Verifier,
    file_is_good,
    rekey,
    sign_dkema,
    sign_file,
    sign_hashchain,
    sign_rapid,
)
from reference_hashchain import UPDATE_ENTRY, cover, updated_key, wrapping_key
from reference_keys import DkemaKey, member_of, new_authority, new_dkema, new_rapid, read_key, write_key
from scheme_tools import NOW, START

FORMAT_PAGE = Path(__file__).resolve().parents[3] / "docs/reference/envelope.md"
SCHEMA = [("order", ["GO", "STOP"]), ("lane", [str(lane) for lane in range(300)])]


@pytest.fixture(scope="module")
def free_form():
    return new_rapid()


@pytest.fixture(scope="module")
def structured():
    return new_rapid(3072, [36], SCHEMA)


@pytest.fixture
def authority():
    return new_authority(START, 1000, 10, 4, 6)


@pytest.fixture(params=["free-form", "structured", "hashchain", "dkema"])
def signed(request, free_form, structured, authority):
    """The receiver's key, a packet, its payload and its size."""
    if request.param == "free-form":
        return free_form[1], sign_rapid(free_form[0], 36, NOW, b"abc"), b"abc", 297
    if request.param == "structured":
        return structured[1], sign_rapid(structured[0], 36, NOW, ["STOP", "299"]), b"STOP,299", 425
    if request.param == "hashchain":
        return member_of(authority, 1), sign_hashchain(member_of(authority, 2), 36, NOW, b"abc"), b"abc", 59
    key = new_dkema()
    return key, sign_dkema(key, 36, NOW, b"abc"), b"abc", 73


def test_dkema_known_answer():
    expected = "c6ea4932f841b6f946874f200e074f97fda0a8668094fac018bedcd01f39283c"
    assert dkema_tag(bytes(range(32)), bytes(16), b"abc").hex() == expected


def test_example_key_file(tmp_path):
    example = re.search(r"```\n(v2xauth-key 1\n.*?)```", FORMAT_PAGE.read_text(), re.DOTALL)[1]
    path = tmp_path / "key"
    path.write_text("# A comment\n\n" + example.replace("\n", " \r\n"))
    key = read_key(path)
    assert key == DkemaKey(bytes.fromhex("5d1c0e3b7a9f2468"), bytes(range(32)))
    write_key(path, key)
    assert path.read_text() == example
    path.write_text(example.replace("0001", "0002"))
    with pytest.raises(ValueError, match="check"):
        read_key(path)


def test_every_kind_of_key_file(tmp_path, free_form, structured, authority):
    path = tmp_path / "key"
    chains = authority, replace(authority, revoked=(3, 9)), member_of(authority, 63)
    for key in (*free_form, *structured, *chains, new_dkema()):
        write_key(path, key)
        assert read_key(path) == key
        assert key.kind == "rapid-public" or path.stat().st_mode & 0o777 == 0o600


def test_round_trip(signed):
    key, packet, payload, size = signed
    assert len(packet) == size
    verifier = Verifier([(key, [36])])
    assert verifier.judge(packet + b"padding") == ("verified", payload)
    assert verifier.judge(packet) == ("duplicate", None)


def test_refusals(signed):
    key, packet, _, _ = signed
    verifier = Verifier([(key, [36])])
    assert verifier.judge(packet[:-1])[0] == "malformed"
    assert verifier.judge(b"\xc7\x15" + packet[2:])[0] == "unsupported"
    assert Verifier([]).judge(packet)[0] == "unknown_signer"
    assert Verifier([(key, [32])]).judge(packet)[0] == "not_permitted"
    assert verifier.judge(packet, wsmp_psid=32)[0] == "not_permitted"
    outcomes = [verifier.judge(packet, NOW + age)[0] for age in (2001, -221, 2000, -220)]
    assert outcomes == ["stale", "future", "verified", "duplicate"]


def test_no_byte_can_be_changed(signed):
    key, packet, _, _ = signed
    verifier = Verifier([(key, [36, 37])])
    # The rest of a Rapid packet is more of the same signature.
    for at in range(min(len(packet), 80)):
        changed = packet[:at] + bytes([packet[at] ^ 1]) + packet[at + 1 :]
        assert verifier.judge(changed)[0] != "verified"


def test_token_reuse_retires_the_key(free_form):
    private, public = free_form
    verifier = Verifier([(public, [36])])
    uses = [(b"one", bytes(16)), (b"one", bytes(16)), (b"two", bytes(16)), (b"three", None)]
    outcomes = [verifier.judge(sign_rapid(private, 36, NOW, *use))[0] for use in uses]
    assert outcomes == ["verified", "duplicate", "revoked", "revoked"]


@pytest.mark.parametrize(("time_ms", "index"), [(NOW, 4), (START - 1, 0), (START + 10000, 40)])
def test_index_of_another_period(authority, time_ms, index):
    packet = sign_hashchain(authority, 36, time_ms, b"", index=index)
    assert Verifier([(authority, [36])]).judge(packet)[0] == "outside_validity"


def test_file_signature():
    key, content = new_dkema(), bytes(range(256)) * 9
    line = sign_file(key, 36, NOW, content)
    assert file_is_good(key, line + "\n", content)
    assert not file_is_good(key, line, content + b"\0")
    assert not file_is_good(replace(key, secret=bytes(32)), line, content)


def test_cover():
    covers = [cover(3, revoked) for revoked in ([], [2], [0, 7], range(8))]
    assert covers == [[1], [3, 4, 11], [5, 6, 9, 14], []]


def test_only_members_who_are_left_unwrap_an_update(authority):
    revoked = range(0, 64, 2)
    new, updates = rekey(authority, revoked, NOW, NOW)
    assert [update[32] for update in updates] == [24, 8]
    for number in range(1, 64, 2):
        opened = {updated_key(member_of(authority, number), update) for update in updates}
        assert opened == {None, member_of(new, number)}
    for update in updates:
        assert all(updated_key(member_of(authority, number), update) is None for number in revoked)
        for _, wrapped in UPDATE_ENTRY.iter_unpack(update[33:]):
            for node_key in member_of(authority, 0).path:
                with pytest.raises(InvalidUnwrap):
                    aes_key_unwrap(wrapping_key(node_key, update[:32]), wrapped)


@pytest.mark.parametrize(("number", "new_outcome"), [(4, "verified"), (5, "unknown_signer")])
def test_an_update_ends_the_old_chain(authority, number, new_outcome):
    verifier = Verifier([(member_of(authority, number), [36])])
    new, [update] = rekey(authority, [5], NOW, NOW + 100)
    assert verifier.take_update(update)
    assert verifier.judge(sign_hashchain(new, 36, NOW, b""))[0] == new_outcome
    for sent, clock, outcome in [(99, 99, "verified"), (100, 99, "revoked"), (99, 100, "revoked")]:
        assert verifier.judge(sign_hashchain(authority, 36, NOW + sent, b""), NOW + clock)[0] == outcome
    _, [later] = rekey(new, [], NOW + 500, NOW + 500)
    assert verifier.take_update(later)
    assert not verifier.take_update(rekey(authority, [], NOW, NOW + 900)[1][0])
    assert verifier.judge(sign_hashchain(authority, 36, NOW + 100, b""))[0] == "revoked"
