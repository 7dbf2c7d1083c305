"""A restart changes no verdict."""

import hashlib
import os
import random
import resource
import signal
import struct
import subprocess
import time

import pytest

import reference_send
from conftest import PATIENT, SANITIZERS, free_udp_address, refusal
from daemon_tools import Station
from dot2_packets import DAY, bsm, certify, denm, grant, j2735, new_root, sign, sign_etsi, signed_crl
from reference_envelope import sign_hashchain, sign_rapid
from reference_hashchain import rekey
from reference_keys import member_of, new_authority, read_key, write_key
from rig import V2XAUTHD, pki, wait_until
from router_tools import LINK, RouterSite, authority
from router_tools import certify as certify_router

SRM, TIM = 2113686, 131
SIGNALS = pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])


@pytest.fixture
def root(tmp_path):
    return new_root(tmp_path / "trust")


@pytest.fixture
def car(root):
    return certify(root, [32, 37, TIM, SRM])


@pytest.fixture
def state(rig):
    return rig.directory / "socket.state"


def has_file(state, kind):
    return lambda: any(state.glob(f"{kind}-{'?' * (8 if kind == 'updates' else 16)}"))


@SIGNALS
def test_a_recording_stays_a_duplicate_and_a_new_message_passes_at_once(rig, tmp_path, car, how):
    station = Station(rig, tmp_path)
    unheard = sign(car, 32, bsm(), age=1)
    heard = [sign(car, 32, bsm()), sign(car, 32, bsm(), age=-20), sign(car, SRM, j2735(29))]
    heard += [sign(car, TIM, j2735(31), life=DAY), sign_etsi(car, 37, denm())]
    assert station.judge_each(heard) == ["verified"] * 5
    station = station.restart(how).restart(how)
    assert station.judge_each(heard) == ["duplicate"] * 5
    assert station.judge_each([unheard, sign(car, 32, bsm())]) == ["verified"] * 2
    assert "doubtful" not in station.log()


def test_the_file_grows_with_what_is_fresh_and_reuses_what_is_stale(rig, tmp_path, car, state):
    def burst(count, **fields):
        packets = [sign(car, TIM, j2735(31), attached=[], **fields) for _ in range(count)]
        assert station.judge_all(packets) == {"verified": count}
        return packets

    station = Station(rig, tmp_path, stepped=True)
    assert station.judge(sign(car, 32, bsm())) == "verified"
    standing, size = burst(100, life=DAY), (state / "duplicates").stat().st_size
    bursts, start = [], time.time()
    for minutes in range(1, 5):
        station.step_clock(60 * minutes)
        # The last ones stay fresh, however slow the machine is.
        bursts.append(burst(1500, age=-60 * minutes, life=DAY if minutes == 4 else None))
    first, *_, last = bursts
    assert (state / "duplicates").stat().st_size == size
    last += burst(6000, age=-240, life=DAY)
    assert size < (state / "duplicates").stat().st_size <= 4 * size

    station = station.restart(signal.SIGKILL)
    assert station.judge(sign(car, 32, bsm(), age=-240)) == "verified"
    assert station.judge_all(standing + last) == {"duplicate": 7600}
    # Those are no longer in the file, so a clock that is set back must not let them pass.
    station.step_clock(60 - round(time.time() - start))
    assert station.judge_all(first) == {"overload": 1500}


def test_a_signer_whose_entries_gave_way_cannot_be_replayed(rig, tmp_path, root, car):
    station = Station(rig, tmp_path, config="[memory]\nduplicate_entries = 96\n")
    packets = [sign(car, TIM, j2735(31), life=DAY) for _ in range(100)]
    assert station.judge_all(packets) == {"verified": 96, "overload": 4}
    assert station.judge(sign(certify(root, [TIM]), TIM, j2735(31), life=DAY)) == "verified"
    assert station.restart(signal.SIGKILL).judge_all(packets) == {"overload": 100}


def test_a_large_file_is_read_without_copies(rig, tmp_path, car, state):
    def add_slots():
        words, chance = words_of(state / "duplicates"), random.Random(1)
        for _ in range(slots):
            words += [chance.getrandbits(64), words[65] & ~(31 << 47) | chance.randrange(16) << 47]
        write_words(state / "duplicates", words)

    slots = 1 << 20
    station, heard = Station(rig, tmp_path), sign(car, TIM, j2735(31), life=DAY)
    assert station.judge(heard) == "verified"
    usual_kib = station.memory_kib("VmHWM")
    station = station.restart(signal.SIGTERM, meanwhile=add_slots)
    assert station.judge(heard) == "duplicate"
    assert (state / "duplicates").stat().st_size in range(16 * slots, 21 * slots)
    # An entry takes 16 bytes in the file and up to 15 in the memory, and each signer has a count.
    assert SANITIZERS or (station.memory_kib("VmHWM") - usual_kib) * 1024 < 40 * slots


def words_of(file):
    return list(struct.unpack(f"<{file.stat().st_size // 8}Q", file.read_bytes()))


def write_words(file, words):
    """With a checksum that is right, as trace_format.hpp describes."""
    total = 0
    for place, word in list(enumerate(words))[3:]:
        high, low = divmod(word * ((2 * place + 1) * 0x9E3779B97F4A7C15 % 2**64), 2**64)
        total += low + (high << 29 | high >> 35)
    words[1] = words[2] = total % 2**64
    file.write_bytes(struct.pack(f"<{len(words)}Q", *words))


def as_after_a_power_cut(file):
    """Gives it another boot id."""
    words = words_of(file)
    words[5] ^= 2
    write_words(file, words)


LOSSES = {
    "was in use when the machine went down": as_after_a_power_cut,
    "is missing": os.unlink,
    "is cut short": lambda file: file.write_bytes(b""),
    "is damaged": lambda file: file.write_bytes(file.read_bytes()[:512].ljust(4096, b"\0")),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_doubtful_memory_refuses_what_could_have_been_verified(rig, tmp_path, car, state, loss):
    station = Station(rig, tmp_path, stepped=True)
    heard = [sign(car, 32, bsm()), sign(car, 32, bsm(), age=-25)]
    assert station.judge_each(heard) == ["verified"] * 2
    station = station.restart(signal.SIGKILL, meanwhile=lambda: LOSSES[loss](state / "duplicates"))
    assert loss in station.await_log("lost or doubtful")
    for _ in range(2):
        assert set(station.judge_each(heard)) <= {"duplicate", "overload"}
        assert station.judge(sign(car, SRM, j2735(29), age=1)) == "overload"
        assert station.judge(sign(car, TIM, j2735(31), age=1)) == "verified"
        station = station.restart(signal.SIGTERM)
    # Only a message that is further ahead than the window allowed then is certainly new.
    time.sleep(0.3)
    assert station.judge(sign(car, 32, bsm(), age=-29.9)) == "verified"
    # A clock that is set only now does not end the doubt.
    station.step_clock(3600)
    assert station.judge(sign(car, 32, bsm(), age=-3600)) == "overload"


def test_a_file_that_is_cut_or_removed_under_the_daemon_is_made_again(rig, tmp_path, car, state):
    station = Station(rig, tmp_path)
    for damage in (lambda: os.truncate(state / "duplicates", 0), lambda: state.rename(tmp_path / "gone")):
        heard, before = sign(car, 32, bsm()), station.log().count("starts afresh")
        damage()
        assert station.judge_each([heard, heard]) == ["verified", "duplicate"]
        wait_until(lambda before=before: station.log().count("starts afresh") > before, "the log")
        wait_until(has_file(state, "copy"), "the copy")
        wait_until(lambda: any(file.stat().st_size for file in state.glob("duplicates")), "the new file")
    # It is a duplicate only if the file was made again before the message came.
    assert station.restart(signal.SIGTERM).judge(heard) in ("overload", "duplicate")


def limit_file_size(station, size):
    resource.prlimit(station.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def test_a_file_that_cannot_grow_stops_nothing_and_admits_no_replay(rig, tmp_path, car, state):
    station = Station(rig, tmp_path)
    limit_file_size(station, (state / "duplicates").stat().st_size)
    packets = [sign(car, 32, bsm()) for _ in range(4500)]
    assert station.judge_all(packets) == {"verified": 4500}
    station.await_log("cannot grow")
    assert station.restart(signal.SIGKILL).judge_all(packets) == {"duplicate": 4096, "overload": 404}


def test_without_a_usable_directory_it_runs_and_doubts(rig, tmp_path, car):
    (tmp_path / "blocked").write_text("")
    station = Station(rig, tmp_path, config="state.directory = 'blocked/state'")
    station.await_log("cannot use the state directory")
    assert station.judge_each([sign(car, 32, bsm()), sign(car, TIM, j2735(31))]) == ["overload", "verified"]
    (tmp_path / "blocked").unlink()
    wait_until((tmp_path / "blocked/state/duplicates").exists, "the directory")


def test_other_freshness_windows_admit_no_replay(rig, tmp_path, car):
    station, heard = Station(rig, tmp_path), sign(car, 32, bsm())
    assert station.judge(heard) == "verified"
    station.config.write_text("[[freshness]]\npsid = 32\nmax_age_ms = 600000")
    for _ in range(2):
        station = station.restart(signal.SIGTERM)
        assert station.judge_each([heard, sign(car, 32, bsm())]) == ["overload", "verified"]


def test_under_a_clock_for_recordings_no_duplicates_are_carried_over(rig, tmp_path, car):
    station, packet = Station(rig, tmp_path, "--clock", "message"), sign(car, 32, bsm())
    assert station.judge_each([packet, packet]) == ["verified", "duplicate"]
    assert station.restart(signal.SIGKILL).judge(packet) == "verified"


@SIGNALS
def test_heard_lists_and_authorities_are_kept(rig, tmp_path, root, car, state, how):
    overheard = certify(root, grants=[grant()])
    below = certify(overheard, [32])
    station = Station(rig, tmp_path)
    assert (
        station.judge(sign(below, 32, bsm(), attached=[below.certificate, overheard.certificate]))
        == "verified"
    )
    assert station.judge(signed_crl(root, car)) == "verified"
    wait_until(lambda: has_file(state, "list")() and has_file(state, "authority")(), "the files")
    station = station.restart(how).restart(how)
    assert station.judge_each([sign(car, 32, bsm()), sign(below, 32, bsm())]) == ["revoked", "verified"]
    assert car.certificate not in b"".join(file.read_bytes() for file in state.iterdir())


def test_a_damaged_state_file_is_reported_and_a_whole_draft_counts(rig, tmp_path, root, car, state):
    station, revoking = Station(rig, tmp_path), signed_crl(root, car)
    assert station.judge(revoking) == "verified"
    wait_until(has_file(state, "list"), "the file")
    [file] = state.glob("list-*")
    whole = file.read_bytes()
    assert hashlib.sha256(whole[:-32]).digest() == whole[-32:]

    station = station.restart(signal.SIGTERM, meanwhile=lambda: file.rename(f"{file}.new"))
    assert station.judge(sign(car, 32, bsm())) == "revoked"

    def damage():
        os.unlink(f"{file}.new")
        file.write_bytes(whole[:-40] + bytes(8) + whole[-32:])

    station = station.restart(signal.SIGTERM, meanwhile=damage)
    station.await_log(f"{file} is damaged")
    assert station.judge_each([revoking, sign(car, 32, bsm())]) == ["duplicate", "revoked"]


def test_an_overheard_router_is_kept(rig, tmp_path, state):
    now = time.time()
    validity = tuple(int((now + days * DAY) * 10**6) for days in (-1, 1))
    anchor, host = authority(validity=validity), reference_send.new_host()
    RouterSite(tmp_path).install(anchor)
    station = Station(rig, tmp_path, form="/ethernet")
    station.judge(
        reference_send.path_advertisement(certify_router(host, anchor, validity=validity).der).frame()
    )
    wait_until(has_file(state, "router"), "the file")
    advertisement = host.frame(reference_send.RA, int(now * 10**6), prefixes=[LINK])
    assert station.restart(signal.SIGKILL).judge(advertisement) == "verified"


def test_a_retired_rapid_key_stays_so(rig, tmp_path, root, state):
    pki(tmp_path, "rapid --out rsu")
    key = read_key(tmp_path / "rsu.key")

    def signed(payload, token=None):
        return sign_rapid(key, 32, time.time_ns() // 10**6, payload, token)

    station = Station(rig, tmp_path, "--key", f"{tmp_path}/rsu.pub:32")
    assert station.judge_each([signed(b"a", bytes(16)), signed(b"b", bytes(16))]) == ["verified", "revoked"]
    wait_until(has_file(state, "retired"), "the file")
    assert station.restart(signal.SIGKILL).judge(signed(b"c")) == "revoked"


def test_a_key_update_that_cannot_be_written_is_kept_and_tried_again(rig, tmp_path, root, state):
    now = time.time_ns() // 10**6
    old = new_authority(now - 1000, 60_000, 100, 4, 6)
    _, [update] = rekey(old, [2], now, now)
    write_key(tmp_path / "member.key", member_of(old, 1))
    # A folder is in the way of the file's draft.
    (tmp_path / "kept.new").mkdir()
    entry = "[[key]]\nfile = 'member.key'\npsids = 32\nupdate_psid = 16514\nupdate_file = 'kept'"
    station = Station(rig, tmp_path, config=entry)
    assert station.judge(sign(certify(root, [16514]), 16514, update)) == "verified"
    station.await_log("kept.new")

    station = station.restart(signal.SIGKILL)
    assert station.judge(sign_hashchain(old, 32, time.time_ns() // 10**6, b"")) == "revoked"
    station.await_log("kept.new")
    (tmp_path / "kept.new").rmdir()
    wait_until(lambda: (tmp_path / "kept").exists() and not has_file(state, "updates")(), "the file")
    assert (tmp_path / "kept").read_text().split() == [update.hex()]


def test_where_the_directory_is_and_who_may_have_it(rig, tmp_path, root, state):
    given = tmp_path / "given"
    environment = {**os.environ, "STATE_DIRECTORY": f"{given}:{tmp_path}/second"}
    station = Station(rig, tmp_path, environment=environment)
    wait_until((given / "version").exists, "the version")
    assert given.stat().st_mode & 0o777 == 0o700 and not state.exists()

    second = [V2XAUTHD, "--udp", free_udp_address(), "--socket", rig.directory / "second", *PATIENT]
    assert "another daemon uses the state directory" in refusal(*second, "--state", given)
    station.process.terminate()
    assert station.process.wait(60) == 0

    (given / "version").write_text("v2xauth state, version 2\n")
    before = {file: file.read_bytes() for file in given.iterdir()}
    assert "is of version 2" in refusal(*second, env=environment)
    assert {file: file.read_bytes() for file in given.iterdir()} == before


def test_sigterm_ends_it_while_standard_error_is_blocked(rig, tmp_path, root):
    reading, writing = os.pipe()
    for descriptor in (reading, writing):
        rig.callback(os.close, descriptor)
    os.set_blocking(writing, False)
    os.write(writing, bytes(1 << 20))
    os.set_blocking(writing, True)
    socket = rig.directory / "socket"
    command = [V2XAUTHD, "--udp", free_udp_address(), "--socket", socket, "--metrics", "off"]
    daemon = subprocess.Popen(command, stderr=writing)
    rig.callback(daemon.kill)
    wait_until(socket.exists, "the daemon")
    daemon.terminate()
    assert daemon.wait(30) == 0 and not socket.exists()
