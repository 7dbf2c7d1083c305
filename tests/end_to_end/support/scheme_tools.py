"""Between the reference for docs/reference/envelope.md and the programs."""

from datetime import datetime, timedelta

from conftest import verify
from reference_keys import write_key
from rig import V2XAUTH, run

# In 2024. Half a second after it, the 32 bits of time that a hash chain sends wrap around.
START = (400 << 32) - 500
NOW = START + 600
UPDATE_PSID = 16514


def iso(time_ms):
    return (datetime(1970, 1, 1) + timedelta(milliseconds=time_ms)).isoformat() + "Z"


def pki(*arguments):
    return run(V2XAUTH, "pki", *arguments)


def sign(key_file, *flags, psid=32, **options):
    """The packets."""
    output = run(V2XAUTH, "sign", "--key", key_file, "--psid", psid, *flags, **options).stdout
    return [bytes.fromhex(line) for line in output.split()]


def as_hex(packets):
    return "".join(packet.hex() + "\n" for packet in packets)


def judge(packets, *flags, **options):
    return verify("-", *flags, input=as_hex(packets), **options)[1]


def outcomes(packets, *flags, **options):
    return [record["outcome"] for record in judge(packets, *flags, **options)]


def key_flags(directory, key, psids="32,36", now=NOW):
    path = directory / f"{key.name.hex()}.key"
    write_key(path, key)
    return ["--key", f"{path}:{psids}", "--clock", iso(now)]


def make_roadside_unit(directory, update_psid):
    """The flags with which `sign` uses it. The trust directory is trust/."""
    start = ["--start", iso(START - 3_600_000), "--hours", 65000]
    pki("root", "--out", directory / "root", *start)
    pki(
        "ticket",
        "--out",
        directory / "rsu",
        "--issuer",
        directory / "root",
        "--psid",
        f"32,{update_psid}",
        *start,
    )
    (directory / "trust").mkdir()
    (directory / "root.oer").rename(directory / "trust/root.oer")
    return [directory / "rsu.key", "--certificate", directory / "rsu.oer", "--content", "off"]
