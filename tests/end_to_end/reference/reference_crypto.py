"""The reference verifier's arithmetic: signatures, implicit keys and linkage values."""

import hashlib
from functools import cache

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

# In the order of IEEE 1609.2's choices.
CURVES = [ec.SECP256R1(), ec.BrainpoolP256R1(), ec.BrainpoolP384R1(), ec.SECP384R1()]
# p and a of the curves that can have implicit certificates. The library does not add points.
FIELDS = {
    "secp256r1": (2**256 - 2**224 + 2**192 + 2**96 - 1, -3),
    "brainpoolP256r1": (
        0xA9FB57DBA1EEA9BC3E660A909D838D726E3BF623D52620282013481D1F6E5377,
        0x7D5A0975FC2C3057EEF67530417AFFE7FB8055C126DC5C6CE94A4B44F330B5D9,
    ),
}


def digest(bits, data):
    return hashlib.new(f"sha{bits}", data).digest()


def public_key(curve, point):
    """None if there is no such point."""
    try:
        return ec.EllipticCurvePublicKey.from_encoded_point(curve, point)
    except ValueError:
        return None


def has_signed(key, signer_encoding, signed, signature):
    curve, r, s = signature
    if key is None or curve.name != key.curve.name:
        return False
    bits = curve.key_size
    algorithm = ec.ECDSA(hashes.SHA256() if bits == 256 else hashes.SHA384())
    data = digest(bits, signed) + digest(bits, signer_encoding)
    try:
        key.verify(utils.encode_dss_signature(r, s), data, algorithm)
    except InvalidSignature:
        return False
    return True


def implicit_key(point, signed, issuer_key, issuer_encoding):
    """e * point + the issuer's key. Chance never reaches the point at infinity, so it is left out."""
    curve = issuer_key.curve
    p, a = FIELDS[curve.name]

    def add(first, second):
        (x1, y1), (x2, y2) = first, second
        rise, run = (3 * x1 * x1 + a, 2 * y1) if first == second else (y2 - y1, x2 - x1)
        slope = rise * pow(run, -1, p)
        x = (slope * slope - x1 - x2) % p
        return x, (slope * (x1 - x) - y1) % p

    if (base := public_key(curve, point)) is None:
        return None
    e = int.from_bytes(digest(256, digest(256, signed) + digest(256, issuer_encoding)), "big")
    total, power = ((key.public_numbers().x, key.public_numbers().y) for key in (issuer_key, base))
    for bit in range(256):
        if e >> bit & 1:
            total = add(total, power)
        power = add(power, power)
    return ec.EllipticCurvePublicNumbers(*total, curve).public_key()


@cache
def linkage_value(seeds, periods_later, index):
    """`seeds` has a (linkage authority, seed) for each of the two authorities."""
    value = 0
    for authority, seed in seeds:
        for _ in range(periods_later):
            seed = digest(256, authority + seed + bytes(14))[:16]
        block = authority + index.to_bytes(4, "big") + bytes(10)
        encrypted = Cipher(algorithms.AES(seed), modes.ECB()).encryptor().update(block)
        value ^= int.from_bytes(encrypted[:9], "big") ^ int.from_bytes(block[:9], "big")
    return value
