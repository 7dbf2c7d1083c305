"""Three packets, and the forms of text in which people keep such packets."""

import base64
import csv
import io
import json
import subprocess
import time

from conftest import verify
from dot2_packets import PRIVATE_PSID, bsm, certify, new_root, sign
from pcap import write_pcap
from rig import V2XAUTH, run
from wrappings import (
    STARTS,
    network_layer,
)

THREE = ["verified", "verified", "bad_signature"]


def forged(packet):
    return packet[:-1] + bytes([packet[-1] ^ 1])


class Lab:
    def __init__(self, directory):
        self.directory = directory
        self.root = new_root(directory / "trust")
        self.car = certify(self.root, [32, 36, PRIVATE_PSID])
        self.now = time.time()
        self.packets = [
            sign(self.car, 32, bsm()),
            sign(self.car, 32, bsm()),
            forged(sign(self.car, 32, bsm())),
        ]
        self.frames = [STARTS["broadcast"](network_layer(packet, False)) for packet in self.packets]

    def file(self, content):
        path = self.directory / "input"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def capture(self, frames, link_type=1):
        return write_pcap(
            self.directory / "capture", [(int(time.time() * 1e6), frame) for frame in frames], link_type
        )

    def records(self, path, *flags):
        return verify(path, "--trust", self.directory / "trust", *flags)[1]

    def outcomes(self, path, *flags):
        return [record["outcome"] for record in self.records(path, *flags) if record["outcome"] != "ignored"]

    def summary(self, path, *flags):
        return json.loads(run(V2XAUTH, "verify", path, "--summary", *flags, check=False).stdout)


def through(command, data):
    return subprocess.run(command.split(), input=data, capture_output=True, check=True).stdout


def each(spell):
    return lambda items: b"".join(spell(item) for item in items)


def dumped(command):
    return each(lambda item: through(command, item))


def table(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue().encode()


TEXTS = {
    "hex": each(lambda item: item.hex().encode() + b"\n"),
    "one line": lambda items: b"".join(items).hex().encode(),
    "binary": b"".join,
    "base64": each(lambda item: base64.b64encode(item) + b"\n"),
    "wrapped base64": each(base64.encodebytes),
    "escapes": each(lambda item: ("b'" + "".join(f"\\x{byte:02x}" for byte in item) + "'\n").encode()),
    "xxd": dumped("xxd"),
    "xxd -g1": dumped("xxd -g1 -c8"),
    "xxd -p": dumped("xxd -p"),
    "xxd -p of all": lambda items: through("xxd -p", b"".join(items)),
    "od": dumped("od -Ax -tx1"),
    "od in octal": dumped("od -tx1 -v"),
    "hexdump -C": dumped("hexdump -C"),
    "console": lambda items: b"receiver 2.1 ready\n"
    + each(lambda item: b"tick\nRX ch=180:" + item.hex().encode() + b" 12\n")(items),
    "spaced console": each(
        lambda item: b"12:00:01.5 [rx] len 300: " + item.hex(" ").upper().encode() + b"\r\n"
    ),
    "numbered": each(lambda item: b"12 " + item.hex().encode() + b"\n"),
    "numbered from 00": lambda items: "".join(
        f"{n:02} {item.hex()}\n" for n, item in enumerate(items)
    ).encode(),
    "CSV": lambda items: table([["id", "note", "data"], *([7, "a, b", item.hex(" ")] for item in items)]),
    "CSV without a header": lambda items: table(
        [[-60, base64.b64encode(item).decode()] for item in items], ";"
    ),
    "two in a line": lambda items: b"RX " + b" and ".join(item.hex().encode() for item in items),
    "coloured": each(lambda item: b"\x1b[31m" + item.hex().encode() + b"\x1b[0m\n"),
    "labels": each(lambda item: b"Received (9 bytes):\n" + through("xxd", item).replace(b"\n", b"\n\n")),
    "tagged dump": each(
        lambda item: b"".join(b"I (52) rx: " + row for row in through("xxd", item).splitlines(True))
    ),
    "tagged rows": each(
        lambda item: b"".join(
            b"I (52) rx: " + item[at : at + 16].hex(" ").encode() + b"\n" for at in range(0, len(item), 16)
        )
        + b"done\n"
    ),
    "counted": lambda items: "".join(
        f"{number:04}: {item.hex(' ')}\n" for number, item in enumerate(items)
    ).encode(),
    "list of texts": lambda items: json.dumps(
        [base64.urlsafe_b64encode(item).decode() for item in items]
    ).encode(),
    "two columns by turns": lambda items: table(
        [["tx", "rx"], *([item.hex(), ""][:: -1 if n % 2 else 1] for n, item in enumerate(items))]
    ),
    "one column": lambda items: table([["packet"], *([item.hex()] for item in items)]),
    "JSON lines": each(
        lambda item: json.dumps({"id": "00ff", "a": {"b": item.hex().upper()}}).encode() + b"\n"
    ),
    "JSON list": lambda items: json.dumps([{"raw": item.hex()} for item in items]).encode(),
    "indented JSON": lambda items: json.dumps(
        [{"n": 1, "raw": item.hex()} for item in items], indent=2
    ).encode(),
}
