"""Writes IEEE 1609.2 certificates and packets field by field, valid or not.

It shares no code with the product. Keys are on P-256, unless one on P-384 is given.
"""

import hashlib
import itertools
import struct
import time
from dataclasses import dataclass

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils

from conftest import verify

BERLIN, DENVER = (52.52, 13.40), (39.74, -104.99)
NOWHERE = (90.0000001, 180.0000001)
PORTS = {36: 2001, 37: 2002, 137: 2004, 138: 2003, 139: 2006, 140: 2007, 637: 2008, 639: 2009}
PRIVATE_PSID = 16480
FIELD = 2**256 - 2**224 + 2**192 + 2**96 - 1
DAY = 86400
serial_numbers = itertools.count()


def its_time(unix_seconds):
    return round((unix_seconds - 1_072_915_200 + 5) * 10**6)


def time32(unix_seconds):
    return (its_time(unix_seconds) // 10**6).to_bytes(4, "big")


def octets(data):
    length = len(data).to_bytes((len(data).bit_length() + 7) // 8 or 1, "big")
    return (length if len(data) < 128 else bytes([128 + len(length)]) + length) + data


def integer(value):
    return octets(value.to_bytes((value.bit_length() + 7) // 8 or 1, "big"))


def items(encodings):
    return integer(len(encodings)) + b"".join(encodings)


def flags(*bits):
    return bytes([sum(0x80 >> place for place, bit in enumerate(bits) if bit)])


def position(degrees):
    return struct.pack(">ii", *(round(value * 10**7) for value in degrees))


def bitmap(psid, ssp):
    return b"\x80" + integer(psid) + b"\x81" + octets(octets(ssp))


def opaque(psid, ssp):
    return b"\x80" + integer(psid) + b"\x80" + octets(ssp)


def without_ssp(psid):
    return b"\x00" + integer(psid)


def bitmap_range(psid, value, mask):
    return b"\x80" + integer(psid) + b"\x82" + octets(octets(value) + octets(mask))


def grant(ranges=None, least=1, spread=-1):
    """Without ranges, it is for all PSIDs."""
    subject = b"\x81" if ranges is None else b"\x80" + items(ranges)
    return flags(True, True) + subject + b"".join(octets(struct.pack("b", n)) for n in (least, spread))


def countries(*codes):
    return b"\x83" + items([b"\x80" + code.to_bytes(2, "big") for code in codes])


def us_states(*codes):
    return b"\x83" + items([b"\x81" + (840).to_bytes(2, "big") + items([bytes([code]) for code in codes])])


def rectangles(*corners):
    return b"\x81" + items(
        [position(north_west) + position(south_east) for north_west, south_east in corners]
    )


def polygon(*corners):
    return b"\x82" + items([position(corner) for corner in corners])


@dataclass
class Holder:
    key: ec.EllipticCurvePrivateKey
    certificate: bytes

    @property
    def is_wide(self):
        return self.key.curve.key_size == 384

    def digest(self, data):
        return (hashlib.sha384 if self.is_wide else hashlib.sha256)(data).digest()

    @property
    def hash(self):
        return self.digest(self.certificate)

    @property
    def id(self):
        return self.hash[-8:]

    def on_curve(self, value):
        """As the alternative of a key or a signature."""
        return b"\x83" + octets(value) if self.is_wide else b"\x80" + value

    def signature(self, data):
        algorithm = ec.ECDSA(hashes.SHA384() if self.is_wide else hashes.SHA256())
        r, s = utils.decode_dss_signature(self.key.sign(self.digest(data) + self.hash, algorithm))
        size = self.key.curve.key_size // 8
        return self.on_curve(b"\x80" + r.to_bytes(size, "big") + s.to_bytes(size, "big"))


def certify(
    issuer,
    permissions=(),
    grants=(),
    requests=(),
    region=b"",
    name=b"\x83",
    key=None,
    days=None,
    encryption_key=b"",
    craca_and_series=bytes(5),
):
    """A permission can be given as its PSID alone. `days` is the start and the end, counted from today."""
    key = key or ec.generate_private_key(ec.SECP256R1())
    point, itself = key.public_key().public_numbers(), Holder(key, b"")
    held = [without_ssp(each) if isinstance(each, int) else each for each in permissions]
    first, last = days or ((-400, 400) if issuer is None else (-300, 300) if grants else (-200, 200))
    signed = (
        flags(False, region, False, held, grants, requests, False, encryption_key)
        + name
        + craca_and_series
        + time32(time.time() // DAY * DAY + first * DAY)
        + b"\x84"
        + (24 * (last - first)).to_bytes(2, "big")
        + region
        + b"".join(items(field) for field in (held, grants, requests) if field)
        + encryption_key
        + b"\x80"
        + itself.on_curve(bytes([0x82 + point.y % 2]) + point.x.to_bytes(key.curve.key_size // 8, "big"))
    )
    start = b"\x80\x03\x00" + (b"\x80" + issuer.id if issuer else bytes([0x81, itself.is_wide]))
    return Holder(key, start + signed + (issuer or itself).signature(signed))


def new_root(trust, file="root.oer", **fields):
    root = certify(None, **{"permissions": [256, 622, 624], "grants": [grant()], **fields})
    trust.mkdir(exist_ok=True)
    (trust / file).write_bytes(root.certificate)
    return root


def sign(signer, psid, payload, age=0, life=None, location=None, attached=None, header=(0, b"")):
    """`attached` is a list of certificates, and empty for a digest. `header` has more bits and fields."""
    now = time.time() - age
    signed = (
        b"\x40\x03\x80"
        + octets(payload)
        + bytes([flags(False, True, life, location)[0] | header[0]])
        + integer(psid)
        + its_time(now).to_bytes(8, "big")
        + (its_time(now + life).to_bytes(8, "big") if life else b"")
        + (position(location) + bytes(2) if location else b"")
        + header[1]
    )
    attached = [signer.certificate] if attached is None else attached
    named = b"\x81" + items(attached) if attached else b"\x80" + signer.id
    return bytes([3, 0x81, signer.is_wide]) + signed + named + signer.signature(signed)


def with_btp(port, payload, source=NOWHERE):
    """Behind the headers of a single-hop broadcast."""
    common = bytes.fromhex("20500280") + (4 + len(payload)).to_bytes(2, "big") + b"\x01\x00"
    return common + bytes(12) + position(source) + bytes(8) + port.to_bytes(2, "big") + bytes(2) + payload


def sign_etsi(signer, psid, payload, **fields):
    """As the service's profile asks."""
    defaults = {"location": BERLIN} if psid == 37 else {}
    return sign(signer, psid, with_btp(PORTS[psid], payload), **{**defaults, **fields})


def in_geonetworking(packet, secured=True):
    return bytes.fromhex("12000501" if secured else "11000501") + packet


def bits(*fields):
    """Each is a value and its width."""
    text = "".join(f"{value:0{width}b}" for value, width in fields)
    text += "0" * (-len(text) % 8)
    return int(text, 2).to_bytes(len(text) // 8, "big")


def j2735(message_id, body=None):
    body = next(serial_numbers).to_bytes(4, "big") if body is None else body
    return message_id.to_bytes(2, "big") + bytes([len(body)]) + body


def bsm(degrees=NOWHERE):
    latitude, longitude = (round(value * 10**7) for value in degrees)
    core = [
        (next(serial_numbers), 42),
        (0, 16),
        (latitude + 900_000_000, 31),
        (longitude + 1_799_999_999, 32),
    ]
    return j2735(20, bits(*core, (0, 172)))


def etsi_header(message_id, version=2):
    return bytes([version, message_id]) + next(serial_numbers).to_bytes(4, "big")


def cam(role=None, version=2):
    """With a role, it has a low-frequency container."""
    low_frequency = [] if role is None else [(role, 5), (0, 14)]
    return etsi_header(2, version) + bits((0, 17), (role is not None, 1), (0, 256), *low_frequency)


def denm(cause=None, version=2):
    situation = [] if cause is None else [(0, 7), (cause, 8), (0, 8)]
    return etsi_header(1, version) + bits((cause is not None, 1), (0, 2 + 269), *situation)


def etsi_crl(*revoked, age=0, life=DAY):
    now = time.time() - age
    return (
        bytes.fromhex("0184000101") + time32(now) + time32(now + life) + items([each.id for each in revoked])
    )


def signed_crl(signer, *revoked, age=0, life=DAY):
    return sign(signer, 622, etsi_crl(*revoked, age=age, life=life), age=age)


def judge(directory, packets, *arguments, config=""):
    """The records of `v2xauth verify` under `directory`/trust, one for each packet."""
    (directory / "verify.toml").write_text(config)
    files = ["--trust", directory / "trust", "--config", directory / "verify.toml"]
    status, records = verify(
        "-", *files, *arguments, input="".join(packet.hex() + "\n" for packet in packets)
    )
    assert status != 2 and len(records) == len(packets)
    return records


def check(directory, cases, *arguments, config=""):
    """Each case is a packet, its outcome, and perhaps words of its detail. Returns the records."""
    records = judge(directory, [case[0] for case in cases], *arguments, config=config)
    for record, (_, outcome, *words) in zip(records, cases, strict=True):
        assert record["outcome"] == outcome, record
        assert all(word in record["detail"] for word in words), record
    return records
