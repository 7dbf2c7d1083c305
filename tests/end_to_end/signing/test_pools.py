"""The daemon with many certificates: choosing, changing, running out, and revocation."""

import struct
import time

import pytest

from conftest import refusal
from dot2_packets import bsm, cam, denm
from reference_wire import Certificate, Message, Stream
from rig import BUILD, V2XAUTH, V2XAUTHD, pki, run, wait_until
from scheme_tools import outcomes
from signing_station import SigningStation
from signing_tools import WEEK, Bundle, accepted_by_all, iso, make_pki

POOL = "[[signer]]\ndirectory = 'pool'\npsids = [32, 36, 37]\n"


@pytest.fixture
def home(rig):
    make_pki(rig.directory, f"--start {iso(time.time() - 86400)}")
    return rig.directory


def id_in(path):
    return Certificate(Stream(path.read_bytes())).id


def ticket(home, name, flags=""):
    pki(home, f"ticket --out {name} --issuer aa {flags}")
    return id_in(home / f"{name}.oer")


def stepped_station(rig, protocol, signers):
    """Returns the station, and a function that sets how far its clock is ahead."""
    step = rig.directory / "step"
    step.write_bytes(bytes(16))
    environment = {
        "V2XAUTH_CLOCK_STEP": str(step),
        "LD_PRELOAD": str(BUILD / "tests/libstepped_clock.so"),
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }

    def set_ahead(seconds):
        with step.open("r+b") as file:
            file.write(struct.pack("qq", seconds, seconds))

    return SigningStation(rig, protocol, "unit", signers, environment=environment), set_ahead


def test_a_us_bundle_signs_through_three_weeks_without_a_gap(rig, protocol, home):
    bundle, start = Bundle(home, "pool"), time.time()
    weeks = [
        {id_in(bundle.add(0x2A0 + week, index, start + week * WEEK - 1)) for index in (0, 0x13)}
        for week in (0, 1)
    ]
    station, set_ahead = stepped_station(rig, protocol, "[[signer]]\ndirectory = 'pool'\npsids = 'bsm'")

    def until():
        return station.stats()["signing"]["psids"]["32"]["until"]

    first_end = until()
    assert first_end[:16] == iso(int(start) - 1 + 2 * WEEK + 3600)[:16]
    weeks.append({id_in(bundle.add(0x2A2, 0, start + 2 * WEEK - 1))})
    wait_until(lambda: until() > first_end, "the new files to be found")

    packets = []
    for hour in range(3 * 168):
        set_ahead(3600 * hour)
        packets.append(station.client.sign(32, bsm()))
    signers = list(dict.fromkeys(Message(packet).signer for packet in packets))
    assert [signer in week for signer, week in zip(signers, weeks, strict=True)] == [True] * 3
    assert set(outcomes(packets, "--trust", home / "trust")) == {"verified"}
    accepted_by_all(packets[::100], home / "trust")

    set_ahead(3 * WEEK + 7200)
    assert "no certificate for PSID 32 is valid" in station.client.try_to_sign(32, bsm()).problem
    assert station.stats()["signing"] | {"psids": 0} == {"signed": len(packets), "refused": 1, "psids": 0}
    wait_until(lambda: station.stats() and "PSID 32 cannot be signed" in station.log(), "the log to say so")


def test_a_roadside_units_bundle_needs_no_expansion_and_a_wrong_key_is_named(home):
    bundle = Bundle(home, "rsu-1", is_vehicle=False)
    good, bad = bundle.add(0, 1, time.time() - 1), bundle.add(0, 2, time.time() - 1)
    bad.with_suffix(".s").write_bytes(bytes(32))
    command = (V2XAUTH, "sign", "--key", bundle.folder, "--psid", 32, "--hex")
    result = run(*command, input=bsm().hex())
    assert Message(bytes.fromhex(result.stdout)).signer == id_in(good)
    assert outcomes([bytes.fromhex(result.stdout)], "--trust", home / "trust") == ["verified"]
    assert f"{bad}: it is not the key" in result.stderr
    (bundle.folder / "dwnl_sgn.priv").chmod(0o644)
    assert "world-readable" in refusal(*command, input=bsm().hex())
    (bundle.folder / "dwnl_sgn.priv").chmod(0o600)
    (bundle.folder / "trustedcerts/pca").unlink()
    assert "neither in trustedcerts/" in refusal(*command, input=bsm().hex())


def test_a_bsm_and_a_cam_have_their_own_timers(rig, protocol, home):
    ticket(home, "pool/0")
    station, set_ahead = stepped_station(rig, protocol, POOL)
    assert Message(station.client.sign(36, cam())).certificate
    assert Message(station.client.sign(32, bsm())).certificate
    set_ahead(1)
    assert Message(station.client.sign(32, bsm())).certificate
    assert Message(station.client.sign(36, cam())).certificate


def test_a_pseudonym_changes_in_two_steps_and_only_then(rig, protocol, home):
    ids = {ticket(home, f"pool/{number}") for number in range(4)}
    station = SigningStation(rig, protocol, "unit", "site.position = [48, 11]\n" + POOL)
    client = station.client

    def signers():
        return {client.try_to_sign(psid, make()).signer for psid, make in ((32, bsm), (36, cam), (37, denm))}

    used = [*signers()]
    assert "no change has been prepared" in client.pseudonym("commit").problem
    client.pseudonym("prepare")
    assert not client.pseudonym("abort").problem
    assert client.pseudonym("commit").problem
    for _ in range(4):
        coming = client.pseudonym("prepare").id
        assert station.reload().returncode == 0
        assert signers() == {used[-1]}
        assert client.pseudonym("commit").id == coming
        assert Message(client.sign(36, cam())).certificate.id == coming
        assert signers() == {coming}
        used.append(coming)
    assert (set(used[:4]), used[4]) == (ids, used[0])

    by_command = (V2XAUTH, "sign", "--socket", home / "unit.sign", "--psid", "cam", "--pseudonym")
    assert run(*by_command, "prepare").stdout == run(*by_command, "commit").stdout == used[1].hex() + "\n"


def test_a_request_names_its_signer_and_gets_a_certificate_that_is_entitled(rig, protocol, home):
    plain, full = ticket(home, "plain", "--psid 37:01000000"), ticket(home, "full", "--psid 37:01ffffff")
    other = ticket(home, "other", "--psid 37:01ffffff,131")
    entries = "".join(
        f"[[signer]]\nname = '{name}'\nfile = '{file}.key'\ncertificate = '{file}.oer'\npsids = {psids}\n"
        for name, file, psids in (
            ("north", "plain", 37),
            ("north", "full", 37),
            ("south", "other", [37, 131]),
        )
    )
    client = SigningStation(rig, protocol, "box", entries).client

    def answer(signer):
        return client.try_to_sign(37, denm(94), latitude=480000000, longitude=110000000, signer=signer)

    assert [answer(name).signer for name in ("north", "south", other.hex().upper())] == [full, other, other]
    assert "SSP does not allow" in answer(plain.hex()).problem
    assert "must give one" in answer("").problem
    assert 'called "west"' in answer("west").problem
    assert "no other current certificate" in client.pseudonym("prepare", 37, signer="south").problem
    expiry = int(time.time()) + 60
    packet = client.sign(131, bytes.fromhex("001f00"), signer="south", expiry_time=expiry * 10**6)
    assert outcomes([packet], "--trust", home / "trust", "--clock", iso(expiry + 1)) == ["stale"]


def test_a_revoked_certificate_is_given_up_whichever_way_the_list_comes(rig, protocol, home):
    names = {ticket(home, f"pool/{number}", f"--device car{number}"): number for number in range(2)}
    station = SigningStation(rig, protocol, "unit", POOL)
    first = station.client.try_to_sign(32, bsm()).signer
    pki(home, f"crl --out heard --signer root --revoke pool/{names[first]}.oer")
    station.hear((home / "heard").read_bytes())
    assert station.outcomes() == {"verified": 1}
    station.await_log("is revoked")
    assert station.reload().returncode == 0
    assert names[station.client.try_to_sign(32, bsm()).signer] == 1 - names[first]

    pki(home, f"crl --out trust/list --signer root --device car{1 - names[first]}")
    assert station.reload().returncode == 0
    assert "revoked" in station.client.try_to_sign(32, bsm()).problem


def test_check_config_says_when_signing_ends(rig, protocol, home):
    config = home / "check.toml"
    config.write_text("trust.directory = 'trust'\nsign.socket = 'sign'\n" + POOL)
    check = (V2XAUTHD, "--config", config, "--check-config")
    (home / "pool").mkdir()
    assert "holds no certificate with its key" in refusal(*check)
    ticket(home, "pool/ended", f"--start {iso(time.time() - 3500)} --hours 1")
    assert "warning: the certificates for signing PSID 36 last until" in run(*check).stderr
    (home / "pool/ended.key").unlink()
    assert "no key beside it" in refusal(*check)
    ticket(home, "pool/early", f"--start {iso(time.time() + 3600)} --hours 1000")
    assert "PSID 36 cannot be signed" in refusal(*check)
    SigningStation(rig, protocol, "unit", POOL).await_log("PSID 36 cannot be signed")
    ticket(home, "pool/now", "--hours 3")
    assert "Note: the certificates for signing PSID 36 last until" in run(*check).stdout


@pytest.mark.parametrize("names", [("UNIT.CER", "UNIT.KEY"), ("unit.Cert", "unit.pem")])
def test_a_pool_takes_files_as_other_systems_name_them(home, names):
    config = home / "check.toml"
    config.write_text("trust.directory = 'trust'\nsign.socket = 'sign'\n" + POOL)
    ticket(home, "pool/made")
    for ending, name in zip(("oer", "key"), names, strict=True):
        (home / f"pool/made.{ending}").rename(home / "pool" / name)
    assert "PSID 36 last until" in run(V2XAUTHD, "--config", config, "--check-config").stderr


def test_an_ended_certificate_is_not_valid(rig, home):
    start = iso(time.time() - 20000)
    pki(home, f"ticket --out old --issuer root --start {start} --hours 1")
    config = home / "check.toml"
    config.write_text(
        "sign.socket = 'sign'\n[[signer]]\nfile = 'old.key'\ncertificate = 'old.oer'\npsids = 32"
    )
    assert "PSID 32 cannot be signed" in refusal(V2XAUTHD, "--config", config, "--check-config")
