"""Changing configuration, trust and keys under a running daemon."""

import json
import os
import shutil
import signal
import socket
import time

import pytest

from conftest import PATIENT, SANITIZERS, free_udp_address, nonzero, refusal
from daemon_tools import Station, UdpDaemon
from reference_envelope import sign_hashchain
from reference_keys import member_of, new_authority, write_key
from rig import V2XAUTH, Daemon, Listener, generate, pki, run, wait_until
from trust_tools import make_chain, message

UNWATCHED = "trust.watch = false\n"


@pytest.fixture
def home(tmp_path):
    make_chain(tmp_path)
    pki(tmp_path, "ticket --out other --issuer aa")
    return tmp_path


def outcomes(station, home, flags=""):
    """Of BSMs where they go by digest, which a DENM may not."""
    return [station.judge(message(home, flags, signer, 32 if flags else 37)) for signer in ("car", "other")]


def logged_after(daemon, action, words):
    before = len(daemon.log())
    action()
    wait_until(lambda: words in daemon.log()[before:], f"the log to say {words}")
    return daemon.log()[before:]


def test_sighup_revokes_a_known_signer_and_a_broken_list_changes_nothing(rig, home):
    station = Station(rig, home, config=UNWATCHED)

    def hang_up(words):
        return logged_after(station, lambda: station.process.send_signal(signal.SIGHUP), words)

    assert outcomes(station, home) == ["verified", "verified"]
    pki(home, "crl --out trust/first --signer root --revoke car.oer")
    assert outcomes(station, home, "--digest") == ["verified", "verified"]
    hang_up("reloaded configuration")
    assert outcomes(station, home, "--digest") == outcomes(station, home) == ["revoked", "verified"]

    pki(home, "crl --out second --signer root --revoke other.oer")
    good = (home / "second").read_bytes()
    (home / "trust/second").write_bytes(good[:-1] + bytes([good[-1] ^ 1]))
    log = hang_up("a list is refused")
    assert "trust/second" in log and "signature" in log
    assert outcomes(station, home, "--digest") == ["revoked", "verified"]
    assert station.stats()["reloads"] == {"applied": 1, "refused": 1, "last_refused": True}

    (home / "trust/second").write_bytes(good)
    hang_up("reloaded configuration")
    assert outcomes(station, home, "--digest") == ["revoked", "revoked"]
    assert not station.stats()["reloads"]["last_refused"]


def test_a_half_written_list_revokes_no_less(rig, home):
    pki(home, "crl --out trust/list --signer root --revoke car.oer")
    station = Station(rig, home, config=UNWATCHED)
    whole = (home / "trust/list").read_bytes()
    for form in (whole, whole.hex().encode()):
        for length in (0, 1, 2, 3, len(form) // 2, len(form) - 1):
            (home / "trust/list").write_bytes(form[:length])
            assert "trust/list" in station.reload().stderr
            assert station.judge(message(home)) == "revoked"
    (home / "trust/list").unlink()
    assert station.reload().returncode == 0
    assert station.judge(message(home)) == "verified"


def test_a_long_and_old_list_is_ready_for_the_traffic_as_soon_as_it_is_loaded(rig, home):
    pki(home, "crl --out trust/list --signer root --made-up-devices 2000 --period 10")
    pki(home, "ticket --out late --issuer aa --implicit --device van --period 20")
    station = Station(rig, home, config=UNWATCHED)
    assert station.judge(message(home, signer="late")) == "overload"
    wait_until(lambda: station.judge(message(home, signer="late")) == "verified", "the period")
    assert station.reload().returncode == 0
    assert station.judge(message(home, signer="late")) == "verified"


def test_another_address_on_the_same_port_waits_for_a_restart_and_holds_nothing_back(rig, road):
    address, config = free_udp_address(), rig.directory / "config"
    config.write_text(f"input.udp = ['{address}']")
    daemon = Daemon(rig, ["--config", config, "--trust", road / "trust", *PATIENT])
    config.write_text(config.read_text().replace("127.0.0.1", "[::ffff:127.0.0.1]"))
    result = daemon.reload()
    assert result.returncode == 0 and f"the change from {address} takes a restart" in result.stderr
    assert list(daemon.stats()["inputs"]) == [f"udp:{address}"]


def test_an_address_that_a_restart_could_not_take_either_is_refused(rig, road):
    address, config = free_udp_address(), rig.directory / "config"
    port = int(address.split(":")[1])
    config.write_text(f"input.udp = ['{address}']")
    daemon = Daemon(rig, ["--config", config, "--trust", road / "trust", *PATIENT])
    rig.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM)).bind(("127.0.0.2", port))
    config.write_text(f"input.udp = ['127.0.0.2:{port}']")
    result = daemon.reload()
    assert result.returncode == 1 and "in use" in result.stderr and "restart" not in result.stderr


def test_changes_in_the_trust_directory_need_no_command(rig, home):
    station = Station(rig, home)

    def change(action, words="reloaded configuration"):
        logged_after(station, action, words)
        return outcomes(station, home)

    assert change(lambda: (home / "trust").rename(home / "away"), "is refused") == ["verified"] * 2
    assert change(lambda: (home / "trust").symlink_to("away")) == ["verified"] * 2
    assert change(lambda: (home / "trust/root.oer").unlink()) == ["unknown_issuer"] * 2
    assert change(lambda: shutil.copy(home / "root.oer", home / "trust")) == ["verified"] * 2

    pki(home, "crl --out list --signer root --revoke car.oer")
    whole = (home / "list").read_bytes()
    assert change(lambda: (home / "trust/list").write_bytes(whole[:40]), "is refused") == ["verified"] * 2
    assert change(lambda: (home / "trust/list").write_bytes(whole)) == ["revoked", "verified"]


def test_a_mistake_in_the_configuration_does_not_hold_back_a_revocation(rig, home):
    station = Station(rig, home)
    station.config.write_text("thraeds = 1")
    log = logged_after(
        station,
        lambda: pki(home, "crl --out trust/list --signer root --revoke car.oer"),
        "with the new trust directory",
    )
    assert "thraeds" in log
    assert outcomes(station, home) == ["revoked", "verified"]


def test_a_bad_file_keeps_the_old_configuration_and_says_why(rig, home):
    station = Station(rig, home, config=UNWATCHED)
    pki(home, "crl --out trust/list --signer root --revoke car.oer")
    station.config.write_text(UNWATCHED + "[verify]\nthraeds = 1\n[[key]]\nfile = 'absent.key'\npsids = 1")
    result = station.reload()
    assert result.returncode == 1
    for text in (result.stderr, station.await_log("the reload is refused")):
        assert "line 3" in text and "did you mean threads" in text
        assert "line 5" in text and "absent.key" in text
    assert outcomes(station, home) == ["revoked", "verified"]

    station.config.write_text(UNWATCHED + "verify.threads = 3")
    result = station.reload()
    assert (result.returncode, result.stdout) == (
        0,
        "reloaded configuration, trust and keys: 1 anchor, 1 list\n",
    )
    assert "the change of verify.threads takes a restart" in result.stderr
    assert outcomes(station, home) == ["revoked", "verified"]


def test_policy_changes_but_a_message_seen_before_stays_a_duplicate(rig, home):
    station = Station(rig, home, config=UNWATCHED)
    seen, unseen = message(home), message(home)
    assert station.judge(seen) == "verified"
    assert station.reload().returncode == 0
    assert station.judge(seen) == "duplicate"
    station.config.write_text(UNWATCHED + "[[freshness]]\npsid = 37\nmax_age_ms = 1")
    assert station.reload().returncode == 0
    assert station.judge(unseen) == "stale"


def test_inputs_come_and_go_and_one_that_cannot_open_refuses_the_reload(rig, road):
    first, second, taken = free_udp_address(), free_udp_address(), free_udp_address()
    config = rig.directory / "config"

    def use(*addresses):
        config.write_text(f"input.udp = {list(addresses)}")

    def send(address):
        run(V2XAUTH, "replay", "--live", road, "--udp", address, "--count", 10, "--rate", 1000)

    def bind(address):
        holder = rig.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
        holder.bind(("127.0.0.1", int(address.split(":")[1])))

    use(first)
    daemon = Daemon(rig, ["--config", config, "--trust", road / "trust", *PATIENT])
    bind(taken)
    use(second, taken)
    assert taken in daemon.reload().stderr
    send(first)
    daemon.settled(10)
    use(second)
    assert daemon.reload().returncode == 0
    bind(first)
    send(second)
    stats = daemon.settled(20)
    assert nonzero(stats) == {"verified": 20}
    assert list(stats["inputs"]) == [f"udp:{second}"]
    use()
    assert "there is no input" in daemon.reload().stderr


def test_keys_and_signers_come_and_go(rig, home):
    now = time.time_ns() // 10**6
    groups = [new_authority(now - 1000, 60_000, 100, 4, 6) for _ in range(2)]
    for number, group in enumerate(groups):
        write_key(home / f"{number}.key", member_of(group, 1))

    def using(number):
        entry = f"file = '{number}.key'\npsids = 32\n"
        return f"sign.socket = '{rig.directory}/sign'\n[[key]]\n{entry}[[signer]]\n{entry}"

    def verdicts():
        return [station.judge(sign_hashchain(group, 32, time.time_ns() // 10**6, b"")) for group in groups]

    def sign():
        return run(V2XAUTH, "sign", "--socket", rig.directory / "sign", "--psid", 32, input="x", check=False)

    station = Station(rig, home, config=using(0))
    assert verdicts() == ["verified", "unknown_signer"]
    assert groups[0].name.hex() in sign().stdout
    station.config.write_text(using(1))
    assert station.reload().returncode == 0
    assert verdicts() == ["unknown_signer", "verified"]
    assert groups[1].name.hex() in sign().stdout
    station.config.write_text("")
    assert station.reload().returncode == 0
    assert "verified" not in verdicts()
    assert sign().returncode != 0


def test_a_hundred_reloads_under_load_lose_nothing(rig, tmp_path):
    road = generate(tmp_path, count=0)
    daemon = UdpDaemon(rig, road, *PATIENT, config="[[freshness]]\npsid = 36\nmax_age_ms = 30000")
    listener = Listener(daemon)
    # A sanitized daemon is many times slower.
    rate, least_reloads = (350, 10) if SANITIZERS else (3500, 100)
    load = ["--udp", daemon.address, "--rate", rate, "--count", rate, "--vehicles", 350, "--json"]
    sent = reloads = 0
    while reloads < least_reloads:
        output = rig.new_file("replay")
        before = daemon.stats()["received"]
        sender = rig.start(V2XAUTH, "replay", "--live", road, *load, output=output)
        wait_until(lambda before=before: daemon.stats()["received"] > before, "the traffic")
        while sender.poll() is None:
            assert daemon.reload().returncode == 0
            reloads += sender.poll() is None
        sent += json.loads(output.read_text())["transmitted"]
    stats = daemon.settled(sent)
    assert (nonzero(stats), stats["kernel_drops"], stats["clients"]["missed"]) == ({"verified": sent}, 0, 0)
    assert len(listener.records(sent)) == sent


def test_reading_and_controlling_have_separate_sockets(rig, road, protocol):
    daemon = UdpDaemon(rig, road)
    control = rig.directory / "socket.control"
    assert (daemon.socket.stat().st_mode & 0o777, control.stat().st_mode & 0o777) == (0o660, 0o600)
    reader = daemon.connect()
    reader.send(protocol.Request(version=1, reload={}).SerializeToString())
    assert "control socket" in protocol.Reply.FromString(reader.recv(65536)).error
    assert "only takes reloads" in refusal(V2XAUTH, "stats", "--socket", control)
    assert daemon.stats()["reloads"]["applied"] == 0
    daemon.process.terminate()
    assert daemon.process.wait(60) == 0
    assert not os.path.lexists(control)
    assert str(control) in refusal(V2XAUTH, "reload", "--socket", daemon.socket)
