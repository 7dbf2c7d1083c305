"""Making trust with `pki`, explaining it with `inspect` and `verify`, and changing it under the daemon."""

import base64
import json
import os
import re
import shutil
import subprocess
import time
from collections import Counter
from datetime import datetime, timedelta, timezone

import pytest

from conftest import free_udp_address, nonzero, refusal, verify
from daemon_tools import Station
from dot2_packets import denm
from pcap import read_pcap, write_pcap
from rig import BUILD, ROOT, V2XAUTH, Listener, forged_frames, pki, run
from trust_tools import make_chain, message

CURVES = ["P-256", "brainpoolP256r1", "brainpoolP384r1", "P-384"]
GEONETWORKING = bytes.fromhex("894712000501")


@pytest.fixture
def ids(tmp_path):
    return make_chain(tmp_path)


def inspect(directory, *arguments, **options):
    result = run(V2XAUTH, "inspect", *arguments, "--trust", "trust", cwd=directory, check=False, **options)
    return result.returncode, result.stdout


def verdict(directory, *arguments):
    """The exit status and the last line."""
    status, report = inspect(directory, *arguments)
    return status, report.splitlines()[-1]


def tshark(capture, field, *options):
    return run("tshark", "-r", capture, "-T", "fields", "-e", field, *options).stdout.splitlines()


def contents(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_the_pki_example_in_the_docs_works_as_written(tmp_path):
    script = re.search(
        r"## pki\n.*?```sh\n(.*?)```", (ROOT / "docs/reference/test-tools.md").read_text(), re.S
    )[1]
    environment = {**os.environ, "PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}"}
    promised = []
    for line in script.splitlines():
        result = run("sh", "-c", line, cwd=tmp_path, env=environment, check=False)
        outcome = line.partition("# ")[2]
        assert (result.returncode, result.stderr) == (0 if outcome in ("", "verified") else 1, ""), line
        if outcome:
            assert re.search(f"^(Result:| +1) +{outcome}", result.stdout, re.M)
            promised.append(outcome)
    assert promised == ["verified", "revoked"]


@pytest.mark.parametrize("curve", CURVES)
def test_pki_works_on_every_curve(tmp_path, curve):
    ids = make_chain(tmp_path, f"--curve {curve}")
    (tmp_path / "trust/aa.oer").unlink()
    pki(tmp_path, "list --out trust/list --signer root --add aa.oer")
    pki(tmp_path, "crl --out etsi --signer root --revoke aa.oer")
    pki(tmp_path, "crl --out ieee --signer root --revoke car.oer --format ieee")
    packet = message(tmp_path)
    status, [record] = verify("-", "--trust", tmp_path / "trust", input=packet.hex())
    assert (status, record["signer"], record["issuer"]) == (0, ids["car"], ids["aa"])
    assert re.findall(r"key +(\S+)", inspect(tmp_path, "car.oer")[1]) == [curve] * 3
    for name in ("etsi", "ieee"):
        moved = (tmp_path / name).rename(tmp_path / "trust" / name)
        assert verdict(tmp_path, "car.oer")[1].startswith("Result: revoked")
        moved.rename(tmp_path / name)
    assert (tmp_path / "car.key").stat().st_mode & 0o077 == 0


def test_tshark_decodes_what_pki_makes(tmp_path):
    """Wireshark 4.0 predates P-384, and fails on any chain length but 1, so those are left out."""
    regions = ["--circle 48,11,500", "--rectangle 49,10,47,12", "--polygon 49,11,47,12,47,10"]
    packets = []
    for number, (curve, region) in enumerate(zip(CURVES[:3], regions, strict=True)):
        root, aa, car = (f"{name}{number}" for name in ("root", "aa", "car"))
        pki(tmp_path, f"root --out {root} --curve {curve} --country 276 --chain-length 1")
        pki(tmp_path, f"authority --out {aa} --issuer {root} --grant 36:010000/ff0000 {region}")
        pki(tmp_path, f"ticket --out {car} --issuer {aa} --device d --group g {'--implicit' * (number < 2)}")
        packets += [message(tmp_path, signer=signer, psid=12345) for signer in (root, aa, car)]
        for command in (f"list --add {aa}.oer", f"crl --revoke {aa}.oer", "crl --device d"):
            pki(tmp_path, f"{command} --signer {root} --out list{len(packets)}")
            packets.append((tmp_path / f"list{len(packets)}").read_bytes())
    # Wireshark's exported PDU, with the name of the dissector.
    header = b"\x00\x0c\x00\x14" + b"ieee1609dot2.data".ljust(20, b"\0") + bytes(4)
    capture = write_pcap(tmp_path / "all.pcap", [(0, header + packet) for packet in packets], link_type=252)
    assert tshark(capture, "frame.number", "-Y", "_ws.malformed || _ws.expert.severity >= warning") == []
    # Each packet ends with s, so the decoder has kept its place through all before it.
    last_fields = tshark(capture, "ieee1609dot2.sSig", "-E", "occurrence=l")
    assert last_fields == [packet[-32 if n < 12 else -48 :].hex() for n, packet in enumerate(packets)]


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("root", "--out is required"),
        ("root --out new --curve P-521", '--curve: "P-521" is not P-256'),
        ("root --out new --start yesterday", '--start: "yesterday" is not an ISO 8601 time'),
        ("root --out new --hours 0", '--hours: "0" is not a number from 1'),
        ("root --out new --psid 36:zz", '--psid: "zz" is not whole bytes of hex'),
        ("root --out new --grant 36:01/ffff", "an SSP and a mask of one length"),
        ("root --out new --circle 91,0,5", "--circle: each position is a latitude from -90 to 90"),
        ("root --out new --circle 1,2", "is not LATITUDE,LONGITUDE,METRES"),
        ("root --out new --polygon 1,2,3,4", "is not 3 to 64 pairs"),
        ("root --out new --rectangle 1,2,3,4", "the northern side must come first"),
        ("root --out new --country 840 --circle 1,2,3", "at most 1"),
        ("ticket --out new --issuer nobody", "cannot open nobody.key"),
        ("ticket --out new --issuer aa --implicit --curve P-384", "lies on its issuer's curve"),
        ("ticket --out new --issuer aa --group fleet", "--group requires --device"),
        ("crl --out new --signer root --revoke car.key", "car.key: it is a private key"),
        ("crl --out new --signer root --revoke car.oer --device d", "either certificates or linkage values"),
        ("crl --out new --signer root --delta", "give --format ieee"),
        ("list --out new --signer root --delete aa.oer", "--delete requires --delta"),
        ("message --signer car --psid 32 --payload 0g", '--payload: "0g" is not whole bytes of hex'),
        ("root --out root", "root.key exists"),
        ("ticket --out aa --issuer aa", "aa.key exists"),
        ("root --out trust/root", "root.oer exists"),
        ("crl --out root.key --signer root", "root.key exists"),
        ("list --out aa.key --signer root", "aa.key exists"),
    ],
)
def test_pki_names_a_mistake_and_changes_no_file(tmp_path, ids, command, complaint):
    before = contents(tmp_path)
    assert complaint in refusal(V2XAUTH, "pki", *command.split(), cwd=tmp_path)
    assert contents(tmp_path) == before


def test_inspect_reads_a_certificate_in_every_form(tmp_path, ids):
    status, report = inspect(tmp_path, "car.oer")
    assert (status, report.splitlines()[-1]) == (0, "Result: the chain holds")
    assert re.findall(r"^(?:Certificate|Issued by) (\w+)", report, re.M) == [
        ids["car"],
        ids["aa"],
        ids["root"],
    ]
    binary = (tmp_path / "car.oer").read_bytes()
    for content in (binary, binary.hex().encode(), base64.encodebytes(binary)):
        (tmp_path / "copy").write_bytes(content)
        assert inspect(tmp_path, "copy") == (0, report)
        with open(tmp_path / "copy") as file:
            assert inspect(tmp_path, "-", stdin=file) == (0, report)


def test_inspect_names_the_check_that_a_certificate_fails(tmp_path, ids):
    binary = (tmp_path / "car.oer").read_bytes()
    (tmp_path / "forged").write_bytes(binary[:-1] + bytes([binary[-1] ^ 1]))
    (tmp_path / "cut").write_bytes(binary[:50])
    pki(tmp_path, "ticket --out long --issuer aa --hours 60000")
    pki(tmp_path, "ticket --out orphan --issuer car")
    failures = {
        "forged": "bad_certificate: .*not signed by",
        "cut": "malformed: .*cut short",
        "long.oer": "bad_certificate: .*valid",
        "orphan.oer": f"unknown_issuer: issuer {ids['car']}",
        "car.oer --clock 2020-01-01": "outside_validity: .*2020-01-01",
    }
    for arguments, pattern in failures.items():
        status, line = verdict(tmp_path, *arguments.split())
        assert status == 1
        assert re.match(f"Result: {pattern}", line)
    assert "cannot open absent" in refusal(V2XAUTH, "inspect", "absent", cwd=tmp_path)


def test_inspect_says_what_a_list_holds_and_whether_it_applies(tmp_path, ids):
    pki(tmp_path, "list --out list --signer root --sequence 7 --add aa.oer")
    pki(tmp_path, "crl --out crl --signer root --revoke car.oer")
    pki(tmp_path, "crl --out usurped --signer car --revoke aa.oer")
    for name, words in (("list", ["number 7", ids["aa"]]), ("crl", ["revocation list", ids["car"]])):
        status, report = inspect(tmp_path, name)
        assert (status, report.splitlines()[-1]) == (0, "Result: the list can be applied")
        assert all(word in report for word in words), report
    status, line = verdict(tmp_path, "usurped")
    assert status == 1
    assert "622" in line


def test_inspect_explains_one_frame_of_a_capture(road):
    forged = forged_frames(road)
    # These late frames name their certificates by digest, so the earlier ones must have been read too.
    good, bad = max(set(range(1, 401)) - forged), max(forged)
    cases = [(good, 0, "valid", "verified"), (bad, 1, "invalid", "bad_signature")]
    for frame, expected, signature, outcome in cases:
        status, report = inspect(road, "traffic.pcap", "--frame", frame)
        assert status == expected
        assert "attached" not in report
        assert re.findall(r"^Frame (\d+)", report, re.M) == [str(frame)]
        assert re.findall(r"signature +P-256, (\w+)", report) == [signature, "valid", "valid", "valid"]
        assert report.splitlines()[-1].startswith(f"Result: {outcome}")
    assert "only 400 frames" in refusal(V2XAUTH, "inspect", road / "traffic.pcap", "--frame", 401)


def test_a_certificate_name_stays_text(tmp_path, ids):
    name = "a\x1b[2J\r\nResult: the chain holds\x9b\x7f"
    run(V2XAUTH, "pki", "root", "--out", "odd", "--name", name, cwd=tmp_path)
    status, report = inspect(tmp_path, "odd.oer")
    assert status == 1
    assert r"a\x1b[2J\x0d\x0aResult" in report
    assert report.replace("\n", "").isprintable()
    assert report.count("\nResult:") == 1


@pytest.mark.parametrize("form", ["pcap", "hex"])
def test_written_frames_carry_their_outcomes_and_verify_alike(road, tmp_path, form):
    source, written = road / "traffic.pcap", tmp_path / "written.pcapng"
    if form == "hex":
        source = tmp_path / "traffic.hex"
        source.write_text("".join(frame[18:].hex() + "\n" for _, frame in read_pcap(road / "traffic.pcap")))
    _, records = verify(source, "--trust", road / "trust", "--write", written)
    outcomes = [record["outcome"] for record in records]
    assert Counter(outcomes) == {"verified": 380, "bad_signature": 20}
    comments = tshark(written, "frame.comment", "-Y", "ieee1609dot2.psid == 36")
    assert [re.match(r"\w+", comment)[0] for comment in comments] == outcomes
    found = tshark(written, "frame.number", "-Y", 'frame.comment contains "bad_signature"')
    assert set(map(int, found)) == forged_frames(road)
    assert [record["outcome"] for record in verify(written, "--trust", road / "trust")[1]] == outcomes


def test_write_spares_its_input_under_any_name(road, tmp_path):
    shutil.copy(road / "traffic.pcap", tmp_path / "input")
    (tmp_path / "symbolic").symlink_to("input")
    (tmp_path / "hard").hardlink_to(tmp_path / "input")
    for name in ("input", "./input", "symbolic", "hard"):
        assert "the file that is being read" in refusal(
            V2XAUTH, "verify", "input", "--write", name, cwd=tmp_path
        )
    assert (tmp_path / "input").read_bytes() == (road / "traffic.pcap").read_bytes()


def summary(road, *flags):
    return json.loads(run(V2XAUTH, "verify", road / "traffic.pcap", "--summary", *flags, check=False).stdout)


def test_the_summary_counts_by_signer_and_names_the_missing_issuer(road, tmp_path):
    _, records = verify(road / "traffic.pcap", "--trust", road / "trust")
    whole = summary(road, "--trust", road / "trust")
    assert whole["signers"] == {
        signer: Counter(record["outcome"] for record in records if record["signer"] == signer)
        for signer in {record["signer"] for record in records}
    }
    assert not whole.get("missing_issuers")

    shutil.copy(road / "trust/root.oer", tmp_path)
    broken, authority = summary(road, "--trust", tmp_path), records[0]["issuer"]
    assert broken["missing_issuers"] == {authority: 400}
    [advice] = broken["advice"]
    assert f"{authority} is missing for 400 frames" in advice
    command = [V2XAUTH, "verify", road / "traffic.pcap", "--trust", tmp_path]
    for text in (run(*command, check=False).stdout, run(*command, "--json", check=False).stderr):
        assert "400 frames: 0 verified, 400 unknown_issuer" in text
        assert f"{len(whole['signers'])} signers" in text
        assert advice in text


@pytest.mark.parametrize(("seconds", "words"), [(90, "90.0 s behind"), (-7, "7.0 s ahead")])
def test_the_advice_on_clocks_works(road, tmp_path, seconds, words):
    frames = [(moment + seconds * 10**6, frame) for moment, frame in read_pcap(road / "traffic.pcap")]
    write_pcap(tmp_path / "traffic.pcap", frames)
    [advice] = summary(tmp_path, "--trust", road / "trust")["advice"]
    assert words in advice
    flags = re.search(r"--clock-offset-ms \S+", advice)[0].split()
    assert nonzero(summary(tmp_path, "--trust", road / "trust", *flags)) == {
        "verified": 380,
        "bad_signature": 20,
    }


@pytest.mark.parametrize("flags", [["--progress"], []])
def test_a_long_run_shows_progress_off_a_terminal_only_on_request(road, flags):
    capture = (road / "traffic.pcap").read_bytes()
    first = 24 + 16 + len(read_pcap(road / "traffic.pcap")[0][1])
    command = [V2XAUTH, "verify", "-", "--json", "--trust", road / "trust", *flags]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, bufsize=0, **pipes) as process:
        process.stdin.write(capture[:first])
        # A record shows that the run has begun, so the pause makes it long on any machine.
        assert json.loads(process.stdout.readline())["frame"] == 1
        time.sleep(0.7)
        records, errors = process.communicate(capture[first:], timeout=60)
    assert [json.loads(line)["frame"] for line in records.splitlines()] == list(range(2, 401))
    assert bool(re.search(rb"\d+ frames, \d+ a second", errors)) == bool(flags)


def test_opt_ins_reach_only_clients_that_ask_and_keep_their_outcome(rig, tmp_path, ids):
    pki(tmp_path, "root --out stranger")
    pki(tmp_path, "ticket --out foreign --issuer stranger")
    labels = ["duplicate", "unknown_issuer", "unsigned"]
    station = Station(rig, tmp_path, config=f"[[opt_in]]\npsid = 37\ndeliver = {labels}\n")
    listeners = {
        asked: Listener(station, *(f"--also={label}" for label in asked))
        for asked in [(), *((label,) for label in labels), tuple(labels)]
    }
    good, foreign = message(tmp_path), message(tmp_path, signer="foreign")
    # An unsecured basic header, before what a signed packet holds.
    unsigned = bytes.fromhex("11000501") + good[7 : 7 + good[6]]
    forged = message(tmp_path, signer="foreign")[:-8] + bytes(8)
    other_service = message(tmp_path, signer="foreign", psid=32)
    # Each datagram, its outcome, and its labels if it is delivered at all.
    cases = [
        (good, "verified", []),
        (good, "duplicate", ["duplicate"]),
        (foreign, "unknown_issuer", ["unknown_issuer"]),
        (foreign, "unknown_issuer", ["duplicate", "unknown_issuer"]),
        (unsigned, "unsigned", ["unsigned"]),
        (forged, "unknown_issuer", None),
        (other_service, "unknown_issuer", None),
        (message(tmp_path), "verified", []),
    ]
    assert [station.judge(datagram) for datagram, _, _ in cases] == [outcome for _, outcome, _ in cases]
    for asked, listener in listeners.items():
        expected = [
            (frame, outcome, labelled, not labelled)
            for frame, (_, outcome, labelled) in enumerate(cases, 1)
            if labelled is not None and set(labelled) <= set(asked)
        ]
        records = listener.records(len(expected))
        assert [
            (r["frame"], r["outcome"], sorted(r.get("labels", [])), "proves" in r) for r in records
        ] == expected
        for record in records:
            assert ("detail" in record) == ("labels" in record)
            assert record.get("missing_issuer") == (
                record["issuer"] if record["outcome"] == "unknown_issuer" else None
            )


def test_a_source_that_sets_nothing_keeps_the_general_clock_offset(tmp_path, road):
    capture = road / "traffic.pcap"
    (tmp_path / "config").write_text(f"[[source]]\nname = '{capture}'\n")
    _, records = verify(
        capture, "--trust", road / "trust", "--config", tmp_path / "config", "--clock-offset-ms", 9000
    )
    assert {record["outcome"] for record in records} == {"stale"}


def test_a_clock_offset_applies_to_its_own_source_and_records_name_the_sender(rig, tmp_path, ids):
    plain = slow = free_udp_address()
    while slow == plain:
        slow = free_udp_address()
    config = f"[[source]]\nname = 'udp:{slow}'\nclock_offset_ms = -1200000\n"
    station = Station(rig, tmp_path, "--udp", slow, config=config, address=plain)
    listener = Listener(station)
    earlier = datetime.now(timezone.utc) - timedelta(minutes=20)
    behind, current = message(tmp_path, f"--time {earlier.isoformat()}"), message(tmp_path)
    assert [station.judge(behind, plain), station.judge(current, slow)] == ["stale", "future"]
    assert [station.judge(behind, slow), station.judge(current, plain)] == ["verified", "verified"]
    sender = "{}:{}".format(*station.sender.getsockname())
    assert [(r["origin"], r["sender"]) for r in listener.records(2)] == [
        (f"udp:{slow}", sender),
        (f"udp:{plain}", sender),
    ]


@pytest.mark.parametrize("form", ["/commsignia", ""])
def test_commsignia_records_of_received_packets_are_judged(rig, tmp_path, ids, form):
    station = Station(rig, tmp_path, form=form)
    listener = Listener(station)

    def record(kind, radio_bytes, payload):
        radio_frame = b"\x88\x00\x00\x00" + b"\xff" * 18 + bytes(4) + bytes.fromhex("aaaa03000000")
        header = bytes([kind]) + bytes(range(1, 9 + radio_bytes))
        return (
            header + radio_frame + GEONETWORKING + message(tmp_path, f"--location 48,11 --payload {payload}")
        )

    payloads = [denm().hex(), denm().hex()]
    assert station.judge(record(0x11, 25, payloads[0])) == "verified"
    assert station.judge(record(0x17, 5, payloads[1])) == "verified"
    assert [r["payload"] for r in listener.records(2)] == payloads
    assert station.judge(record(0x12, 20, "00")) == "ignored"
    # Unless the format is given, signed data behind such a first byte may be behind another vendor's header.
    for kind, radio_bytes in ((0x13, 25), (0x18, 5)):
        assert station.judge(record(kind, radio_bytes, "00")) == ("ignored" if form else "unsupported")
    assert station.judge(record(0x11, 25, "00")[:20]) == "malformed"
