"""The daemon with keys: a mix of schemes, key updates, and the signing socket."""

import os
import socket
import time

import pytest

from conftest import PATIENT, free_udp_address, nonzero, refusal
from reference_envelope import Verifier, rekey, sign_hashchain
from reference_keys import member_of, new_authority, read_key, write_key
from rig import ROOT, V2XAUTH, V2XAUTHD, Daemon, Listener, generate, run
from scheme_tools import UPDATE_PSID, as_hex, make_roadside_unit, outcomes, pki, sign


def send(packets, address):
    host, port = address.split(":")
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        for packet in packets:
            sender.sendto(packet, (host, int(port)))


def signed_by_daemon(path, psid, text, *flags):
    output = run(V2XAUTH, "sign", "--socket", path, "--psid", psid, "--lines", *flags, input=text).stdout
    return [bytes.fromhex(line) for line in output.split()]


@pytest.mark.parametrize("way", ["udp", "veth"])
def test_one_daemon_verifies_a_live_mix_with_ratios_by_scheme(way, request, rig):
    road = rig.directory / "road"
    generate(road, scheme="rapid", schema=ROOT / "config/schema.toml", count=0)
    for scheme in ("hashchain", "dkema", "etsi"):
        generate(road, scheme=scheme, count=0)
    if way == "veth":
        request.getfixturevalue("network").add_veth("out", "in")
        receiving, sending = ["--interface", "in"], ["--interface", "out"]
    else:
        receiving = sending = ["--udp", free_udp_address()]
    keys = [f"--key={road}/test-keys/{key}" for key in ("rapid.pub:137", "hashchain.key:36", "dkema.key:32")]
    daemon = Daemon(rig, [*receiving, "--trust", road / "trust", *keys, *PATIENT])
    listener = Listener(daemon)

    forged = {"etsi": 0.1, "ieee": 0.2, "rapid": 0.3, "hashchain": 0.4, "dkema": 0.5}
    senders = []
    for scheme, share in forged.items():
        # With pseudonyms that last for one message, none depends on a forged one for its certificate.
        flags = ["--carrier", "geonetworking"] if scheme == "hashchain" else []
        flags += ["--scheme", scheme, "--forged", share, "--count", 100, "--pseudonym-seconds", 0.001]
        senders.append(rig.start(V2XAUTH, "replay", "--live", road, *sending, *flags))
    assert [sender.wait(120) for sender in senders] == [0] * 5

    stats = daemon.settled(500)
    assert nonzero(stats) == {"verified": 350, "bad_signature": 150}
    ratios = {scheme: counters["verification_ratio"] for scheme, counters in stats["schemes"].items()}
    assert ratios == pytest.approx({scheme: 1 - share for scheme, share in forged.items()})
    proofs = {(record["scheme"], record["proves"]) for record in listener.records(350)}
    assert proofs == {
        (scheme, "group" if scheme in ("hashchain", "dkema") else "identity") for scheme in forged
    }


def test_an_update_reaches_the_signer_and_outlasts_a_restart(rig):
    directory, address, now = rig.directory, free_udp_address(), time.time_ns() // 10**6
    authority = new_authority(now - 1000, 60_000, 100, 4, 6)
    write_key(directory / "member.key", member_of(authority, 1))
    unit = make_roadside_unit(directory, UPDATE_PSID)
    (directory / "c.toml").write_text(
        "trust.directory = 'trust'\nsign.socket = 'sign'\n[[signer]]\nfile = 'member.key'\npsids = 32\n"
        f"[[key]]\nfile = 'member.key'\npsids = 32\nupdate_psid = {UPDATE_PSID}\nupdate_file = 'kept'"
    )
    flags = ["--config", directory / "c.toml", "--udp", address, *PATIENT]
    new, updates = rekey(authority, [2], now, now)

    daemon = Daemon(rig, flags)
    assert signed_by_daemon(directory / "sign", 32, "x")[0][2:10] == authority.name
    send(sign(*unit, "--hex", psid=UPDATE_PSID, input=as_hex(updates)), address)
    assert nonzero(daemon.settled(1)) == {"verified": 1}
    assert signed_by_daemon(directory / "sign", 32, "x")[0][2:10] == new.name
    daemon.process.terminate()
    assert daemon.process.wait(60) == 0
    daemon.await_log("generation")
    assert all(
        secret.hex() not in daemon.log() + (directory / "kept").read_text()
        for secret in (new.secret, authority.secret)
    )

    daemon = Daemon(rig, [*flags, "--key", f"{directory}/member.key:32,36"])
    daemon.await_log(f"at generation {new.generation}")
    send([sign_hashchain(chain, 32, time.time_ns() // 10**6, b"") for chain in (authority, new)], address)
    assert nonzero(daemon.settled(2)) == {"revoked": 1, "verified": 1}


def test_on_demand_a_group_takes_its_updates_and_other_services_are_skipped(rig):
    directory, address, now = rig.directory, free_udp_address(), time.time_ns() // 10**6
    authority = new_authority(now - 1000, 60_000, 100, 4, 6)
    write_key(directory / "member.key", member_of(authority, 1))
    unit = make_roadside_unit(directory, UPDATE_PSID)
    (directory / "c.toml").write_text(
        "trust.directory = 'trust'\nverify.on_demand = true\n"
        f"[[key]]\nfile = 'member.key'\npsids = 32\nupdate_psid = {UPDATE_PSID}"
    )
    daemon = Daemon(rig, ["--config", directory / "c.toml", "--udp", address, *PATIENT])
    updates = as_hex(rekey(authority, [2], now, now)[1])
    send([*sign(*unit, input="x"), *sign(*unit, "--hex", psid=UPDATE_PSID, input=updates)], address)
    assert nonzero(daemon.settled(2)) == {"skipped": 1, "verified": 1}
    assert (directory / "member.updates").read_text() == updates


@pytest.fixture
def signing_config(rig):
    directory = rig.directory
    pki("rapid", "--out", directory / "rapid", "--schema", ROOT / "config/schema.toml")
    pki("dkema", "--out", directory / "dkema")
    make_roadside_unit(directory, 37)

    def write(settings):
        (directory / "c.toml").write_text(
            f"{settings}\n[[signer]]\nfile = 'rapid.key'\npsids = 137\n"
            "[[signer]]\nfile = 'dkema.key'\npsids = [1, 2]\n"
            "[[signer]]\nfile = 'rsu.key'\ncertificate = 'rsu.oer'\npsids = [32, 37]\n"
            "[[service]]\npsid = 32\ncontent = 'off'\n[[service]]\npsid = 37\ncontent = 'off'"
        )
        return ["--config", directory / "c.toml", "--udp", free_udp_address()]

    return write


def test_the_daemon_signs_on_a_socket_of_its_own(rig, signing_config):
    daemon, path = Daemon(rig, signing_config("sign.socket = 'sign'")), rig.directory / "sign"
    assert (path.stat().st_mode & 0o777, daemon.socket.stat().st_mode & 0o777) == (0o600, 0o660)
    verifier = Verifier([(read_key(rig.directory / name), [2, 137]) for name in ("rapid.pub", "dkema.key")])
    for psid in (137, 2):
        packets = signed_by_daemon(path, psid, "north,red,1\n" * 20)
        assert {verifier.judge(packet) for packet in packets} == {("verified", b"north,red,1")}
    packets = signed_by_daemon(path, 32, "a\nb") + signed_by_daemon(path, 37, "c", "--location", "48,11")
    (rig.directory / "any.toml").write_text(
        "service = [{psid = 32, content = 'off'}, {psid = 37, content = 'off'}]"
    )
    assert (
        outcomes(packets, "--trust", rig.directory / "trust", "--config", rig.directory / "any.toml")
        == ["verified"] * 3
    )

    ask = [V2XAUTH, "sign", "--socket", path, "--psid"]
    assert "outside the key's schema" in refusal(*ask, 137, input="north,blue,1")
    assert "no [[signer]] has PSID 36" in refusal(*ask, 36, input="x")
    assert "at most 4096" in refusal(*ask, 1, input="x" * 5000)
    assert "only signs" in refusal(V2XAUTH, "stats", "--socket", path)
    assert "does not sign" in refusal(V2XAUTH, "sign", "--socket", daemon.socket, "--psid", 1, input="x")
    daemon.process.terminate()
    assert (daemon.process.wait(60), path.exists()) == (0, False)


def test_the_signing_socket_can_be_given_to_a_group(rig, signing_config):
    Daemon(rig, signing_config(f"sign.socket = 'sign'\nsign.group = '{os.getgid()}'"))
    status = (rig.directory / "sign").stat()
    assert (status.st_mode & 0o777, status.st_gid) == (0o660, os.getgid())


def test_signing_is_off_without_its_socket(rig, signing_config):
    flags = signing_config("")
    (rig.directory / "rapid.key").unlink()
    Daemon(rig, flags).await_log("sign.socket is not set")


def test_check_config_finds_what_would_stop_signing(rig, signing_config):
    def problem(settings):
        return refusal(V2XAUTHD, *signing_config(f"sign.socket = 'sign'\n{settings}"), "--check-config")

    assert "no group" in problem("sign.group = 'no such group'")
    assert "must differ" in problem("output.socket = 'sign'")
    assert "PSID 137 is set twice" in problem("[[signer]]\nfile = 'dkema.key'\npsids = 137")
    assert "outside the key's schema" in problem("[[signer]]\nfile = 'rapid.key'\npsids = 5")
    assert "has no psids" in problem("[[key]]\nfile = 'dkema.key'")
    authority = new_authority(0, 1000, 1, 1, 2)
    for number in (0, 1):
        write_key(rig.directory / f"{number}.key", member_of(authority, number))
    member = "[[key]]\nfile = '0.key'\npsids = 5\n"
    assert "cannot write in" in problem(member + "update_psid = 6\nupdate_file = 'absent/updates'")
    assert "must be one member" in problem(member + "[[signer]]\nfile = '1.key'\npsids = 5")
    assert "at least one" in problem("[[key]]\nfile = 'dkema.key'\npsids = []")
