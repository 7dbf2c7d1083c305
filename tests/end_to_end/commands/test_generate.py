"""Generated traffic, as tshark and a separate verifier see it."""

import random

import pytest

import reference
from conftest import verify
from floods import forged_certificates, forged_denms
from pcap import read_pcap, write_pcap
from rig import V2XAUTH, forged_frames, generate, run


def tshark_fields(capture, *names):
    options = [option for name in names for option in ("-e", name)]
    lines = run("tshark", "-r", capture, "-T", "fields", "-E", "occurrence=f", *options).stdout.splitlines()
    return [line.split("\t") for line in lines]


@pytest.fixture(scope="module", params=["etsi", "ieee"])
def changing_road(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp(request.param)
    return generate(directory, scheme=request.param, vehicles=7, count=701, forged=0.1, pseudonym_seconds=3)


def test_exactly_the_listed_frames_are_forged(changing_road):
    status, records = verify(changing_road / "traffic.pcap", "--config", changing_road / "v2xauth.toml")
    forged = forged_frames(changing_road)
    assert status == 1
    assert len(forged) == 70
    assert [r["outcome"] for r in records] == [
        "bad_signature" if n in forged else "verified" for n in range(1, 702)
    ]
    assert len({record["signer"] for record in records}) >= 4 * 7
    assert (changing_road / "authority.key").stat().st_mode & 0o077 == 0


def test_a_separate_verifier_agrees_on_disturbed_traffic(changing_road, tmp_path):
    frames = reference.disturb(read_pcap(changing_road / "traffic.pcap"), random.Random(1))
    _, records = verify(write_pcap(tmp_path / "disturbed.pcap", frames), "--trust", changing_road / "trust")

    verifier = reference.Verifier(changing_road / "trust")
    expected = [verifier.judge(time, frame) for time, frame in frames]
    assert [reference.essence(record) for record in records] == expected
    assert len({record["outcome"] for record in expected}) == 7


def test_tshark_finds_no_fault(changing_road):
    capture = changing_road / "traffic.pcap"
    assert run("tshark", "-r", capture, "-Y", "_ws.malformed || _ws.expert.severity >= warning").stdout == ""
    _, records = verify(capture)
    assert tshark_fields(capture, "ieee1609dot2.psid") == [[str(record["psid"])] for record in records]


def test_cams_describe_the_vehicles_that_geonetworking_does(road):
    rows = tshark_fields(
        road / "traffic.pcap",
        *(
            "its.latitude",
            "its.longitude",
            "its.speedValue",
            "its.vehicleLengthValue",
            "its.yawRateConfidence",
        ),
        *("geonw.src_pos.lat", "geonw.src_pos.long", "geonw.src_pos.speed", "its.pathDeltaTime"),
    )
    assert len(rows) == 400
    assert all(row[:5] == [*row[5:8], "45", "2"] for row in rows)
    assert {row[8] for row in rows} == {"", "100"}


def test_bsms_have_the_layout_of_j2735(tmp_path):
    directory = generate(tmp_path, scheme="ieee", count=1, start="2026-03-01T12:00:42.5Z")
    _, [record] = verify(directory / "traffic.pcap")
    assert record["payload"].startswith("001425")
    bits = f"{int(record['payload'][6:], 16):0296b}"
    assert int(bits[42:58], 2) == 42_500
    assert 42.27 < (int(bits[58:89], 2) - 900_000_000) / 1e7 < 42.31
    assert -83.75 < (int(bits[89:121], 2) - 1_799_999_999) / 1e7 < -83.73
    assert (int(bits[271:281], 2), int(bits[281:293], 2)) == (180, 450)


def test_the_summary_says_what_was_not_checked(tmp_path):
    road = generate(tmp_path, scheme="ieee", count=1)

    def summary(*flags):
        done = run(V2XAUTH, "verify", road / "traffic.pcap", "--country", "US", *flags, check=False)
        return done.stdout + done.stderr

    trusted = ("--trust", road / "trust")
    assert "that check needs the issuer" in summary()
    assert "Ages were not checked" in summary(*trusted, "--clock", "message")
    assert "check" not in summary(*trusted)


def test_the_seed_fixes_all_but_the_keys(tmp_path):
    def content(name, seed):
        directory = generate(tmp_path / name, count=50, forged=0.2, seed=seed, start="2026-03-01")
        return [(r["payload"], r["signature"]) for r in verify(directory / "traffic.pcap")[1]]

    assert content("a", 5) == content("b", 5) != content("c", 6)


@pytest.mark.parametrize(
    ("forge", "outcome", "psid", "signers"),
    [(forged_certificates, "bad_certificate", 36, 200), (forged_denms, "bad_signature", 37, 5)],
)
def test_the_floods_of_the_benchmark_fail_only_at_a_signature(tmp_path, forge, outcome, psid, signers):
    road = generate(tmp_path, vehicles=5, count=300, pseudonym_seconds=86400)
    frames = read_pcap(road / "traffic.pcap")
    flood = write_pcap(tmp_path / "flood.pcap", [*frames, *forge(frames, 200)])
    records = verify(flood, "--trust", road / "trust")[1][300:]
    assert {(record["outcome"], record["psid"]) for record in records} == {(outcome, psid)}
    assert len({record["signer"] for record in records}) == signers
