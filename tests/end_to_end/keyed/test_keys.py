"""Making keys, and what `sign` and `verify` say of bad keys, schemas and messages."""

import time
from dataclasses import replace

import pytest

from conftest import refusal
from dot2_packets import bsm, cam, denm, with_btp
from reference_keys import new_rapid, read_key, write_key
from rig import ROOT, V2XAUTH, V2XAUTHD, run
from scheme_tools import NOW, iso, judge, outcomes, pki, sign

SECRET_FILES = ["rapid.key", "fleet.key", "car.key", "dkema.key"]


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    directory = tmp_path_factory.mktemp("keys")
    pki("rapid", "--out", directory / "rapid", "--schema", ROOT / "config/schema.toml")
    pki("hashchain", "--out", directory / "fleet", "--members", 100)
    pki("member", "--out", directory / "car", "--authority", directory / "fleet", "--number", 7)
    pki("dkema", "--out", directory / "dkema")
    return directory


def copy_of(file, directory, content=None, mode=0o600):
    copy = directory / file.name
    copy.write_bytes(file.read_bytes() if content is None else content)
    copy.chmod(mode)
    return copy


def why_not_signed(key_file, *flags, psid=137, text="north,red,1"):
    return refusal(V2XAUTH, "sign", "--key", key_file, "--psid", psid, *flags, input=text)


def why_not_verified(key_file, psids="137"):
    return refusal(V2XAUTH, "verify", "-", "--key", f"{key_file}:{psids}", input="c7")


def test_keys_are_private_versioned_and_never_overwritten(keys):
    before = {file: file.read_text() for file in keys.iterdir()}
    assert {(keys / name).stat().st_mode & 0o777 for name in SECRET_FILES} == {0o600}
    assert all(text.startswith("v2xauth-key 1\n") for text in before.values())
    authority = ["--authority", keys / "fleet"]
    for command in (
        ["rapid"],
        ["hashchain"],
        ["dkema"],
        ["member", "--number", 1, *authority],
        ["rekey", *authority],
    ):
        assert "never overwritten" in refusal(V2XAUTH, "pki", *command, "--out", keys / "fleet")
    assert {file: file.read_text() for file in keys.iterdir()} == before


@pytest.mark.parametrize("name", SECRET_FILES)
def test_no_secret_is_ever_shown(keys, name, tmp_path):
    text = (keys / name).read_text()
    secrets = [
        line.split()[1]
        for line in text.splitlines()
        if line.split()[0] in ("private", "secret", "master", "path")
    ]
    shown = run(V2XAUTH, "inspect", keys / name).stdout
    assert read_key(keys / name).name.hex() in shown
    for damaged in (text.replace(secrets[0], secrets[0] + "x"), text.replace(" " + secrets[0], secrets[0])):
        shown += why_not_signed(copy_of(keys / name, tmp_path, damaged.encode()))
    shown += run(V2XAUTH, "verify", keys / name, check=False).stderr
    shown += run(V2XAUTHD, "--config", keys / name, check=False).stderr
    assert not any(secret[-16:] in shown or secret[:16] in shown for secret in secrets)


@pytest.mark.parametrize("name", ["rapid.key", "car.key", "dkema.key"])
def test_a_world_readable_or_damaged_key_is_refused(keys, name, tmp_path):
    message = why_not_signed(copy_of(keys / name, tmp_path, mode=0o644))
    assert all(word in message for word in (name, "world-readable", "chmod 600"))
    text = (keys / name).read_bytes()
    middle = text.rindex(b"\ncheck") - 3
    flipped = text[:middle] + (b"0" if text[middle : middle + 1] != b"0" else b"1") + text[middle + 1 :]
    for content in (flipped, text[:middle]):
        assert "damaged" in why_not_signed(copy_of(keys / name, tmp_path, content))
        assert "damaged" in why_not_verified(tmp_path / name)
    assert "version" in why_not_signed(copy_of(keys / name, tmp_path, text.replace(b"key 1", b"key 2")))


def test_a_key_of_the_wrong_kind_is_refused(keys, road, tmp_path):
    assert "the .key file" in why_not_signed(keys / "rapid.pub")
    assert "the .pub file" in why_not_verified(keys / "rapid.key")
    assert "pki member" in why_not_signed(keys / "fleet.key")
    assert "pki member" in why_not_verified(keys / "fleet.key")
    assert "pki dkema" in why_not_signed(keys / "car.key", "--detached")
    assert "certificate" in why_not_signed(road / "authority.key")
    assert "not the key of" in why_not_signed(
        road / "authority.key", "--certificate", road / "trust/root.oer"
    )
    assert "not a key file" in why_not_verified(road / "authority.key")
    assert "No such file" in why_not_verified(tmp_path / "absent")
    assert "which PSIDs" in refusal(V2XAUTH, "verify", "-", "--key", keys / "car.key")
    assert "schema has only 137" in why_not_verified(keys / "rapid.pub", "137,32")
    write_key(tmp_path / "mixed", replace(read_key(keys / "rapid.key"), private=new_rapid()[0].private))
    assert "modulus" in why_not_signed(tmp_path / "mixed")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows_give_the_same_results(keys, tmp_path, encoding):
    def as_saved(text):
        return text.replace("\n", " \r\n").encode(encoding)

    key = copy_of(keys / "rapid.key", tmp_path, as_saved((keys / "rapid.key").read_text()))
    (tmp_path / "messages").write_bytes(as_saved("north, red, 1\n\nwest,green,120\n"))
    records = judge(sign(key, tmp_path / "messages", psid=137), "--key", f"{keys}/rapid.pub:137")
    assert [bytes.fromhex(record["payload"]) for record in records] == [b"north,red,1", b"west,green,120"]
    assert {record["outcome"] for record in records} == {"verified"}
    (tmp_path / "schema").write_bytes(as_saved((ROOT / "config/schema.toml").read_text()))
    pki("rapid", "--out", tmp_path / "new", "--schema", tmp_path / "schema")
    assert read_key(tmp_path / "new.pub").components == read_key(keys / "rapid.pub").components


def test_a_message_outside_the_schema_is_named_and_those_before_it_are_kept(keys):
    command = [V2XAUTH, "sign", "--key", keys / "rapid.key", "--psid", 137]
    result = run(*command, input="north,red,1\nnorth,blue\x1b,1\nnorth,red,2\n", check=False)
    assert (result.returncode, len(result.stdout.split())) == (2, 1)
    assert all(word in result.stderr for word in ("line 2", '"blue\\x1b"', "phase can be red, amber, green"))
    assert "approach,phase,seconds_left" in why_not_signed(keys / "rapid.key", text="north,red")
    assert '"no\\x00rth" is outside' in why_not_signed(keys / "rapid.key", text="no\0rth,red,1")
    assert "PSID 32 is outside" in why_not_signed(keys / "rapid.key", psid=32)


def test_what_cannot_be_signed_is_explained(keys):
    assert "--detached" in why_not_signed(keys / "dkema.key", text="x" * 100_000)
    assert "at most 7680" in why_not_signed(keys / "dkema.key", text="x" * 7681)
    assert "line 2: it is not whole bytes of hex" in why_not_signed(
        keys / "dkema.key", "--hex", text="00\n0g"
    )
    assert "starts only at" in why_not_signed(keys / "car.key", "--time", iso(NOW))
    assert "pki rekey" in why_not_signed(keys / "car.key", "--time", "2099-01-01")
    assert outcomes(sign(keys / "dkema.key", input="x" * 7680), "--key", f"{keys}/dkema.key:32") == [
        "verified"
    ]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("psids = 1", "components"),
        ("[[component]]\nname = 'a'\nvalues = 1", "PSIDs"),
        ("version = 2", "only version 1"),
        ("psids = 1\n[[component]]\nname = 'a'\nvalues = [1, '1']", "twice"),
        ("psids = 1\n[[component]]\nname = 'a'\nvalues = ['x,y']", "no comma"),
        ("psids = 1\n[[component]]\nname = 'a'\nvalues = [1.5]", "line 4"),
        ("psids = 1\n[[component]]\nname = 'a'\nfrom = 1", "either values, or from and to"),
        (
            "psids = 1\n[[component]]\nname = 'a'\nfrom = -9000000000000000000\nto = 9000000000000000000",
            "4096",
        ),
    ],
)
def test_a_bad_schema_makes_no_key(text, complaint, tmp_path):
    (tmp_path / "schema").write_text(text)
    assert complaint in refusal(
        V2XAUTH, "pki", "rapid", "--out", tmp_path / "k", "--schema", tmp_path / "schema"
    )
    assert not (tmp_path / "k.key").exists()


def test_a_revoked_member_is_neither_enrolled_nor_able_to_sign(keys, tmp_path):
    flags = ["--revoke", 7, "--start", iso(time.time_ns() // 10**6 - 1000), "--overlap-seconds", 0]
    pki("rekey", "--authority", keys / "fleet", "--out", tmp_path / "next", *flags)
    enrol = [V2XAUTH, "pki", "member", "--authority", tmp_path / "next", "--out", tmp_path / "car"]
    assert "revoked" in refusal(*enrol, "--number", 7)
    assert "128" in refusal(*enrol, "--number", 128) or "127" in refusal(*enrol, "--number", 128)
    assert "revoked" in why_not_signed(keys / "car.key", "--updates", tmp_path / "next.updates")


def test_member_numbers_with_leading_zeros_are_decimal(keys, tmp_path):
    assert (
        "Revoked: 8, 10."
        in pki("rekey", "--authority", keys / "fleet", "--out", tmp_path / "a", "--revoke", "010,008").stdout
    )
    pki("member", "--authority", keys / "fleet", "--out", tmp_path / "m", "--number", "010")
    assert read_key(tmp_path / "m.key").member == 10


def test_rekey_refuses_a_start_that_would_stop_the_group(keys, tmp_path):
    def in_days(days):
        return ["--start", iso(time.time_ns() // 10**6 + days * 86_400_000)]

    rekey = [V2XAUTH, "pki", "rekey", "--out", tmp_path / "b", "--authority"]
    assert "ended already" in refusal(*rekey, keys / "fleet", *in_days(-91))
    assert "leaves a gap" in refusal(*rekey, keys / "fleet", *in_days(91))
    pki("rekey", "--authority", keys / "fleet", "--out", tmp_path / "a", *in_days(10))
    assert "has begun" in refusal(*rekey, tmp_path / "a", *in_days(20))
    assert (
        "until its chain starts"
        in pki("member", "--authority", tmp_path / "a", "--out", tmp_path / "m", "--number", 1).stderr
    )
    run(*rekey, tmp_path / "a", "--revoke", 1)


def test_a_key_can_come_from_a_pipe(keys):
    packets = sign("/dev/stdin", ROOT / "config/schema.toml", input=(keys / "dkema.key").read_text())
    assert outcomes(packets, "--key", f"{keys}/dkema.key:32") == ["verified"]


def test_sign_makes_ieee_and_etsi_messages(tmp_path):
    pki("root", "--out", tmp_path / "trust/root")
    pki("ticket", "--out", tmp_path / "car", "--issuer", tmp_path / "trust/root")
    car = [tmp_path / "car.key", "--certificate", tmp_path / "car.oer"]
    for psid, scheme, make in ((32, "ieee", bsm), (36, "etsi", cam), (37, "etsi", denm)):
        payloads = [make(), make()]
        lines = "\n".join(payload.hex() for payload in payloads)
        packets = sign(*car, "--hex", "--location", "48.7,11.4", psid=psid, input=lines)
        records = judge(packets, "--trust", tmp_path / "trust")
        assert [
            (record["outcome"], record["scheme"], bytes.fromhex(record["payload"])) for record in records
        ] == [("verified", scheme, payload) for payload in payloads]
    assert "a DENM must have a location" in why_not_signed(*car, psid=37)
    assert "does not hold PSID 137" in why_not_signed(*car)
    assert "certificate runs from" in why_not_signed(*car, "--time", iso(NOW), psid=32)
    assert "would refuse" in why_not_signed(*car, "--has-headers", psid=36)
    to_the_port_of_denms = with_btp(2002, denm()).hex()
    assert outcomes(
        sign(*car, "--has-headers", "--hex", "--location", "48,11", psid=37, input=to_the_port_of_denms),
        "--trust",
        tmp_path / "trust",
    ) == ["verified"]
    assert "BTP port 2002 belongs to another" in why_not_signed(
        *car, "--has-headers", "--hex", psid=36, text=to_the_port_of_denms
    )
    (tmp_path / "car.key").chmod(0o644)
    assert "world-readable" in why_not_signed(*car, psid=32)
