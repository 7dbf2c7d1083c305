"""The journal: what it holds, what it must not hold, and what it survives."""

import re
import signal
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from conftest import refusal, verify
from corridor_tools import Corridor
from dot2_packets import DAY, DENVER, bsm, certify, j2735, rectangles, sign, signed_crl
from rig import V2XAUTH, V2XAUTHD, Daemon, run, wait_until


def forged(packet):
    return packet[:-1] + bytes([packet[-1] ^ 1])


def totals(rows):
    counts = Counter()
    for row in rows:
        counts[row["sender"], row["psid"], row["outcome"]] += row["count"]
    return counts


def files_of(corridor):
    return sorted((corridor.rig.directory / "socket.state").glob("journal*"))


def test_any_units_minute_can_be_asked_for_after_a_restart(rig, tmp_path):
    corridor = Corridor(
        rig, tmp_path, '[[sender]]\naddress = "127.0.0.3"\nname = "<b>\'; DROP"', stepped=True
    )
    corridor.send(
        2, sign(corridor.car, 32, bsm()), sign(corridor.car, 32, bsm()), forged(sign(corridor.car, 32, bsm()))
    )
    corridor.daemon.step_clock(3600)
    corridor.send(3, sign(corridor.unit, 130, j2735(19), age=-3600), b"noise")
    early = {("127.0.0.2", 32, "verified"): 2, ("127.0.0.2", 32, "bad_signature"): 1}
    late = {("127.0.0.3", 130, "verified"): 1, ("127.0.0.3", None, "unsupported"): 1}
    assert totals(corridor.journal()) == early | late

    corridor.daemon = corridor.daemon.restart(signal.SIGTERM)
    rows = corridor.journal()
    assert totals(rows) == early | late and all(row["time"].endswith(":00.000000Z") for row in rows)
    assert totals(corridor.journal("--until", rows[-1]["time"])) == early
    assert totals(corridor.journal("--since", rows[-1]["time"].replace(":00.0", ":59.0"))) == late
    assert totals(corridor.journal("--sender", "<b>'; DROP", "--since", "2h")) == late
    [row] = corridor.journal("--sender", "127.0.0.2", "--outcome", "bad_signature", "--psid", "bsm")
    assert "does not match" in row["reason"]
    assert [event["event"] for event in corridor.journal("--events")] == ["start", "stop", "start"]

    run(V2XAUTH, "journal", "--socket", corridor.daemon.socket, "--report", tmp_path / "page")
    page = (tmp_path / "page").read_text()
    assert "<b>'" not in page and re.search(
        r"Units.*DROP.*Services.*spat \(130\).*does not match.*stopped after", page, re.DOTALL
    )
    assert "a daemon has it open" in refusal(V2XAUTH, "journal", "--state", files_of(corridor)[0].parent)
    assert "not one of" in refusal(
        V2XAUTH, "journal", "--socket", corridor.daemon.socket, "--outcome", "forged"
    )


def test_reloads_and_new_lists_are_events(rig, tmp_path):
    corridor = Corridor(rig, tmp_path, "trust.watch = false")
    (tmp_path / "trust/root.crl").write_bytes(signed_crl(corridor.root))
    corridor.daemon.reload()
    corridor.daemon.config.write_text("nonsense = 1")
    corridor.daemon.reload()
    events = corridor.journal("--events")
    assert [event["event"] for event in events] == ["start", "revocation_list", "reload", "reload_refused"]
    assert "root.crl" in events[1]["text"] and "nonsense" in events[3]["text"]


def test_sigkill_loses_only_what_came_after_the_last_commit(rig, tmp_path):
    corridor = Corridor(rig, tmp_path)
    log = files_of(corridor)[-1]
    size = log.stat().st_size
    corridor.send(2, sign(corridor.car, 32, bsm()))
    wait_until(lambda: log.stat().st_size > size, "the commit")
    # The journal's thread answers only once it has finished the commit.
    corridor.journal()
    corridor.daemon = corridor.daemon.restart(signal.SIGKILL)
    assert totals(corridor.journal()) == {("127.0.0.2", 32, "verified"): 1}


def test_by_default_it_holds_no_pseudonym_or_position(rig, tmp_path):
    corridor = Corridor(rig, tmp_path)
    abroad = certify(corridor.root, [32], region=rectangles(((53, 13), (52, 14))))
    ended, revoked, unheard = (certify(corridor.root, [32], days=days) for days in ((-9, -5), None, None))
    cars = [abroad, ended, revoked, unheard, corridor.unit, certify(corridor.car, [32])]
    packets = [sign(car, 32, bsm(DENVER), attached=[] if car is unheard else None) for car in cars]
    stats = corridor.send(2, signed_crl(corridor.root, revoked), *packets, b"\x7e\x01" + unheard.id)
    assert sum(count > 0 for count in stats["outcomes"].values()) >= 6
    assert "keep_frames" in refusal(
        V2XAUTH, "journal", "--socket", corridor.daemon.socket, "--write", tmp_path / "out"
    )
    corridor.daemon.process.terminate()
    corridor.daemon.process.wait()
    stored = b"".join(path.read_bytes() for path in files_of(corridor))
    assert (
        b"region" in stored
        and unheard.id[:4].hex().encode() not in stored
        and b"39.7" not in stored
        and b"104.9" not in stored
    )
    assert [car for car in cars if car.id in stored or car.id.hex().encode() in stored] == []


@pytest.mark.parametrize(
    ("kept", "expected"),
    [("refused", ["bad_signature"]), ("ALL", ["verified", "duplicate", "bad_signature"])],
)
def test_kept_frames_export_with_the_verdicts_of_the_time(rig, tmp_path, kept, expected):
    corridor = Corridor(rig, tmp_path, f'journal.keep_frames = "{kept}"')
    packet = sign(corridor.car, 32, bsm())
    corridor.send(2, packet, packet, forged(sign(corridor.car, 32, bsm())))
    run(V2XAUTH, "journal", "--socket", corridor.daemon.socket, "--write", tmp_path / "out")
    lines = run(
        "tshark", "-r", tmp_path / "out", "-Tfields", "-eip.src", "-eframe.comment"
    ).stdout.splitlines()
    assert [re.split(r"[\t :]", line)[:2] for line in lines] == [
        ["127.0.0.2", outcome] for outcome in expected
    ]
    assert [
        record["outcome"] for record in verify(tmp_path / "out", "--trust", tmp_path / "trust")[1]
    ] == expected


def test_it_is_bounded_in_bytes_and_frames_push_out_no_counts(rig, tmp_path):
    corridor = Corridor(rig, tmp_path, 'journal = {keep_frames = "all", max_mib = 1}')
    corridor.send(2, sign(corridor.car, 32, bsm()))
    for _ in range(40):
        corridor.send(3, *[b"noise" * 1000] * 15)
        corridor.journal("--outcome", "verified")
        assert sum(path.stat().st_size for path in files_of(corridor)) <= 1 << 20
    assert totals(corridor.journal()) == {
        ("127.0.0.2", 32, "verified"): 1,
        ("127.0.0.3", None, "unsupported"): 600,
    }


def test_it_is_bounded_in_days(rig, tmp_path):
    corridor = Corridor(rig, tmp_path, 'journal = {keep_frames = "all", max_days = 2}', stepped=True)
    for unit, day in (2, 0), (3, 2), (4, 3):
        corridor.daemon.step_clock(day * DAY)
        corridor.send(unit, b"noise")
    corridor.daemon = corridor.daemon.restart(signal.SIGTERM)
    assert [row["sender"] for row in corridor.journal()] == ["127.0.0.3", "127.0.0.4"]
    assert (
        "Wrote 2 frames"
        in run(V2XAUTH, "journal", "--socket", corridor.daemon.socket, "--write", tmp_path / "out").stdout
    )


def test_a_jump_of_the_clock_does_not_wipe_it(rig, tmp_path):
    corridor = Corridor(rig, tmp_path, stepped=True)
    for unit, day in (2, 0), (3, 1000):
        corridor.daemon.step_clock(day * DAY)
        corridor.send(unit, b"noise")
    corridor.daemon = corridor.daemon.restart(signal.SIGTERM)
    assert len(corridor.journal()) == 2


def test_a_full_disk_costs_only_the_journal(rig, tmp_path):
    corridor = Corridor(rig, tmp_path, 'journal = {keep_frames = "all", max_mib = 1}')
    limit = ["prlimit", f"--pid={corridor.daemon.process.pid}"]
    run(*limit, "--fsize=16000:")
    corridor.send(3, *[b"noise" * 1000] * 15)
    corridor.daemon.await_log("cannot keep the journal")
    assert corridor.send(2, sign(corridor.car, 32, bsm()))["outcomes"]["verified"] == 1
    run(*limit, "--fsize=unlimited:")
    assert totals(corridor.journal("--outcome", "verified")) == {("127.0.0.2", 32, "verified"): 1}


def test_a_damaged_journal_is_set_aside_and_a_later_one_is_refused_whole(rig, tmp_path):
    corridor = Corridor(rig, tmp_path)
    path = files_of(corridor)[0]
    daemon = corridor.daemon = corridor.daemon.restart(
        signal.SIGTERM, lambda: path.write_bytes(b"damage" * 999)
    )
    corridor.send(2, b"noise")
    assert (
        len(corridor.journal()) == 1 and path.with_suffix(".sqlite.damaged").read_bytes() == b"damage" * 999
    )

    daemon.process.terminate()
    daemon.process.wait()
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")
    before = path.read_bytes()
    flags = ["--udp", daemon.address, "--config", daemon.config]
    assert "is of version 2" in refusal(V2XAUTHD, "--socket", daemon.socket, *flags)
    assert "is of version 2" in refusal(V2XAUTH, "journal", "--state", path.parent)
    daemon.config.write_text("journal.enabled = false")
    assert "keeps no journal" in refusal(V2XAUTH, "journal", "--socket", Daemon(rig, flags).socket)
    assert path.read_bytes() == before
