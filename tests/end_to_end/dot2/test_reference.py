"""The product and the separate verifier in reference.py agree, record by record."""

import csv
import random
import re
import shutil
from datetime import datetime, timedelta, timezone

import pytest

import reference
from conftest import verify
from dot2_packets import bsm, cam, denm
from pcap import read_pcap, write_pcap
from rig import V2XAUTH, generate, run

CURVES = ["P-256", "brainpoolP256r1", "brainpoolP384r1", "P-384"]
NOON = datetime(2026, 3, 4, 12, tzinfo=timezone.utc)
WEEK = (NOON - datetime(2004, 1, 1, tzinfo=timezone.utc)).days // 7
OUTCOMES = {
    *("unknown_signer", "unknown_issuer", "bad_certificate", "revoked", "outside_validity", "not_permitted"),
    *("outside_region", "stale", "future", "duplicate", "bad_signature", "verified"),
}
# Each lies well within those before it, and holds HERE but not FAR.
REGIONS = [
    "--rectangle 49,10,47,12 --rectangle 41,1,40,2",
    "--circle 48,11,50000",
    "--polygon 48.2,11,47.9,11.3,47.9,10.7",
    "--rectangle 48.03,10.96,47.97,11.04",
    "--circle 48,11,1000",
]
HERE, NEAR, FAR = "48.001,11.001", "48.1,11.02", "52,13"


def at(seconds=0, **offset):
    return (NOON + timedelta(seconds=seconds, **offset)).isoformat()


def agreed_outcomes(frames, trust, tmp_path, countries=(), position=None):
    site = {"country": countries, "position": position}
    config = tmp_path / "site.toml"
    config.write_text(
        "[site]\n" + "".join(f"{key} = {list(value)}\n" for key, value in site.items() if value)
    )
    status, records = verify(
        write_pcap(tmp_path / "frames.pcap", frames), "--trust", trust, "--config", config
    )
    assert status != 2
    verifier = reference.Verifier(trust, countries, position)
    for record, frame in zip(records, frames, strict=True):
        assert reference.essence(record) == verifier.judge(*frame), record
    return [record["outcome"] for record in records]


class Pki:
    """Credentials, a trust directory and frames, all made with `v2xauth pki` around NOON."""

    def __init__(self, directory):
        self.directory = directory
        self.trust = directory / "trust"
        self.trust.mkdir()
        self.files = 0

    def run(self, command):
        return run(V2XAUTH, "pki", *command.split(), cwd=self.directory).stdout

    def make(self, kind, name, flags="", trusted=False):
        days, hours = {"ticket": (1, 168), "authority": (100, 10000)}.get(kind, (1000, 60000))
        for flag, default in (("--start", at(days=-days)), ("--hours", hours)):
            flags += "" if flag in flags else f" {flag} {default}"
        self.run(f"{kind} --out {name} {flags}")
        if trusted:
            shutil.copy(self.directory / f"{name}.oer", self.trust)

    def publish(self, kind, flags):
        """Each list is newer than the one before."""
        self.files += 1
        self.run(f"{kind} --out trust/{self.files} --issued {at(self.files - 3600)} {flags}")

    def frame(self, signer, psid=32, flags="", made=0, age=0, wsmp_psid=None):
        """Made that many seconds after NOON, and captured at that age."""
        if psid == 32:
            place = re.search(r"--location (\S+),(\S+)", flags)
            payload = bsm(map(float, place.groups())) if place else bsm()
        else:
            payload = {35: lambda: b"any" + bsm(), 36: cam, 37: denm}[psid]()
        command = (
            f"message --signer {signer} --psid {psid} --payload {payload.hex()} --time {at(made)} {flags}"
        )
        packet = bytes.fromhex(self.run(command))
        if psid in reference.ETSI_PSIDS:
            header = bytes.fromhex("894712000501")
        else:
            length = bytes([len(packet)]) if len(packet) < 128 else (0x8000 + len(packet)).to_bytes(2, "big")
            header = bytes.fromhex("88dc0300") + bytes([wsmp_psid or psid]) + length
        return int(NOON.timestamp()) * 10**6 + round((made + age) * 10**6), b"\xff" * 12 + header + packet


def forged(frame):
    return frame[0], frame[1][:-1] + bytes([frame[1][-1] ^ 1])


@pytest.fixture
def pki(tmp_path):
    """With a trusted root, and an authority `aa` below it."""
    pki = Pki(tmp_path)
    pki.make("root", "root", trusted=True)
    pki.make("authority", "aa", "--issuer root", trusted=True)
    return pki


def check(pki, cases, **site):
    """Each case is a frame, and the outcome that both verifiers must give it."""
    outcomes = agreed_outcomes([frame for frame, _ in cases], pki.trust, pki.directory, **site)
    assert outcomes == [outcome for _, outcome in cases]


def check_tickets(pki, outcomes):
    """Each key is a ticket's flags."""
    for number, flags in enumerate(outcomes):
        pki.make("ticket", f"car{number}", flags)
    check(pki, [(pki.frame(f"car{number}"), outcome) for number, outcome in enumerate(outcomes.values())])


def test_the_reference_verifies_a_real_implicit_chain(corpus):
    case = corpus / "us-iss-tim-implicit-chain"
    verifier = reference.Verifier(case / "trust", [840])
    packets = [bytes.fromhex(line) for line in (case / "input.hex").read_text().split()]
    damaged = verifier.judge_packet(forged((0, packets[1]))[1])
    records = [verifier.judge_packet(packet) for packet in packets]
    assert [r["outcome"] for r in (damaged, *records)] == [
        "bad_signature",
        "not_permitted",
        "verified",
        "duplicate",
    ]
    with open(case / "expected.tsv") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert [(r["signer"], r["signature"]) for r in records] == [
        (r["signer_id"], r["signature"]) for r in rows
    ]
    _, own = verify(case / "input.hex", "--trust", case / "trust", "--country", 840)
    assert [reference.essence(record) for record in own] == records


@pytest.mark.parametrize("curve", CURVES)
@pytest.mark.parametrize("scheme", ["etsi", "ieee"])
def test_generated_traffic(tmp_path, scheme, curve):
    revoked = {"revoked": 2, "made_up_revocations": 5} if scheme == "ieee" else {}
    road = generate(
        tmp_path,
        scheme=scheme,
        curve=curve,
        vehicles=6,
        count=200,
        forged=0.1,
        pseudonym_seconds=2,
        **revoked,
    )
    frames = reference.disturb(read_pcap(road / "traffic.pcap"), random.Random(1))
    outcomes = set(agreed_outcomes(frames, road / "trust", tmp_path, countries=[840]))
    assert outcomes >= {"verified", "bad_signature", "unknown_signer", "duplicate", "stale", "future"}
    assert ("revoked" in outcomes) == (scheme == "ieee")


def test_curves_mix_along_a_chain(pki):
    cases = []
    for upper in CURVES:
        pki.make("root", upper, f"--curve {upper}", trusted=True)
        for middle in CURVES:
            pki.make("authority", upper + middle, f"--issuer {upper} --curve {middle}", trusted=True)
            for flags in [f"--curve={curve}" for curve in CURVES] + ["--implicit"] * ("256" in middle):
                pki.make("ticket", f"car{len(cases)}", f"--issuer {upper}{middle} {flags}")
                frame = pki.frame(f"car{len(cases)}")
                cases += [(forged(frame), "bad_signature"), (frame, "verified")]
    check(pki, cases)


def test_an_issuer_grants_only_what_it_holds(pki):
    pki.make("root", "narrow", "--grant 32 --grant 36:010000/ff00ff --chain-length 2", trusted=True)
    authorities = {
        "same": "--issuer narrow --grant 32 --grant 36:010000/ff00ff",
        "stricter": "--issuer narrow --grant 32 --grant 36:018000/ff80ff",
        "looser": "--issuer narrow --grant 32 --grant 36:010000/ff0000",
        "other": "--issuer narrow --grant 32 --grant 37",
        "everything": "--issuer narrow",
        "middle": "--issuer root --chain-length 2",
        "low": "--issuer middle",
        "too_low": "--issuer aa",
    }
    for name, flags in authorities.items():
        pki.make("authority", name, flags, trusted=True)
    pki.make("ticket", "no_authority", "--issuer aa", trusted=True)
    check_tickets(
        pki,
        {
            "--issuer same --psid 32 --psid 36:017f00": "verified",
            "--issuer same --psid 32 --psid 36:010001": "bad_certificate",
            "--issuer same --psid 32 --psid 36:0100": "bad_certificate",
            "--issuer same --psid 32 --psid 36": "bad_certificate",
            "--issuer same --psid 32 --psid 37": "bad_certificate",
            "--issuer same --psid 36:010000": "not_permitted",
            "--issuer stricter --psid 32 --psid 36:01ff00": "verified",
            "--issuer stricter --psid 32 --psid 36:017f00": "bad_certificate",
            "--issuer looser --psid 32": "bad_certificate",
            "--issuer other --psid 32": "bad_certificate",
            "--issuer everything --psid 32": "bad_certificate",
            "--issuer narrow --psid 32": "bad_certificate",
            "--issuer root": "verified",
            "--issuer middle": "bad_certificate",
            "--issuer low": "verified",
            "--issuer too_low": "bad_certificate",
            "--issuer no_authority": "bad_certificate",
        },
    )


def test_validity_periods_nest(pki):
    pki.make("authority", "day", f"--issuer root --start {at(hours=-12)} --hours 24", trusted=True)
    pki.make("authority", "early", f"--issuer root --start {at(days=-1001)} --hours 30000", trusted=True)
    check_tickets(
        pki,
        {
            f"--issuer day --start {at(hours=-12)} --hours 24": "verified",
            f"--issuer day --start {at(-1, hours=-12)} --hours 24": "bad_certificate",
            f"--issuer day --start {at(1, hours=-12)} --hours 24": "bad_certificate",
            f"--issuer day --start {at()} --hours 1": "verified",
            f"--issuer day --start {at(1)} --hours 1": "outside_validity",
            f"--issuer day --start {at(1, hours=-1)} --hours 1": "verified",
            f"--issuer day --start {at(-1, hours=-1)} --hours 1": "outside_validity",
            "--issuer early": "bad_certificate",
        },
    )


def test_regions_nest_and_hold_the_message(pki):
    cases = []
    for outer, outer_flags in enumerate(REGIONS):
        pki.make("authority", f"aa{outer}", f"--issuer root {outer_flags}", trusted=True)
        for inner, inner_flags in [*enumerate(REGIONS), (outer, "")]:
            name = f"car{len(cases)}"
            pki.make("ticket", name, f"--issuer aa{outer} {inner_flags}")
            for location, inside in ((HERE, True), (NEAR, inner < 3), (FAR, False)):
                outcome = "bad_certificate" if inner < outer else "verified" if inside else "outside_region"
                cases.append((pki.frame(name, 37, f"--location {location}"), outcome))
    check(pki, cases)


@pytest.mark.parametrize(
    ("site", "outcome"),
    [
        ({}, "outside_region"),
        ({"countries": [276, 840], "position": (48.0, 11.0)}, "verified"),
        ({"countries": [124], "position": (52.0, 13.0)}, "outside_region"),
    ],
)
def test_the_site_answers_where_the_message_cannot(pki, site, outcome):
    pki.make("authority", "america", "--issuer root --country 840 --country 124", trusted=True)
    pki.make("ticket", "us", "--issuer america --country 840")
    pki.make("ticket", "wider", "--issuer america --country 840 --country 484")
    pki.make("ticket", "round", f"--issuer aa {REGIONS[-1]}")
    cases = [(pki.frame("us"), outcome), (pki.frame("round"), outcome), (pki.frame("round", 36), outcome)]
    cases += [
        (pki.frame("round", 36, f"--location {HERE}"), "verified"),
        (pki.frame("us", 32, "--location 39.7,-105"), "verified"),
        (pki.frame("us", 32, f"--location {HERE}"), "outside_region"),
        (pki.frame("wider"), "bad_certificate"),
    ]
    check(pki, cases, **site)


def test_each_kind_of_revocation_reaches_whom_it_should(pki):
    pki.make("root", "stranger", trusted=True)
    for name in ("by_etsi", "by_ieee", "by_stranger"):
        pki.make("authority", name, "--issuer root", trusted=True)
    pki.make("authority", "foreign", "--issuer stranger", trusted=True)
    pki.publish("crl", "--signer root --revoke by_etsi.oer")
    pki.publish("crl", "--signer root --revoke by_ieee.oer --format ieee")
    pki.publish("crl", "--signer stranger --revoke by_stranger.oer")
    pki.publish("crl", f"--signer root --device thief --group fleet --made-up-devices 3 --period {WEEK}")
    pki.publish("crl", f"--signer root --device later --delta --period {WEEK}")
    check_tickets(
        pki,
        {
            "--issuer by_etsi": "revoked",
            "--issuer by_ieee --implicit": "revoked",
            "--issuer by_stranger": "verified",
            "--issuer aa --device thief": "revoked",
            "--issuer aa --device later --implicit": "revoked",
            f"--issuer aa --device thief --period {WEEK + 9} --index 20": "revoked",
            f"--issuer aa --device thief --period {WEEK - 1}": "verified",
            "--issuer aa --device thief --index 21": "verified",
            "--issuer aa --device thief --series 3": "verified",
            "--issuer foreign --device thief": "verified",
            "--issuer aa --device honest": "verified",
            f"--issuer aa --device van --group fleet --period {WEEK + 2} --index 77": "revoked",
            f"--issuer aa --device van --group fleet --period {WEEK - 1}": "verified",
            "--issuer aa --device van --group club": "verified",
        },
    )


def test_trust_lists_and_their_deltas(pki):
    pki.make("manager", "manager", "--curve brainpoolP384r1", trusted=True)
    fates = {
        "outdated": "unknown_issuer",
        "listed": "verified",
        "added": "verified",
        "deleted": "unknown_issuer",
        "after_gap": "unknown_issuer",
        "deleted_after_gap": "unknown_issuer",
    }
    for signer, kind, flags in (
        ("manager", "root", ""),
        ("root_listed", "authority", "--issuer root_listed"),
    ):
        for name in fates:
            pki.make(kind, f"{kind}_{name}", flags)
        for commands in (
            "--sequence 3 --add {0}_outdated.oer --add {0}_listed.oer",
            "--sequence 4 --add {0}_listed.oer --add {0}_deleted.oer --add {0}_deleted_after_gap.oer",
            "--sequence 5 --delta --add {0}_added.oer --delete {0}_deleted.oer",
            "--sequence 7 --delta --add {0}_after_gap.oer --delete {0}_deleted_after_gap.oer",
        ):
            pki.publish("list", f"--signer {signer} {commands.format(kind)}")
    # With its certificate at hand, a deleted authority is seen to be revoked.
    shutil.copy(pki.directory / "authority_deleted.oer", pki.trust)
    outcomes = {
        f"--issuer {kind}_{name}": fate for kind in ("root", "authority") for name, fate in fates.items()
    }
    check_tickets(pki, {**outcomes, "--issuer authority_deleted": "revoked"})


def test_freshness_ends_on_the_microsecond(pki):
    pki.make("ticket", "car", f"--issuer aa --psid 32 --psid 35 --psid 36 --psid 37 --start {at()} --hours 1")
    windows = [
        (36, "", 2, 0.22),
        (37, f"--location {HERE}", 600, 0.22),
        (32, "", 30, 30),
        (32, f"--expiry {at(900)}", 30, 30),
        (32, f"--expiry {at(5)}", 5, 30),
        (35, f"--expiry {at(900)}", 900, 30),
    ]
    cases = [(pki.frame("car", 35, f"--expiry {at(9000)}", age=3601), "stale")]
    cases += [
        (pki.frame("car", psid, f"--location {HERE} --expiry {at(9)}"), "not_permitted") for psid in (36, 37)
    ]
    for psid, flags, oldest, ahead in windows:
        ages = {-ahead - 1e-6: "future", -ahead: "verified", oldest: "verified", oldest + 1e-6: "stale"}
        cases += [(pki.frame("car", psid, flags, age=age), outcome) for age, outcome in ages.items()]
    check(pki, sorted(cases))


@pytest.mark.parametrize("seed", [1, 2])
def test_a_random_pki_gives_every_outcome(tmp_path, seed):
    """Faults meet here, so this also compares the order of the checks."""
    generator = random.Random(seed)
    pki = Pki(tmp_path)

    def sometimes(chance, *flags):
        return generator.choice(flags) if generator.random() < chance else ""

    pki.make("root", "root", f"--curve {generator.choice(CURVES)}", trusted=True)
    tickets = []
    for number, curve in enumerate(CURVES * 2):
        flags = [
            sometimes(0.5, *REGIONS[:3], "--country 840"),
            sometimes(0.15, "--grant 32 --grant 36 --grant 37"),
        ]
        pki.make(
            "authority", f"aa{number}", f"--issuer root --curve {curve} {' '.join(flags)}", trusted=number > 0
        )
        for _ in range(6):
            flags = [
                sometimes(0.5 * ("256" in curve), "--implicit") or f"--curve {generator.choice(CURVES)}",
                sometimes(0.4, *REGIONS[1:], "--country 840", "--country 276"),
                sometimes(0.2, "--psid 32", "--psid 36:01 --psid 38"),
                sometimes(0.2, "--hours 2", "--hours 20000"),
                sometimes(
                    0.3, "--device thief", "--device van --group fleet", "--device honest --group club"
                ),
            ]
            tickets.append(f"car{len(tickets)}")
            pki.make("ticket", tickets[-1], f"--issuer aa{number} {' '.join(flags)}")
    pki.publish("crl", "--signer root --device thief --group fleet")
    pki.publish("crl", f"--signer root --revoke {generator.choice(tickets)}.oer")
    pki.publish("crl", f"--signer root --revoke {generator.choice(tickets)}.oer --format ieee")

    frames = []
    for number in range(200):
        frame = pki.frame(
            generator.choice(tickets),
            generator.choice([32, 36, 37]),
            f"{sometimes(0.3, '--digest')} {sometimes(0.6, *(f'--location {p}' for p in (HERE, NEAR, FAR)))}",
            made=number / 100,
            age=sometimes(0.3, -40, -1, 3, 40, 700) or 0,
            wsmp_psid=sometimes(0.1, 38),
        )
        frames += generator.choices([frame, forged(frame)], [4, 1], k=generator.choice([1, 1, 2]))
    assert set(agreed_outcomes(frames, pki.trust, tmp_path, countries=[840])) == OUTCOMES
