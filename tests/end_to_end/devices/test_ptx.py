"""The PTX that nvcc makes of the kernels, interpreted in Python, against the cryptography package."""

import hashlib
import struct

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils

import ptx
from rig import BUILD

# By the prefix of their kernels: the curve, its number, p, n, and the factor that twists it to a = -3.
CURVES = {
    "p256": (
        ec.SECP256R1(),
        0,
        2**256 - 2**224 + 2**192 + 2**96 - 1,
        0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551,
        1,
    ),
    "brainpool": (
        ec.BrainpoolP256R1(),
        1,
        0xA9FB57DBA1EEA9BC3E660A909D838D726E3BF623D52620282013481D1F6E5377,
        0xA9FB57DBA1EEA9BC3E660A909D838D718C397AA3B561A6F7901E0E82974856A7,
        0x3E2D4BD9597B58639AE7AA669CAB9837CF5CF20A2C852D10F655668DFC150EF0,
    ),
}
SECRET = 0x1609_2 << 200
TAG, INVALID, VALID, BAD_KEY = 40, 41, 42, 43
KEY_TABLE = 2
TABLE_BYTES = 64 * 4096


class Curve:
    def __init__(self, prefix):
        self.prefix = prefix
        self.curve, number, self.p, self.n, self.twist = CURVES[prefix]
        self.tables = (
            bytes(TABLE_BYTES * number)
            + self.table(1)
            + bytes(TABLE_BYTES * (1 - number))
            + self.table(SECRET)
        )

    def point(self, scalar):
        public = ec.derive_private_key(scalar % self.n, self.curve).public_key().public_numbers()
        return public.x, public.y

    def table(self, scalar):
        p, entries = self.p, []
        for row in range(32):
            (x, y), (step_x, step_y) = self.point(scalar << 8 * row), self.point(scalar << 8 * row + 1)
            for _ in range(128):
                entries += [(x * self.twist**2 << 256) % p, (y * self.twist**3 << 256) % p]
                slope = (step_y - y) * pow(step_x - x, -1, p)
                next_x = (slope**2 - x - step_x) % p
                x, y = next_x, (slope * (x - next_x) - y) % p
        return b"".join(entry.to_bytes(32, "little") for entry in entries)

    def compressed(self, scalar):
        x, y = self.point(scalar)
        return x, 1 + y % 2

    def job(self, digest, r, s, form="compressed"):
        """One job's words in a JobBlock, and then in the KeyBlock that follows it."""
        (x, key_form), y, (issuer_x, issuer_form), factor = self.compressed(SECRET), 0, (0, 0), 5
        if form in ("whole", "off the curve"):
            key_form, y = 0, self.point(SECRET)[1] ^ (form != "whole")
        if form == "implicit":
            (x, key_form), (issuer_x, issuer_form) = self.compressed(7), self.compressed(SECRET - 7 * factor)
        numbers = (digest, r, s, x, y, issuer_x, factor)
        words = [number >> 32 * i & 0xFFFFFFFF for number in numbers for i in range(8)]
        return [*words[:24], KEY_TABLE, TAG, 27 * 32, *words[24:], key_form, issuer_form]


class Device:
    def __init__(self, curve, jobs, tables):
        path = BUILD / "gpu/kernels.ptx"
        if not path.exists():
            pytest.skip("this build has no CUDA")
        self.source = path.read_text()
        self.prefix = curve.prefix
        self.memory = ptx.Memory()
        self.count = len(jobs)
        block = b"".join(
            struct.pack("<32I", *words, *[0] * (32 - len(jobs))) for words in zip(*jobs, strict=True)
        )
        contents = [block, bytes(4 * 32 * 42), bytes(4 * 32), tables, bytes(96 * 4096)]
        self.buffers = [self.memory.add(content) for content in contents]

    def launch(self, step, items):
        """The answers of those work items."""
        try:
            kernel = ptx.compile_kernel(self.source, f"{self.prefix}_{step}")
        except ptx.UnknownInstructionError as error:
            pytest.skip(f"this nvcc emits {error}, which the interpreter does not know")
        for item in items:
            kernel(self.memory, [*self.buffers, 0, self.count], item)
        return [self.memory.load(self.buffers[2] + 4 * item, 1)[0] for item in items]


@pytest.fixture(scope="module", params=CURVES)
def curve(request):
    return Curve(request.param)


def test_the_ptx_accepts_good_signatures_and_refuses_bad_ones(curve):
    digest = int.from_bytes(hashlib.sha256(b"CAM").digest(), "big")
    signature = ec.derive_private_key(SECRET, curve.curve).sign(b"CAM", ec.ECDSA(hashes.SHA256()))
    r, s = utils.decode_dss_signature(signature)
    jobs = [
        curve.job(digest, r, s),
        curve.job(digest, r, curve.n - s, "implicit"),
        curve.job(digest ^ 1, r, s, "whole"),
        curve.job(digest, r, 0, "off the curve"),
    ]
    device = Device(curve, jobs, curve.tables)
    device.launch("prepare_scalars", [0, 1])
    assert device.launch("verify_known", range(5)) == [VALID, VALID, INVALID, INVALID, 0]
    device = Device(curve, jobs, curve.tables)
    device.launch("prepare_scalars", [0])
    device.launch("prepare_keys", range(5))
    assert device.launch("verify_first_seen", range(5)) == [VALID, VALID, INVALID, BAD_KEY, 0]


def test_the_ptx_builds_a_row_of_a_table(curve):
    device = Device(curve, [curve.job(0, 0, 0)], bytes(3 * TABLE_BYTES))
    device.launch("prepare_keys", [0])
    assert device.launch("build_tables", [3]) == [VALID]
    row = slice(KEY_TABLE * TABLE_BYTES + 3 * 64 * 128, KEY_TABLE * TABLE_BYTES + 4 * 64 * 128)
    assert device.memory.buffers[4][row] == curve.tables[row]
