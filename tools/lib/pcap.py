"""Classic pcap files, as `v2xauth generate` writes them."""

import struct
from collections.abc import Iterable
from pathlib import Path

TimedFrame = tuple[int, bytes]


def read_pcap(path: Path) -> list[TimedFrame]:
    """(Unix microseconds, frame) for each frame of a little-endian file."""
    data = Path(path).read_bytes()
    if data[:4] != bytes.fromhex("d4c3b2a1"):
        raise ValueError(f"{path} is not a little-endian classic pcap file")
    frames, position = [], 24
    while position < len(data):
        seconds, microseconds, length, _ = struct.unpack_from("<IIII", data, position)
        frames.append((seconds * 10**6 + microseconds, data[position + 16 : position + 16 + length]))
        position += 16 + length
    return frames


def write_pcap(path: Path, frames: Iterable[TimedFrame], link_type: int = 1, order: str = "<") -> Path:
    with open(path, "wb") as file:
        file.write(struct.pack(order + "IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, link_type))
        for time, frame in frames:
            file.write(struct.pack(order + "IIII", *divmod(time, 10**6), len(frame), len(frame)) + frame)
    return path
