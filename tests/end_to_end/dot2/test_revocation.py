"""Nothing keeps a revocation out, and no damaged file gives trust back or takes an anchor away."""

import os
import resource
import shutil
import signal
import time
from datetime import datetime, timedelta, timezone

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from conftest import SANITIZERS, refusal, verify
from daemon_tools import Station
from dot2_packets import (
    DAY,
    Holder,
    bsm,
    cam,
    certify,
    check,
    countries,
    etsi_crl,
    grant,
    in_geonetworking,
    integer,
    items,
    new_root,
    octets,
    sign,
    signed_crl,
    time32,
    with_btp,
)
from reference_envelope import sign_hashchain
from reference_keys import member_of, new_authority, write_key
from reference_wire import Message
from rig import V2XAUTH, V2XAUTHD, pki, run, wait_until
from trust_tools import make_chain, message

UNWATCHED = "trust.watch = false\n"
ERROR_PAGE = b"<html><body><h1>503 Service Unavailable</h1></body></html>\n"


@pytest.fixture
def trust(tmp_path):
    return tmp_path / "trust"


@pytest.fixture
def root(trust):
    return new_root(trust)


@pytest.fixture
def car(root):
    return certify(root, [32])


def outcome(station, signer):
    return station.judge(sign(signer, 32, bsm()))


def huge(path, start=b""):
    path.write_bytes(start)
    os.truncate(path, 65 << 20)


def test_no_stray_file_blocks_a_revocation_or_the_next_start(rig, tmp_path, trust, root, car):
    station, stranger = Station(rig, tmp_path), certify(None, [622], [grant()])
    revoking = signed_crl(root, car)
    (trust / ".#root.crl").symlink_to("someone@box.1234")
    (trust / "loop").symlink_to("loop")
    (trust / "up").symlink_to(".")
    (trust / "other.crl").write_bytes(signed_crl(stranger, root))
    (trust / "next.crl.part").write_bytes(signed_crl(root)[:100])
    (trust / "half.crl").write_bytes(revoking[:100])
    (trust / "fetch-crl.sh").write_text("#!/bin/sh\n")
    huge(trust / "core")
    (trust / "root.crl").write_bytes(revoking)
    wait_until(lambda: outcome(station, car) == "revoked", "the revocation")
    assert station.reload().returncode == 0
    station = station.restart(signal.SIGTERM)
    assert [outcome(station, car), outcome(station, certify(root, [32]))] == ["revoked", "verified"]
    for name in (".#root.crl", "other.crl", "next.crl.part", "half.crl", "core"):
        station.await_log(name)
    check(tmp_path, [(sign(car, 32, bsm()), "revoked")])


def test_a_list_without_a_good_copy_stops_a_start_but_holds_back_only_new_anchors(
    rig, tmp_path, trust, root, car
):
    station = Station(rig, tmp_path, config=UNWATCHED)
    newcomer = certify(new_root(trust, "new.oer"), [32])
    (trust / "new.crl").write_bytes(ERROR_PAGE)
    (trust / "root.crl").write_bytes(signed_crl(root, car))
    result = station.reload()
    assert result.returncode == 1 and "new.crl should hold a list" in result.stderr
    assert [outcome(station, car), outcome(station, newcomer)] == ["revoked", "unknown_issuer"]
    with pytest.raises(RuntimeError, match=r"new\.crl should hold a list"):
        station.restart(signal.SIGTERM)
    (trust / "new.crl").unlink()
    assert outcome(station.again(), newcomer) == "verified"


def spoiled(data):
    return data[:-1] + bytes([data[-1] ^ 1])


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("root.crl", lambda path, _: path.write_bytes(b"")),
        ("CRL-2026.oer", lambda path, _: path.write_bytes(ERROR_PAGE)),
        ("ectl-18.oer", lambda path, _: path.write_bytes(b"")),
        ("root.crl", lambda path, _: path.symlink_to("nowhere")),
        ("download", lambda path, whole: path.write_bytes(whole[:-1])),
        ("download", lambda path, whole: path.write_bytes(spoiled(whole))),
        ("download", huge),
    ],
)
def test_a_file_that_says_it_is_a_list_must_be_one(tmp_path, trust, root, car, name, write):
    write(trust / name, signed_crl(root, car))
    assert name in refusal(V2XAUTH, "verify", "-", "--trust", trust, input=sign(car, 32, bsm()).hex())
    assert name in refusal(V2XAUTHD, "--trust", trust, "--socket", tmp_path / "s", "--check-config")


def test_the_last_good_copy_stands_in_across_restarts(rig, tmp_path, trust, root, car):
    honest, newest = certify(root, [32]), signed_crl(root, car)
    (trust / "root.crl").write_bytes(newest)
    station = Station(rig, tmp_path, config=UNWATCHED)
    damages = [(trust / "root.crl", data) for data in (b"", ERROR_PAGE, newest[:50], spoiled(newest))]
    damages += [(trust / "root.crl", signed_crl(root, age=3600)), (trust / "root.crl", car.certificate)]
    damages += [
        (trust / "root.oer", data) for data in (b"", root.certificate[:-9], spoiled(root.certificate))
    ]
    for number, (file, data) in enumerate(damages):
        file.write_bytes(data)
        if number % 2:
            assert station.reload().returncode == 0
            assert [outcome(station, car), outcome(station, honest)] == ["revoked", "verified"]
        station = station.restart(signal.SIGTERM)
        assert [outcome(station, car), outcome(station, honest)] == ["revoked", "verified"]
        station.await_log(file.name)

    # Removing a file is how the operator gives it up.
    station = station.restart(signal.SIGTERM, meanwhile=(trust / "root.crl").unlink)
    assert outcome(station, car) == "verified"
    station = station.restart(signal.SIGTERM, meanwhile=(trust / "root.oer").unlink)
    assert outcome(station, car) == "unknown_issuer"


def test_a_list_that_is_overwritten_by_something_else_stays_in_force(rig, tmp_path, trust, root, car):
    other = new_root(trust, "other.oer")
    (trust / "download").write_bytes(signed_crl(root, car))
    station = Station(rig, tmp_path, config=UNWATCHED)
    for content, warning in ((other.certificate, "it had a list"), (signed_crl(other), "stays in force")):
        (trust / "download").write_bytes(content)
        assert warning in station.reload().stderr
        assert outcome(station, car) == "revoked"


def test_a_replaced_anchor_goes_and_a_folder_that_cannot_be_read_takes_none_away(rig, tmp_path, trust, car):
    (tmp_path / "mounted").mkdir()
    below = certify(new_root(tmp_path / "mounted"), [32])
    (trust / "folder").symlink_to(tmp_path / "mounted")
    station = Station(rig, tmp_path, config=UNWATCHED)
    successor = certify(new_root(trust), [32])
    shutil.rmtree(tmp_path / "mounted")
    assert station.reload().returncode == 0
    assert [outcome(station, each) for each in (car, successor, below)] == [
        "unknown_issuer",
        "verified",
        "verified",
    ]


def test_a_key_that_is_taken_out_goes_though_another_file_is_bad(rig, tmp_path, root):
    now = time.time_ns() // 10**6
    groups = [new_authority(now - 1000, 60_000, 100, 4, 6) for _ in range(2)]
    for number, group in enumerate(groups):
        write_key(tmp_path / f"{number}.key", member_of(group, 1))

    def entries(**psids):
        return "".join(f"[[key]]\nfile = '{name[1:]}.key'\npsids = {held}\n" for name, held in psids.items())

    station = Station(rig, tmp_path, config=entries(k0=[32], k1=[32, 36]))
    station.config.write_text(entries(k1=[36, 37], kabsent=[32]))
    assert station.reload().returncode == 1
    packets = [
        sign_hashchain(groups[n], psid, time.time_ns() // 10**6, b"")
        for n, psid in ((0, 32), (1, 32), (1, 37))
    ]
    assert station.judge_each(packets) == ["unknown_signer", "not_permitted", "not_permitted"]
    assert station.judge(sign_hashchain(groups[1], 36, time.time_ns() // 10**6, b"")) == "verified"


@pytest.mark.parametrize("port", [2015, 2021])
def test_a_list_behind_geonetworking_is_applied(rig, tmp_path, root, port):
    forwarder = certify(root, [36])
    forms = [
        lambda car: in_geonetworking(with_btp(port, signed_crl(root, car)), secured=False),
        lambda car: in_geonetworking(b"\x03\x80" + octets(with_btp(port, signed_crl(root, car)))),
        lambda car: in_geonetworking(sign(root, 622, with_btp(port, etsi_crl(car)))),
        lambda car: in_geonetworking(sign(forwarder, 36, with_btp(port, signed_crl(root, car)))),
        lambda car: in_geonetworking(signed_crl(root, car)),
    ]
    station = Station(rig, tmp_path)
    for form in forms:
        car = certify(root, [32])
        assert [outcome(station, car), station.judge(form(car)), outcome(station, car)] == [
            "verified",
            "verified",
            "revoked",
        ]
    car = certify(root, [32])
    forged = with_btp(port, spoiled(signed_crl(root, car)))
    twice = with_btp(port, sign(forwarder, 36, with_btp(port, signed_crl(root, car))))
    elsewhere = with_btp(2001, signed_crl(root, car))
    packets = [in_geonetworking(each, secured=False) for each in (forged, twice, elsewhere)]
    assert station.judge_each(packets) == ["bad_signature", "unsupported", "unsigned"]
    assert station.judge(in_geonetworking(sign(forwarder, 36, with_btp(2001, cam())))) == "verified"
    assert outcome(station, car) == "verified"


def test_a_heard_list_applies_whenever_and_wherever_it_is_heard(rig, tmp_path, trust, root):
    regional = new_root(trust, "regional", region=countries(840))
    station = Station(rig, tmp_path)
    for signer, times, verdict in (
        (root, {"age": DAY + 60}, "stale"),
        (root, {"age": -60}, "future"),
        (regional, {}, "outside_region"),
    ):
        car = certify(signer, [32])
        revoking = signed_crl(signer, car, **times)
        assert station.judge(spoiled(revoking)) == verdict and outcome(station, car) != "revoked"
        assert [station.judge(revoking), outcome(station, car)] == [verdict, "revoked"]
    car, unentitled = certify(root, [32]), certify(root, grants=[grant()])
    assert station.judge(signed_crl(unentitled, unentitled, age=2 * DAY)) == "not_permitted"
    assert outcome(station, certify(unentitled, [32])) == "verified"


def test_an_authority_with_many_lists_keeps_out_neither_its_own_revocation_nor_anothers_list(
    rig, tmp_path, trust, root
):
    rogue, honest = (certify(root, [622], [grant()]) for _ in range(2))
    for name, each in (("rogue", rogue), ("honest", honest)):
        (trust / name).write_bytes(each.certificate)
    thief, accomplice = certify(honest, [32]), certify(rogue, [32])
    station = Station(rig, tmp_path)
    issued = time32(time.time()) + time32(time.time() + DAY)
    flood = [
        sign(rogue, 622, bytes.fromhex("0184000101") + issued + items([os.urandom(8)])) for _ in range(300)
    ]
    assert station.judge_all(flood) == {"verified": 300}
    assert station.judge_each([signed_crl(honest, thief), signed_crl(root, rogue)]) == ["verified"] * 2
    assert [outcome(station, thief), outcome(station, accomplice)] == ["revoked"] * 2
    station = station.restart(signal.SIGTERM)
    assert len(list((rig.directory / "socket.state").glob("list-*"))) == 256
    assert [outcome(station, thief), outcome(station, accomplice)] == ["revoked"] * 2


def test_a_manager_that_has_ended_makes_no_anchors(rig, tmp_path, trust):
    def at(hours):
        return (datetime.now(timezone.utc) + timedelta(hours=hours)).isoformat()

    pki(tmp_path, f"manager --out trust/old --start {at(-1)} --hours 2")
    pki(tmp_path, "manager --out trust/new")
    for name in ("kept", "dropped", "own"):
        pki(tmp_path, f"root --out {name}")
        pki(tmp_path, f"ticket --out {name}-car --issuer {name}")
    shutil.copy(tmp_path / "own.oer", trust)
    pki(tmp_path, "list --out trust/first --signer trust/old --add kept.oer --add dropped.oer --add own.oer")
    pki(tmp_path, "list --out trust/second --signer trust/new --add kept.oer")

    def messages(hours):
        return [
            message(tmp_path, f"--time {at(hours)}", f"{name}-car") for name in ("kept", "dropped", "own")
        ]

    later = ["verified", "unknown_issuer", "verified"]
    check(tmp_path, [*zip(messages(0) + messages(2), ["verified"] * 3 + later, strict=True)])
    inspection = run(
        V2XAUTH, "inspect", tmp_path / "dropped.oer", "--trust", trust, "--clock", at(2), check=False
    )
    assert inspection.returncode == 1 and "manager or list that approves root" in inspection.stdout

    station = Station(rig, tmp_path, stepped=True)
    assert station.judge_each(messages(0)) == ["verified"] * 3 and station.stats()["trust"]["anchors"] == 5
    station.step_clock(7200)
    assert station.judge_each(messages(2)) == later and station.stats()["trust"]["anchors"] == 4
    station.restart(signal.SIGTERM).await_log("its manager ended")


def test_a_linkage_list_may_say_when_its_periods_start(tmp_path, trust):
    make_chain(tmp_path)
    pki(tmp_path, "ticket --out thief --issuer aa --device thief")
    pki(tmp_path, "crl --out plain --signer root --device thief")
    root = Holder(
        load_pem_private_key((tmp_path / "root.key").read_bytes(), None), (tmp_path / "root.oer").read_bytes()
    )
    plain = Message((tmp_path / "plain").read_bytes()).data
    head, rest = plain[:21], plain[22:]
    assert plain[20:22] == b"\x82\x40"

    def extended(bitmap, *additions):
        body = head + b"\xc0" + rest + octets(b"\x05" + bytes([bitmap])) + b"".join(map(octets, additions))
        (trust / "list").write_bytes(sign(root, 256, body))
        return verify("-", "--trust", trust, input=message(tmp_path, signer="thief").hex())

    for bitmap, additions in ((0x40, [bytes(8)]), (0xC0, [integer(0), bytes(8)])):
        assert extended(bitmap, *additions)[1][0]["outcome"] == "revoked"
    assert extended(0x80, integer(1) + bytes(20))[0] == extended(0x20, b"\x00")[0] == 2


@pytest.mark.parametrize("first_week", ["2004-01-01", "2015-01-06T09:00"])
def test_the_present_period_is_ready_at_the_start(rig, tmp_path, first_week):
    week = (
        datetime.now(timezone.utc) - datetime.fromisoformat(first_week).replace(tzinfo=timezone.utc)
    ).days // 7
    make_chain(tmp_path)
    pki(
        tmp_path,
        f"crl --out trust/list --signer root --device thief --made-up-devices 2000 --period {week - 20}",
    )
    for name in ("thief", "van"):
        pki(tmp_path, f"ticket --out {name} --issuer aa --implicit --device {name} --period {week}")
    station = Station(rig, tmp_path)
    assert station.judge_each([message(tmp_path, signer=name) for name in ("van", "thief")]) == [
        "verified",
        "revoked",
    ]


@pytest.mark.skipif(bool(SANITIZERS), reason="a sanitizer needs the address space")
def test_without_memory_for_a_period_it_refuses_and_goes_on(rig, tmp_path):
    make_chain(tmp_path)
    pki(tmp_path, "crl --out trust/list --signer root --made-up-devices 300000 --period 10")
    for period in (20, 30):
        pki(tmp_path, f"ticket --out van{period} --issuer aa --device van --period {period}")
    station = Station(rig, tmp_path, config=UNWATCHED, environment={"MALLOC_ARENA_MAX": "1"})
    wait_until(lambda: station.judge(message(tmp_path, signer="van20")) == "verified", "the period")

    def limit_memory(size):
        resource.prlimit(station.process.pid, resource.RLIMIT_AS, (size, resource.RLIM_INFINITY))

    # There is room for a thread, but not for the 30 MB of a period.
    limit_memory((station.memory_kib("VmSize") + 12_000) << 10)
    for _ in range(20):
        assert station.judge(message(tmp_path, signer="van30")) == "overload"
    assert station.judge(message(tmp_path)) == "verified"
    limit_memory(resource.RLIM_INFINITY)
    wait_until(lambda: station.judge(message(tmp_path, signer="van30")) == "verified", "the period")
