"""What each fuzz target starts from. `seeds.py DIR` puts the site there, with DIR/TARGET/ for each."""

import base64
import gzip
import json
import random
import shutil
import struct
import sys
from pathlib import Path

import published_lists as published
import wrappings
from dot2_packets import BERLIN, bsm, sign
from etsi_messages import random_message
from link_layers import LINK_LAYERS, pcapng_section
from pcap import read_pcap, write_pcap
from reference_send import path_advertisement
from rig import ROOT, V2XAUTH, compile_protocol, pki, run

# wire::Framing, by link type.
FRAMINGS = {1: 0, 105: 1, 127: 2, 113: 3, 276: 4}
COMMSIGNIA, EXPORTED_PDU, DATAGRAM = 7, 8, 10
NEXT = b"NEXT"
AS_IN_THE_DAEMON = 2
# A daemon that starts quickly.
SMALL_SETTINGS = """
trust.directory = "trust"
log.level = "error"
verify = { backend = "openssl", threads = 1 }
memory = { queue_frames = 16, certificates = 64, signer_tables_mib = 0, duplicate_entries = 1024 }
"""
SIGNING_SETTINGS = """
trust.directory = "trust"
verify = { backend = "cpu", threads = 1 }
memory = { signer_tables_mib = 1, duplicate_entries = 65536, huge_pages = false }
sign.socket = "replaced"
site.position = [48, 11]
key = [
  { file = "free.pub", psids = [100] },
  { file = "structured.pub", psids = [137] },
  { file = "member.key", psids = [101] },
  { file = "dkema.key", psids = [102] },
]
# The payloads are any bytes.
service = [
  { psid = 32, content = "off" },
  { psid = 36, content = "off" },
  { psid = 37, content = "off" },
  { psid = 39, content = "off" },
  { psid = 140, content = "off" },
  { psid = 141, content = "off" },
]
signer = [
  { file = "unit.key", certificate = "unit.oer", psids = [32, 36, 37, 39, 140, 141] },
  { file = "free.key", psids = [100] },
  { file = "structured.key", psids = [137] },
  { file = "member.key", psids = [101] },
  { file = "dkema.key", psids = [102] },
]
"""


def stored_site(directory):
    shutil.copytree(Path(__file__).with_name("site"), directory)
    for key in directory.rglob("*.key"):
        key.chmod(0o600)
    # The stored frames that have regions carry two bytes in place of a BSM.
    with open(directory / "v2xauth.toml", "a") as config:
        config.write('[[service]]\npsid = 32\ncontent = "off"\n')
    (directory / "small.toml").write_text(SMALL_SETTINGS)
    return directory


def add_signers(home):
    """The daemon signs at the present time, so these keys are not stored."""
    (home / "trust").mkdir(parents=True)
    shutil.copy(ROOT / "config/schema.toml", home)
    for command in (
        "root --out root --hours 65000",
        "ticket --out unit --issuer root --psid 32,36,37,39,140,141 --hours 60000",
        "rapid --out free",
        "rapid --out structured --schema schema.toml",
        "hashchain --out group --days 2500 --period-minutes 1440",
        "member --out member --authority group --number 0",
        "dkema --out dkema",
    ):
        pki(home, command)
    shutil.copy(home / "root.oer", home / "trust")
    (home / "v2xauth.toml").write_text(SIGNING_SETTINGS)
    (home / "quiet.toml").write_text('log.level = "error"\n')


def request_seeds(protocol, with_headers):
    def request(**body):
        return protocol.Request(version=1, **body).SerializeToString()

    def sign(psid, payload, **fields):
        return request(sign={"psid": psid, "payload": payload, **fields})

    subscribe = request(
        subscribe={
            "psids": [36, 37],
            "with_signed_bytes": True,
            "labels": ["OUTCOME_DUPLICATE"],
            "send": True,
        }
    )
    get_statistics, reload = request(get_statistics={}), request(reload={})
    to_sign = [sign(psid, b"north,red,12") for psid in (32, 36, 37, 39, 100, 101, 102, 137, 140, 141)]
    return {
        "requests": [
            subscribe,
            get_statistics,
            subscribe + NEXT + get_statistics,
            # To sign an empty payload that is spelt out, which the library would omit.
            b"\x08\x01\x22\x04\x08\x20\x12\x00",
        ],
        "signing": [
            *to_sign,
            NEXT.join([*to_sign, subscribe]),
            sign(37, b"at a place", latitude=1, longitude=2),
            sign(36, with_headers, has_headers=True),
            sign(32, bytes(4000)),
        ],
        "control": [reload, NEXT.join([reload] * 3), reload + NEXT + to_sign[0], get_statistics],
    }


def text_forms(packets):
    """Dumps, logs and tables."""
    rows = [(start, packets[0][start : start + 16]) for start in range(0, len(packets[0]), 16)]
    time = "2026-01-02T03:04:05.678Z"
    forms = [
        "".join(f"{start:04x}   {row.hex(' ')}\n" for start, row in rows),
        "".join(f"{start:08x}: {row.hex(' ', 2)}  ................\n" for start, row in rows),
        "".join(f"{row.hex()}\n" for _, row in rows),
        "".join(f"{time} RX: {packet.hex()}\n" for packet in packets),
        "time,packet\n" + "".join(f'{time},"{packet.hex()}"\n' for packet in packets),
        "".join(json.dumps({"time": time, "data": {"hex": packet.hex()}}) + "\n" for packet in packets),
    ]
    return [*(form.encode() for form in forms), b"\n".join(map(base64.b64encode, packets)), packets[0]]


def wrapped_captures(site, packet):
    """A datagram with every header that can start one, and in every link type that can carry one."""
    datagrams = [start(wrappings.network_layer(packet, False)) for start in wrappings.STARTS.values()]
    pieces = wrappings.udp(datagrams[0])
    fragments = [wrappings.ipv4(pieces[:64], fragment=0x2000), wrappings.ipv4(pieces[64:], fragment=8)]
    captures = [(kind, [wrap(datagrams[0])]) for kind, wrap in wrappings.CAPTURED.items()]
    captures += [(101, fragments), (192, [wrappings.ppi(wrappings.STARTS["802.11"](b"\x88\xdc" + packet))])]
    return datagrams, [
        write_pcap(site / "short.pcap", [(1, frame) for frame in frames], kind).read_bytes()
        for kind, frames in captures
    ]


def published_pkis():
    """The files of a US and of a European trust directory, and a message under both."""
    provider, elector = published.Provider(), published.new_elector()
    manager, successor = published.new_manager(), published.new_manager()
    root, url = provider.root, "http://lists.invalid"
    approval = published.electors_list([elector], [elector], [root], quorum=1)
    american = [
        elector.certificate,
        published.chain_file(approval, [provider.authority]),
        published.composite_crl(approval, [published.ieee_revocations(root, 1, [provider.new_vehicle()])]),
    ]
    european = [
        manager.certificate,
        published.european_list(manager, url, [(root, url)], others=[successor]),
        published.manager_link(manager, successor),
        published.root_list(root, [provider.authority]),
        published.etsi_revocations(root, [provider.new_authority()]),
    ]
    return american, european, sign(provider.new_vehicle(), 32, bsm())


def library_seeds(pkis, message):
    """Each call starts with the number that library_target.cpp gives its function."""
    verify = b"\0" + struct.pack("<qi", -(2**63), 0) + message
    options = [b"\4US", b"\5type", b"\6" + bytes(8), b"\7" + struct.pack("<dd", 48, 11)]
    options.append(b"\10" + struct.pack("<qqI", 10**6, 10**6, 32))
    return [
        *(NEXT.join([*(b"\1" + file for file in files), b"\3message", verify]) for files in pkis),
        *(NEXT.join([option, verify]) for option in options),
        *(bytes([2, 6, psid]) + struct.pack("<dddqI", 48, 11, 5, 0, 0) + bsm() for psid in (32, 36, 37, 141)),
    ]


def state_seeds(site, lists, x509):
    """Each file starts with the number that state_target.cpp gives its name."""
    now = 1_800_000_000 * 10**6
    traces = struct.pack(
        "<68Q", *[0] * 8, now, now, *[0] * 54, 1, 20 << 52 | now >> 17, 2, 1 << 63 | now >> 17
    )
    heard = struct.pack(">I", 622) + bytes(19) + b"\1" + bytes(8)
    return [
        b"\0" + traces,
        *(b"\1" + signed for signed in lists),
        *(b"\2" + heard + payload_of(signed) for signed in lists),
        b"\3" + (site / "rare/aa.oer").read_bytes(),
        NEXT.join(b"\4" + certificate for certificate in x509),
        b"\5SQLite format 3\0" + bytes(84),
    ]


def payload_of(signed):
    count = signed[6] & 0x7F if signed[6] & 0x80 else 0
    length = int.from_bytes(signed[7 : 7 + count], "big") if count else signed[6]
    return signed[7 + count :][:length]


def behind(header_type, header, packet):
    length = struct.pack(">HB", len(packet) - 40 + len(header), header_type)
    return packet[:4] + length + packet[7:40] + packet[6:7] + header + packet[40:]


def seeds_of(site):
    generator = random.Random(1)
    timed = read_pcap(site / "traffic.pcap")
    frames = [frame for _, frame in timed]

    def carried(ethertype):
        return [frame[14:] for frame in frames if frame[12:14].hex() == ethertype]

    geonetworking, wsmp, ipv6 = carried("8947"), carried("88dc"), carried("86dd")
    ipv6 += [behind(kind, bytes([0, 1, 4, 0, 0, 0, 0]), ipv6[0]) for kind in (0, 43, 44, 51, 60)]
    x509 = [file.read_bytes() for file in site.glob("trust/send/*.der")]
    paths = path_advertisement(*x509).frame()
    packets = [packet[4:] for packet in geonetworking] + [
        packet[4 + (packet[3] >> 7) :] for packet in wsmp if packet[2] < 0x80
    ]
    lists = [file.read_bytes() for file in site.glob("rare/*.list")]
    certificates = [file.read_bytes() for file in site.glob("rare/*.oer")]
    run(V2XAUTH, "pki", "hashchain", "--out", site / "group")
    run(V2XAUTH, "pki", "rekey", "--authority", site / "group", "--revoke", 1, "--out", site / "next")
    updates = [bytes.fromhex(line) for line in (site / "next.updates").read_text().split()]
    add_signers(site / "signing")
    unsecured = b"\x11\x00\x1a\x01" + payload_of(packets[0])
    text = "".join(f"{packet.hex()} # a comment\r\n" for packet in packets[:2])
    short = write_pcap(site / "short.pcap", timed[:2]).read_bytes()
    whole = [bytes([frame[12:14] == b"\x86\xdd"]) + frame for frame in (*frames, paths)]
    whole += [b"\0" + NEXT.join(frames[i : i + 2]) for i in range(0, 16, 2)]
    whole += [b"\0" + frames[0][:14] + unsecured]
    whole += [bytes([seed[0] | AS_IN_THE_DAEMON]) + seed[1:] for seed in whole]
    datagrams, captures = wrapped_captures(site, packets[0])
    american, european, message = published_pkis()
    return {
        "link_layers": [
            *(bytes([DATAGRAM]) + datagram for datagram in datagrams),
            *(
                bytes([FRAMINGS[kind]]) + convert(frame)
                for kind, convert in LINK_LAYERS.values()
                for frame in frames[:4:2]
            ),
            *(
                bytes([DATAGRAM]) + packet
                for packet in (frames[0], geonetworking[0], wsmp[0], packets[0], paths)
            ),
            bytes([COMMSIGNIA, 0x11]) + bytes(33) + LINK_LAYERS["802.11 with SNAP"][1](frames[0]),
            bytes([EXPORTED_PDU, 0, 12, 0, 20]) + b"ieee1609dot2.data".ljust(24, b"\0") + packets[0],
        ],
        "wsmp": wsmp,
        "payloads": [
            b"\x00" + bsm(BERLIN),
            *(
                bytes([choice]) + random_message(psid, generator)[1]
                for choice, psid in {1: 36, 2: 37, 5: 137, 6: 138, 7: 139, 8: 140}.items()
                for _ in range(10)
            ),
        ],
        "geonetworking": [unsecured, geonetworking[0]],
        "coer": [
            *(packet for packet in packets if packet[0] == 3),
            *certificates,
            b"\x03\x80\x7f\x01\x80\x01\x01" + certificates[0],
        ],
        "lists": [payload_of(signed) for signed in lists],
        "send": [bytes([packet[6] == 58]) + packet for packet in (*ipv6, paths[14:])],
        "envelope": [*(packet for packet in packets if packet[0] != 3), *updates],
        "hex": [
            text.encode(),
            text.encode("utf-16"),
            ", ".join(f"0x{byte:02X}" for byte in certificates[0]).encode(),
            base64.encodebytes(lists[0]),
            b"-----BEGIN CERTIFICATE-----\n" + base64.encodebytes(x509[0]) + b"-----END CERTIFICATE-----\n",
            certificates[0] + lists[0],
            *text_forms(packets[:2]),
            *american,
            *european,
        ],
        "captures": [
            short,
            gzip.compress(short),
            *(pcapng_section(order, timed[:2]) for order in "<>"),
            *captures,
        ],
        "state": state_seeds(site, lists, x509),
        "library": library_seeds([american, european], message),
        **request_seeds(compile_protocol(site), payload_of(packets[0])),
        "pipeline": whole,
        "insider": whole,
    }


if __name__ == "__main__":
    directory = Path(sys.argv[1])
    for target, inputs in seeds_of(stored_site(directory / "site")).items():
        (directory / target).mkdir()
        for number, seed in enumerate(inputs):
            (directory / target / f"seed-{number}").write_bytes(seed)
