"""Ethernet frames in the other link layers, and in pcapng."""

import struct

SNAP = bytes.fromhex("aaaa03000000")
QOS_DATA = b"\x88\x00\x00\x00" + b"\xff" * 18 + bytes(4)


def radiotap(flags):
    """Two bitmaps, so that the timer needs padding, then the flags."""
    return struct.pack("<BxHII4xQB", 0, 25, 0x80000003, 0, 2**64 - 1, flags)


def udp(payload):
    return struct.pack(">HHHH", 9000, 9000, 8 + len(payload), 0) + payload


def in_ipv4(payload, fragment=0):
    header = struct.pack(">BxHHHBB10x", 0x46, 32 + len(payload), 0, fragment, 64, 17) + b"\x01" * 4
    return bytes(12) + b"\x08\x00" + header + udp(payload)


def in_ipv6(payload):
    hop_by_hop = bytes([17, 0, 1, 4, 0, 0, 0, 0])
    return (
        bytes(12)
        + b"\x86\xdd"
        + struct.pack(">IHBB32x", 6 << 28, 16 + len(payload), 0, 1)
        + hop_by_hop
        + udp(payload)
    )


# The link type, and the frame made from an Ethernet one.
LINK_LAYERS = {
    "802.11 with SNAP": (105, lambda frame: QOS_DATA + SNAP + frame[12:]),
    "802.11 without QoS": (105, lambda frame: b"\x08" + QOS_DATA[1:24] + SNAP + frame[12:]),
    "802.11 with four addresses and HT": (105, lambda frame: b"\x88\x83" + bytes(34) + SNAP + frame[12:]),
    "802.11 with a bare EtherType": (105, lambda frame: QOS_DATA + frame[12:]),
    "radiotap with an unannounced FCS": (
        127,
        lambda frame: radiotap(0) + QOS_DATA + SNAP + frame[12:] + b"FCS!",
    ),
    "radiotap without its announced FCS": (127, lambda frame: radiotap(0x10) + QOS_DATA + frame[12:]),
    "radiotap with padding": (127, lambda frame: radiotap(0x20) + QOS_DATA + bytes(2) + SNAP + frame[12:]),
    "cooked": (113, lambda frame: b"\x00\x01\x00\x01" + bytes(10) + frame[12:]),
    "cooked v2": (276, lambda frame: frame[12:14] + bytes(6) + b"\x00\x01" + bytes(10) + frame[14:]),
    "1609.2 in UDP": (1, lambda frame: in_ipv4(frame[18:])),
    "GeoNetworking in UDP": (1, lambda frame: in_ipv6(frame[14:])),
    "Ethernet in UDP": (1, in_ipv4),
}


def pcapng_section(order, frames):
    """Ethernet in microseconds and 802.11 in 2^-30 s from an offset, by turns, among other blocks."""

    def block(kind, layout, *values, data=b""):
        body = struct.pack(order + layout, *values) + data + bytes(-len(data) % 4)
        return (
            struct.pack(order + "II", kind, len(body) + 12) + body + struct.pack(order + "I", len(body) + 12)
        )

    offset = 1_700_000_000
    blocks = [
        block(0x0A0D0D0A, "IHHq", 0x1A2B3C4D, 1, 0, -1),
        block(1, "HxxI", 1, 0),
        block(1, "HxxI HHB3x HHq I", 105, 0, 9, 1, 0x80 + 30, 14, 8, offset, 0),
        block(4, "I", 0),
    ]
    for index, (time, frame) in enumerate(frames):
        if index % 2:
            time, frame = ((time - offset * 10**6 << 30) // 10**6) + 1, QOS_DATA + SNAP + frame[12:]
        blocks.append(block(6, "5I", index % 2, *divmod(time, 2**32), len(frame), len(frame), data=frame))
    return b"".join(blocks)
