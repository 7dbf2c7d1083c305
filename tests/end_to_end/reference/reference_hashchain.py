"""The hash chain of docs/reference/envelope.md, and its key updates."""

import hashlib
import hmac
import os
import struct
from dataclasses import replace
from functools import lru_cache

from cryptography.hazmat.primitives.keywrap import InvalidUnwrap, aes_key_unwrap, aes_key_wrap

from reference_keys import MOST_INDICES, TIME_LIMIT, Chain, require

UPDATE_MARK = b"\xc7\x16"
UPDATE_HEAD = struct.Struct(">2s8s6s6sIIH")
UPDATE_ENTRY = struct.Struct(">I40s")
MOST_ENTRIES = 24
MOST_GENERATIONS = 4


@lru_cache(maxsize=4096)
def mac_key(secret, index):
    require(0 <= index <= MOST_INDICES, "the index is far beyond any chain")
    link = secret
    for _ in range(index + 1):
        link = hashlib.sha256(link).digest()
    return hmac.digest(link, b"mac key", "sha256")


def tagged_bytes(envelope, pseudonym, index, time_ms, payload):
    return envelope + pseudonym + struct.pack(">IQ", index, time_ms) + payload


def chain_tag(chain, index, tagged):
    return hmac.digest(mac_key(chain.secret, index), tagged, "sha256")[:12]


def indices_at(chain, time_ms):
    period = (time_ms - chain.start) // chain.period_ms
    require(0 <= period < chain.periods, "the time is outside the chain")
    return range(period * chain.indices, (period + 1) * chain.indices)


def full_time(chain, index, low_bits):
    """None if the index is not in the chain, or no time in its period has these bits."""
    period = index // chain.indices
    period_start = chain.start + period * chain.period_ms
    offset = (low_bits - period_start) % (1 << 32)
    return period_start + offset if period < chain.periods and offset < chain.period_ms else None


def cover(depth, revoked):
    """The roots of the largest subtrees that hold no revoked member, in rising order."""
    if not revoked:
        return [1]
    spoiled = {((1 << depth) + member) >> height for member in revoked for height in range(depth + 1)}
    children = {2 * node + side for node in spoiled if node < 1 << depth for side in (0, 1)}
    return sorted(children - spoiled)


def wrapping_key(node_key, head):
    return hmac.digest(node_key, head, "sha256")


def rekey(authority, revoke, start, old_until):
    """The authority's next generation, and the updates that tell the members who are left."""
    require(authority.generation + 1 < 1 << 32, "there is no later generation")
    require(authority.indices < 1 << 16, "an update has only two bytes for `indices`")
    require(0 <= old_until < TIME_LIMIT, "bad end time")
    name = authority.group + struct.pack(">I", authority.generation + 1)
    revoked = tuple(sorted({*authority.revoked, *revoke}))
    new = replace(authority, name=name, secret=os.urandom(32), start=start, revoked=revoked).checked()
    times = start.to_bytes(6, "big"), old_until.to_bytes(6, "big")
    head = UPDATE_HEAD.pack(UPDATE_MARK, name, *times, new.period_ms, new.periods, new.indices)
    entries = [
        UPDATE_ENTRY.pack(node, aes_key_wrap(wrapping_key(new.node_key(node), head), new.secret))
        for node in cover(new.depth, revoked)
    ]
    # With no member left, an empty update still has to end the earlier generations.
    parts = [entries[at : at + MOST_ENTRIES] for at in range(0, len(entries), MOST_ENTRIES)] or [[]]
    return new, [head + bytes([len(part)]) + b"".join(part) for part in parts]


def parse_update(payload):
    """The announced chain without its secret, and the end of earlier ones. Raises ValueError."""
    require(len(payload) > UPDATE_HEAD.size, "cut short")
    mark, name, start, old_until, *shape = UPDATE_HEAD.unpack_from(payload)
    start, old_until = int.from_bytes(start, "big"), int.from_bytes(old_until, "big")
    count = payload[UPDATE_HEAD.size]
    require(mark == UPDATE_MARK and count <= MOST_ENTRIES and old_until < TIME_LIMIT, "not an update")
    require(len(payload) == UPDATE_HEAD.size + 1 + count * UPDATE_ENTRY.size, "wrong length")
    return Chain(name, b"", start, *shape).checked(), old_until


def updated_key(key, payload):
    """The key as it is in the update's generation, or None if no entry opens for it."""
    new, _ = parse_update(payload)
    head = payload[: UPDATE_HEAD.size]
    for node, wrapped in UPDATE_ENTRY.iter_unpack(payload[UPDATE_HEAD.size + 1 :]):
        if node_key := key.node_key(node):
            try:
                secret = aes_key_unwrap(wrapping_key(node_key, head), wrapped)
            except InvalidUnwrap:
                continue
            return replace(key, **vars(replace(new, secret=secret)))
    return None


class Generations:
    """What a receiver knows of one group."""

    def __init__(self, key):
        self.key = key
        self.chains = {key.name: key}
        # By name, the first 32 bytes of its update and the end of earlier generations.
        self.known = {key.name: None}

    def take(self, payload):
        new, old_until = parse_update(payload)
        announced = payload[: UPDATE_HEAD.size], old_until
        if new.name < min(self.known) or self.known.setdefault(new.name, announced) != announced:
            return False
        if new.name not in self.chains and (key := updated_key(self.key, payload)):
            self.chains[new.name] = key
        if len(self.known) > MOST_GENERATIONS:
            self.chains.pop(min(self.known), None)
            del self.known[min(self.known)]
        return True

    def has_ended(self, name, *times):
        ends = [self.known[later][1] for later in self.known if later > name]
        return any(time is not None and time >= end for time in times for end in ends)
