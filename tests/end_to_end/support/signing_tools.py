"""Three judges of what we sign, and US bundles that are made apart from the product."""

import hashlib
import json
import secrets
from datetime import datetime, timezone
from functools import cache

import asn1tools
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from flexstack.security.security_asn1 import SECURITY_ASN1_DESCRIPTIONS

import reference
from pcap import write_pcap
from reference_wire import Message
from rig import pki, run

ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
WEEK = 7 * 24 * 3600


def iso(seconds):
    return datetime.fromtimestamp(seconds, timezone.utc).isoformat()


@cache
def codec():
    return asn1tools.compile_string(SECURITY_ASN1_DESCRIPTIONS, "oer")


def make_pki(home, flags=""):
    """A root, and an authority `aa`, both in trust/."""
    pki(home, f"root --out root {flags}")
    pki(home, "authority --out aa --issuer root")
    (home / "trust").mkdir()
    for name in ("root.oer", "aa.oer"):
        (home / "trust" / name).write_bytes((home / name).read_bytes())


def framed(packet):
    """tshark looks for IEEE 1609.2 under only a few of WSMP's PSIDs, so the frame names that of the BSM."""
    if Message(packet).psid in reference.ETSI_PSIDS:
        return b"\xff" * 12 + bytes.fromhex("894712001a01") + packet
    return b"\xff" * 12 + bytes.fromhex("88dc030020") + (0x8000 + len(packet)).to_bytes(2, "big") + packet


def accepted_by_all(packets, trust, fields=()):
    """Returns the fields that tshark finds in each packet."""
    verifier = reference.Verifier(trust)
    for packet in packets:
        assert codec().encode("Ieee1609Dot2Data", codec().decode("Ieee1609Dot2Data", packet)) == packet
        assert verifier.judge_packet(packet)["outcome"] == "verified"
    # tshark 4.0 does not know the alternatives that IEEE 1609.2 has added for NIST P-384.
    packets = [packet for packet in packets if Message(packet).signature[0].name != "secp384r1"]
    capture = write_pcap(trust.parent / "signed.pcap", [(0, framed(packet)) for packet in packets])
    wanted = ("_ws.malformed", "ieee1609dot2.sSig", *fields)
    found = json.loads(run("tshark", "-r", capture, "-T", "json", *(f"-e{field}" for field in wanted)).stdout)
    layers = [packet["_source"]["layers"] for packet in found]
    assert all("_ws.malformed" not in packet and "ieee1609dot2.sSig" in packet for packet in layers)
    return [{field: packet[field] for field in fields if field in packet} for packet in layers]


def secret_of(key_file):
    return serialization.load_pem_private_key(key_file.read_bytes(), None).private_numbers().private_value


def expansion(key, week, index):
    blocks = b"".join(number.to_bytes(4, "big") for t in (1, 2, 3) for number in (0, week, index, t))
    encrypted = Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(blocks)
    return int.from_bytes(encrypted, "big") ^ int.from_bytes(blocks, "big")


class Bundle:
    """What a US provider hands out, with the authority's side of SEC 4 done here."""

    def __init__(self, home, folder, is_vehicle=True):
        self.home, self.folder = home, home / folder
        self.base = secrets.randbelow(ORDER)
        self.expansion_key = secrets.token_bytes(16) if is_vehicle else None
        (self.folder / "trustedcerts").mkdir(parents=True)
        (self.folder / "trustedcerts/pca").write_bytes((home / "aa.oer").read_bytes())
        (self.folder / "dwnl_sgn.priv").touch(0o600)
        (self.folder / "dwnl_sgn.priv").write_bytes(self.base.to_bytes(32, "big"))
        if is_vehicle:
            (self.folder / "sgn_expnsn.key").write_bytes(self.expansion_key)

    def add(self, week, index, start):
        """Returns the path of the new certificate."""
        issuer = (self.home / "aa.oer").read_bytes()
        request = self.base + (expansion(self.expansion_key, week, index) if self.expansion_key else 0)
        nonce = secrets.randbelow(ORDER)
        point = ec.derive_private_key((request + nonce) % ORDER, ec.SECP256R1()).public_key().public_numbers()
        signed = {
            "id": ("none", None),
            "cracaId": bytes(3),
            "crlSeries": 0,
            "validityPeriod": {
                "start": int(start) + reference.UNIX_TO_ITS // 10**6,
                "duration": ("hours", 169),
            },
            "appPermissions": [{"psid": 32}],
            "verifyKeyIndicator": (
                "reconstructionValue",
                (f"compressed-y-{point.y % 2}", point.x.to_bytes(32, "big")),
            ),
        }
        issuer_hash = hashlib.sha256(issuer).digest()
        certificate = {
            "version": 3,
            "type": "implicit",
            "issuer": ("sha256AndDigest", issuer_hash[-8:]),
            "toBeSigned": signed,
        }
        own_hash = hashlib.sha256(codec().encode("ToBeSignedCertificate", signed)).digest()
        factor = int.from_bytes(hashlib.sha256(own_hash + issuer_hash).digest(), "big")
        name = f"download/{week:X}/{week:X}_{index:X}" if self.expansion_key else f"downloadFiles/unit{index}"
        path = self.folder / f"{name}.cert"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".s").write_bytes(
            ((factor * nonce + secret_of(self.home / "aa.key")) % ORDER).to_bytes(32, "big")
        )
        path.write_bytes(codec().encode("Certificate", certificate))
        return path
