"""`v2xauth.listen` beside `v2xauth listen --json`, on a daemon on loopback."""

import socket
import time
from itertools import islice

import pytest
from google.protobuf import descriptor_pb2

from conftest import PATIENT
from daemon_tools import UdpDaemon
from library_tools import import_package, make_car, not_sanitized
from pcap import read_pcap
from rig import ROOT, Listener, pki

pytestmark = not_sanitized
v2xauth = import_package()


def test_every_scheme_gives_the_records_of_the_command(rig, site):
    config = (site / "v2xauth.toml").read_text().replace('file = "', f'file = "{site}/')
    daemon = UdpDaemon(rig, site, "--clock", "message", "--backend", "cpu", *PATIENT, config=config)
    frames = [frame for _, frame in read_pcap(site / "traffic.pcap")]
    command = Listener(daemon, "--signed-bytes")
    with (
        v2xauth.listen(daemon.socket, signed_bytes=True, timeout=60) as everything,
        v2xauth.listen(daemon.socket, psids=[36], send=True, timeout=60) as some,
    ):
        daemon.send(frames)
        expected = command.records(len(frames))
        assert [record.as_dict() for record in islice(everything, len(frames))] == expected
        assert len({record["scheme"] for record in expected}) == 6
        assert any("prefixes" in record for record in expected)
        chosen = [record["frame"] for record in expected if record.get("psid", 36) == 36]
        assert [record.frame for record in islice(some, len(chosen))] == chosen
    assert list(everything) == []


def test_what_is_not_verified_comes_only_if_asked_for(rig, tmp_path):
    car = make_car(tmp_path)
    config = 'opt_in = [{ psid = 32, deliver = ["duplicate"] }]'
    daemon = UdpDaemon(rig, car, "--clock", "message", "--backend", "cpu", *PATIENT, config=config)
    first, second = (bytes.fromhex(pki(car, "message --signer car --psid 32")) for _ in range(2))
    command = Listener(daemon, "--also", "duplicate")
    plain = rig.enter_context(v2xauth.listen(daemon.socket, timeout=60))
    labelled = rig.enter_context(v2xauth.listen(daemon.socket, also=["duplicate"], timeout=60))
    daemon.send([first, first, second])
    assert [record.frame for record in islice(plain, 2)] == [1, 3]
    records = list(islice(labelled, 3))
    assert [record.as_dict() for record in records] == command.records(3)
    assert (records[1].labels, bool(records[1])) == (["duplicate"], False)

    daemon.process.terminate()
    with pytest.raises(v2xauth.Error, match="closed the connection"):
        next(plain)


def test_a_record_that_grew_old_in_the_socket_is_missed(rig, tmp_path, monkeypatch):
    car = make_car(tmp_path)
    daemon = UdpDaemon(rig, car, "--clock", "message", "--backend", "cpu", *PATIENT)
    listener = rig.enter_context(v2xauth.listen(daemon.socket, timeout=0.1))
    daemon.send([bytes.fromhex(pki(car, "message --signer car --psid 32"))])
    daemon.settled(1)
    later = time.time_ns() + 3600 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: later)
    with pytest.raises(TimeoutError):
        next(listener)
    assert listener.missed == 1


def test_a_wrong_socket_or_label_is_named(rig):
    with pytest.raises(v2xauth.Error, match="not listening on .*absent"):
        v2xauth.listen(rig.directory / "absent")
    with pytest.raises(ValueError, match="not a label"):
        v2xauth.listen(rig.directory / "absent", also=["bad_signature"])
    other = rig.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_STREAM))
    other.bind(str(rig.directory / "other"))
    other.listen()
    with pytest.raises(v2xauth.Error, match="cannot connect to .*other"):
        v2xauth.listen(rig.directory / "other")


def test_the_package_knows_the_protocol_as_it_is(protocol):
    """If this fails, tools/python/v2xauth/_protocol.py says how to make the descriptor again."""
    packed = (ROOT / "tools/python/v2xauth/protocol.binpb").read_bytes()
    [file] = descriptor_pb2.FileDescriptorSet.FromString(packed).file
    shipped = {message.name: message for message in file.message_type}
    for name in ("Subscribe", "Record", "NeighborDiscovery", "Prefix"):
        current = getattr(protocol, name).DESCRIPTOR.fields
        assert {(f.name, f.number, f.type) for f in shipped[name].field} == {
            (f.name, f.number, f.type) for f in current
        }
    names = {n: name.removeprefix("OUTCOME_").lower() for name, n in protocol.Outcome.items() if n}
    assert names == v2xauth._protocol.OUTCOMES
