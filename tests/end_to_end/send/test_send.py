"""Secure Neighbor Discovery between hosts, from files: framing, validity and addresses."""

import json
import os
from dataclasses import replace
from ipaddress import IPv6Address

import pytest

import reference_send as send
from conftest import nonzero
from pcap import write_pcap
from reference_send import NA, NS, RA, REDIRECT, RS, EcKey, RsaKey, new_host, option
from rig import V2XAUTH, run
from send_cases import (
    HOP_BY_HOP,
    MESSAGE_NAMES,
    MTU_OPTION,
    NOW,
    RSA_KEY,
    VERIFIED,
    at,
    because,
    fields,
    flipped,
    judge,
    solicitation,
    with_public,
    with_vlans,
)

DESTINATION_OPTIONS = send.padding_header(send.DESTINATION_OPTIONS)
AUTHENTICATION = send.AUTHENTICATION, bytes([4, 0, 0]) + b"\1" * 20
BAD_ADDRESS = fields("bad_address", cga="invalid", signature="valid")


def signed(kind=NS, edit=lambda draft: draft, host=None, **contents):
    """From an address of its own. The edit comes before the signature, so it is the only fault."""
    host = host or new_host(RSA_KEY)
    return host.sign(edit(host.draft(kind, NOW, **contents)))


def routing_header(segments_left):
    return send.ROUTING, bytes([2, 2, segments_left, 0, 0, 0, 0]) + send.packed(send.NEIGHBOR)


def test_records_describe_the_message(tmp_path):
    def case(kind, target, is_dad=False, **contents):
        host = new_host(RSA_KEY)
        draft = host.draft(kind, at(0.25), source="::" if is_dad else None, **contents)
        return (
            MESSAGE_NAMES[kind],
            host.sign(draft).frame(),
            {
                **VERIFIED,
                "scheme": "send",
                "message": MESSAGE_NAMES[kind],
                "address": host.address,
                "signer": host.address,
                "target": host.address if target == "own" else target,
                "link_layer_address": None if is_dad else send.link_address(host.address).hex(":"),
                "generation_time": "2023-11-14T22:13:20.250000Z",
                "payload": draft.icmp().hex(),
                "prefixes": None,
                "nonce": None,
            },
        )

    cases = [case(RS, None), case(NS, send.NEIGHBOR), case(NS, "own", is_dad=True), case(NA, "own")]
    judge(tmp_path, [*cases, case(NA, "own", destination=send.NEIGHBOR)])


def test_what_follows_the_signature_counts_for_nothing(tmp_path):
    def moved_behind(kind, option_kind):
        host = new_host(RSA_KEY)
        draft = host.draft(kind, NOW)
        moved = [each for each in draft.options if each[0] == option_kind]
        return host.sign(draft.without(option_kind)).plus(*moved).frame()

    seconds = send.timestamp_option(0), option(send.NONCE, bytes(6)), send.cga_option(new_host().parameters)
    no_link = fields("verified", link_layer_address=None)
    cases = [
        ("source option", moved_behind(NS, send.SOURCE_LINK), no_link),
        ("target option", moved_behind(NA, send.TARGET_LINK), no_link),
        ("CGA", moved_behind(NS, send.CGA), fields("unknown_signer", cga="absent", signature="unchecked")),
        ("timestamp", moved_behind(NS, send.TIMESTAMP), "malformed"),
        ("nonce", moved_behind(NS, send.NONCE), "malformed"),
        ("second options", signed().plus(*seconds).frame(), VERIFIED),
        ("nonce in an answer", signed(NA).plus(seconds[1]).frame(), fields("verified", nonce=None)),
    ]
    judge(tmp_path, cases)


@pytest.mark.parametrize("key", [RSA_KEY, EcKey()], ids=["RSA", "P-256"])
def test_signed_bytes_hold_only_what_was_signed(tmp_path, key):
    host = new_host(key)
    draft = host.draft(NS, NOW)
    signature = host.signature(draft)
    clean = draft.plus(host.signature_option(signature)).frame()
    dirty = draft.plus(host.signature_option(signature, fill=b"\xee"), MTU_OPTION).frame(HOP_BY_HOP)
    expected = fields("verified", signed_bytes=clean[14:].hex(), payload=draft.icmp().hex())
    judge(tmp_path, [("dirty", dirty + b"\xee" * 9, expected)], "--signed-bytes")
    judge(tmp_path, [("clean", clean, expected)], "--signed-bytes")


def test_framing(tmp_path):
    def through(*headers):
        return signed(destination=send.NEIGHBOR).frame(*headers)

    echo = send.Message(send.NEIGHBOR, send.ALL_NODES, bytes([128, 0, 0, 0, 0, 1, 0, 1]))
    no_next_header = bytearray(through())
    no_next_header[20] = 59
    cases = [
        ("hop-by-hop", through(HOP_BY_HOP), VERIFIED),
        ("destination options", through(DESTINATION_OPTIONS), VERIFIED),
        ("authentication", through(AUTHENTICATION), VERIFIED),
        ("routing, arrived", through(routing_header(0)), VERIFIED),
        ("all", through(HOP_BY_HOP, routing_header(0), AUTHENTICATION, DESTINATION_OPTIONS), VERIFIED),
        ("routing, on its way", through(routing_header(1)), "unsupported"),
        ("hop-by-hop second", through(DESTINATION_OPTIONS, HOP_BY_HOP), "malformed"),
        ("first fragment", through(send.fragment_header(more=True)), "malformed"),
        ("fragment behind options", through(HOP_BY_HOP, send.fragment_header()), "malformed"),
        ("later fragment", through(send.fragment_header(offset=8)), "ignored"),
        *(
            (f"atomic {kind}", signed(kind).frame(send.fragment_header()), "malformed")
            for kind in MESSAGE_NAMES
        ),
        ("VLAN", with_vlans(through(), "81000005"), VERIFIED),
        ("two VLANs", with_vlans(through(), "88a8000581000006"), VERIFIED),
        ("Ethernet padding", through() + b"\xee" * 13, VERIFIED),
        ("echo request", echo.frame(), "ignored"),
        ("fragmented echo request", echo.frame(send.fragment_header(more=True)), "ignored"),
        ("not ICMPv6", bytes(no_next_header), "ignored"),
    ]
    judge(tmp_path, cases)


def test_validity_rules(tmp_path):
    def doubled(kind):
        return signed(edit=lambda draft: draft.plus(*(each for each in draft.options if each[0] == kind)))

    def adding(extra, kind=NS, **contents):
        return signed(kind, lambda draft: draft.plus(extra), **contents)

    def solicited(draft):
        return replace(draft, header=draft.header[:4] + b"\x60" + draft.header[5:])

    def with_key(public):
        return signed(host=new_host(with_public(RSA_KEY, public)))

    far, public = new_host(RSA_KEY, prefix="2001:db8::"), RSA_KEY.public
    link, empty = option(send.SOURCE_LINK, b"\2" * 6), bytes([99, 0]) + bytes(6)
    malformed = {
        "code": signed(edit=lambda draft: replace(draft, header=flipped(draft.header, 1))),
        "short header": send.Message(send.NEIGHBOR, send.ALL_NODES, bytes([NS]) + bytes(15)),
        "empty option": adding(empty),
        "empty option after the signature": signed().plus(empty),
        "overlong option after the signature": signed().plus(bytes([99, 2]) + bytes(6)),
        "half an option after the signature": signed().plus(bytes([99, 1, 0, 0])),
        "RA from afar": signed(RA, host=far),
        "Redirect from afar": signed(REDIRECT, host=far),
        "multicast source": signed(source=send.ALL_NODES),
        "multicast target of an NS": signed(target=send.ALL_NODES),
        "multicast target of an NA": signed(NA, target=send.ALL_NODES),
        "DAD to all nodes": signed(source="::", destination=send.ALL_NODES),
        "DAD with a link-layer address": adding(link, source="::"),
        "solicited NA to all nodes": signed(NA, solicited),
        "key cut short": with_key(public[:-9]),
        "key that is no sequence": with_key(flipped(public, 0)),
        "key with a wrong inner length": with_key(public[:4] + b"\x7f" + public[5:]),
        "two CGAs": doubled(send.CGA),
        "two timestamps": doubled(send.TIMESTAMP),
        "two nonces": doubled(send.NONCE),
        "no timestamp": signed(NA, lambda draft: draft.without(send.TIMESTAMP)),
        "short timestamp": signed(
            NA, lambda draft: draft.without(send.TIMESTAMP).plus(option(send.TIMESTAMP, bytes(6)))
        ),
        "short CGA option": signed(
            NA, lambda draft: draft.without(send.CGA).plus(option(send.CGA, bytes(14)))
        ),
        "NS without a nonce": signed(NS, lambda draft: draft.without(send.NONCE)),
        "RS without a nonce": signed(RS, lambda draft: draft.without(send.NONCE)),
    }
    verified = {
        "unknown option": adding(option(99, bytes(30))),
        "option after the signature": signed().plus(MTU_OPTION),
        "NS from afar": signed(host=far),
        "DAD": signed(source="::"),
        "solicited NA": signed(NA, solicited, destination=send.NEIGHBOR),
        "long nonce": signed(nonce=os.urandom(22)),
        "key as it was": with_key(public),
    }
    cases = [
        ("hop limit", signed().frame(hop_limit=254), "malformed"),
        ("checksum", flipped(signed().frame(), 57), "malformed"),
        *((name, message.frame(), "malformed") for name, message in malformed.items()),
        *((name, message.frame(), VERIFIED) for name, message in verified.items()),
    ]
    judge(tmp_path, cases)


def test_lengths_that_cannot_be(tmp_path):
    def adding(extra, kind=RA):
        return signed(kind, lambda draft: draft.without(send.CGA).plus(extra)).frame()

    prefix = send.prefix_option("2001:db8::/64")
    cases = {
        "short prefix": (adding(option(send.PREFIX, prefix[2:24])), "impossible length"),
        "prefix of 129 bits": (adding(prefix[:2] + b"\x81" + prefix[3:]), "impossible length"),
        "padding": (adding(option(send.CGA, b"\5" + bytes(5)), NS), "padding is longer"),
        "option": (signed().plus(bytes([99, 2]) + bytes(6)).frame(), "longer than the message"),
        "signature": (
            signed().without(send.SIGNATURE).plus(option(send.SIGNATURE, bytes(14))).frame(),
            "has no signature",
        ),
        "packet": (signed().plus(MTU_OPTION).frame()[: -len(MTU_OPTION)], "cut short"),
    }
    judge(tmp_path, [(name, frame, because("malformed", why)) for name, (frame, why) in cases.items()])


def test_no_byte_can_be_cut_or_changed(tmp_path):
    frame = solicitation()
    cases = [(f"cut to {length}", frame[:length], "malformed") for length in range(58, len(frame))]
    message = send.parse(frame)
    icmp = message.icmp()
    # The checksum, the Signature option's reserved bytes and its padding are not signed.
    reserved = len(icmp) - len(message.options[-1]) + 2
    for position in sorted(set(range(len(icmp) - 4)) - {2, 3, reserved, reserved + 1}):
        changed = replace(message, header=flipped(icmp, position), options=())
        cases.append((f"byte {position}", changed.frame(), {}))
    for name in ("source", "destination"):
        other = str(IPv6Address(flipped(send.packed(getattr(message, name)), 15)))
        cases.append((name, replace(message, **{name: other}).frame(), {"signature": "invalid"}))
    records = judge(tmp_path, [*cases, ("whole", frame, VERIFIED)])
    assert not {record["outcome"] for record in records[:-1]} & {"verified", "duplicate"}


def test_unsigned_messages(tmp_path):
    def plain(kind, **contents):
        return new_host(RSA_KEY).draft(kind, NOW, **contents).without(send.CGA, send.TIMESTAMP)

    bare = fields("unsigned", scheme="send", cga="absent", signature="unchecked", signer=None, proves=None)
    owner, small = new_host(RSA_KEY), new_host(RsaKey(512))
    claim, thief = owner.draft(NA, NOW).frame(), replace(owner, address=send.NEIGHBOR)
    asking, answering = send.path_solicitation(), send.path_advertisement()
    cases = [
        *((name, plain(kind).frame(), {**bare, "message": name}) for kind, name in MESSAGE_NAMES.items()),
        ("DAD with a nonce", plain(NS, source="::").frame(), bare),
        ("RS from nowhere", plain(RS, source="::").without(send.NONCE).frame(), bare),
        ("CGA alone", claim, fields("unsigned", cga="valid", signature="unchecked", signer=owner.address)),
        ("wrong CGA alone", thief.draft(NA, NOW).frame(), fields("unsigned", cga="invalid")),
        ("small key", small.draft(NA, NOW).frame(), fields("unsigned", cga="valid")),
        ("path solicitation", asking.frame(), {**bare, "message": "path_solicitation"}),
        ("path advertisement", answering.frame(), {**bare, "message": "path_advertisement"}),
        ("atomic path solicitation", asking.frame(send.fragment_header()), "malformed"),
        ("routed", plain(NS).frame(hop_limit=64), "malformed"),
    ]
    judge(tmp_path, cases)


def test_unsigned_messages_do_not_lower_the_ratio(tmp_path):
    host = new_host(RSA_KEY)
    frames = [host.draft(NS, NOW).frame(), send.path_solicitation().frame(), host.frame(NS, NOW)]
    frames.append(host.forged_frame(NS, NOW))
    capture = write_pcap(tmp_path / "mixed.pcap", [(NOW, frame) for frame in frames])
    stats = json.loads(run(V2XAUTH, "verify", capture, "--summary", check=False).stdout)
    assert nonzero(stats) == {"unsigned": 2, "verified": 1, "bad_signature": 1}
    assert stats["verification_ratio"] == 0.5
    assert stats["schemes"]["send"]["received"] == 4


def test_switching_it_off(tmp_path):
    frames = [solicitation(), signed().frame(hop_limit=1), send.path_solicitation().frame()]
    off = [("off", frame, "ignored") for frame in frames]
    on = list(zip(("good", "routed", "path"), frames, (VERIFIED, "malformed", "unsigned"), strict=True))
    judge(tmp_path, off, "--no-send")
    judge(tmp_path, off, enabled=False)
    judge(tmp_path, on, enabled=True)
    for name, cases in (("cases.pcap", off), ("other.pcap", on)):
        (tmp_path / "source.toml").write_text(f'[[source]]\nname = "{tmp_path / name}"\nsend = false\n')
        judge(tmp_path, cases, "--config", tmp_path / "source.toml")


def claiming(host, sec):
    return replace(host, address=send.cga_address(host.parameters, sec))


def test_addresses(tmp_path):
    def changed_address(mask):
        host = new_host(RSA_KEY)
        return replace(host, address=str(IPv6Address(int(IPv6Address(host.address)) ^ mask))).frame(NS, NOW)

    strong, victim, extension = new_host(sec=1), new_host(), bytes.fromhex("fffd0003616263")
    while send.hash2_fits((weak := new_host()).parameters, 1):
        pass
    extended = new_host(extensions=extension)
    stripped = replace(extended, parameters=extended.parameters.removesuffix(extension))
    anonymous = replace(new_host(RSA_KEY), parameters=None)
    no_key = fields("unknown_signer", cga="absent", signature="unchecked", signer=anonymous.address)
    cases = [
        ("Sec 1", strong.frame(NS, NOW), VERIFIED),
        ("Sec 1 as 0", claiming(strong, 0).frame(NS, NOW), VERIFIED),
        ("Sec 0 as 1", claiming(weak, 1).frame(NS, NOW), BAD_ADDRESS),
        ("Sec 1 as 2", claiming(strong, 2).frame(NS, NOW), BAD_ADDRESS),
        *((f"Sec {sec}", claiming(strong, sec).frame(NS, NOW), "unsupported") for sec in (3, 7)),
        ("u and g bits", changed_address(3 << 56), VERIFIED),
        *((f"address bit {bit}", changed_address(1 << bit), BAD_ADDRESS) for bit in (0, 55, 58, 60, 64, 100)),
        ("another prefix", changed_address(1 << 64), because("bad_address", "another prefix")),
        ("two collisions", solicitation(collisions=2), VERIFIED),
        ("three collisions", solicitation(collisions=3), BAD_ADDRESS),
        ("extension", extended.frame(NS, NOW), VERIFIED),
        ("two extensions and Sec 1", solicitation(EcKey(), extensions=extension * 2, sec=1), VERIFIED),
        ("extension removed", stripped.frame(NS, NOW), BAD_ADDRESS),
        ("another's source", signed(source=victim.address).frame(), BAD_ADDRESS),
        ("DAD for another", signed(source="::", target=victim.address).frame(), BAD_ADDRESS),
        (
            "NA for another",
            signed(NA, target=victim.address).frame(),
            fields("bad_address", signature="valid"),
        ),
        ("the owner's NA", victim.frame(NA, NOW), VERIFIED),
        ("also forged and old", new_host().forged_frame(NS, 0, source=victim.address), "bad_address"),
        *((f"type {kind} without a CGA", anonymous.frame(kind, NOW), no_key) for kind in MESSAGE_NAMES),
    ]
    judge(tmp_path, cases)


def test_other_cga_hashes_only_on_request(tmp_path):
    names = ["sha1", "sha256", "sha512"]
    frames = [(name, solicitation(EcKey(), sec=sec, hash=name)) for name in names for sec in (0, 1)]
    # Hash1 of one kind may not lean on Hash2 of another.
    while send.hash2_fits((host := new_host(sec=1)).parameters, 1, "sha256"):
        pass
    mixed = replace(host, address=send.cga_address(host.parameters, 1, "sha256")).frame(NS, NOW)
    for count in (1, 2, 3):
        cases = [(name, frame, VERIFIED if name in names[:count] else BAD_ADDRESS) for name, frame in frames]
        settings = {"cga_hashes": names[:count]} if count > 1 else {}
        judge(tmp_path, [*cases, ("mixed", mixed, BAD_ADDRESS)], **settings)
