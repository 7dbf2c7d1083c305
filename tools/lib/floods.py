"""Forgeries that pass every cheap check, made from the CAMs that `v2xauth generate` writes."""

from collections.abc import Iterator
from itertools import cycle, islice

from pcap import TimedFrame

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
