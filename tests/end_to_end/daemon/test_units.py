"""Many units at one daemon: their figures and troubles, repeats and copies, and what forwards get."""

import json
import re
import time
import urllib.request

import pytest

from conftest import free_tcp_address, free_udp_address, nonzero, refusal
from corridor_tools import SRM, Corridor, Receiver
from dot2_packets import BERLIN, DENVER, bsm, cam, certify, j2735, rectangles, sign, signed_crl, with_btp
from pcap import write_pcap
from rig import V2XAUTH, V2XAUTHD, Daemon, Listener, run, wait_until
from wrappings import STARTS, ethernet, ipv4, network_layer, udp, wsmp

NORTH = '[[sender]]\naddress = "127.0.0.2"\nname = "north"\n'


def payloads(records):
    return [bytes.fromhex(record["payload"]) for record in records]


def test_each_address_has_its_figures_and_duplicates_spoil_no_ratio(rig, tmp_path):
    corridor = Corridor(rig, tmp_path, NORTH + "position = [42.5, -83.25]")
    packets = [sign(corridor.car, 32, bsm()) for _ in range(4)]
    corridor.send(2, *packets)
    stats = corridor.send(3, *packets, sign(corridor.bus, 32, bsm()), sign(corridor.unit, 32, bsm()))
    north, other = stats["senders"]["127.0.0.2"], stats["senders"]["127.0.0.3"]
    assert (north["name"], north["position"], north["verification_ratio"]) == ("north", [42.5, -83.25], 1)
    assert (other["received"], other["outcomes"]["duplicate"], other["verification_ratio"]) == (6, 4, 0.5)
    assert other["last_minute"]["received"] == 6 and stats["verification_ratio"] == 5 / 6
    assert set(stats["sources"][f"udp:{corridor.daemon.address}"]) <= set(north)
    corridor.daemon.await_log("(from 127.0.0.3:")


def test_units_in_trouble_are_named_and_recover(rig, tmp_path):
    metrics = free_tcp_address()
    corridor = Corridor(rig, tmp_path, "input.silent_after_ms = 60000\n" + NORTH)
    corridor.daemon.process.kill()
    corridor.daemon.process.wait()
    flags = [
        "--udp",
        corridor.daemon.address,
        "--trust",
        tmp_path / "trust",
        "--config",
        corridor.daemon.config,
    ]
    daemon = Daemon(rig, [*flags, "--metrics", metrics, "--expiry-ms", 60000])
    corridor.send(3, *(bsm() for _ in range(5)))
    corridor.send(
        4,
        *(sign(corridor.unit, 130, j2735(19), age=45) for _ in range(5)),
        *(sign(corridor.car, 32, bsm()) for _ in range(20)),
    )
    corridor.send(5, *(sign(corridor.unit, 32, bsm()) for _ in range(30)))
    # A standing message is old by design, and says nothing of any clock.
    senders = corridor.send(6, *(sign(corridor.unit, 131, j2735(31), age=20) for _ in range(10)))["senders"]
    assert [senders[f"127.0.0.{n}"]["trouble"] for n in range(2, 7)] == [
        None,
        "unsigned",
        "clock",
        "refused",
        None,
    ]
    assert -47 < senders["127.0.0.4"]["clock_skew_seconds"] <= -45
    assert "rsuReceivedMsgSecure" in senders["127.0.0.3"]["advice"]
    with urllib.request.urlopen(f"http://{metrics}/metrics") as page:
        assert 'sender_trouble{sender="127.0.0.4",name="127.0.0.4",trouble="clock"} 1' in page.read().decode()
    rows = run(V2XAUTH, "top", "--socket", daemon.socket).stdout.splitlines()[2:5]
    assert [re.sub(r" .*(%|-) ", " ", row) for row in rows][::2] == [
        "127.0.0.3 UNSIGNED",
        "127.0.0.5 REFUSED",
    ]

    corridor.daemon.config.write_text("input.silent_after_ms = 500\n" + NORTH)
    daemon.reload()
    daemon.await_log("sender 127.0.0.2 (north) has sent nothing")
    corridor.send(2, sign(corridor.car, 32, bsm()))
    daemon.await_log("sender 127.0.0.2 (north) is well again")
    assert [event["event"] for event in corridor.journal("--events", "--sender", "north")][:2] == [
        "silent",
        "recovered",
    ]


def test_a_unit_is_not_blamed_for_its_neighbours_clock_or_for_being_second(rig, tmp_path):
    names = "".join(
        f'[[sender]]\naddress = "127.0.0.{n}"\nname = "Plymouth Road and {n}th"\n' for n in range(2, 42)
    )
    corridor = Corridor(rig, tmp_path, names)
    heard = [sign(corridor.car, 32, bsm()) for _ in range(20)]
    spats = [sign(corridor.unit, 130, j2735(19), age=45 * (n % 2)) for n in range(20)]
    corridor.send(4, *heard, spats[1])
    corridor.send(5, *heard, *(sign(corridor.car, 32, bsm(), age=45) for _ in range(3)))
    corridor.send(6, *spats)
    senders = corridor.send(7, *heard, *(bsm() for _ in range(10)))["senders"]
    assert [senders[f"127.0.0.{n}"]["trouble"] for n in range(4, 8)] == [None, None, None, "unsigned"]
    view = run(V2XAUTH, "top", "--socket", corridor.daemon.socket).stdout
    assert re.search(r"Plymo~d and 5th +\d+ +87% ok", view) and "41th" in "".join(view.splitlines()[:22])


def test_a_sender_has_its_own_clock_format_and_position(rig, tmp_path):
    settings = f'clock_offset_ms = -45000\nformat = "WSMP"\nposition = {list(DENVER)}\n'
    corridor = Corridor(rig, tmp_path, f"site.position = {list(BERLIN)}\n{NORTH}{settings}")
    local = certify(corridor.root, [130], region=rectangles(((40, -106), (39, -104))))
    late, bare = wsmp(sign(local, 130, j2735(19), age=45), 130), sign(corridor.car, 32, bsm(), age=45)
    corridor.send(3, late, bare)
    senders = corridor.send(2, late, bare)["senders"]
    assert [
        {name for name, count in senders[address]["outcomes"].items() if count}
        for address in ("127.0.0.2", "127.0.0.3")
    ] == [{"verified", "unsupported"}, {"outside_region", "stale"}]


def test_unlisted_senders_can_be_refused(rig, tmp_path):
    corridor = Corridor(rig, tmp_path, "input.only_listed_senders = true\n" + NORTH)
    packet = sign(corridor.car, 32, bsm())
    assert nonzero(corridor.send(3, packet)) == {"not_permitted": 1}
    # Nor can a datagram claim to be from the listed one.
    assert nonzero(corridor.send(3, ethernet(ipv4(udp(packet), "127.0.0.2")))) == {"not_permitted": 2}
    assert corridor.send(2, packet)["outcomes"]["verified"] == 1


def test_made_up_addresses_are_bounded_and_push_out_no_real_unit(rig, tmp_path):
    corridor = Corridor(rig, tmp_path)
    corridor.send(2, sign(corridor.car, 32, bsm()))
    for unit in range(256, 1756):
        corridor.send(unit, b"noise", wait=unit % 100 == 0)
    corridor.send(256, b"noise")
    stats = corridor.send(3, sign(corridor.car, 32, bsm()))
    assert len(stats["senders"]) == 1025 and sum(one["received"] for one in stats["senders"].values()) == 1503
    assert [stats["senders"][f"127.0.0.{n}"]["outcomes"]["verified"] for n in (2, 3)] == [1, 1]
    assert sum(row["count"] for row in corridor.journal()) == 1503


def test_verify_blames_the_one_unit_whose_clock_is_wrong(rig, tmp_path):
    corridor = Corridor(rig, tmp_path)
    frames = [
        (
            int(time.time() * 1e6),
            ethernet(ipv4(udp(sign(corridor.car, 32, bsm(), age=45 * (n % 4 == 0))), f"192.0.2.{n % 4}")),
        )
        for n in range(20)
    ]
    flags = [
        write_pcap(tmp_path / "capture", frames),
        "--trust",
        tmp_path / "trust",
        "--report",
        tmp_path / "page",
    ]
    summary = json.loads(run(V2XAUTH, "verify", *flags, "--summary", check=False).stdout)
    [advice] = summary["advice"]
    assert re.match(r"Sender 192.0.2.0 has a clock that is 45\.. s behind.*clock_offset_ms of -4[45]", advice)
    assert [one["trouble"] for one in summary["senders"].values()] == ["clock", None, None, None]
    assert re.search(
        r"<h2>Units</h2>.*?192.0.2.0.*<h2>Services</h2>.*bsm \(32\)",
        (tmp_path / "page").read_text(),
        re.DOTALL,
    )


@pytest.mark.parametrize("opt_in", ["", '[[opt_in]]\npsid = "tim"\ndeliver = "duplicate"'])
def test_each_client_gets_a_standing_message_once_while_it_is_good(rig, tmp_path, opt_in):
    corridor = Corridor(rig, tmp_path, opt_in, stepped=True)
    doomed = certify(corridor.root, [131])
    contents = [j2735(31) for _ in range(3)]
    lasting, brief, revoked = (
        sign(signer, 131, content, life=life)
        for signer, content, life in zip(
            (corridor.unit, corridor.unit, doomed), contents, (3600, 100, 3600), strict=True
        )
    )
    early = Listener(corridor.daemon, "--psid", "tim,bsm")
    corridor.send(2, *[lasting, brief, revoked] * 3, signed_crl(corridor.root, doomed))
    corridor.daemon.step_clock(200)

    late, picky = (
        Listener(corridor.daemon, "--psid", "TIM,bsm", *flags) for flags in ([], ["--sender", "127.0.0.3"])
    )
    last = bsm()
    corridor.send(2, lasting[:-1] + bytes([lasting[-1] ^ 1]), brief, revoked)
    assert late.output.read_text() == ""
    corridor.send(2, lasting, lasting)
    corridor.send(3, lasting, lasting, sign(corridor.car, 32, last, age=-200))
    assert payloads(early.records(4)) == [*contents, last]
    for listener, unit in (late, "2"), (picky, "3"):
        records = listener.records(2)
        assert payloads(records) == [contents[0], last] and records[0]["sender"].startswith(
            f"127.0.0.{unit}:"
        )
        assert [records[0][field] for field in ("outcome", "repeat", "proves")] == [
            "verified",
            True,
            "identity",
        ]


def test_forwards_get_repeats_at_a_bounded_rate_for_each_sender(rig, tmp_path):
    receiver = Receiver(rig)
    corridor = Corridor(rig, tmp_path, receiver.entry("keep_sender_address = true"))
    tim = sign(corridor.unit, 131, j2735(31), life=3600)
    start = time.monotonic()
    for unit in 2, 3:
        corridor.send(unit, *[tim] * 20)
    time.sleep(0.5)
    corridor.send(2, tim, tim)
    receiver.take()
    assert receiver.sources.count("127.0.0.2") >= 2 and "127.0.0.3" in receiver.sources
    assert len(receiver.sources) <= 2 * (1 + 2 * (time.monotonic() - start))


def test_a_junction_gets_the_bus_requests_that_its_own_unit_has_heard(rig, tmp_path):
    controller, everything = Receiver(rig), Receiver(rig)
    chosen = controller.entry('senders = "north"\ntypes = ["SRM"]\nssp = "40/c0"\ncopies = true')
    corridor = Corridor(rig, tmp_path, NORTH + chosen + everything.entry())
    listener = Listener(corridor.daemon, "--sender", "north", "--type", "srm", "--ssp", "40/c0", "--copies")
    plain = Listener(corridor.daemon, "--psid", "srm")
    first, second, old, last = (j2735(29) for _ in range(4))
    heard_by_both, heard_here, replayed = (
        sign(corridor.bus, SRM, content) for content in (first, second, old)
    )
    corridor.send(3, replayed)
    time.sleep(2.1)

    corridor.send(3, heard_by_both, wait=False)
    corridor.send(
        2,
        heard_by_both[:-1] + bytes([heard_by_both[-1] ^ 1]),
        heard_by_both,
        heard_by_both,
        heard_here,
        heard_here,
        replayed,
    )
    corridor.send(
        2, sign(corridor.car, SRM, j2735(29)), sign(corridor.bus, 32, bsm()), sign(corridor.bus, SRM, last)
    )
    assert controller.take() == payloads(listener.records(3)) == [first, second, last]
    assert [record.get("repeat") for record in listener.records(3)] == [True, None, None]
    assert len(everything.take()) == 6 and len(plain.records(5)) == 5


def test_btp_and_frame_forms_carry_no_unchecked_byte(rig, tmp_path):
    ros, socktap = Receiver(rig), Receiver(rig)
    corridor = Corridor(rig, tmp_path, ros.entry('form = "btp"') + socktap.entry('form = "Frame"'))
    listener = Listener(corridor.daemon)
    content, station = cam(), bytes.fromhex("020102030405")
    headers = with_btp(2001, content, BERLIN)
    european, american = (
        sign(corridor.car, 36, headers[:10] + station + headers[16:]),
        sign(corridor.car, 32, bsm()),
    )
    corridor.send(
        2,
        *(
            STARTS["TZSP"](network_layer(packet, packet is european)) + b"junk"
            for packet in (european, american)
        ),
    )

    assert ros.take() == [b"\x07\xd1\x00\x00" + content]
    frames = socktap.take()
    assert frames == [
        b"\xff" * 6 + station + bytes.fromhex("8947 12000501") + european,
        b"\xff" * 6 + b"\x02" + bytes(5) + b"\x88\xdc" + wsmp(american),
    ]
    layers = run(
        "tshark",
        "-r",
        write_pcap(tmp_path / "frames", [(0, f) for f in frames]),
        "-Tfields",
        "-eframe.protocols",
    ).stdout
    assert "btpb:its" in layers and "wsmp" in layers
    fields = ["link_address", "link_address_signed", "latitude", "longitude", "position_signed", "signal_dbm"]
    assert [[record.get(field) for field in fields] for record in listener.records(2)] == [
        ["02:01:02:03:04:05", True, *BERLIN, True, -61],
        ["02:aa:bb:cc:dd:ee", False, None, None, None, -61],
    ]


def test_a_forward_to_a_closed_port_has_failed(rig, tmp_path):
    receiver = Receiver(rig)
    closed = [free_udp_address(), free_udp_address().replace("127.0.0.1", "127.0.0.2")]
    entries = "".join(f'[[forward]]\naddress = "{address}"\n' for address in closed)
    corridor = Corridor(rig, tmp_path, entries + receiver.entry())
    forwards = corridor.send(2, *(sign(corridor.car, 32, bsm()) for _ in range(7)))["forwards"]
    assert forwards[receiver.address] == {"sent": 7, "failed": 0}
    for address in closed:
        assert forwards[address] == {"sent": 0, "failed": 7}
        corridor.daemon.await_log(f"{address}: nothing listens there")


def test_refusals_come_without_payloads_and_within_a_bound(rig, tmp_path):
    corridor = Corridor(rig, tmp_path)
    refused, plain = Listener(corridor.daemon, "--refused", "--signed-bytes"), Listener(corridor.daemon)
    packet = sign(corridor.car, 36, with_btp(2001, cam(), BERLIN))
    start = time.monotonic()
    for _ in range(4):
        corridor.send(2, *[b"noise"] * 140)
    corridor.send(2, packet[:-1] + bytes([packet[-1] ^ 1]), packet, packet)
    wait_until(lambda: "bad_signature" in refused.output.read_text(), "the forgery")
    *noise, forgery = refused.records(1)
    assert 100 <= len(noise) <= 100 * (2 + time.monotonic() - start - 1)
    assert not {"payload", "signed_bytes", "proves"} & set(forgery) and forgery["position_signed"] is False
    assert [record["outcome"] for record in plain.records(1)] == ["verified"]


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ('[[sender]]\naddress = "192.0.2.1:9000"', "without a port"),
        (NORTH + NORTH.replace("0.2", "0.3"), "the name of another sender"),
        (NORTH + NORTH.replace("north", "south"), "127.0.0.2 is set twice"),
        ("input.only_listed_senders = true", "there is no [[sender]]"),
        (
            '[[forward]]\naddress = "127.0.0.1:9"\nsenders = ["nroth"]',
            'line 3: forward.senders: "nroth" is no IP address',
        ),
        ('[[forward]]\naddress = "127.0.0.1:9"\nsenders = []', "must list at least one"),
        ('[[forward]]\naddress = "127.0.0.1:9"\nssp = "0102/ff"', "of the same length"),
        ('[[forward]]\naddress = "127.0.0.1:9"\ntypes = "spot"', "not one of the message types"),
        ('[[freshness]]\npsid = "spot"', "is not a PSID"),
    ],
)
def test_a_mistake_about_units_is_named(tmp_path, settings, complaint):
    (tmp_path / "config").write_text(settings)
    assert complaint in refusal(V2XAUTHD, "--config", tmp_path / "config", "--check-config")


def test_a_p_encoded_psid_gets_a_warning(tmp_path):
    (tmp_path / "config").write_text('verify.urgent_psids = [0x8002, "0xE0000016", 0x20, "map", 16480]')
    warnings = run(V2XAUTHD, "--config", tmp_path / "config", "--check-config").stderr
    assert re.findall(r"p-encoded.* or (\w+)", warnings) == ["spat", "srm"]
