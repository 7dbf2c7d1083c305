"""Rapid Authentication, the hash chain and DKEMA, between the product and the Python reference."""

import itertools
import json
import os
import random

import pytest

from conftest import nonzero, verify
from mixed_site import in_wsmp
from pcap import read_pcap, write_pcap
from reference_envelope import (
    Verifier,
    file_is_good,
    rekey,
    sign_dkema,
    sign_file,
    sign_hashchain,
    sign_rapid,
)
from reference_keys import member_of, new_authority, new_dkema, new_rapid, read_key, write_key
from rig import ROOT, V2XAUTH, forged_frames, generate, run
from scheme_tools import (
    NOW,
    START,
    UPDATE_PSID,
    as_hex,
    iso,
    judge,
    key_flags,
    make_roadside_unit,
    outcomes,
    pki,
    sign,
)

SCHEMA = [("order", ["GO", "STOP", "halt é"]), ("lane", [str(lane) for lane in range(300)])]
PAYLOADS = [b"\0", b"abc", bytes(range(256)) * 9]
KINDS = ["free-form", "free-form-3072", "structured", "structured-3072", "hashchain", "dkema"]


@pytest.fixture(scope="module", params=KINDS)
def reference(request):
    """The receiver's key, and a function from a PSID, a time and a number to a packet and its payload."""
    bits = 3072 if "3072" in request.param else 2048
    if request.param.startswith("structured"):
        private, key = new_rapid(bits, [32, 36, 37], SCHEMA)

        def signed(psid, time_ms, number):
            values = [SCHEMA[0][1][number % 3], str(299 - number)]
            return sign_rapid(private, psid, time_ms, values), ",".join(values).encode()

        return key, signed
    if request.param == "hashchain":
        authority = new_authority(START - 100_000, 1000, 200, 4, 6)
        key, private, signer = member_of(authority, 1), member_of(authority, 2), sign_hashchain
    elif request.param == "dkema":
        key = private = new_dkema()
        signer = sign_dkema
    else:
        (private, key), signer = new_rapid(bits), sign_rapid

    def signed(psid, time_ms, number):
        payload = [b"", *PAYLOADS][number % 4]
        return signer(private, psid, time_ms, payload), payload

    return key, signed


@pytest.mark.parametrize("backend", ["cpu", "openssl"])
def test_the_product_verifies_the_messages_of_the_reference(reference, tmp_path, backend):
    key, signed = reference
    packets, payloads = zip(*(signed(32, NOW + number, number) for number in range(9)), strict=True)
    records = judge(packets, *key_flags(tmp_path, key), "--backend", backend)
    assert [(record["outcome"], record["payload"]) for record in records] == [
        ("verified", payload.hex()) for payload in payloads
    ]
    assert {(record["signer"], record["psid"], record["proves"]) for record in records} == {
        (key.name.hex(), 32, "identity" if key.kind == "rapid-public" else "group")
    }


def test_both_give_every_packet_the_same_outcome(reference, tmp_path):
    key, signed = reference
    good = signed(36, NOW, 1)[0]
    packets = [signed(36, NOW + offset, 1)[0] for offset in (-2001, -2000, 220, 221)]
    packets += [signed(37, NOW, 1)[0], good[:-1], good[:20]]
    packets += [good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in range(1, len(good))]
    packets += [good + b"padding", good]
    verifier = Verifier([(key, [32, 36])])
    expected = [verifier.judge(packet, NOW)[0] for packet in packets]
    assert expected[:5] == ["stale", "verified", "verified", "future", "not_permitted"]
    assert (expected.count("verified"), expected[-1]) == (3, "duplicate")
    assert outcomes(packets, *key_flags(tmp_path, key)) == expected


def test_a_scheme_is_off_without_its_key(reference, road):
    packets = as_hex([reference[1](32, NOW, 1)[0]])
    result = run(V2XAUTH, "verify", "-", "--trust", road / "trust", input=packets, check=False)
    assert "unknown_signer" in result.stdout
    assert "--key FILE:PSID" in result.stdout


@pytest.mark.parametrize("kind", KINDS)
def test_the_reference_verifies_the_messages_of_the_product(kind, tmp_path):
    payloads, flags = PAYLOADS, ["--hex"]
    if kind == "hashchain":
        pki("hashchain", "--out", tmp_path / "fleet", "--start", iso(START))
        pki("member", "--out", tmp_path / "k", "--authority", tmp_path / "fleet", "--number", 9)
    elif kind == "dkema":
        pki("dkema", "--out", tmp_path / "k")
    else:
        schema = ["--schema", ROOT / "config/schema.toml"] if kind.startswith("structured") else []
        pki("rapid", "--out", tmp_path / "k", "--bits", 3072 if "3072" in kind else 2048, *schema)
        if schema:
            payloads, flags = [b"north,red,0", b"west,green,120"], []
    text = as_hex(payloads) if flags else b"\n".join(payloads).decode()
    packets = sign(tmp_path / "k.key", "--time", iso(NOW), *flags, psid=137, input=text)
    public = tmp_path / "k.pub"
    verifier = Verifier([(read_key(public if public.exists() else tmp_path / "k.key"), [137])])
    assert [verifier.judge(packet, NOW) for packet in packets] == [("verified", one) for one in payloads]


def test_a_sender_picks_among_the_indices_of_its_period_and_changes_its_pseudonym(tmp_path):
    write_key(tmp_path / "k.key", member_of(new_authority(START, 100, 10, 4, 6), 0))
    packets = sign(tmp_path / "k.key", "--time", iso(NOW), "--lines", input="x\n" * 200)
    assert {int.from_bytes(packet[48:52], "big") for packet in packets} == {24, 25, 26, 27}

    road = generate(tmp_path / "road", scheme="hashchain", vehicles=2, count=6010)
    pseudonyms = [
        record["pseudonym"] for record in verify(road / "traffic.pcap", "--config", road / "v2xauth.toml")[1]
    ]
    assert (len(set(pseudonyms[:6000])), len(set(pseudonyms))) == (2, 4)


def test_tokens_differ_from_one_run_to_the_next(tmp_path):
    pki("rapid", "--out", tmp_path / "k", "--schema", ROOT / "config/schema.toml")
    runs = [
        sign(tmp_path / "k.key", "--time", iso(NOW), psid=137, input="north,red,0\n" * 50) for _ in range(2)
    ]
    assert len({packet[-272:-256] for packet in runs[0] + runs[1]}) == 100


@pytest.mark.parametrize("carrier", ["wsmp", "geonetworking"])
@pytest.mark.parametrize("scheme", ["rapid", "hashchain", "dkema"])
def test_generated_traffic_verifies_but_for_its_forgeries(scheme, carrier, tmp_path):
    road = generate(tmp_path, scheme=scheme, carrier=carrier, count=40, forged=0.25)
    records = verify(road / "traffic.pcap", "--config", road / "v2xauth.toml")[1]
    assert {(record["scheme"], record["psid"]) for record in records} == {
        (scheme, 32 if carrier == "wsmp" else 36)
    }
    assert {record["frame"] for record in records if record["outcome"] == "bad_signature"} == forged_frames(
        road
    )
    assert sum(record["outcome"] == "verified" for record in records) == 30
    explained = run(V2XAUTH, "inspect", road / "traffic.pcap", "--config", road / "v2xauth.toml", check=False)
    assert explained.stdout.count("Result: verified") == 30


def test_the_psid_in_wsmp_must_be_the_one_that_is_signed(tmp_path):
    road = generate(tmp_path, scheme="rapid", schema=ROOT / "config/schema.toml", count=2)
    capture = (road / "traffic.pcap").read_bytes()
    header = bytes.fromhex("88dc03008009")
    (road / "traffic.pcap").write_bytes(capture.replace(header, header[:-1] + b"\x0a", 1))
    summary = run(
        V2XAUTH, "verify", road / "traffic.pcap", "--config", road / "v2xauth.toml", "--summary", check=False
    )
    assert nonzero(json.loads(summary.stdout)) == {"not_permitted": 1, "verified": 1}


@pytest.mark.parametrize("size", [0, 1, 5000])
def test_file_signatures_pass_both_ways(size, tmp_path):
    key, content = new_dkema(), random.Random(size).randbytes(size)
    flags = key_flags(tmp_path, key)
    file, signature = tmp_path / "map", tmp_path / "map.sig"
    file.write_bytes(content)
    [made] = sign(flags[1].split(":")[0], "--detached", file)
    assert file_is_good(key, made.hex(), content)
    signature.write_text(sign_file(key, 32, NOW, content) + "\r\n", encoding="utf-16")
    assert verify(file, "--signature", signature, *flags)[0] == 0
    assert (
        verify(file, "--signature", signature, *key_flags(tmp_path, key, "36"))[1][0]["outcome"]
        == "not_permitted"
    )
    assert verify(file, "--signature", signature)[1][0]["outcome"] == "unknown_signer"
    file.write_bytes(content + b"\0")
    status, [record] = verify(file, "--signature", signature, *key_flags(tmp_path, key))
    assert (status, record["outcome"]) == (1, "bad_signature")


@pytest.mark.parametrize("size", [4 << 20, (9 << 20) + 1])
def test_a_large_file_is_streamed(size, tmp_path):
    pki("dkema", "--out", tmp_path / "k")
    text, signature = "x" * size, tmp_path / "sig"
    signature.write_text(as_hex(sign(tmp_path / "k.key", "--detached", input=text)))
    flags = ["--signature", signature, "--key", f"{tmp_path}/k.key:32"]
    assert verify("-", *flags, input=text)[0] == 0
    assert verify("-", *flags, input=text[:-1] + "y")[0] == 1
    assert verify("-", *flags, input="y" + text[1:])[0] == 1


@pytest.fixture
def group(tmp_path):
    """An authority, the flags of a member that takes updates, and what signs those."""
    authority = new_authority(START, 1000, 100, 4, 6)
    unit = make_roadside_unit(tmp_path, UPDATE_PSID)

    def flags_of(number, now=NOW, update=f"update_psid = {UPDATE_PSID}"):
        write_key(tmp_path / "member.key", member_of(authority, number))
        settings = f"trust.directory = 'trust'\n[[key]]\nfile = 'member.key'\npsids = [32]\n{update}"
        (tmp_path / "c.toml").write_text(settings)
        return ["--config", tmp_path / "c.toml", "--clock", iso(now)]

    def announce(updates, psid=UPDATE_PSID):
        return sign(*unit, "--hex", "--time", iso(NOW), psid=psid, input=as_hex(updates))

    return authority, flags_of, announce


def test_an_update_changes_the_chain_without_a_gap_and_shuts_out_the_revoked(group):
    authority, flags_of, announce = group
    new, updates = rekey(authority, range(0, 64, 2), NOW, NOW + 100)
    old_and_new = [sign_hashchain(chain, 32, NOW + 99, os.urandom(4)) for chain in (authority, new)]
    too_late = sign_hashchain(authority, 32, NOW + 100, b"")
    packets = [*announce(updates), *old_and_new, too_late]
    assert outcomes(packets, *flags_of(63))[2:] == ["verified", "verified", "revoked"]
    assert outcomes(packets, *flags_of(63, NOW + 100))[2:] == ["revoked", "verified", "revoked"]
    assert outcomes(packets, *flags_of(62))[2:] == ["verified", "unknown_signer", "revoked"]
    assert all(new.secret not in packet for packet in packets)


def test_only_a_verified_update_under_the_right_psid_counts(group):
    authority, flags_of, announce = group
    new, [update] = rekey(authority, [], NOW, NOW)
    [good] = announce([update])
    probes = [sign_hashchain(chain, 32, NOW, b"") for chain in (authority, new)]
    forged = good[:-1] + bytes([good[-1] ^ 1])
    by_a_member = sign_hashchain(authority, 32, NOW, update)
    for attempt in (forged, update, by_a_member, *announce([update], psid=32)):
        assert outcomes([attempt, *probes], *flags_of(1))[1:] == ["verified", "unknown_signer"]
    assert outcomes([good, *probes], *flags_of(1, update=""))[1:] == ["verified", "unknown_signer"]
    assert outcomes([good, *probes], *flags_of(1))[1:] == ["revoked", "verified"]


def test_a_member_cannot_send_an_update_even_under_the_update_psid(group):
    authority, flags_of, _ = group
    new, [update] = rekey(authority, [], NOW, NOW)
    packets = [sign_hashchain(authority, 32, NOW, update), sign_hashchain(new, 32, NOW, b"")]
    assert outcomes(packets, *flags_of(1, update="update_psid = 32")) == ["verified", "unknown_signer"]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_updates_count_in_any_order(group, order):
    authority, flags_of, announce = group
    chains, updates = [authority], []
    for revoked, start in (([], NOW - 100), ([7], NOW), ([], NOW + 50_000)):
        chain, [update] = rekey(chains[-1], revoked, start, start)
        chains.append(chain)
        updates.append(update)
    heard = [updates[place] for place in order]
    probes = [sign_hashchain(chain, 32, NOW, b"") for chain in chains[:3]]
    verifier = Verifier([(member_of(authority, 1), [32])])
    assert all(verifier.take_update(update) for update in heard)
    expected = ["revoked", "revoked", "verified"]
    assert [verifier.judge(probe, NOW)[0] for probe in probes] == expected
    assert outcomes([*announce(heard), *probes], *flags_of(1))[3:] == expected


def test_a_forgotten_generation_stays_out(group):
    authority, flags_of, announce = group
    chains, updates = [authority], []
    for _ in range(5):
        chain, [update] = rekey(chains[-1], [], NOW, NOW + 1000)
        chains.append(chain)
        updates.append(update)
    probes = [sign_hashchain(chain, 32, NOW, b"") for chain in chains]
    records = judge([*announce([*updates[1:], updates[0]]), *probes], *flags_of(1))
    assert records[4]["detail"] == "this key update is out of date"
    assert [record["outcome"] for record in records[5:]] == ["unknown_signer"] * 2 + ["verified"] * 4


def test_a_record_says_why_an_update_is_not_applied(group):
    authority, flags_of, announce = group
    packets = announce([rekey(authority, [], NOW, NOW + end)[1][0] for end in (0, 1)])
    first, second = (record["detail"] for record in judge(packets, *flags_of(1)))
    assert (first, "another chain" in second) == ("this key update is applied", True)
    assert "update_psid" in judge(packets, *flags_of(1, update=""))[0]["detail"]


def test_a_group_leaves_other_services_to_be_verified_in_batches(group, road):
    flags = [*group[1](1)[:2], "--trust", road / "trust", "--backend", "cpu", "--summary"]
    stats = json.loads(run(V2XAUTH, "verify", road / "traffic.pcap", *flags, check=False).stdout)
    assert nonzero(stats) == {"verified": 380, "bad_signature": 20}
    assert 2 * stats["backends"]["cpu"]["batches"] < stats["backends"]["cpu"]["jobs"]


def test_the_reference_takes_the_updates_of_the_product(tmp_path):
    first = new_authority(START, 1 << 31, 1000, 4, 6)
    write_key(tmp_path / "a.key", first)
    for old, new, revoked in (("a", "b", "5"), ("b", "c", ",".join(map(str, range(6, 64, 2))))):
        pki(
            "rekey",
            "--authority",
            tmp_path / old,
            "--out",
            tmp_path / new,
            "--revoke",
            revoked,
            "--start",
            iso(NOW),
        )
    updates = [bytes.fromhex(line) for line in (tmp_path / "c.updates").read_text().split()]
    write_key(tmp_path / "m.key", member_of(first, 63))
    [packet] = sign(tmp_path / "m.key", "--updates", tmp_path / "c.updates", "--time", iso(NOW), input="x")
    assert (len(updates), packet[2:10]) == (2, read_key(tmp_path / "c.key").name)
    for number, outcome in ((0, "verified"), (61, "verified"), (5, "unknown_signer"), (6, "unknown_signer")):
        verifier = Verifier([(member_of(first, number), [32])])
        assert all(verifier.take_update(update) for update in updates)
        assert verifier.judge(packet, NOW)[0] == outcome


@pytest.mark.parametrize("scheme", ["hashchain", "dkema"])
def test_holders_of_a_shared_key_cannot_crowd_out_a_certified_signer(tmp_path, scheme):
    road = generate(tmp_path / "road", scheme=scheme, vehicles=20, count=20)
    run(V2XAUTH, "pki", "root", "--out", road / "trust/own")
    run(V2XAUTH, "pki", "ticket", "--out", road / "car", "--issuer", road / "trust/own")
    packet = run(V2XAUTH, "pki", "message", "--signer", road / "car", "--psid", 32).stdout
    config = road / "v2xauth.toml"
    config.write_text(config.read_text().replace("[memory]", "[memory]\nduplicate_entries = 4"))
    frames = read_pcap(road / "traffic.pcap")
    frames.append((frames[-1][0], in_wsmp(bytes.fromhex(packet), 32)))
    _, records = verify(write_pcap(tmp_path / "mixed", frames), "--config", config, "--clock", "message")
    assert [record["outcome"] for record in records] == ["verified"] * 4 + ["overload"] * 16 + ["verified"]


def test_under_a_shared_key_lasting_messages_leave_room_for_brief_ones(tmp_path):
    run(V2XAUTH, "pki", "dkema", "--out", tmp_path / "key")
    (tmp_path / "config").write_text("memory.duplicate_entries = 1")
    key = tmp_path / "key.key"
    packets = "".join(
        run(V2XAUTH, "sign", "--key", key, "--psid", psid, input=text).stdout
        for psid, text in ((37, "one"), (37, "two"), (32, "three"))
    )
    _, records = verify("-", "--config", tmp_path / "config", "--key", f"{key}:32,37", input=packets)
    assert [record["outcome"] for record in records] == ["verified", "overload", "verified"]
