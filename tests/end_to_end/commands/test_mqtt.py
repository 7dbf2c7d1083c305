"""The bridge, against Mosquitto's own broker and clients."""

import getpass
import json
import signal
from collections import Counter
from pathlib import Path

import pytest

from conftest import PATIENT, free_tcp_address, nonzero, refusal, server_program
from daemon_tools import UdpDaemon, packets_of
from rig import V2XAUTH, Listener, run, wait_until


class Broker:
    def __init__(self, rig, settings="allow_anonymous true", client_flags=()):
        self.rig, self.address = rig, free_tcp_address()
        host, port = self.address.split(":")
        self.client_flags = ["-h", host, "-p", port, *client_flags]
        self.config = rig.new_file("mosquitto.conf")
        self.config.write_text(
            f"user {getpass.getuser()}\nlog_type all\nlistener {port} {host}\n{settings}\n"
        )
        self.start()

    def start(self):
        self.output = self.rig.new_file("broker")
        self.process = self.rig.start(server_program("mosquitto"), "-c", self.config, output=self.output)
        wait_until(lambda: " running" in self.log(), "the broker")

    def log(self):
        return Path(f"{self.output}.log").read_text()

    def await_subscriber(self):
        wait_until(lambda: "Sending SUBACK to subscriber" in self.log(), "the subscriber")

    def subscribe(self, topic="v2xauth/#"):
        """Returns a function that waits for that many messages, and gives their topics and payloads."""
        output = self.rig.new_file("subscriber")
        flags = ["-i", "subscriber", "-t", topic, "-F", "%t %x"]
        self.rig.start("mosquitto_sub", *self.client_flags, *flags, output=output)
        self.await_subscriber()

        def messages(count):
            wait_until(lambda: output.read_text().count("\n") >= count, f"{count} messages")
            return [
                (line.split()[0], bytes.fromhex(line.split()[1])) for line in output.read_text().splitlines()
            ]

        return messages


class Bridge:
    def __init__(self, daemon, broker, *flags):
        self.output = daemon.rig.new_file("bridge")
        command = [V2XAUTH, "mqtt", "--socket", daemon.socket, "--broker", broker.address, *flags]
        self.process = daemon.rig.start(*command, output=self.output)

    def log(self):
        return Path(f"{self.output}.log").read_text()

    def await_log(self, words, times=1):
        wait_until(lambda: self.log().count(words) >= times, f"the bridge to say {words}")

    def ready(self):
        self.await_log("connected to the broker")
        self.await_log("publishing the messages")
        return self

    def counts(self):
        self.process.terminate()
        assert self.process.wait(60) == 0
        return json.loads(self.output.read_text())


def send(daemon, road, count, *flags):
    return daemon.replay("--live", road, "--count", count, "--vehicles", count, *flags)["verified"]


def test_two_daemons_reach_one_subscriber_and_outlast_a_broker_restart(rig, road):
    broker = Broker(rig)
    messages = broker.subscribe()
    north, south = (UdpDaemon(rig, road, *PATIENT, name=name) for name in ("north", "south"))
    bridges = [Bridge(d, broker, "--site", d.socket.name, "--qos", 1).ready() for d in (north, south)]
    listener = Listener(north)

    def traffic():
        return send(north, road, 50, "--forged", 0.2) + send(south, road, 30, "--scheme", "ieee")

    first = messages(traffic())
    assert Counter(topic for topic, _ in first) == {"v2xauth/north/cam": 40, "v2xauth/south/bsm": 30}
    assert [json.loads(payload) for topic, payload in first if "north" in topic] == listener.records(40)

    wait_until(lambda: broker.log().count("Sending PUBACK") == 70, "the confirmations")
    broker.process.terminate()
    broker.process.wait(60)
    for bridge in bridges:
        bridge.await_log("lost the broker")
    assert send(north, road, 7) == 7
    bridges[0].await_log('"disconnected":7')
    broker.start()
    broker.await_subscriber()
    for bridge in bridges:
        bridge.await_log("connected to the broker", 2)
    assert len(messages(70 + traffic())) == 140
    assert [(c["published"], c["lost"]) for c in map(Bridge.counts, bridges)] == [(80, 7), (60, 0)]


def test_protobuf_with_a_filter_across_a_restart_of_the_daemon(rig, road, protocol):
    broker = Broker(rig)
    messages = broker.subscribe("fleet/#")
    daemon = UdpDaemon(rig, road, *PATIENT)
    flags = ["--format", "protobuf", "--psid", 32, "--prefix", "fleet/a", "--site", "b", "--signed-bytes"]
    bridge = Bridge(daemon, broker, *flags).ready()
    daemon.process.kill()
    daemon.process.wait(60)
    daemon = UdpDaemon(rig, road, *PATIENT)
    bridge.await_log("publishing the messages", 2)
    listener = Listener(daemon, "--psid", 32, "--signed-bytes")
    send(daemon, road, 5)
    send(daemon, road, 3, "--scheme", "ieee")
    assert [
        (topic, protocol.Reply.FromString(data).record.signed_bytes.hex()) for topic, data in messages(3)
    ] == [("fleet/a/b/bsm", record["signed_bytes"]) for record in listener.records(3)]


def test_a_broker_that_takes_nothing_costs_only_the_queue(rig, road):
    broker = Broker(rig)
    daemon = UdpDaemon(rig, road, *PATIENT)
    bridge = Bridge(daemon, broker, "--qos", 1, "--queue", 10).ready()
    broker.process.send_signal(signal.SIGSTOP)
    send(daemon, road, 50)
    bridge.await_log('"queue_full":40')
    counts = bridge.counts()
    assert (counts["published"], counts["lost"], counts["lost_by_reason"]["unconfirmed"]) == (0, 50, 10)


@pytest.mark.parametrize("qos", [0, 1, 2])
def test_a_burst_arrives_whole(rig, road, qos):
    broker = Broker(rig)
    messages = broker.subscribe()
    daemon = UdpDaemon(rig, road, *PATIENT)
    bridge = Bridge(daemon, broker, "--qos", qos).ready()
    bridge.process.send_signal(signal.SIGSTOP)
    assert send(daemon, road, 100) == 100
    bridge.process.send_signal(signal.SIGCONT)
    assert len(messages(100)) == bridge.counts()["published"] == 100


def test_a_broker_that_is_down_is_seen_to_refuse_under_tls_too(rig, road):
    broker = Broker(rig)
    broker.process.kill()
    broker.process.wait(60)
    bridge = Bridge(UdpDaemon(rig, road), broker, "--ca", certificate(rig.directory, "ca", "127.0.0.1")[0])
    bridge.await_log("cannot connect")
    assert "refused" in bridge.log()


def test_every_address_of_a_name_is_tried(rig, road):
    if run("unshare", "--mount", "true", check=False).returncode != 0:
        pytest.skip("this user may not make a mount namespace")
    broker, daemon = Broker(rig), UdpDaemon(rig, road)
    hosts = rig.directory / "hosts"
    hosts.write_text("::1 broker.test\n127.0.0.1 broker.test\n")
    rig.prefix = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc/hosts && exec "$@"', str(hosts)]
    broker.address = broker.address.replace("127.0.0.1", "broker.test")
    Bridge(daemon, broker).ready()


def test_raw_frames_from_a_topic_are_verified_and_a_retained_one_is_not(rig, road):
    broker = Broker(rig)
    daemon = UdpDaemon(rig, road, "--clock", "message", *PATIENT)
    packets = packets_of(road)

    def publish(packet, *flags):
        (rig.directory / "frame").write_bytes(packet)
        run(
            "mosquitto_pub",
            *broker.client_flags,
            "-q",
            1,
            "-t",
            "its/7/packet",
            "-f",
            rig.directory / "frame",
            *flags,
        )

    publish(b"old", "--retain")
    messages = broker.subscribe("status")
    flags = ["--take", "its/+/packet", "--feed", daemon.address, "--status-topic", "status"]
    bridge = Bridge(daemon, broker, *flags).ready()
    bridge.await_log("taking frames from")
    for packet in (bytes(70_000), packets[0], packets[0]):
        publish(packet)
    assert nonzero(daemon.settled(2)) == {"verified": 1, "duplicate": 1}
    assert "published" in json.loads(messages(1)[0][1])
    counts = bridge.counts()
    assert (counts["fed"], counts["not_fed"], counts["published"]) == (2, 1, 1)


def certificate(directory, name, address):
    subject = ["-subj", f"/CN={name}", "-addext", f"subjectAltName=IP:{address}"]
    files = ["-keyout", directory / f"{name}.key", "-out", directory / f"{name}.pem"]
    run(
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
        "-nodes",
        *subject,
        *files,
    )
    return directory / f"{name}.pem", directory / f"{name}.key"


def test_tls_and_credentials_are_used_and_checked(rig, road):
    home = rig.directory
    server, client, other = (certificate(home, name, "127.0.0.1") for name in ("server", "client", "other"))
    run(server_program("mosquitto_passwd"), "-b", "-c", home / "users", "rsu", "p\u00e4ss word")
    settings = f"cafile {client[0]}\ncertfile {server[0]}\nkeyfile {server[1]}\nrequire_certificate true\n"
    login = [
        "--cafile",
        server[0],
        "--cert",
        client[0],
        "--key",
        client[1],
        "-u",
        "rsu",
        "-P",
        "p\u00e4ss word",
    ]
    broker = Broker(rig, settings + f"password_file {home}/users", login)
    messages = broker.subscribe()
    daemon = UdpDaemon(rig, road, *PATIENT)

    def bridge(authority, password):
        path = rig.new_file("password")
        path.touch(0o600)
        path.write_text(password)
        identity = ["--certificate", client[0], "--key", client[1], "--user", "rsu", "--password-file", path]
        return Bridge(daemon, broker, "--ca", authority, *identity)

    wrong_password = bridge(server[0], "guess")
    assert wrong_password.process.wait(60) == 2
    assert "refused the login" in wrong_password.log() and "guess" not in wrong_password.log()
    wrong_authority = bridge(other[0], "p\u00e4ss word")
    wrong_authority.await_log("certificate verify failed")
    wrong_authority.counts()
    bridge(server[0], "\ufeffp\u00e4ss word\r\n").ready()
    assert len(messages(send(daemon, road, 5))) == 5


def test_a_certificate_for_another_host_is_refused(rig, road):
    pem, key = certificate(rig.directory, "server", "127.0.0.2")
    broker = Broker(rig, f"certfile {pem}\nkeyfile {key}\nallow_anonymous true")
    bridge = Bridge(UdpDaemon(rig, road), broker, "--ca", pem)
    bridge.await_log("host name verification failed")
    assert "connected to" not in bridge.log()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--site", "a/b"], "one level"),
        (["--site", "+"], "without + or #"),
        (["--prefix", "a/#"], "without + or #"),
        (["--broker", "http://127.0.0.1"], "is not HOST"),
        (["--broker", "127.0.0.1:99999"], "is not HOST"),
        (["--broker", "mqtts://rsu:secret@127.0.0.1"], "--broker takes no login"),
        (["--ca", __file__], "no certificate in PEM"),
        (["--take", "a#", "--feed", "127.0.0.1:9"], "not a topic filter"),
        (["--take", "a"], "--feed"),
    ],
)
def test_bad_flags_are_named(flags, words, rig):
    broker = [] if "--broker" in flags else ["--broker", free_tcp_address()]
    assert words in refusal(V2XAUTH, "mqtt", "--socket", rig.directory / "socket", *broker, *flags)
