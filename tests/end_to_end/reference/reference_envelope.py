"""Signs and judges the packets of docs/reference/envelope.md, written from that page alone.

The signers do not check the time or the PSID against the key, so that a test can make a packet which is
authentic and must still be refused.
"""

import os
import re
import secrets
import struct
from collections.abc import Callable
from dataclasses import dataclass

from reference_dkema import dkema_tag
from reference_hashchain import Generations, chain_tag, full_time, indices_at, rekey, tagged_bytes
from reference_keys import TIME_LIMIT, Chain, DkemaKey, require
from reference_rapid import payload_of, rapid_is_good, rapid_signature, values_of

__all__ = ["Verifier", "file_is_good", "rekey", "sign_dkema", "sign_file", "sign_hashchain", "sign_rapid"]

ENVELOPE = struct.Struct(">BB8sIH")
CHAIN_FIELDS = struct.Struct(">20s12sII")
MARK, VERSION = 0xC7, 1
RAPID_2048, RAPID_3072, HASH_CHAIN, DKEMA, DKEMA_FILE = 1, 2, 3, 4, 5
OVERHEAD = {RAPID_2048: 294, RAPID_3072: 422, HASH_CHAIN: 56, DKEMA: 70}
# How old and how far ahead a packet may be, in milliseconds.
WINDOWS = {36: (2000, 220)}
OTHER_WINDOW = (30000, 30000)


def type_of(key):
    if isinstance(key, Chain):
        return HASH_CHAIN
    if isinstance(key, DkemaKey):
        return DKEMA
    return {256: RAPID_2048, 384: RAPID_3072}[key.size]


def envelope(packet_type, name, psid, length):
    return ENVELOPE.pack(MARK, VERSION << 4 | packet_type, name, psid, length)


def timed_message(key, psid, time_ms, payload):
    return envelope(type_of(key), key.name, psid, len(payload)) + time_ms.to_bytes(6, "big") + payload


def given_or_random(value, size):
    require(value is None or len(value) == size, f"expected {size} bytes")
    return os.urandom(size) if value is None else value


def sign_rapid(key, psid, time_ms, message, token=None):
    token = given_or_random(token, 16)
    signed = timed_message(key, psid, time_ms, payload_of(key, message) if key.components else message)
    return signed + token + rapid_signature(key, signed, token)


def sign_hashchain(key, psid, time_ms, payload, pseudonym=None, index=None):
    """Only with a given index may the time be outside the chain."""
    pseudonym = given_or_random(pseudonym, 20)
    if index is None:
        index = secrets.choice(indices_at(key, time_ms))
    head = envelope(HASH_CHAIN, key.name, psid, len(payload))
    tag = chain_tag(key, index, tagged_bytes(head, pseudonym, index, time_ms, payload))
    return head + CHAIN_FIELDS.pack(pseudonym, tag, index, time_ms % (1 << 32)) + payload


def sign_dkema(key, psid, time_ms, payload, nonce=None):
    nonce = given_or_random(nonce, 16)
    message = timed_message(key, psid, time_ms, payload)
    return message + nonce + dkema_tag(key.secret, nonce, message)


def file_signature(key, psid, time_ms, content, nonce):
    head = envelope(DKEMA_FILE, key.name, psid, 0) + time_ms.to_bytes(6, "big") + bytes(10)
    return head + nonce + dkema_tag(key.secret, nonce, head + content)


def sign_file(key, psid, time_ms, content):
    """The line has no line feed."""
    return file_signature(key, psid, time_ms, content, os.urandom(16)).hex()


def file_is_good(key, signature_line, content):
    if not re.fullmatch("[0-9a-fA-F]{160}", signature_line.strip()):
        return False
    signature = bytes.fromhex(signature_line.strip())
    psid, time_ms = int.from_bytes(signature[10:14], "big"), int.from_bytes(signature[16:22], "big")
    return time_ms < TIME_LIMIT and signature == file_signature(key, psid, time_ms, content, signature[32:48])


class Refused(Exception):
    """Its argument is the outcome."""


def refuse_if(condition, outcome):
    if condition:
        raise Refused(outcome)


@dataclass
class Claim:
    """A packet of a known key that is in force, as far as the schemes' remaining checks are alike."""

    time_ms: int
    payload: bytes
    permitted: set[int]
    authenticated: bytes
    is_good: Callable[[], bool]
    token: bytes | None = None


class Verifier:
    """Takes (key, permitted PSIDs) pairs. It never forgets a verified packet or a token."""

    def __init__(self, keys):
        self.keys = {}
        self.groups = {}
        for key, psids in keys:
            if isinstance(key, Chain):
                require(key.group not in self.groups, "two keys of one group")
                self.groups[key.group] = Generations(key), set(psids)
            else:
                require((type_of(key), key.name) not in self.keys, "two keys of one name and type")
                self.keys[type_of(key), key.name] = key, set(psids)
        self.verified = set()
        self.tokens = set()
        self.retired = set()

    def take_update(self, payload):
        """False if the update is ignored. True does not say that an entry was for this receiver."""
        generations, _ = self.groups.get(payload[2:6], (None, None))
        try:
            return generations is not None and generations.take(payload)
        except ValueError:
            return False

    def judge(self, packet, now_ms=None, wsmp_psid=None):
        """The outcome, and the payload if that is `verified`."""
        try:
            return "verified", self._payload(bytes(packet), now_ms, wsmp_psid)
        except Refused as refusal:
            return refusal.args[0], None

    def _payload(self, packet, now_ms, wsmp_psid):
        refuse_if(len(packet) < ENVELOPE.size or packet[0] != MARK, "malformed")
        _, version_and_type, name, psid, length = ENVELOPE.unpack_from(packet)
        version, packet_type = divmod(version_and_type, 16)
        refuse_if(version != VERSION or packet_type not in OVERHEAD, "unsupported")
        size = OVERHEAD[packet_type] + length
        refuse_if(len(packet) < size, "malformed")
        signer = packet_type, name
        if packet_type == HASH_CHAIN:
            claim = self._chain_claim(packet[:size], name, now_ms)
        else:
            claim = self._timed_claim(packet[:size], signer, length)

        refuse_if(psid not in claim.permitted or wsmp_psid not in (None, psid), "not_permitted")
        age = 0 if now_ms is None else now_ms - claim.time_ms
        oldest, most_ahead = WINDOWS.get(psid, OTHER_WINDOW)
        refuse_if(age > oldest, "stale")
        refuse_if(-age > most_ahead, "future")
        refuse_if(claim.authenticated in self.verified, "duplicate")
        refuse_if(not claim.is_good(), "bad_signature")
        if claim.token is not None:
            # It is no duplicate, so an earlier packet with this token differed from it.
            if (signer, claim.token) in self.tokens:
                self.retired.add(signer)
                raise Refused("revoked")
            self.tokens.add((signer, claim.token))
        self.verified.add(claim.authenticated)
        return claim.payload

    def _timed_claim(self, packet, signer, length):
        end = 22 + length
        message, once, proof = packet[:end], packet[end : end + 16], packet[end + 16 :]
        time_ms, payload = int.from_bytes(message[16:22], "big"), message[22:]
        refuse_if(time_ms >= TIME_LIMIT, "malformed")
        refuse_if(signer not in self.keys, "unknown_signer")
        key, psids = self.keys[signer]
        covered = message + once
        if isinstance(key, DkemaKey):
            tag = dkema_tag(key.secret, once, message)
            return Claim(time_ms, payload, psids, covered, lambda: proof == tag)
        if key.components:
            values = values_of(key, payload)
            refuse_if(values is None, "malformed")
            payload, psids = b",".join(values), psids & set(key.psids)
        refuse_if(signer in self.retired, "revoked")
        return Claim(time_ms, payload, psids, covered, lambda: rapid_is_good(key, message, once, proof), once)

    def _chain_claim(self, packet, name, now_ms):
        generations, psids = self.groups.get(name[:4], (None, None))
        refuse_if(generations is None or name not in generations.chains, "unknown_signer")
        chain = generations.chains[name]
        pseudonym, tag, index, low_bits = CHAIN_FIELDS.unpack_from(packet, ENVELOPE.size)
        time_ms, payload = full_time(chain, index, low_bits), packet[OVERHEAD[HASH_CHAIN] :]
        refuse_if(time_ms is None, "outside_validity")
        refuse_if(generations.has_ended(name, time_ms, now_ms), "revoked")
        covered = tagged_bytes(packet[: ENVELOPE.size], pseudonym, index, time_ms, payload)
        return Claim(time_ms, payload, psids, covered, lambda: tag == chain_tag(chain, index, covered))
