"""The PTX that nvcc makes of the kernels, interpreted in Python, against the cryptography package."""

import hashlib
import struct

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils

import ptx
from rig import BUILD

P = 2**256 - 2**224 + 2**192 + 2**96 - 1
N = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
SECRET = 0x1609_2 << 200
TAG, INVALID, VALID = 40, 41, 42


def numbers(*values):
    return b"".join(value.to_bytes(32, "little") for value in values)


def point(scalar):
    public = ec.derive_private_key(scalar % N, ec.SECP256R1()).public_key().public_numbers()
    return public.x, public.y


def table(scalar):
    multiples = (point(scalar * (2 * column + 1) << 8 * row) for row in range(32) for column in range(128))
    return b"".join(numbers((x << 256) % P, (y << 256) % P) for x, y in multiples)


def job(digest, r, s, table_number=1):
    return numbers(*point(SECRET), digest, r, s) + struct.pack("<IIII", table_number, TAG, 0, 0)


class Device:
    def __init__(self, jobs, tables):
        path = BUILD / "gpu/kernels.ptx"
        if not path.exists():
            pytest.skip("this build has no CUDA")
        self.source = path.read_text()
        self.memory = ptx.Memory()
        self.count = len(jobs)
        contents = [b"".join(jobs), bytes(80 * len(jobs)), bytes(4 * 32), tables, bytes(96 * 4096)]
        self.buffers = [self.memory.add(content) for content in contents]

    def launch(self, name, items):
        """The answers of those work items."""
        try:
            kernel = ptx.compile_kernel(self.source, name)
        except ptx.UnknownInstructionError as error:
            pytest.skip(f"this nvcc emits {error}, which the interpreter does not know")
        for item in items:
            kernel(self.memory, [*self.buffers, 0, self.count], item)
        return [self.memory.load(self.buffers[2] + 4 * item, 1)[0] for item in items]


@pytest.fixture(scope="module")
def tables():
    return table(1) + table(SECRET)


@pytest.mark.parametrize("kernel", ["verify_known", "verify_first_seen"])
def test_the_ptx_accepts_good_signatures_and_refuses_bad_ones(tables, kernel):
    digest = int.from_bytes(hashlib.sha256(b"CAM").digest(), "big")
    signature = ec.derive_private_key(SECRET, ec.SECP256R1()).sign(b"CAM", ec.ECDSA(hashes.SHA256()))
    r, s = utils.decode_dss_signature(signature)
    device = Device(
        [job(digest, r, s), job(digest, r, 0), job(digest, r, N - s), job(digest ^ 1, r, s)], tables
    )
    device.launch("prepare_scalars", [0, 1])
    assert device.launch(kernel, range(5)) == [VALID, INVALID, VALID, INVALID, 0]


def test_the_ptx_builds_a_row_of_a_table(tables):
    device = Device([job(0, 0, 0, table_number=0)], bytes(64 * 4096))
    assert device.launch("build_tables", [3]) == [VALID]
    row = slice(3 * 64 * 128, 4 * 64 * 128)
    assert device.memory.buffers[4][row] == tables[64 * 4096 :][row]
