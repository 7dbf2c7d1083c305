"""SEND on live links, and what changes the kernel's state, in a network namespace of the test's own."""

import json
import signal
import time

import pytest

import reference_send as send
import reference_x509 as pki
from conftest import PATIENT, free_udp_address, nonzero, verify
from pcap import read_pcap, write_pcap
from reference_send import NA, NS, RA, new_host
from rig import V2XAUTH, V2XAUTHD, Daemon, Listener, forged_frames, generate, wait_until

TAG = bytes.fromhex("81000007")


def now():
    return time.time_ns() // 1000


def transmit(rig, interface, frames):
    capture = rig.new_file("frames.pcap")
    write_pcap(capture, [(0, frame) for frame in frames])
    rig.run("tcpreplay", "--timer=nano", "--pps=2000", f"--intf1={interface}", capture)


def daemon_with(rig, settings, *flags):
    config = rig.new_file("v2xauth.toml")
    config.write_text(settings)
    return Daemon(rig, ["--config", config, *flags, *PATIENT])


def test_send_and_v2x_are_verified_from_one_interface(network, road, tmp_path):
    link = generate(tmp_path, scheme="send", vehicles=8, count=400, forged=0.05)
    for name in ("root.oer", "authority.oer"):
        (link / "trust" / name).write_bytes((road / "trust" / name).read_bytes())
    network.add_veth("air", "radio")
    daemon = Daemon(
        network, ["--interface", "radio", "--trust", link / "trust", "--clock", "message", *PATIENT]
    )
    everything, only_send, only_cams = (
        Listener(daemon),
        Listener(daemon, "--send"),
        Listener(daemon, "--psid", 36),
    )
    pairs = zip(read_pcap(link / "traffic.pcap"), read_pcap(road / "traffic.pcap"), strict=True)
    transmit(network, "air", [frame for pair in pairs for _, frame in pair])

    schemes = daemon.settled(800)["schemes"]
    for scheme in ("send", "etsi"):
        assert (schemes[scheme]["outcomes"]["verified"], schemes[scheme]["outcomes"]["bad_signature"]) == (
            380,
            20,
        )
    assert len(everything.records(760)) == 760
    assert {record["scheme"] for record in only_cams.records(380)} == {"etsi"}

    def content(record):
        return {
            k: v
            for k, v in record.items()
            if k not in ("frame", "reception_time", "deadline", "origin", "clock")
        }

    from_file = verify(link / "traffic.pcap", "--trust", link / "trust", "--clock", "message")[1]
    genuine = [content(record) for record in from_file if record["frame"] not in forged_frames(link)]
    assert [content(record) for record in only_send.records(380)] == genuine


def test_the_capture_takes_neighbor_discovery_in_any_wrapping_and_no_other_ipv6(network):
    network.add_veth("air", "radio")
    network.add_veth("other-air", "other")
    daemon = daemon_with(
        network, '[[source]]\nname = "other"\nsend = false\n', "--interface", "radio", "--interface", "other"
    )
    host = new_host()
    headers = [[], *([send.padding_header(kind)] for kind in (send.HOP_BY_HOP, send.DESTINATION_OPTIONS))]
    signed = [host.sign(host.draft(NS, now())).frame(*each) for each in headers * 3]
    signed = [frame[:12] + TAG * (i // 3) + frame[12:] for i, frame in enumerate(signed)]
    plain = [host.draft(NA, now()).frame(), send.path_solicitation().frame()]
    ping = send.Message(host.address, send.ALL_NODES, bytes([128, 0, 0, 0, 0, 0, 0, 0]))
    other = [ping.frame(), ping.frame(send.padding_header(send.HOP_BY_HOP), hop_limit=1)]
    transmit(network, "other-air", signed)
    transmit(network, "air", other + plain + signed)

    stats = daemon.settled(11)
    assert (nonzero(stats), stats["verification_ratio"]) == ({"verified": 9, "unsigned": 2}, 1)
    assert stats["sources"]["other"]["received"] == 0
    assert "unsigned on" not in daemon.log()


def test_fresh_send_traffic_goes_over_udp_without_privileges(rig, tmp_path):
    link, address = generate(tmp_path, scheme="send", vehicles=2, count=1), free_udp_address()
    daemon = Daemon(rig, ["--udp", address, "--trust", link / "trust", *PATIENT])
    flags = ["--scheme", "send", "--vehicles", 4, "--count", 100, "--forged", 0.1, "--rate", 1000]
    rig.run(V2XAUTH, "replay", "--live", link, "--udp", address, *flags)
    assert nonzero(daemon.settled(100)) == {"verified": 90, "bad_signature": 10}


def fixed_neighbours(rig):
    entries = json.loads(rig.run("ip", "-6", "-j", "neighbour", "show", "nud", "permanent").stdout)
    return {entry["dst"]: entry["lladdr"] for entry in entries}


def mac_of(host):
    return send.link_address(host.address).hex(":")


def moved(host, mac):
    draft = (
        host.draft(NA, now())
        .without(send.TARGET_LINK)
        .plus(send.option(send.TARGET_LINK, bytes.fromhex(mac)))
    )
    return host.sign(draft).frame()


def fix_by_hand(rig, host):
    rig.run("ip", "-6", "neighbour", "replace", host.address, "lladdr", "02:00:00:00:00:01", "dev", "radio")


def test_only_proven_bindings_are_installed_and_only_our_own_are_removed(network):
    network.add_veth("air", "radio")
    owner, mover, pinned, taken_over, forged, plain, tagged, router, grouped, last = (
        new_host() for _ in range(10)
    )
    fix_by_hand(network, pinned)
    daemon = daemon_with(network, "[send]\ninstall_neighbours = true\n", "--interface", "radio")
    on_vlan = tagged.frame(NS, now())
    refused = [forged.forged_frame(NS, now()), plain.draft(NS, now()).frame(), router.frame(RA, now())]
    not_for_the_table = [on_vlan[:12] + TAG + on_vlan[12:], moved(grouped, "333300000001")]
    good = [host.frame(NS, now()) for host in (owner, mover, pinned, taken_over)]
    transmit(network, "air", [*refused, *not_for_the_table, *good])
    installed = {host.address: mac_of(host) for host in (owner, mover, taken_over)}
    by_hand = {pinned.address: "02:00:00:00:00:01"}
    wait_until(lambda: fixed_neighbours(network) == installed | by_hand, "the bindings")

    # The kernel hears this too, and would obey it.
    spoof = (
        owner.draft(NA, now())
        .without(send.TARGET_LINK, send.CGA)
        .plus(send.option(send.TARGET_LINK, b"\2evil!"))
    )
    fix_by_hand(network, taken_over)
    by_hand[taken_over.address] = "02:00:00:00:00:01"
    transmit(
        network,
        "air",
        [spoof.frame(), taken_over.frame(NS, now()), moved(mover, "020000000002"), last.frame(NS, now())],
    )
    installed |= {mover.address: "02:00:00:00:00:02", last.address: mac_of(last)}
    wait_until(lambda: fixed_neighbours(network) == installed | by_hand, "the changes")

    daemon.process.send_signal(signal.SIGTERM)
    assert daemon.process.wait() == 0
    assert fixed_neighbours(network) == by_hand


def test_a_certificate_proves_no_binding(network, tmp_path):
    network.add_veth("air", "radio")
    router, host = send.Host(send.EcKey(), "fe80::1", None, 0), new_host()
    contents = {"ranges": ["2001:db8::/32"], "validity": (now() - 10**10, now() + 10**10)}
    root = pki.authority(None, **contents)
    (tmp_path / "trust").mkdir()
    (tmp_path / "trust/root").write_bytes(root.der)
    (tmp_path / "trust/router").write_bytes(pki.router_certificate(root, router.key.public, **contents).der)
    flags = ["--interface", "radio", "--trust", tmp_path / "trust"]
    daemon = daemon_with(network, "[send]\ninstall_neighbours = true\n", *flags)
    transmit(network, "air", [router.frame(RA, now()), host.frame(NS, now())])
    wait_until(lambda: host.address in fixed_neighbours(network), "the binding")
    assert (daemon.stats()["outcomes"]["verified"], len(fixed_neighbours(network))) == (2, 1)


def test_a_binding_lapses_and_one_that_a_crash_has_left_goes_at_the_next_start(network):
    network.add_veth("air", "radio")
    host, settings = new_host(), "[send]\ninstall_neighbours = true\n"
    daemon = daemon_with(network, settings, "--interface", "radio")
    transmit(network, "air", [host.frame(NA, now())])
    wait_until(lambda: fixed_neighbours(network), "the binding")
    daemon.process.kill()
    daemon.process.wait()
    assert fixed_neighbours(network) == {host.address: mac_of(host)}

    daemon = daemon_with(network, settings + "neighbour_lifetime_ms = 1500\n", "--interface", "radio")
    assert fixed_neighbours(network) == {}
    transmit(network, "air", [host.frame(NA, now())])
    wait_until(lambda: fixed_neighbours(network), "the new binding")
    wait_until(lambda: not fixed_neighbours(network), "it to lapse")
    assert daemon.process.poll() is None


def addresses_on(rig, interface):
    (link,) = json.loads(rig.run("ip", "-j", "address", "show", "dev", interface).stdout)
    return [each["local"] for each in link["addr_info"]]


def address_flags(host):
    return [
        "--address",
        host.address,
        "--parameters",
        host.parameters.hex(),
        "--interface",
        "radio",
        "--json",
    ]


@pytest.mark.parametrize("taken", [0, 2, 3])
def test_assign_gets_past_collisions_until_the_count_runs_out(network, taken):
    network.add_veth("air", "radio")
    for setting in ("conf/radio/router_solicitation_delay=0", "neigh/radio/retrans_time_ms=400"):
        network.run("sh", "-c", "echo {1} > /proc/sys/net/ipv6/{0}".format(*setting.split("=")))
    host = new_host(prefix="2001:db8::", sec=1)
    counted = [host.parameters[:24] + bytes([count]) + host.parameters[25:] for count in range(3)]
    candidates = [send.cga_address(parameters, 1) for parameters in counted]
    for address in candidates[:taken]:
        network.run("ip", "address", "add", f"{address}/64", "dev", "air", "nodad")

    result = network.run(V2XAUTH, "cga", "assign", *address_flags(host), check=False)
    assert addresses_on(network, "radio") == candidates[taken : taken + 1]
    assert (result.returncode, result.stderr.count("is taken")) == (1 if taken == 3 else 0, taken)
    if taken < 3:
        assigned = json.loads(result.stdout)
        assert (assigned["address"], assigned["parameters"]) == (candidates[taken], counted[taken].hex())
    if taken == 0:
        assert network.run(V2XAUTH, "cga", "assign", *address_flags(host)).stdout == result.stdout


def test_what_changes_the_kernel_says_why_it_cannot(network):
    host = new_host()
    assign = [V2XAUTH, "cga", "assign", *address_flags(host)]

    def complaint(*command):
        result = network.run(*command, check=False)
        assert result.returncode == 2
        return result.stderr

    assert "there is no interface radio" in complaint(*assign)
    network.add_veth("air", "radio")
    unprivileged = ["setpriv", "--bounding-set=-net_admin", "--inh-caps=-net_admin"]
    assert "CAP_NET_ADMIN" in complaint(*unprivileged, *assign)
    config = network.new_file("v2xauth.toml")
    config.write_text("[send]\ninstall_neighbours = true\n")
    daemon = [V2XAUTHD, "--config", config, "--interface", "radio", "--socket", network.directory / "socket"]
    assert "CAP_NET_ADMIN" in complaint(*unprivileged, *daemon)
    network.run("ip", "link", "set", "air", "down")
    assert "no carrier" in complaint(*assign)
    assert addresses_on(network, "radio") == []
