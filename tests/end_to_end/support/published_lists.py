"""Writes the lists of ETSI TS 102 941 and IEEE 1609.2.1 from their ASN.1. It shares no code with the product.

Every `day` is counted from now.
"""

import hashlib
import time

from cryptography.hazmat.primitives.asymmetric import ec

from dot2_packets import DAY, bitmap, certify, flags, grant, items, octets, opaque, sign, time32

SERIES = bytes.fromhex("0348000000000000")
LONG = (-1000, 1500)


def at(day):
    return time32(time.time() + day * DAY)


def named(name):
    return b"\x81" + octets(name.encode())


def wide_key():
    return ec.generate_private_key(ec.SECP384R1())


def new_manager(name="LAB-TLM_L2", days=LONG, ssp=b"\x01\xc8"):
    return certify(None, [bitmap(624, ssp)], name=named(name), days=days, key=wide_key())


def new_elector(days=LONG):
    return certify(None, [opaque(35, bytes.fromhex("800002"))], days=days, key=wide_key())


class Provider:
    """A root with one authority. Vehicles are in series 1 of its IEEE lists, and authorities in 2."""

    def __init__(self, name="root"):
        permissions = [256, bitmap(622, b"\x01"), bitmap(624, b"\x01\x38")]
        self.root = certify(None, permissions, [grant()], name=named(name), days=LONG)
        self.authority = self.new_authority()

    def new_authority(self):
        return certify(
            self.root, grants=[grant()], days=LONG, craca_and_series=self.root.id[-3:] + b"\x00\x02"
        )

    def new_vehicle(self, authority=None):
        series = self.root.id[-3:] + b"\x00\x01"
        return certify(authority or self.authority, [32, 37], days=LONG, craca_and_series=series)


def etsi_list(signer, content, entries, sequence, day):
    commands = items([b"\x80" + entry for entry in entries])
    body = bytes([1, content, 0, 1, 1]) + at(day + 100) + bytes([0xFF, sequence]) + commands
    return sign(signer, 624, body, age=-day * DAY)


def centre_entry(url, *roots):
    return b"\x83" + octets(url.encode()) + items([root.id for root in roots])


def european_list(manager, url, centres, sequence=0, day=0, others=()):
    """`centres` pairs each root with its URL. `others` are further managers to list."""
    entries = [b"\x84\x00" + each.certificate + octets(url.encode()) for each in (manager, *others)]
    entries += [b"\x80\x00" + root.certificate for root, _ in centres]
    entries += [centre_entry(centre, root) for root, centre in centres if centre]
    return etsi_list(manager, 0x85, entries, sequence, day)


def root_list(root, authorities, sequence=0, day=0):
    entries = [b"\x82" + each.certificate + octets(b"http://authority.invalid/") for each in authorities]
    return etsi_list(root, 0x86, entries, sequence, day)


def etsi_revocations(root, revoked=(), day=0):
    body = bytes.fromhex("0184000101") + at(day) + at(day + 100) + items([each.id for each in revoked])
    return sign(root, 622, body, age=-day * DAY)


def manager_link(old, new, day=0):
    hashed = b"\x81" + octets(new.hash) if new.is_wide else b"\x80" + new.hash
    return sign(old, 624, b"\x01\x8a" + octets(b"\x00" + at(day + 300) + hashed), age=-day * DAY, attached=[])


def wrapped(pdu):
    return b"\x03\x80" + octets(pdu)


def electors_list(
    signers, electors, roots, sequence=0, day=0, quorum=None, series=SERIES, carried=None, psid=35
):
    """A bare ScmsPdu. `carried` stands in for the certificates that are attached."""
    signed = flags(quorum is not None) + b"\x01" + series + sequence.to_bytes(2, "big") + at(day)
    signed += (
        items([each.hash for each in electors])
        + items([])
        + items([each.hash[-32:] for each in roots])
        + items([])
    )
    if quorum is not None:
        signed += bytes.fromhex("0207800201") + bytes([quorum])
    vote = b"\x02\x84\x83" + series + b"\x01" + sequence.to_bytes(2, "big") + hashlib.sha384(signed).digest()
    attached = items([each.certificate for each in ([*electors, *roots] if carried is None else carried)])
    votes = items([sign(signer, psid, vote, age=-day * DAY) for signer in signers])
    return b"\x02\x84\x82\x01" + octets(signed) + octets(attached) + votes


def chain_file(home_list, others):
    return b"\x02\x84\x81\x00" + wrapped(home_list) + items([each.certificate for each in others])


def composite_crl(home_list, lists):
    return b"\x02\x84\x80\x00" + items(lists) + wrapped(home_list)


def ieee_revocations(root, series, revoked=(), day=0, signer=None, kind=b"\x80"):
    entries = items([b"\x00" + each.hash[-10:] + at(2000) for each in revoked])
    body = (
        b"\x01"
        + series.to_bytes(2, "big")
        + root.id
        + at(day)
        + at(day + 100)
        + b"\x00"
        + kind
        + bytes(5)
        + entries
    )
    return sign(signer or root, 256, body, age=-day * DAY)
