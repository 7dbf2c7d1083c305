"""Secure Neighbor Discovery (RFC 3971, 3972), written apart from the product: a sender and a checker.

Addresses are text, times are Unix microseconds, and frames are Ethernet.
"""

import hashlib
import math
import os
import random
import struct
from dataclasses import dataclass, replace
from ipaddress import IPv6Address, IPv6Network
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa

RS, RA, NS, NA, REDIRECT, PATH_SOLICITATION, PATH_ADVERTISEMENT = 133, 134, 135, 136, 137, 148, 149
HEADER_SIZES = {RS: 8, RA: 16, NS: 24, NA: 24, REDIRECT: 40, PATH_SOLICITATION: 8, PATH_ADVERTISEMENT: 12}
SOURCE_LINK, TARGET_LINK, PREFIX, CGA, SIGNATURE, TIMESTAMP, NONCE, CERTIFICATE = 1, 2, 3, 11, 12, 13, 14, 16
HOP_BY_HOP, ROUTING, FRAGMENT, AUTHENTICATION, ICMPV6, DESTINATION_OPTIONS = 0, 43, 44, 51, 58, 60
ALL_NODES, ALL_ROUTERS, NEIGHBOR, REMOTE = "ff02::1", "ff02::2", "fe80::99", "2001:db8:ffff::1"
MESSAGE_TAG = bytes.fromhex("086fca5e10b200c99c8ce00164277c08")
HASH_OF_SIGNATURE_ID = {0: "sha1", 1: "sha256", 9: "sha256", 10: "sha384", 11: "sha512"}
HASH_OF_CURVE_SIZE = {224: "sha224", 256: "sha256", 384: "sha384", 521: "sha512"}
DIGEST_OIDS = {"sha1": "2b0e03021a", "sha256": "608648016503040201"}
# Hash1 leaves out the three bits of Sec, and the u and g bits.
HASH1_MASK = 0x1CFF_FFFF_FFFF_FFFF


def packed(address):
    return IPv6Address(address).packed


def digest(name, data):
    return hashlib.new(name, data).digest()


def hash_object(name):
    return getattr(hashes, name.upper())()


def der(tag, *parts):
    body = b"".join(parts)
    if len(body) < 128:
        return bytes([tag, len(body)]) + body
    length = len(body).to_bytes((len(body).bit_length() + 7) // 8, "big")
    return bytes([tag, 128 + len(length)]) + length + body


def der_integer(value):
    return der(2, value.to_bytes(value.bit_length() // 8 + 1, "big"))


def leading_der(data):
    if data[1] < 128:
        return data[: 2 + data[1]]
    start = 2 + data[1] - 128
    return data[: start + int.from_bytes(data[2:start], "big")]


def public_der(key):
    return key.public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)


def random_prime(low, high, exponent):
    while True:
        candidate = random.randrange(low, high) | 1
        if math.gcd(candidate - 1, exponent) == 1 and all(
            pow(base, candidate - 1, candidate) == 1 for base in (2, 3, 5)
        ):
            return candidate


class RsaKey:
    """Made of many small primes, which a verifier cannot tell, so that any size and odd exponent is quick."""

    usual_signature_id = 0

    def __init__(self, bits=1024, exponent=65537):
        self.primes = [random_prime(2**63, 2**64, exponent) for _ in range(bits // 64 - 1)]
        product = math.prod(self.primes)
        self.primes.append(random_prime(2 ** (bits - 1) // product + 1, 2**bits // product, exponent))
        self.modulus, self.exponent, self.size = math.prod(self.primes), exponent, (bits + 7) // 8

    @property
    def public(self):
        algorithm = der(0x30, der(6, bytes.fromhex("2a864886f70d010101")), der(5))
        numbers = der(0x30, der_integer(self.modulus), der_integer(self.exponent))
        return der(0x30, algorithm, der(3, b"\0", numbers))

    def sign(self, data, hash_name):
        algorithm = der(0x30, der(6, bytes.fromhex(DIGEST_OIDS[hash_name])), der(5))
        info = der(0x30, algorithm, der(4, digest(hash_name, data)))
        block = int.from_bytes(b"\1" + b"\xff" * (self.size - len(info) - 3) + b"\0" + info, "big")
        signature = 0
        for prime in self.primes:
            others = self.modulus // prime
            root = pow(block, pow(self.exponent, -1, prime - 1), prime)
            signature += root * pow(others, -1, prime) * others
        return (signature % self.modulus).to_bytes(self.size, "big")


class EcKey:
    def __init__(self, curve=ec.SECP256R1, compressed=False):
        self.private = ec.generate_private_key(curve())
        self.usual_signature_id = {"secp256r1": 9, "secp384r1": 10, "secp521r1": 11}.get(curve.name, 0)
        self.public = public_der(self.private.public_key())
        if compressed:
            algorithm = leading_der(self.public[self.public.index(0x30, 2) :])
            point = self.private.public_key().public_bytes(
                serialization.Encoding.X962, serialization.PublicFormat.CompressedPoint
            )
            self.public = der(0x30, algorithm, der(3, b"\0", point))

    def sign(self, data, hash_name):
        """SHA-1 stands for the plain form, in which the curve picks the hash."""
        name = HASH_OF_CURVE_SIZE[self.private.key_size] if hash_name == "sha1" else hash_name
        return self.private.sign(data, ec.ECDSA(hash_object(name)))


def hash2_fits(parameters, sec, hash="sha1"):
    return digest(hash, parameters[:16] + bytes(9) + parameters[25:]).startswith(bytes(2 * sec))


def cga_address(parameters, sec, hash="sha1"):
    hash1 = int.from_bytes(digest(hash, parameters)[:8], "big")
    return str(IPv6Address(parameters[16:24] + struct.pack(">Q", sec << 61 | hash1 & HASH1_MASK)))


def cga_is_valid(address, parameters, hash="sha1"):
    sec = packed(address)[8] >> 5
    without_u_and_g = IPv6Address(int(IPv6Address(address)) & ~(3 << 56))
    return (
        parameters[24] <= 2
        and str(without_u_and_g) == cga_address(parameters, sec, hash)
        and hash2_fits(parameters, sec, hash)
    )


def option(kind, body, fill=b"\0"):
    body += fill * (-(len(body) + 2) % 8)
    return bytes([kind, (len(body) + 2) // 8]) + body


def cga_option(parameters):
    return option(CGA, bytes([-(len(parameters) + 4) % 8, 0]) + parameters)


def timestamp_option(time):
    return option(TIMESTAMP, bytes(6) + struct.pack(">Q", (time << 16) // 10**6))


def prefix_option(prefix):
    network = IPv6Network(prefix)
    fields = struct.pack(">BBIII", network.prefixlen, 0xC0, 86400, 14400, 0)
    return option(PREFIX, fields + network.network_address.packed)


def solicited_node(address):
    return str(IPv6Address(packed("ff02::1:ff00:0")[:13] + packed(address)[13:]))


def link_address(address):
    return (b"\x33\x33" if IPv6Address(address).is_multicast else b"\x02\x00") + packed(address)[12:]


def padding_header(kind):
    return kind, bytes([0, 1, 4, 0, 0, 0, 0])


def fragment_header(offset=0, more=False):
    return FRAGMENT, struct.pack(">BHI", 0, offset | more, 7)


@dataclass(frozen=True)
class Message:
    source: str
    destination: str
    header: bytes
    options: tuple[bytes, ...] = ()

    def plus(self, *options):
        return replace(self, options=(*self.options, *options))

    def without(self, *kinds):
        return replace(self, options=tuple(each for each in self.options if each[0] not in kinds))

    def addresses(self):
        return packed(self.source) + packed(self.destination)

    def icmp(self):
        """With the checksum that fits the options that it has now."""
        data = self.header[:2] + bytes(2) + self.header[4:] + b"".join(self.options)
        summed = self.addresses() + struct.pack(">II", len(data), ICMPV6) + data + bytes(len(data) % 2)
        # A ones' complement sum of 16-bit words is a remainder modulo 65535.
        return data[:2] + struct.pack(">H", -int.from_bytes(summed, "big") % 0xFFFF) + data[4:]

    def to_be_signed(self):
        return MESSAGE_TAG + self.addresses() + self.icmp()

    def frame(self, *headers, hop_limit=255):
        """Each extension header is its number and the bytes that follow its Next Header field."""
        payload, following = self.icmp(), ICMPV6
        for kind, body in reversed(headers):
            payload, following = bytes([following]) + body + payload, kind
        ethernet = link_address(self.destination) + link_address(self.source) + b"\x86\xdd"
        fixed = struct.pack(">IHBB", 6 << 28, len(payload), following, hop_limit)
        return ethernet + fixed + self.addresses() + payload


@dataclass(frozen=True)
class Host:
    key: RsaKey | EcKey
    address: str
    # None for a router that relies on its certificate alone.
    parameters: bytes | None
    signature_id: int

    def draft(self, kind, time, *, source=None, destination=None, target=None, nonce=None, prefixes=()):
        """A message with all but its signature. An NS from "::" is duplicate address detection."""
        source = source or self.address
        target = target or (self.address if kind == NA or source == "::" else NEIGHBOR)
        usual = {RS: ALL_ROUTERS, NS: solicited_node(target), REDIRECT: "fe80::77"}
        destination = destination or usual.get(kind, ALL_NODES)
        solicited = not IPv6Address(destination).is_multicast
        fields = {
            RS: bytes(4),
            RA: struct.pack(">BBHII", 64, 0, 1800, 0, 0),
            NS: bytes(4) + packed(target),
            NA: bytes([0x60 if solicited else 0x20, 0, 0, 0]) + packed(target),
            REDIRECT: bytes(4) + packed(target) + packed(REMOTE),
        }[kind]
        options = []
        if kind in (NA, REDIRECT):
            options.append(option(TARGET_LINK, link_address(target)))
        elif source != "::":
            options.append(option(SOURCE_LINK, link_address(source)))
        options += map(prefix_option, prefixes)
        if self.parameters:
            options.append(cga_option(self.parameters))
        options.append(timestamp_option(time))
        if nonce or kind in (RS, NS):
            options.append(option(NONCE, nonce or os.urandom(6)))
        return Message(source, destination, bytes([kind, 0, 0, 0]) + fields, tuple(options))

    def signature(self, draft):
        return self.key.sign(draft.to_be_signed(), HASH_OF_SIGNATURE_ID[self.signature_id])

    def signature_option(self, signature, *, signature_id=None, key_hash=None, fill=b"\0"):
        signature_id = self.signature_id if signature_id is None else signature_id
        key_hash = key_hash or digest(HASH_OF_SIGNATURE_ID.get(signature_id & 31, "sha1"), self.key.public)
        pad_length = -(20 + len(signature)) % 8 if signature_id else 0
        return option(SIGNATURE, bytes([pad_length, signature_id]) + key_hash[:16] + signature, fill)

    def sign(self, draft, **changes):
        return draft.plus(self.signature_option(self.signature(draft), **changes))

    def frame(self, kind, time, **fields):
        return self.sign(self.draft(kind, time, **fields)).frame()

    def forged_frame(self, kind, time, **fields):
        """Well formed, but its signature is that of another message."""
        draft = self.draft(kind, time, **fields)
        return draft.plus(self.signature_option(self.signature(draft.without(TIMESTAMP)))).frame()


def new_host(
    key=None, signature_id=None, *, prefix="fe80::", sec=0, collisions=0, extensions=b"", hash="sha1"
):
    """Every call gives another address, even for the same key. The default key is a new one on P-256."""
    key = key or EcKey()
    rest = packed(prefix)[:8] + bytes([collisions]) + key.public + extensions
    while not hash2_fits(parameters := random.randbytes(16) + rest, sec, hash):
        pass
    signature_id = key.usual_signature_id if signature_id is None else signature_id
    return Host(key, cga_address(parameters, sec, hash), parameters, signature_id)


def path_solicitation():
    return Message(NEIGHBOR, ALL_ROUTERS, struct.pack(">BBHHH", PATH_SOLICITATION, 0, 0, 1, 65535))


def path_advertisement(*certificates):
    header = struct.pack(">BBHHHHH", PATH_ADVERTISEMENT, 0, 0, 0, len(certificates), 0, 0)
    return Message(NEIGHBOR, ALL_NODES, header).plus(
        *(option(CERTIFICATE, b"\1\0" + certificate) for certificate in certificates)
    )


def parse(frame):
    """Of a well-formed frame without VLAN tags or extension headers."""
    length, following = struct.unpack_from(">HB", frame, 18)
    if following != ICMPV6:
        raise ValueError("ICMPv6 does not follow the IPv6 header")
    icmp = frame[54 : 54 + length]
    header, rest, options = icmp[: HEADER_SIZES[icmp[0]]], icmp[HEADER_SIZES[icmp[0]] :], []
    while rest:
        if not 0 < 8 * rest[1] <= len(rest):
            raise ValueError("bad option length")
        options.append(rest[: 8 * rest[1]])
        rest = rest[8 * rest[1] :]
    return Message(str(IPv6Address(frame[22:38])), str(IPv6Address(frame[38:54])), header, tuple(options))


def names_key(signature_option, public):
    return signature_option[4:20] == digest(HASH_OF_SIGNATURE_ID[signature_option[3] & 31], public)[:16]


def signature_is_valid(signature_option, public, data):
    signature_id, signature = signature_option[3] & 31, signature_option[20:]
    key, name = serialization.load_der_public_key(public), HASH_OF_SIGNATURE_ID[signature_id]
    try:
        if isinstance(key, rsa.RSAPublicKey):
            key.verify(signature[: (key.key_size + 7) // 8], data, padding.PKCS1v15(), hash_object(name))
        else:
            name = name if signature_id else HASH_OF_CURVE_SIZE[key.key_size]
            key.verify(leading_der(signature), data, ec.ECDSA(hash_object(name)))
    except InvalidSignature:
        return False
    return names_key(signature_option, public)


class Verdict(NamedTuple):
    address: str
    cga: str
    signature: str


def check(frame, certified_keys=(), hash="sha1"):
    """The arithmetic alone, with no policy, on the first Signature option. The keys are DER."""
    message = parse(frame)
    end = [*(each[0] for each in message.options), SIGNATURE].index(SIGNATURE)
    signed = replace(message, options=message.options[:end])
    is_dad = message.header[0] == NS and message.source == "::"
    address = str(IPv6Address(message.header[8:24])) if is_dad else message.source
    parameters = next((each[4 : len(each) - each[2]] for each in signed.options if each[0] == CGA), None)
    cga = "absent" if not parameters else "valid" if cga_is_valid(address, parameters, hash) else "invalid"
    if end == len(message.options):
        return Verdict(address, cga, "unchecked")
    signature = message.options[end]
    named = (key for key in certified_keys if names_key(signature, key))
    public = leading_der(parameters[25:]) if parameters else next(named, None)
    if not public:
        return Verdict(address, cga, "unchecked")
    is_valid = signature_is_valid(signature, public, signed.to_be_signed())
    return Verdict(address, cga, "valid" if is_valid else "invalid")
