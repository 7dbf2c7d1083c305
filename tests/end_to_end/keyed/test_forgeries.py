"""What works against Rapid Authentication and the hash chain as their papers print them.

Those against DKEMA need its inner function, and are in tests/crypto/mac_test.cpp.
"""

import hashlib
import hmac
import math
import os

import pytest

import reference_rapid
from reference_envelope import CHAIN_FIELDS, HASH_CHAIN, envelope, sign_hashchain, sign_rapid, timed_message
from reference_hashchain import mac_key, tagged_bytes
from reference_keys import member_of, new_authority, new_rapid
from scheme_tools import NOW, START, judge, key_flags, outcomes

VALUES = ["GO", "STOP", "3", "7", "31", "71"]
# Positions 7 to 17.
COMPONENTS = [(f"c{place}", VALUES) for place in range(11)]


class Rapid:
    def __init__(self, keys, directory):
        self.private, self.public = keys
        self.flags = key_flags(directory, self.public)

    @staticmethod
    def values(first, last):
        return [first, *["GO"] * 9, last]

    def signed(self, first="GO", last="GO", token=None):
        return sign_rapid(self.private, 32, NOW, self.values(first, last), token)

    def forged(self, token, signature, first="GO", last="GO", psid=32, time_ms=NOW):
        message = timed_message(
            self.public, psid, time_ms, reference_rapid.payload_of(self.public, self.values(first, last))
        )
        return message + token + signature.to_bytes(256, "big")

    def quotient(self, above, below):
        n = self.public.modulus
        return math.prod(map(signature_of, above)) * pow(signature_of(below), -1, n) % n

    def refuses(self, honest, forgeries):
        """The forgeries come first, so that nothing but their signatures can be held against them."""
        assert outcomes([*forgeries, honest], *self.flags) == [
            *["bad_signature"] * len(forgeries),
            "verified",
        ]


def token_of(packet):
    return packet[-272:-256]


def signature_of(packet):
    return int.from_bytes(packet[-256:], "big")


@pytest.fixture(scope="module")
def rapid_keys():
    """The modulus leaves room for itself to be added to a signature."""
    while (keys := new_rapid(2048, [32, 36], COMPONENTS))[1].modulus >> 2044 == 15:
        pass
    return keys


@pytest.fixture
def rapid(rapid_keys, tmp_path):
    return Rapid(rapid_keys, tmp_path)


def test_rapid_covers_the_time_and_the_psid(rapid):
    honest = rapid.signed()
    proof = token_of(honest), signature_of(honest)
    assert rapid.forged(*proof) == honest
    rapid.refuses(honest, [rapid.forged(*proof, time_ms=NOW + 1), rapid.forged(*proof, psid=36)])


def test_a_rapid_key_has_one_size_and_only_the_services_of_its_schema(rapid):
    honest = rapid.signed()
    as_3072 = honest[:1] + bytes([honest[1] + 1]) + honest[2:] + bytes(128)
    other_service = rapid.forged(token_of(honest), signature_of(honest), psid=37)
    records = judge([as_3072, other_service], *rapid.flags)
    assert [(record["outcome"], record["detail"]) for record in records] == [
        ("unknown_signer", "the key of this name has another size"),
        ("not_permitted", "the key's schema has no PSID 37"),
    ]


def test_rapid_values_cannot_trade_digits_with_positions_or_trade_places(rapid):
    honest = rapid.signed("71", "3")
    proof = token_of(honest), signature_of(honest)
    rapid.refuses(honest, [rapid.forged(*proof, "31", "7"), rapid.forged(*proof, "3", "71")])


def test_a_rapid_token_cannot_trade_places_with_a_component(rapid):
    honest = rapid.signed(token=rapid.forged(bytes(16), 0, psid=36)[:16])
    rapid.refuses(honest, [rapid.forged(honest[:16], signature_of(honest), psid=36)])


def test_rapid_hashes_are_as_wide_as_the_modulus(rapid, monkeypatch):
    honest = rapid.signed()
    wide = reference_rapid.full_hash
    monkeypatch.setattr(reference_rapid, "full_hash", lambda *arguments: wide(*arguments) >> 2048 - 256)
    rapid.refuses(honest, [rapid.signed("STOP")])


def test_rapid_signatures_under_fresh_tokens_do_not_combine(rapid):
    parts = [rapid.signed("GO", "3"), rapid.signed("STOP", "7"), rapid.signed("GO", "7")]
    combined = rapid.quotient(parts[:2], parts[2])
    rapid.refuses(parts[0], [rapid.forged(token_of(part), combined, "STOP", "3") for part in parts])


def test_a_reused_rapid_token_retires_its_key(rapid):
    token = os.urandom(16)
    go, stop, later = (
        rapid.signed("GO", token=token),
        rapid.signed("STOP", token=token),
        rapid.signed("STOP", "3"),
    )
    edited = rapid.forged(token_of(later), rapid.quotient([later, go], stop), "GO", "3")
    assert pow(signature_of(edited), 65537, rapid.public.modulus) == pow(
        signature_of(rapid.signed("GO", "3", token_of(later))), 65537, rapid.public.modulus
    )
    assert outcomes([go, stop, edited], *rapid.flags) == ["verified", "revoked", "revoked"]


def test_nobody_else_can_retire_a_rapid_key(rapid):
    honest = rapid.signed()
    same_token = rapid.forged(token_of(honest), signature_of(honest), "STOP")
    packets = [honest, same_token, honest, rapid.signed("STOP")]
    assert outcomes(packets, *rapid.flags) == ["verified", "bad_signature", "duplicate", "verified"]


def test_a_rapid_signature_has_one_form_and_counts_once(rapid, tmp_path):
    n = rapid.public.modulus
    while signature_of(honest := rapid.signed()) + n >= 1 << 2048:
        pass
    others = (signature_of(honest) + n, n - signature_of(honest), 0, n)
    rapid.refuses(honest, [rapid.forged(token_of(honest), other) for other in others])
    assert outcomes([honest, honest], *rapid.flags) == ["verified", "duplicate"]
    assert outcomes([honest], *key_flags(tmp_path, rapid.public, now=NOW + 60_000)) == ["stale"]


@pytest.fixture
def chain():
    """Its periods last long enough for the time on the wire to come round again within it."""
    return member_of(new_authority(START - (1 << 31) + 1000, 1 << 31, 4, 4, 6), 1)


def tagged_with(mac, chain, index, time_ms):
    head, pseudonym = envelope(HASH_CHAIN, chain.name, 32, 0), bytes(20)
    tag = hmac.digest(mac, tagged_bytes(head, pseudonym, index, time_ms, b""), "sha256")[:12]
    return head + CHAIN_FIELDS.pack(pseudonym, tag, index, time_ms % (1 << 32))


def test_a_member_can_pose_as_another_so_records_say_group(chain, tmp_path):
    [record] = judge(
        [sign_hashchain(chain, 32, NOW, b"", b"another's pseudonym.")], *key_flags(tmp_path, chain)
    )
    assert (record["outcome"], record["proves"]) == ("verified", "group")


def test_a_leaked_mac_key_is_of_no_use_in_a_later_period(chain, tmp_path):
    leaked, later = mac_key(chain.secret, 3), START + 1000
    hashed = hashlib.sha256(leaked).digest()
    packets = [tagged_with(leaked, chain, 3, later - 1), tagged_with(leaked, chain, 3, later)]
    packets += [
        tagged_with(mac, chain, 4, later)
        for mac in (leaked, hashed, hmac.digest(hashed, b"mac key", "sha256"))
    ]
    expected = ["verified", "outside_validity", *["bad_signature"] * 3]
    assert outcomes(packets, *key_flags(tmp_path, chain)) == expected


def test_a_chain_packet_cannot_be_replayed_now_or_when_its_time_comes_round(chain, tmp_path):
    packet = sign_hashchain(chain, 32, NOW, b"", index=0)
    assert outcomes([packet, packet], *key_flags(tmp_path, chain)) == ["verified", "duplicate"]
    moved = packet[:48] + (8).to_bytes(4, "big") + packet[52:]
    assert outcomes([packet, moved], *key_flags(tmp_path, chain, now=NOW + (1 << 32))) == [
        "stale",
        "bad_signature",
    ]


def test_the_index_is_bounded_before_it_is_used(chain, tmp_path):
    packets = [tagged_with(bytes(32), chain, index, NOW) for index in (16, 0xFFFFFFFF)]
    assert outcomes(packets, *key_flags(tmp_path, chain)) == ["outside_validity"] * 2


def test_honest_packets_pass_across_the_wrap_and_a_change_of_period(chain, tmp_path):
    packets = [sign_hashchain(chain, 32, START + offset, b"") for offset in (499, 500, 999, 1000)]
    assert outcomes(packets, *key_flags(tmp_path, chain)) == ["verified"] * 4
