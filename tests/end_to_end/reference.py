"""A second verifier for generated traffic, which shares no code with the product.

It reads only the forms that `v2xauth generate` writes, and asserts that nothing else occurs.
"""

import hashlib
import io

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils

UNIX_TO_ITS_MICROSECONDS = (5 - 1_072_915_200) * 10**6


def sha256(data):
    return hashlib.sha256(data).digest()


class Stream(io.BytesIO):
    def number(self, size=1):
        return int.from_bytes(self.read(size), "big")

    def octets(self):
        length = self.number()
        return self.read(length if length < 128 else self.number(length - 128))

    def integer(self):
        return int.from_bytes(self.octets(), "big")

    def expect(self, hex_text):
        assert self.read(len(hex_text) // 2).hex() == hex_text

    def since(self, start):
        return self.getvalue()[start : self.tell()]

    def signature(self):
        self.expect("8080")
        return utils.encode_dss_signature(self.number(32), self.number(32))


class Certificate:
    def __init__(self, stream):
        start = stream.tell()
        stream.expect("800300")
        self.issuer = stream.read(8) if stream.number() == 0x80 else stream.expect("00")
        signed_start = stream.tell()
        present = stream.number()
        if stream.number() == 0x81:
            stream.octets()
        stream.read(5)
        self.start = stream.number(4) * 10**6
        self.end = self.start + {0x84: 3600, 0x86: 31_556_952}[stream.number()] * stream.number(2) * 10**6
        self.psids = {self.permission(stream) for _ in range(stream.integer())} if present & 0x10 else set()
        self.may_issue = bool(present & 0x08)
        for _ in range(stream.integer() if self.may_issue else 0):
            self.skip_issuing_group(stream)
        stream.expect("8080")
        point = bytes([stream.number() & 3]) + stream.read(32)
        self.key = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)
        self.signed = stream.since(signed_start)
        self.signature = stream.signature()
        self.encoding = stream.since(start)
        self.id = sha256(self.encoding)[-8:]

    @staticmethod
    def permission(stream):
        has_ssp, psid = stream.number(), stream.integer()
        if has_ssp and stream.number():
            stream.octets()
        return psid

    @staticmethod
    def skip_issuing_group(stream):
        present = stream.number()
        for _ in range(stream.integer() if stream.number() == 0x80 else 0):
            stream.expect("80")
            stream.integer()
            if stream.number() == 0x82:
                stream.octets()
        for _ in range(bin(present).count("1")):
            stream.integer()

    def has_signed(self, signed, signature, own_encoding=None):
        own_encoding = self.encoding if own_encoding is None else own_encoding
        try:
            self.key.verify(signature, sha256(signed) + sha256(own_encoding), ec.ECDSA(hashes.SHA256()))
        except InvalidSignature:
            return False
        return True


class Verifier:
    def __init__(self, trust_directory):
        trusted = [Certificate(Stream(path.read_bytes())) for path in trust_directory.iterdir()]
        self.trusted = {certificate.id: certificate for certificate in trusted}
        self.heard = {}
        self.seen = set()

    def chain_fault(self, certificate):
        if certificate.issuer is None:
            good = certificate.has_signed(certificate.signed, certificate.signature, b"")
            return None if good else "bad_certificate"
        issuer = self.trusted.get(certificate.issuer)
        if issuer is None:
            return "unknown_issuer"
        good = issuer.may_issue and issuer.has_signed(certificate.signed, certificate.signature)
        return self.chain_fault(issuer) or (None if good else "bad_certificate")

    def judge(self, unix_microseconds, frame):
        """The fields of the record that `v2xauth verify` should print."""
        etsi = frame[12:14].hex() == "8947"
        stream = Stream(frame[18:] if etsi or frame[17] < 128 else frame[19:])
        stream.expect("038100400380")
        payload = stream.octets()
        stream.expect("40")
        psid, generated = stream.integer(), stream.number(8)
        signed = stream.since(3)
        if stream.number() == 0x81:
            stream.expect("0101")
            certificate = Certificate(stream)
            signer_id = certificate.id
            self.heard[signer_id] = certificate
        else:
            signer_id = stream.read(8)
        signer, signature = self.heard.get(signer_id), stream.signature()
        age = (unix_microseconds + UNIX_TO_ITS_MICROSECONDS - generated) / 1e6

        valid = signer is not None and signer.has_signed(signed, signature)
        outcome = (
            (signer is None and "unknown_signer")
            or self.chain_fault(signer)
            or (not signer.start <= generated < signer.end and "outside_validity")
            or (psid not in signer.psids and "not_permitted")
            or (age > (2 if etsi else 30) and "stale")
            or (-age > (0.22 if etsi else 30) and "future")
            or ((signer_id, signed) in self.seen and "duplicate")
            or ("verified" if valid else "bad_signature")
        )
        if outcome == "verified":
            self.seen.add((signer_id, signed))
        return {
            "scheme": "etsi" if etsi else "ieee",
            "outcome": outcome,
            "signature": "unchecked" if signer is None else "valid" if valid else "invalid",
            "signer": signer_id.hex(),
            "psid": psid,
            "payload": (payload[40:] if etsi else payload).hex(),
        }
