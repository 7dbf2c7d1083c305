"""Forgeries that pass every cheap check, made from the CAMs that `v2xauth generate` writes."""

import hashlib
import math
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from pcap import TimedFrame
from rig import pki

SIGNATURE_BYTES = 2 + 32 + 32
# From the end of a frame: the signature follows a digest with its tag, and that a time and the PSID.
SIGNER_PLACE = -SIGNATURE_BYTES - 9
PSID_PLACE = SIGNER_PLACE - 8 - 1
CAM_PSID = 36
# Which fields the 1609.2 header has, and its PSID.
CAM_HEADER_START, DENM_HEADER_START = bytes.fromhex("400124"), bytes.fromhex("500125")
CAM_BTP_HEADER, DENM_BTP_HEADER = bytes.fromhex("07d10000"), bytes.fromhex("07d20000")


def _names_signer_by_digest(frame: bytes) -> bool:
    """Otherwise it carries the certificate."""
    return frame[PSID_PLACE - 1 : PSID_PLACE + 1] == bytes([1, CAM_PSID]) and frame[SIGNER_PLACE] == 0x80


def forged_certificates(frames: list[TimedFrame], count: int) -> Iterator[TimedFrame]:
    """Each has a certificate of its own, which names a trusted issuer and has a bad signature."""
    originals = [timed for timed in frames if not _names_signer_by_digest(timed[1])]
    for number, (time, frame) in enumerate(islice(cycle(originals), count), 1):
        end = len(frame) - SIGNATURE_BYTES
        changed = int.from_bytes(frame[end - 4 : end], "big") ^ number
        yield time, frame[: end - 4] + changed.to_bytes(4, "big") + frame[end:]


def forged_denms(frames: list[TimedFrame], count: int) -> Iterator[TimedFrame]:
    """Each has a real signer's certificate, a location, and a DENM of zeros, which claims no cause."""
    originals = [timed for timed in frames if not _names_signer_by_digest(timed[1])]
    for number, (time, frame) in enumerate(islice(cycle(originals), count)):
        start = frame.index(CAM_BTP_HEADER)
        end = frame.index(CAM_HEADER_START, start)
        denm = (DENM_BTP_HEADER + b"\x02\x01" + number.to_bytes(4, "big")).ljust(end - start, b"\0")
        generated, rest = frame[end + 3 : end + 11], frame[end + 11 :]
        yield time, frame[:start] + denm + DENM_HEADER_START + generated + bytes(10) + rest


def made_up_chains(directory: Path, road: Path, corners: int, count: int) -> list[bytes]:
    """Signed packets with six certificates of their own. The highest names the road's root as its issuer.

    With `corners`, each certificate has a polygon of that many as its region.
    """

    def id_of(certificate: bytes) -> bytes:
        return hashlib.sha256(certificate).digest()[-8:]

    directory.mkdir()
    angles = [2 * math.pi * corner / corners for corner in range(corners)]
    polygon = ",".join(f"{48.75 + math.sin(angle):.4f},{11.43 + math.cos(angle):.4f}" for angle in angles)
    region = f"--polygon {polygon}" if corners else ""
    pki(directory, "root --out 0")
    for depth in range(1, 6):
        pki(
            directory,
            f"authority --out {depth} --issuer {depth - 1} --hours {1000 - depth}"
            f" --chain-length {6 - depth} {region}",
        )
    pki(directory, f"ticket --out 6 --issuer 5 {region}")
    root, *chain = ((directory / f"{depth}.oer").read_bytes() for depth in range(7))
    packet = bytes.fromhex(pki(directory, "message --signer 6 --psid 37 --location 48.75,11.43"))
    before, _, after = packet.partition(bytes.fromhex("0101") + chain[-1])

    packets = []
    issuers, real_root = (
        [id_of(issuer) for issuer in (root, *chain)],
        id_of((road / "trust/root.oer").read_bytes()),
    )
    for number in range(count):
        attached, issuer = b"", real_root
        for original, original_issuer in zip(chain, issuers, strict=False):
            certificate = original.replace(original_issuer, issuer)[:-4] + number.to_bytes(4, "big")
            attached, issuer = certificate + attached, id_of(certificate)
        packets.append(before + bytes([1, len(chain)]) + attached + after)
    return packets
