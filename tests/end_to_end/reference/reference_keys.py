"""The key files of docs/reference/envelope.md, written from that page alone.

Keys are checked when they are read or made, not when they are written, so that a test can write a bad one.
"""

import hashlib
import hmac
import os
import re
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

TIME_LIMIT = 1 << 47
MOST_INDICES = 65536
EXPONENT = 65537
FIRST_LINE = "v2xauth-key 1"
WHITE_SPACE = " \t\r\v\f"


def require(condition, problem):
    if not condition:
        raise ValueError(problem)


def pkcs1(private):
    form = serialization.PrivateFormat.TraditionalOpenSSL
    return private.private_bytes(serialization.Encoding.DER, form, serialization.NoEncryption())


@cache  # Loading tests the primes, which is slow.
def private_numbers(der):
    private = serialization.load_der_private_key(der, None)
    require(isinstance(private, rsa.RSAPrivateKey) and pkcs1(private) == der, "not an RSAPrivateKey")
    return private.private_numbers()


@dataclass(frozen=True)
class RapidKey:
    name: bytes
    salt: bytes
    modulus: int
    psids: tuple[int, ...] = ()
    components: tuple[tuple[str, tuple[str, ...]], ...] = ()
    private: bytes | None = None

    @property
    def kind(self):
        return "rapid-public" if self.private is None else "rapid-private"

    @property
    def size(self):
        return (self.modulus.bit_length() + 7) // 8

    def checked(self):
        require(self.modulus.bit_length() in (2048, 3072) and self.modulus % 2, "bad modulus")
        require(bool(self.psids) == bool(self.components), "a schema has both PSIDs and components")
        require(all(0 <= psid < 1 << 32 for psid in self.psids), "bad PSID")
        for name, values in self.components:
            require(re.fullmatch(r"\S+", name) and 0 < len(values) <= 65536, "bad component")
            require(all(re.fullmatch(r"[^,\r\n]+", value) for value in values), "bad value")
            require(values[-1] == values[-1].rstrip(WHITE_SPACE), "a key file would lose the white space")
            # Anyone could swap the places of two equal values in a packet, and so retire the key.
            require(len(set(values)) == len(values), "a value is listed twice")
        if self.private is not None:
            public = private_numbers(self.private).public_numbers
            require((public.n, public.e) == (self.modulus, EXPONENT), "the private key is another's")
        return self


@dataclass(frozen=True)
class Chain:
    name: bytes
    secret: bytes
    start: int
    period_ms: int
    periods: int
    indices: int

    @property
    def group(self):
        return self.name[:4]

    @property
    def generation(self):
        return int.from_bytes(self.name[4:], "big")

    def checked(self):
        require(0 < self.period_ms <= 1 << 31, "bad period")
        require(self.periods > 0 and 0 < self.periods * self.indices <= MOST_INDICES, "bad number of indices")
        require(0 <= self.start <= TIME_LIMIT - self.periods * self.period_ms, "the chain ends too late")
        return self


@dataclass(frozen=True)
class MemberKey(Chain):
    depth: int
    member: int
    path: tuple[bytes, ...]
    kind = "hashchain-member"

    def node_key(self, node):
        """None if the node is not between the root and this member."""
        leaf = (1 << self.depth) + self.member
        return {leaf >> (self.depth - level): key for level, key in enumerate(self.path)}.get(node)

    def checked(self):
        require(0 <= self.depth <= 31 and 0 <= self.member < 1 << self.depth, "bad depth or member")
        return super().checked()


@dataclass(frozen=True)
class AuthorityKey(Chain):
    depth: int
    master: bytes
    revoked: tuple[int, ...] = ()
    kind = "hashchain-authority"

    def node_key(self, node):
        return hmac.digest(self.master, b"node" + node.to_bytes(4, "big"), "sha256")

    def checked(self):
        require(0 <= self.depth <= 31, "bad depth")
        require(all(0 <= member < 1 << self.depth for member in self.revoked), "no such member")
        return super().checked()


@dataclass(frozen=True)
class DkemaKey:
    name: bytes
    secret: bytes
    kind = "dkema"

    def checked(self):
        return self


def new_rapid(bits=2048, psids=None, components=None):
    pair = rsa.generate_private_key(EXPONENT, bits)
    schema = tuple((name, tuple(values)) for name, values in components or ())
    modulus = pair.public_key().public_numbers().n
    public = RapidKey(os.urandom(8), os.urandom(16), modulus, tuple(psids or ()), schema).checked()
    return replace(public, private=pkcs1(pair)), public


def new_authority(start, period_ms, periods, indices, depth):
    name = os.urandom(4) + (1).to_bytes(4, "big")
    secret, master = os.urandom(32), os.urandom(32)
    return AuthorityKey(name, secret, start, period_ms, periods, indices, depth, master).checked()


def member_of(authority, number):
    depth = authority.depth
    require(0 <= number < 1 << depth and number not in authority.revoked, "no such member")
    leaf = (1 << depth) + number
    path = tuple(authority.node_key(leaf >> height) for height in range(depth, -1, -1))
    timing = authority.start, authority.period_ms, authority.periods, authority.indices
    return MemberKey(authority.name, authority.secret, *timing, depth, number, path)


def new_dkema():
    return DkemaKey(os.urandom(8), os.urandom(32))


def joined(items):
    return ",".join(map(str, items))


def key_lines(key):
    """The lines of the key's file, without `check`."""
    fields = [("kind", key.kind), ("name", key.name.hex())]
    if isinstance(key, RapidKey):
        fields += [("salt", key.salt.hex()), ("modulus", key.modulus.to_bytes(key.size, "big").hex())]
        if key.psids:
            fields.append(("psids", joined(key.psids)))
        fields += [("component", f"{name} {joined(values)}") for name, values in key.components]
        if key.private is not None:
            fields.append(("private", key.private.hex()))
    else:
        fields.append(("secret", key.secret.hex()))
    if isinstance(key, Chain):
        fields += [("start", key.start), ("period-ms", key.period_ms), ("periods", key.periods)]
        fields += [("indices", key.indices), ("depth", key.depth)]
    if isinstance(key, MemberKey):
        fields += [("member", key.member), ("path", b"".join(key.path).hex())]
    if isinstance(key, AuthorityKey):
        fields.append(("master", key.master.hex()))
        if key.revoked:
            fields.append(("revoked", joined(key.revoked)))
    return [FIRST_LINE] + [f"{field} {value}" for field, value in fields]


def check_of(lines):
    return hashlib.sha256("".join(line + "\n" for line in lines).encode()).digest()[:8]


def sealed(lines):
    """The text of a key file that has these lines and the right `check`."""
    return "".join(line + "\n" for line in [*lines, f"check {check_of(lines).hex()}"])


def write_key(path, key):
    mode = 0o644 if key.kind == "rapid-public" else 0o600
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
        os.fchmod(file.fileno(), mode)  # The file may have been there already.
        file.write(sealed(key_lines(key)).encode())


class Fields:
    """Hands out the values of a key file's lines, and insists on their order."""

    def __init__(self, lines):
        self.left = list(lines)

    def has(self, field):
        return bool(self.left) and self.left[0].startswith(field + " ")

    def text(self, field, pattern=".+"):
        require(self.has(field), f"expected {field}")
        value = self.left.pop(0)[len(field) + 1 :]
        require(re.fullmatch(pattern, value), f"bad {field}")
        return value

    def octets(self, field, *sizes):
        value = bytes.fromhex(self.text(field, "[0-9a-fA-F]+"))
        require(not sizes or len(value) in sizes, f"{field} has the wrong length")
        return value

    def number(self, field):
        return int(self.text(field, "[0-9]+"))

    def optional_numbers(self, field):
        return tuple(map(int, self.text(field, "[0-9]+(,[0-9]+)*").split(","))) if self.has(field) else ()


def read_rapid(fields, kind, name):
    salt = fields.octets("salt", 16)
    modulus = int.from_bytes(fields.octets("modulus", 256, 384), "big")
    psids = fields.optional_numbers("psids")
    components = []
    while fields.has("component"):
        label, _, values = fields.text("component").partition(" ")
        components.append((label, tuple(values.split(","))))
    private = fields.octets("private") if kind == "rapid-private" else None
    return RapidKey(name, salt, modulus, psids, tuple(components), private)


def read_chain(fields, kind, name):
    secret = fields.octets("secret", 32)
    timing = [fields.number(field) for field in ("start", "period-ms", "periods", "indices")]
    depth = fields.number("depth")
    if kind == "hashchain-authority":
        master = fields.octets("master", 32)
        return AuthorityKey(name, secret, *timing, depth, master, fields.optional_numbers("revoked"))
    member = fields.number("member")
    keys = fields.octets("path", 32 * (depth + 1))
    path = tuple(keys[at : at + 32] for at in range(0, len(keys), 32))
    return MemberKey(name, secret, *timing, depth, member, path)


def read_key(path):
    stripped = (line.strip(WHITE_SPACE) for line in Path(path).read_bytes().decode().split("\n"))
    lines = [line for line in stripped if line and not line.startswith("#")]
    require(lines[:1] == [FIRST_LINE], "not a key file of version 1")
    require(Fields(lines[-1:]).octets("check", 8) == check_of(lines[:-1]), "the check does not match")
    fields = Fields(lines[1:-1])
    kind, name = fields.text("kind"), fields.octets("name", 8)
    if kind in ("rapid-public", "rapid-private"):
        key = read_rapid(fields, kind, name)
    elif kind in ("hashchain-member", "hashchain-authority"):
        key = read_chain(fields, kind, name)
    else:
        require(kind == "dkema", "unknown kind")
        key = DkemaKey(name, fields.octets("secret", 32))
    require(not fields.left, "a line too many")
    return key.checked()
