"""Forgeries that pass every cheap check, made from the CAMs that `v2xauth generate` writes."""

from collections.abc import Iterator
from itertools import cycle, islice

from pcap import TimedFrame

SIGNATURE_BYTES = 2 + 32 + 32
DIGEST_SIGNER_BYTES = 1 + 8
TIME_BYTES = 8
CAM_PSID, DENM_PSID = 36, 37
CAM_BTP_HEADER, DENM_BTP_HEADER = bytes.fromhex("07d10000"), bytes.fromhex("07d20000")


def _by_signer_form(frames: list[TimedFrame]) -> tuple[list[TimedFrame], list[TimedFrame]]:
    """Those that name their signer by digest, and the longer ones that carry its certificate."""
    shortest = min(len(frame) for _, frame in frames)
    with_digest = [timed for timed in frames if len(timed[1]) < shortest + 32]
    return with_digest, [timed for timed in frames if len(timed[1]) >= shortest + 32]


def forged_certificates(frames: list[TimedFrame], count: int) -> Iterator[TimedFrame]:
    """Each has a certificate of its own, which names a trusted issuer and has a bad signature."""
    for number, (time, frame) in enumerate(islice(cycle(_by_signer_form(frames)[1]), count), 1):
        end = len(frame) - SIGNATURE_BYTES
        changed = int.from_bytes(frame[end - 4 : end], "big") ^ number
        yield time, frame[: end - 4] + changed.to_bytes(4, "big") + frame[end:]


def forged_denms(frames: list[TimedFrame], count: int) -> Iterator[TimedFrame]:
    """Each names a real signer by its digest."""
    for time, frame in islice(cycle(_by_signer_form(frames)[0]), count):
        forged = bytearray(frame.replace(CAM_BTP_HEADER, DENM_BTP_HEADER, 1))
        psid_place = -(SIGNATURE_BYTES + DIGEST_SIGNER_BYTES + TIME_BYTES + 1)
        if forged[psid_place] != CAM_PSID:
            raise ValueError("the frame is not laid out as a generated CAM is")
        forged[psid_place] = DENM_PSID
        yield time, bytes(forged)
