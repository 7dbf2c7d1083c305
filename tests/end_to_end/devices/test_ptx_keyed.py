"""The PTX that nvcc makes of the keyed kernels, interpreted in Python, against Python's own arithmetic."""

import hashlib
import hmac
import math
import random
import struct

import pytest

import ptx
from reference_dkema import dkema_tag
from rig import BUILD

TAG, INVALID, VALID = 40, 41, 42
# The kernels take any even number of digits, and two are quick to interpret.
DIGITS = 2
P, Q = 2**256 - 189, 2**255 + 95
N, R = P * Q, 1 << 256 * DIGITS


def fractions_of_roots(degree, count):
    """The constants of SHA-512."""
    primes = [n for n in range(2, 410) if all(n % d for d in range(2, n))]
    for prime in primes[:count]:
        root = 0
        for bit in reversed(range(70)):
            root |= ((root | 1 << bit) ** degree <= prime << 64 * degree) << bit
        yield root % 2**64


ROUNDS, INITIAL = list(fractions_of_roots(3, 80)), list(fractions_of_roots(2, 8))
CONSTANTS = struct.pack("<88Q", *ROUNDS, *INITIAL)
KEY_PLACE = len(CONSTANTS) // 32


def number_bytes(*numbers, digits=DIGITS):
    return b"".join(number.to_bytes(32 * digits, "little") for number in numbers)


def words_of(data):
    return struct.unpack(f">{len(data) // 4}I", data)


def padded(message, earlier=0, block=64):
    tail = (8 * (earlier + len(message))).to_bytes(block // 8, "big")
    return message + b"\x80" + bytes(-(len(message) + 1 + len(tail)) % block) + tail


def launch(steps, job, key=b"", data=b"", size=DIGITS):
    """For one job, and steps of a kernel and its work items. Returns the answer, and the data as a number."""
    path = BUILD / "gpu/kernels.ptx"
    if not path.exists():
        pytest.skip("this build has no CUDA")
    memory = ptx.Memory()
    contents = [struct.pack(f"<{len(job) + 1}I", TAG, *job), CONSTANTS + key, bytes(4), data, bytes(4096)]
    buffers = [memory.add(content) for content in contents]
    for name, items in steps:
        try:
            kernel = ptx.compile_kernel(path.read_text(), name)
        except ptx.UnknownInstructionError as error:
            pytest.skip(f"this nvcc emits {error}, which the interpreter does not know")
        for item in range(items):
            kernel(memory, [*buffers, size, 1], item)
    return memory.load(buffers[2], 1)[0], int.from_bytes(memory.buffers[4], "little")


def test_the_three_stages_of_rapid_authentication():
    seed = random.Random(1).randbytes(42)
    mask = b"".join(hashlib.sha256(seed + struct.pack(">I", i)).digest() for i in range(DIGITS))
    token_hash, hashes = int.from_bytes(mask, "big") % (R // 2), [N - 2, 2**256 - 1]
    d = pow(65537, -1, (P - 1) * (Q - 1))

    private = number_bytes(N)
    for prime, other in ((P, Q), (Q, P)):
        private += number_bytes(other * pow(other, -1, prime) * R % N)
        private += number_bytes(prime, 2**512 % prime, 2**768 % prime, d % (prime - 1), digits=1)
    steps = [("rapid_half_roots", 2), ("rapid_join_roots", 1)]
    token = pow(token_hash, d, N)
    assert launch(steps, [KEY_PLACE], private, number_bytes(token_hash)) == (VALID, token)

    job = [KEY_PLACE, 2, 1, *[0] * 31, *words_of(padded(seed + bytes(4)))]
    table = number_bytes(N, R**3 % N, *(pow(one, d, N) for one in hashes))
    signature = pow(token_hash * math.prod(hashes), d, N)
    assert launch([("rapid_multiply", 1)], job, table, number_bytes(token)) == (VALID, signature)

    public = number_bytes(N, pow(R, 65537 + 1 - 3, N), *hashes)
    for claimed, answer in ((signature, VALID), (signature ^ 1, INVALID), (N, INVALID), (0, INVALID)):
        assert launch([("rapid_verify", 1)], job, public, number_bytes(claimed))[0] == answer


@pytest.mark.parametrize("exponent", [3, 0b1011])
def test_rsa(exponent):
    signature = random.Random(2).randrange(N)
    power = pow(signature, exponent, N)
    job = [N.bit_length(), exponent, exponent.bit_length()]
    for numbers, answer in (
        ((signature, power), VALID),
        ((signature, power ^ 1 << 300), INVALID),
        ((N + 1, 1), INVALID),
    ):
        assert launch([("rsa_verify", 1)], job, data=number_bytes(N, *numbers))[0] == answer


@pytest.mark.parametrize(("name", "block"), [("sha1", 64), ("sha256", 64), ("sha512", 128)])
def test_the_search_stops_at_the_first_modifier_that_fits(name, block):
    def message(steps):
        return steps.to_bytes(16, "big") + b"a key"

    first = next(steps for steps in range(99) if hashlib.new(name, message(steps)).digest()[0] < 0x20)
    assert first > 0
    for tries, answer in ((first, INVALID), (first + 1, VALID)):
        words = [0xE0000000, tries, tries, *words_of(padded(message(0), block=block))]
        data = struct.pack(f"<{len(words)}I", *words)
        assert launch([(f"cga_search_{name}", 1)], [], data=data, size=1)[0] == answer


def pad_states(key, bits):
    """The words of SHA-2's state after each of HMAC's pads, which hashlib does not give out."""
    turns = [(2, 13, 22), (6, 11, 25), (7, 18, 3), (17, 19, 10)]
    if bits == 64:
        turns = [(28, 34, 39), (14, 18, 41), (1, 8, 7), (19, 61, 6)]
    limit, size = 1 << bits, bits // 8

    def sigma(which, x):
        first, second, third = turns[which]
        twice = x << bits | x
        return (twice >> first ^ twice >> second ^ (twice if which < 2 else x) >> third) % limit

    states = b""
    for pad in (0x36, 0x5C):
        block = bytes(byte ^ pad for byte in key.ljust(16 * size, b"\0"))
        w = [int.from_bytes(block[at : at + size], "big") for at in range(0, len(block), size)]
        start = [word >> 64 - bits for word in INITIAL]
        a, b, c, d, e, f, g, h = start
        for t, constant in enumerate(ROUNDS[: 80 if bits == 64 else 64]):
            w.append((w[t] + sigma(2, w[t + 1]) + w[t + 9] + sigma(3, w[t + 14])) % limit)
            first = h + sigma(1, e) + (e & f | ~e & g) + (constant >> 64 - bits) + w[t]
            second = sigma(0, a) + (a & b | c & (a | b))
            a, b, c, d, e, f, g, h = (first + second) % limit, a, b, c, (d + first) % limit, e, f, g
        for before, added in zip(start, (a, b, c, d, e, f, g, h), strict=True):
            states += ((before + added) % limit).to_bytes(size, "big")
    return words_of(states)


@pytest.mark.parametrize(("change", "answer"), [(0, VALID), (1, INVALID)])
def test_hmac_and_dkema(change, answer):
    key, nonce, message = bytes(range(32)), bytes(range(16)), bytes(range(100))
    sent = message[:-1] + bytes([message[-1] ^ change])
    job = [0, 2, *pad_states(key, 32), *words_of(hmac.digest(key, message, "sha256")[:12] + bytes(20)), 12]
    assert launch([("hmac_verify", 1)], job, data=padded(sent, 64))[0] == answer

    job = [0, 4, *pad_states(key, 32), *words_of(dkema_tag(key, nonce, message)), 32, *pad_states(key, 64)]
    job += words_of(padded(b"\1" + nonce, 128, 128)[:24])
    job += words_of(padded(b"\2" + nonce + struct.pack(">Q", len(message)) + bytes(32), 64)[:64])
    assert launch([("dkema_verify", 1)], job, data=sent + bytes(28))[0] == answer
