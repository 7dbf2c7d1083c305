"""Keys in a PKCS #11 token, with SoftHSM."""

import os
from pathlib import Path

import pytest

from conftest import refusal
from dot2_packets import bsm
from rig import V2XAUTH, V2XAUTHD, pki, run
from scheme_tools import outcomes
from signing_station import SigningClient, SigningStation
from signing_tools import accepted_by_all, make_pki

MODULE = Path("/usr/lib/softhsm/libsofthsm2.so")
CURVES = ["P-256", "brainpoolP256r1", "brainpoolP384r1", "P-384"]


@pytest.fixture
def home(rig, monkeypatch):
    if not MODULE.exists():
        pytest.skip("there is no SoftHSM")
    home = rig.directory
    (home / "tokens").mkdir()
    (home / "softhsm.conf").write_text(f"directories.tokendir = {home}/tokens\n")
    monkeypatch.setenv("SOFTHSM2_CONF", str(home / "softhsm.conf"))
    run("softhsm2-util", "--init-token", "--free", "--label", "rsu", "--pin", "1234", "--so-pin", "5678")
    (home / "pin").touch(0o600)
    (home / "pin").write_bytes(b"1234\r\n")
    make_pki(home)
    return home


def import_key(home, name, flags=""):
    """Afterwards the key is only in the token. Returns its URI, without a source for the PIN."""
    pki(home, f"ticket --out {name} --issuer aa {flags}")
    key = home / f"{name}.key"
    run(
        "softhsm2-util",
        "--import",
        key,
        "--token",
        "rsu",
        "--label",
        name,
        "--id",
        name.encode().hex(),
        "--pin",
        1234,
    )
    key.unlink()
    return f"pkcs11:token=rsu;object={name}?module-path={MODULE}"


def entry(uri, name="unit"):
    return f"[[signer]]\nuri = '{uri}'\ncertificate = '{name}.oer'\npsids = 32\n"


def test_a_token_signs_on_every_curve_and_for_an_implicit_certificate(home):
    packets = []
    for number, flags in enumerate([*(f"--curve {curve}" for curve in CURVES), "--implicit"]):
        uri = f"{import_key(home, f'key{number}', flags)}&pin-source=file:{home}/pin"
        command = (
            V2XAUTH,
            "sign",
            "--key",
            uri,
            "--certificate",
            home / f"key{number}.oer",
            "--psid",
            32,
            "--hex",
        )
        packets.append(bytes.fromhex(run(*command, input=bsm().hex()).stdout))
    assert outcomes(packets, "--trust", home / "trust") == ["verified"] * 5
    accepted_by_all(packets, home / "trust")


def test_a_token_may_vanish_and_come_back(rig, protocol, home):
    uri = import_key(home, "unit")
    (home / "pin").rename(home / "pkcs11-pin")
    (home / "tokens").rename(home / "away")
    (home / "tokens").mkdir()
    station = SigningStation(
        rig, protocol, "unit", entry(uri), environment={"CREDENTIALS_DIRECTORY": str(home)}
    )
    [token] = os.listdir(home / "away")
    for _ in range(2):
        assert "no token that matches" in station.client.try_to_sign(32, bsm()).problem
        (home / "away" / token).rename(home / "tokens" / token)
        station.hear(station.client.sign(32, bsm()))
        (home / "tokens" / token).rename(home / "away" / token)
    assert station.outcomes() == {"verified": 2}


def test_a_token_that_hangs_delays_neither_starting_nor_verifying_nor_reloading(rig, protocol, home):
    uri = f"{import_key(home, 'unit')}&pin-source={home}/pin"
    pki(home, "ticket --out car --issuer aa")
    # SoftHSM waits for ever for the other end of this pipe.
    (home / "softhsm.conf").unlink()
    os.mkfifo(home / "softhsm.conf")
    station = SigningStation(rig, protocol, "unit", entry(uri))
    waiting = SigningClient(rig, protocol, home / "unit.sign")
    waiting.socket.settimeout(0.3)
    with pytest.raises(TimeoutError):
        waiting.sign(32, bsm())
    for count in (1, 2):
        station.hear(bytes.fromhex(pki(home, "message --signer car --psid 32")))
        assert station.outcomes() == {"verified": count}
        assert station.reload().returncode == 0


def test_mistakes_are_named_and_a_wrong_pin_is_tried_once(rig, protocol, home):
    uri, other = import_key(home, "unit"), import_key(home, "other")
    pin = f"&pin-source={home}/pin"

    def problem(text):
        (home / "c.toml").write_text("sign.socket = 'sign'\n" + text)
        return refusal(V2XAUTHD, "--config", home / "c.toml", "--check-config")

    assert "needs a PIN" in problem(entry(uri))
    said = problem(entry(uri + "&pin-value=8642"))
    assert "pin-source" in said and "8642" not in said.replace(str(home), "")
    assert "is not that of certificate" in problem(entry(other + pin))
    assert "no private key" in problem(entry(uri.replace("=unit", "=none") + pin))
    assert "several keys" in problem(entry(uri.replace(";object=unit", "") + pin))
    assert "no PKCS #11 module" in problem(entry(uri + "x" + pin))
    assert "unknown" in problem(entry(uri.replace("object", "objekt") + pin))

    (home / "pin").write_text("9999")
    station = SigningStation(rig, protocol, "unit", entry(uri + pin))
    station.await_log("cannot log in")
    assert station.reload().returncode == 0
    assert "not tried again" in station.client.try_to_sign(32, bsm()).problem
    (home / "pin").write_text("1234")
    assert station.client.sign(32, bsm())
