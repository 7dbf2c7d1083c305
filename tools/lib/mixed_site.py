"""One site that hears every scheme, curve and kind of certificate."""

import shutil
from pathlib import Path

from pcap import read_pcap, write_pcap
from rig import ROOT, Argument, generate, pki

ROADS: dict[str, dict[str, Argument]] = {
    "etsi": {},
    "ieee": {"scheme": "ieee", "made_up_revocations": 3},
    "brainpool": {"curve": "brainpoolP256r1"},
    "wide": {"curve": "P-384"},
    "rapid": {"scheme": "rapid"},
    "structured": {"scheme": "rapid", "schema": ROOT / "config/schema.toml"},
    "hashchain": {"scheme": "hashchain"},
    "dkema": {"scheme": "dkema", "carrier": "geonetworking"},
    "send": {"scheme": "send", "vehicles": 4, "count": 20},
}
# Small, so that a start is quick and the stores overflow.
SETTINGS = """
trust.directory = "trust"
site.country = 840
memory = { certificates = 64, signer_tables_mib = 1, duplicate_entries = 16384, huge_pages = false }
opt_in = [{ psid = 37, deliver = ["duplicate", "unsigned", "unknown_issuer"] }]
"""
REGIONS = [
    "--circle 48.75,11.43,900",
    "--rectangle 49,11,48,12",
    "--polygon 48,11,49,11,49,12,48,12",
    "--country 276",
]


def in_wsmp(packet: bytes, psid: int) -> bytes:
    identifier = bytes([psid]) if psid < 0x80 else (0x8000 + psid - 0x80).to_bytes(2, "big")
    length = bytes([len(packet)]) if len(packet) < 0x80 else (0x8000 + len(packet)).to_bytes(2, "big")
    return b"\xff" * 12 + b"\x88\xdc\x03\x00" + identifier + length + packet


def rare_frames(home: Path) -> list[bytes]:
    """Regions, narrow grants and lists on the air. Their certificates and lists stay in `home`."""
    home.mkdir()
    pki(home, "root --out root")
    pki(home, "manager --out manager")
    pki(home, "authority --out aa --issuer root --rectangle 50,10,47,13 --grant 32,36,37:01/ff")
    frames = []
    for number, region in enumerate(REGIONS):
        pki(
            home,
            f"ticket --out car{number} --issuer aa --psid 32,37:01 --device car{number}"
            f" --group fleet {region}",
        )
        packet = pki(home, f"message --signer car{number} --psid 32 --location 48.75,11.43")
        frames.append(in_wsmp(bytes.fromhex(packet), 32))
    pki(home, "ticket --out gone --issuer aa --psid 32")
    for name, psid, command in (
        ("etsi", 622, "crl --signer root --revoke gone.oer"),
        ("hashes", 256, "crl --signer root --format ieee --revoke gone.oer"),
        ("linkage", 256, "crl --signer root --device van --group taxis"),
        ("authorities", 624, "list --signer root --add aa.oer"),
        ("roots", 624, "list --signer manager --add root.oer"),
    ):
        pki(home, f"{command} --out {name}.list")
        frames.append(in_wsmp((home / f"{name}.list").read_bytes(), psid))
    return frames


def make_site(site: Path) -> Path:
    """Writes v2xauth.toml, and traffic.pcap, all of which is verified under it with `--clock message`."""
    settings, frames = SETTINGS, []
    for name, flags in ROADS.items():
        road = generate(site / name, **{"vehicles": 1, "count": 2, **flags})
        shutil.copytree(road / "trust", site / "trust" / name)
        _, marker, key = (road / "v2xauth.toml").read_text().partition("[[key]]")
        settings += marker + key.replace('"test-keys/', f'"{name}/test-keys/')
        frames += read_pcap(road / "traffic.pcap")
    frames += [(frames[-1][0], frame) for frame in rare_frames(site / "rare")]
    for name in ("root", "aa", "manager"):
        shutil.copy(site / f"rare/{name}.oer", site / "trust")
    (site / "v2xauth.toml").write_text(settings)
    write_pcap(site / "traffic.pcap", frames)
    return site
