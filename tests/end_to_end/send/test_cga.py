"""`v2xauth cga`, against the Python reference and RFC 3972's example."""

import json
import signal
import stat

import pytest
from cryptography.hazmat.primitives import serialization

import reference_send as send
from conftest import refusal
from pcap import read_pcap
from rig import V2XAUTH, run, wait_until

ZERO = "00" * 16


def cga(*arguments, **options):
    return json.loads(run(V2XAUTH, "cga", *arguments, "--json", **options).stdout)


def is_valid(made, hash="sha1"):
    return send.cga_is_valid(made["address"], bytes.fromhex(made["parameters"]), hash)


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    path = tmp_path_factory.mktemp("cga") / "host.key"
    cga("generate", "--prefix", "fe80::/64", "--sec", 0, "--key", path, "--key-type", "P-256")
    return path


def generate(key, *flags, **options):
    return cga("generate", "--prefix", "fe80::/64", "--key", key, *flags, **options)


@pytest.mark.parametrize(("flags", "bits"), [([], 2048), (["--key-type", "p521"], 521)])
def test_a_new_key_is_private_and_is_used_again(tmp_path, flags, bits):
    path = tmp_path / "new.key"
    first = generate(path, "--sec", 1, *flags)
    private = serialization.load_pem_private_key(path.read_bytes(), None)
    assert (private.key_size, stat.S_IMODE(path.stat().st_mode)) == (bits, 0o600)
    second = generate(path, "--sec", 0)
    for made, sec in ((first, 1), (second, 0)):
        assert is_valid(made)
        assert send.packed(made["address"])[8] >> 5 == made["sec"] == sec
        assert bytes.fromhex(made["parameters"])[25:] == send.public_der(private.public_key())
    assert first["modifier"] != second["modifier"]
    assert [each.name for each in tmp_path.iterdir()] == ["new.key"]


def test_a_key_as_people_save_it_gives_the_same_address(key, tmp_path):
    private = serialization.load_pem_private_key(key.read_bytes(), None)
    pem, der, plain = serialization.Encoding.PEM, serialization.Encoding.DER, serialization.NoEncryption()
    forms = [
        key.read_text().replace("\n", "\r\n").encode("utf-16"),
        b"\xef\xbb\xbf" + key.read_bytes(),
        private.private_bytes(pem, serialization.PrivateFormat.TraditionalOpenSSL, plain),
        private.private_bytes(der, serialization.PrivateFormat.PKCS8, plain),
        private.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo),
        send.public_der(private.public_key()),
    ]
    expected = generate(key, "--modifier", ZERO)["address"]
    for form in forms:
        (tmp_path / "form").write_bytes(form)
        assert generate(tmp_path / "form", "--modifier", ZERO)["address"] == expected

    locked = serialization.BestAvailableEncryption(b"word")
    for form in (b"", b"text", private.private_bytes(pem, serialization.PrivateFormat.PKCS8, locked)):
        (tmp_path / "form").write_bytes(form)
        command = [V2XAUTH, "cga", "generate", "--prefix", "fe80::", "--key", tmp_path / "form"]
        assert "form holds no unencrypted" in refusal(*command)
        assert (tmp_path / "form").read_bytes() == form


def test_the_example_of_rfc_3972_is_reproduced(corpus, tmp_path):
    good, rejected = (
        next(each[4 : len(each) - each[2]] for each in send.parse(frame).options if each[0] == send.CGA)
        for _, frame in read_pcap(corpus.parent / "send/rfc3972-appendix-a/input.pcap")
    )
    (tmp_path / "public").write_bytes(good[25:])
    made = generate(tmp_path / "public", "--sec", 1, "--modifier", rejected[:16].hex())
    assert (made["address"], made["parameters"], made["tries"]) == (
        "fe80::3c4a:5bf6:ffb4:ca6c",
        good.hex(),
        2,
    )


@pytest.mark.parametrize("hash", ["sha1", "sha256", "sha512"])
def test_every_back_end_finds_the_same_modifier(key, device, hash):
    backend, environment = device
    flags = ["--modifier", ZERO, "--hash", hash]
    expected = generate(key, *flags, "--backend", "openssl")
    assert is_valid(expected, hash)
    assert is_valid(expected) == (hash == "sha1")
    assert int(expected["modifier"], 16) == expected["tries"] - 1
    for more, searchers in ((["cpu", "--threads", 3], 3), ([backend], 1), ([backend, "--threads", 1], 2)):
        made = generate(key, *flags, "--backend", *more, env=environment)
        assert (made["parameters"], len(made["searchers"])) == (expected["parameters"], searchers)


@pytest.mark.parametrize("fault", ["accepts-all", "crashes"])
def test_the_cpu_takes_over_the_search_from_a_device_that_goes_wrong(key, stand_in_cuda, fault):
    faulty = {**stand_in_cuda, "V2XAUTH_STAND_IN_FAULT": fault}
    command = [V2XAUTH, "cga", "generate", "--prefix", "fe80::", "--key", key, "--modifier", ZERO]
    assert "cannot use the cuda back end" in refusal(*command, "--backend", "cuda", env=faulty)
    after_self_test = {**faulty, "V2XAUTH_STAND_IN_FAULT_AT": "4"}
    state = ["--state", key.parent / fault]
    assert "no device is left" in refusal(*command, *state, "--backend", "cuda", env=after_self_test)
    made = generate(key, *state, env=after_self_test)
    assert made["parameters"] == generate(key, "--modifier", ZERO)["parameters"]


def test_an_interrupted_search_goes_on_where_it_stopped(rig, key):
    # The slowest way, so that it does not end first.
    command = [V2XAUTH, "cga", "generate", "--prefix", "fe80::", "--key", key, "--sec", 2, "--progress"]
    command += ["--backend", "openssl", "--threads", 1, "--hash", "sha512"]
    state, saved = key.with_name("host.key.sha512-sec2.search"), []
    for stop in (signal.SIGINT, signal.SIGTERM):
        output = rig.new_file("search")
        log = output.with_name(f"{output.name}.log")
        process = rig.start(*command, output=output)
        wait_until(lambda log=log: "s more expected" in log.read_text(), "progress")
        process.send_signal(stop)
        assert process.wait() == 2
        assert "the same command goes on" in log.read_text()
        saved.append(json.loads(state.read_text()))
    assert f"going on after {saved[0]['failed_tries']} tries" in log.read_text()
    assert saved[1]["start"] == saved[0]["start"]
    assert saved[1]["failed_tries"] > saved[0]["failed_tries"] > 0

    assert "of another search" in refusal(*command, "--modifier", ZERO)
    for damaged, words in (
        ("{", "is not the state"),
        ("{}", "is not the state"),
        ('{"version":2}', "version 1"),
    ):
        state.write_text(damaged)
        assert words in refusal(*command)
    state.unlink()


def test_a_resumed_search_counts_its_earlier_tries_and_skips_them(key, tmp_path):
    first = generate(key, "--modifier", ZERO)
    puzzle = "sha1 1 " + send.digest("sha256", bytes(9) + bytes.fromhex(first["parameters"])[25:]).hex()
    state = {"version": 1, "puzzle": puzzle, "start": ZERO, "failed_tries": first["tries"], "seconds": 100}
    (tmp_path / "state").write_text(json.dumps(state))
    second = generate(key, "--state", tmp_path / "state")
    assert is_valid(second)
    assert int(second["modifier"], 16) == second["tries"] - 1 >= first["tries"]
    assert second["seconds"] >= 100
    assert not (tmp_path / "state").exists()


def test_verify_takes_another_maker_s_addresses_and_names_what_is_wrong(tmp_path):
    host = send.new_host(sec=1, extensions=bytes.fromhex("fffd0001aa"))
    good = host.parameters
    easy = next(
        each for each in iter(send.new_host, None) if not send.hash2_fits(each.parameters, 1)
    ).parameters
    collided = good[:24] + b"\3" + good[25:]
    (tmp_path / "binary").write_bytes(good)
    for address, parameters, words in [
        (host.address, good.hex(), None),
        (f" {host.address.upper()}%eth0/64", tmp_path / "binary", None),
        (host.address, good[:-1].hex(), "not the hash"),
        (host.address.replace("fe80", "fe81"), good.hex(), "another prefix"),
        (send.cga_address(collided, 1), collided.hex(), "collision count"),
        (send.cga_address(easy, 1), easy.hex(), "that Sec claims"),
        (send.cga_address(good, 3), good.hex(), "Sec above 2"),
    ]:
        result = run(
            V2XAUTH, "cga", "verify", "--address", address, "--parameters", parameters, "--json", check=False
        )
        verdict = json.loads(result.stdout)
        assert (result.returncode, verdict["cga"]) == ((1, "invalid") if words else (0, "valid"))
        assert not words or words in verdict["detail"]
    assert "cut short" in refusal(
        V2XAUTH, "cga", "verify", "--address", "fe80::1", "--parameters", good[:40].hex()
    )


def test_a_new_prefix_keeps_the_modifier(key, tmp_path):
    saved = tmp_path / "host.cga"
    made = generate(key, "--hash", "SHA-256", "--out", saved)
    saved.write_bytes(saved.read_text().replace("\n", "\r\n").encode("utf-16"))
    moved = cga("renumber", saved, "--prefix", "2001:DB8:0:7::/64")
    assert moved["address"].startswith("2001:db8:0:7:")
    assert (moved["modifier"], moved["sec"], is_valid(moved, "sha256")) == (made["modifier"], 1, True)
    assert cga("verify", "-", input=json.dumps(moved))["cga"] == "valid"
    assert "is not a CGA" in refusal(
        V2XAUTH, "cga", "renumber", saved, "--prefix", "fe80::", "--hash", "sha1"
    )


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--prefix", "2001:db8::/48"], "has 64 bits, not 48"),
        (["--prefix", "10.0.0.0/8"], "not an IPv6 prefix"),
        (["--prefix", "ff02::/64"], "multicast"),
        (["--prefix", "fe80::", "--sec", 3], "from 0 to 2"),
        (["--prefix", "fe80::", "--modifier", "00"], "32 hex digits"),
        (["--prefix", "fe80::", "--out", "KEY"], "keys are never overwritten"),
        (["--prefix", "fe80::", "--out", "/no/such/place"], "a directory that exists"),
    ],
)
def test_bad_flags_are_named(key, flags, words):
    flags = [key if flag == "KEY" else flag for flag in flags]
    assert words in refusal(V2XAUTH, "cga", "generate", "--key", key, *flags)
