"""A signed packet in every wrapping that radios and tools put around one."""

import socket
import struct

from link_layers import QOS_DATA, SNAP

SOURCE = bytes.fromhex("02aabbccddee")
WIFI = QOS_DATA[:10] + SOURCE + QOS_DATA[16:]


def wsmp(packet, psid=32):
    p_encoded = {32: b"\x20", 130: b"\x80\x02", 131: b"\x80\x03"}[psid]
    length = bytes([len(packet)]) if len(packet) < 128 else (0x8000 | len(packet)).to_bytes(2, "big")
    return b"\x03\x00" + p_encoded + length + packet


def network_layer(packet, is_european):
    """The EtherType, and all that follows it."""
    return b"\x89\x47\x12\x00\x1a\x01" + packet if is_european else b"\x88\xdc" + wsmp(packet)


def radiotap(frame, flags=0, signal=-61):
    """With the flags, the rate, the channel and the signal."""
    return struct.pack("<BxHIBBHHb", 0, 15, 0b101110, flags, 12, 5900, 0x140, signal) + frame


def ppi(frame, flags=0, signal=-61):
    return struct.pack("<BBHIHH8xH8xbb", 0, 0, 32, 105, 2, 20, flags, signal, -95) + frame


def tzsp(frame, is_damaged=False, signal=-61):
    return b"\x01\x00\x00\x12" + struct.pack("BBb", 10, 1, signal) + bytes([0, 17, 1, is_damaged, 1]) + frame


def commsignia(frame, signal=-61):
    return b"\x11\x66" + bytes(7 + 17) + struct.pack("bb", 127, signal) + bytes(6) + frame


def udp(payload, port=9000):
    return struct.pack(">HHHH", 40000, port, 8 + len(payload), 0) + payload


def ipv4(content, source="192.0.2.1", fragment=0, protocol=17, number=1):
    header = struct.pack(">BxHHHBBH", 0x45, 20 + len(content), number, fragment, 64, protocol, 0)
    return header + socket.inet_aton(source) + socket.inet_aton("192.0.2.200") + content


def ipv6(content, protocol=17):
    addresses = b"".join(socket.inet_pton(socket.AF_INET6, text) for text in ("2001:db8::1", "2001:db8::2"))
    return struct.pack(">IHBB", 6 << 28, len(content), protocol, 64) + addresses + content


def ethernet(ip_packet):
    return (
        bytes.fromhex("020000000002")
        + SOURCE
        + (b"\x08\x00" if ip_packet[0] == 0x45 else b"\x86\xdd")
        + ip_packet
    )


# Each takes the network layer, and gives what a datagram, a line or a binary file can hold.
STARTS = {
    "network layer": lambda layer: layer[2:],
    "modem": lambda layer: (b"\x03" if layer[0] == 0x89 else b"\x01") + layer[2:],
    "broadcast": lambda layer: b"\xff" * 6 + SOURCE + layer,
    "unicast": lambda layer: bytes.fromhex("12001a010000") + SOURCE + layer,
    "VLAN": lambda layer: b"\xff" * 6 + SOURCE + b"\x81\x00\x00\x07" + layer,
    "802.11": lambda layer: WIFI + SNAP + layer,
    "802.11 with a checksum": lambda layer: WIFI + layer + b"FCS!",
    "radiotap": lambda layer: radiotap(WIFI + SNAP + layer),
    "TZSP": lambda layer: tzsp(WIFI + SNAP + layer),
    "Commsignia": lambda layer: commsignia(WIFI + SNAP + layer),
}

# Each link type of a capture that takes a datagram.
CAPTURED = {
    1: lambda datagram: ethernet(ipv4(udp(datagram))),
    0: lambda datagram: struct.pack("<I", 30) + ipv6(udp(datagram)),
    108: lambda datagram: struct.pack(">I", 2) + ipv4(udp(datagram)),
    101: lambda datagram: ipv4(udp(datagram)),
    229: lambda datagram: ipv6(udp(datagram)),
    113: lambda datagram: b"\x00\x00\x03\x04" + bytes(10) + b"\x08\x00" + ipv4(udp(datagram)),
}
