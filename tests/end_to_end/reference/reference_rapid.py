"""The Rapid Authentication signature of docs/reference/envelope.md, without the tables that make it fast."""

import hashlib
import struct

from reference_keys import EXPONENT, private_numbers, require

COMPONENT, TOKEN = b"\x01", b"\x02"


def full_hash(key, kind, position, value):
    seed = b"RA1" + kind + key.salt + struct.pack(">HI", position, len(value)) + value
    mask = b"".join(hashlib.sha256(seed + struct.pack(">I", i)).digest() for i in range(key.size // 32))
    return int.from_bytes(mask, "big") % (1 << (8 * key.size - 1))


def place_size(listed):
    return 1 if len(listed) <= 256 else 2


def payload_of(key, values):
    require(len(values) == len(key.components), "the schema has another number of components")
    return b"".join(
        listed.index(value).to_bytes(place_size(listed), "big")
        for value, (_, listed) in zip(values, key.components, strict=True)
    )


def values_of(key, payload):
    """None if the payload does not fit the schema."""
    if len(payload) != sum(place_size(listed) for _, listed in key.components):
        return None
    values = []
    for _, listed in key.components:
        size = place_size(listed)
        place, payload = int.from_bytes(payload[:size], "big"), payload[size:]
        if place >= len(listed):
            return None
        values.append(listed[place].encode())
    return values


def single_bytes(data):
    return [bytes([byte]) for byte in data]


def product(key, message, token):
    """What s^e must be. The message is all of the packet before the token."""
    if key.components:
        components = [message[:16], *single_bytes(message[16:22]), *values_of(key, message[22:])]
    else:
        components = single_bytes(hashlib.sha256(b"RA1\x03" + key.salt + token + message).digest())
    result = full_hash(key, TOKEN, 0, token)
    for position, value in enumerate(components):
        result = result * full_hash(key, COMPONENT, position, value) % key.modulus
    return result


def rapid_signature(key, message, token):
    require(key.private is not None, "a public key cannot sign")
    signature = pow(product(key, message, token), private_numbers(key.private).d, key.modulus)
    return signature.to_bytes(key.size, "big")


def rapid_is_good(key, message, token, signature):
    s = int.from_bytes(signature, "big")
    return 0 < s < key.modulus and pow(s, EXPONENT, key.modulus) == product(key, message, token)
