"""The reference verifier's parsers. They assert that only canonical forms, and no unknown extensions, occur.

All times are microseconds since 2004.
"""

import io
import math
from dataclasses import dataclass

from reference_crypto import CURVES, digest
from reference_regions import Circle, Polygon, Rectangles

SECOND = 10**6
DURATION_UNITS = [1, 1000, *(seconds * SECOND for seconds in (1, 60, 3600, 60 * 3600, 31_556_952))]
UNKNOWN_LATITUDE = 900_000_001


class Stream(io.BytesIO):
    """COER."""

    def number(self, size=1, signed=False):
        return int.from_bytes(self.read(size), "big", signed=signed)

    def length(self):
        first = self.number()
        return first if first < 128 else self.number(first - 128)

    def octets(self):
        return self.read(self.length())

    def integer(self, signed=False):
        return self.number(self.length(), signed)

    def choice(self):
        return self.number() - 0x80

    def present(self, count):
        bitmap = self.number()
        return [bool(bitmap & 0x80 >> bit) for bit in range(count)]

    def items(self, read_one):
        return [read_one() for _ in range(self.integer())]

    def expect(self, hex_text):
        assert self.read(len(hex_text) // 2).hex() == hex_text

    def since(self, start):
        return self.getvalue()[start : self.tell()]

    def time32(self):
        return self.number(4) * SECOND

    def position(self):
        latitude, longitude = self.number(4, signed=True), self.number(4, signed=True)
        return None if latitude == UNKNOWN_LATITUDE else (latitude / 1e7, longitude / 1e7)

    def curve(self):
        curve = CURVES[self.choice()]
        if curve.key_size == 384:
            self.length()
        return curve

    def point(self, bits):
        form = self.choice()
        assert form in (2, 3)
        return bytes([form]) + self.read(bits // 8)

    def signature(self):
        curve = self.curve()
        assert self.choice() in (0, 2, 3)
        return curve, self.number(curve.key_size // 8), self.number(curve.key_size // 8)


@dataclass
class Grant:
    """`ranges` is None for all PSIDs, or a list of (PSID, range).

    A range is None for any SSP, a set of opaque ones, or a bitmap's (value, mask).
    """

    ranges: list | None
    shortest: int
    longest: float
    for_messages: bool


def read_permission(stream):
    """An opaque SSP is bytes, and a bitmap is a tuple of them."""
    [has_ssp], psid = stream.present(1), stream.integer()
    if not has_ssp:
        return psid, None
    return psid, stream.octets() if stream.choice() == 0 else tuple(Stream(stream.octets()).octets())


def read_range(stream):
    [has_range], psid = stream.present(1), stream.integer()
    kind = stream.choice() if has_range else 1
    if kind == 2:
        bitmap = Stream(stream.octets())
        return psid, (bitmap.octets(), bitmap.octets())
    return psid, set(stream.items(stream.octets)) if kind == 0 else None


def read_grant(stream):
    has_minimum, has_spread, has_type = stream.present(3)
    ranges = stream.items(lambda: read_range(stream)) if stream.choice() == 0 else None
    shortest = stream.integer(signed=True) if has_minimum else 1
    spread = stream.integer(signed=True) if has_spread else 0
    for_messages = not has_type or stream.number() >= 0x80
    return Grant(ranges, shortest, math.inf if spread == -1 else shortest + spread, for_messages)


def read_region(stream):
    kind = stream.choice()
    if kind == 0:
        return Circle(stream.position(), stream.number(2))
    if kind == 1:
        return Rectangles(stream.items(lambda: (stream.position(), stream.position())))
    if kind == 2:
        return Polygon(stream.items(stream.position))
    return set(stream.items(lambda: stream.expect("80") or stream.number(2)))


class Certificate:
    def __init__(self, stream):
        start = stream.tell()
        [has_signature] = stream.present(1)
        stream.expect("03")
        self.implicit = stream.number() == 1
        assert has_signature != self.implicit
        kind = stream.choice()
        self.issuer = stream.read(8) if kind == 0 else stream.octets() if kind == 2 else None
        if kind == 1:
            stream.number()
        signed_start = stream.tell()
        self.read_signed_part(stream)
        self.signed = stream.since(signed_start)
        self.signature = stream.signature() if has_signature else None
        self.encoding = stream.since(start)
        self.hash = digest(256 if self.implicit else self.curve.key_size, self.encoding)
        self.id = self.hash[-8:]

    def read_signed_part(self, stream):
        extended, region, assurance, signs, issues, requests, _, encrypts = stream.present(8)
        assert not extended
        self.read_name(stream)
        self.craca, self.series = stream.read(3), stream.number(2)
        self.start = stream.time32()
        self.end = self.start + DURATION_UNITS[stream.choice()] * stream.number(2)
        self.region = read_region(stream) if region else None
        stream.read(1 if assurance else 0)
        self.permissions = dict(stream.items(lambda: read_permission(stream)) if signs else [])
        self.grants = stream.items(lambda: read_grant(stream)) if issues else []
        if requests:
            stream.items(lambda: read_grant(stream))
        if encrypts:
            stream.read(2)
            stream.point(256)
        assert stream.choice() == self.implicit
        self.curve = None if self.implicit else stream.curve()
        self.point = stream.point(256 if self.implicit else self.curve.key_size)

    def read_name(self, stream):
        self.period = self.linkage = self.group_index = self.group_linkage = None
        kind = stream.choice()
        if kind == 0:
            [in_group] = stream.present(1)
            self.period, self.linkage = stream.number(2), stream.number(9)
            if in_group:
                self.group_index, self.group_linkage = stream.number(4), stream.number(9)
        elif kind != 3:
            stream.octets()


class Message:
    def __init__(self, packet):
        stream = Stream(packet)
        stream.expect("0381")
        hash_bits = [256, 384][stream.number()]
        stream.expect("400380")
        self.data = stream.octets()
        extended, generated, expires, located, *others = stream.present(7)
        assert not any(others)
        self.psid = stream.integer()
        self.generated = stream.number(8) if generated else None
        self.expiry = stream.number(8) if expires else None
        self.location = stream.position() if located else None
        self.elevation = (stream.number(2) - 4095) / 10 if located else None
        self.requests, self.answer = [], None
        if extended:
            stream.expect("0204")
            asks, answers, *unknown = stream.present(8)
            assert not any(unknown)
            if asks:
                ids = Stream(stream.octets())
                self.requests = ids.items(lambda: ids.read(3))
            if answers:
                self.answer = Certificate(Stream(stream.octets()))
        self.signed = stream.since(3)
        self.certificate = None
        if stream.choice() == 1:
            [self.certificate] = stream.items(lambda: Certificate(stream))
        self.signer = self.certificate.id if self.certificate else stream.read(8)
        self.signature_offset = stream.tell()
        self.signature = stream.signature()
        assert self.signature[0].key_size == hash_bits


def unwrap(frame):
    """An Ethernet frame's IEEE 1609.2 packet, and the PSID of its WSMP header if it has one."""
    if frame[12:14].hex() == "8947":
        return frame[18:], None
    stream = Stream(frame[12:])
    stream.expect("88dc0300")
    psid = stream.number()
    if psid >= 0x80:
        psid = ((psid & 0x3F) << 8 | stream.number()) + 0x80
    stream.read(1 if stream.number() >= 0x80 else 0)
    return stream.read(), psid


def read_geonetworking(data):
    """The source position, BTP port and payload of a single-hop broadcast, or of one to a circle."""
    source, btp = {"2050": (20, 36), "2040": (24, 52)}[data[:2].hex()]
    return Stream(data[source:]).position(), int.from_bytes(data[btp : btp + 2], "big"), data[btp + 4 :]
