"""`trust init` and `trust status`, and a lab that makes every file with `v2xauth pki`."""

import hashlib
import shutil

import pytest

from list_servers import Europe, Region, UnitedStates, capitals, ids
from published_lists import etsi_revocations
from rig import V2XAUTH, pki, run


def without_anchors(region):
    shutil.rmtree(region.trust)
    return region


@pytest.fixture
def europe(rig, tmp_path):
    return without_anchors(Europe(rig, tmp_path))


@pytest.mark.parametrize(
    "fingerprint",
    [
        lambda m: m.id.hex().upper(),
        lambda m: m.hash.hex(":"),
        lambda m: hashlib.sha256(m.certificate).hexdigest(),
    ],
)
def test_a_fingerprint_confirms_a_manager_and_the_update_needs_no_address(europe, fingerprint):
    assert (
        europe.command(
            "init", "--from", europe.url + "/", "--fingerprint", fingerprint(europe.manager)
        ).returncode
        == 0
    )
    assert europe.command("update").returncode == 0
    assert europe.roots() == ids(europe.providers)


def test_an_anchor_is_kept_only_if_it_is_confirmed(europe):
    for flags, answer, status in (
        ([], "", 1),
        ([], "no\n", 1),
        (["--fingerprint", "00" * 48], "yes\n", 1),
        (["--fingerprint", europe.manager.id.hex()[-4:]], "yes\n", 2),
    ):
        assert europe.command("init", "--from", europe.url, *flags, input=answer).returncode == status
        assert not europe.trust.exists()
    result = europe.command("init", "--from", europe.url, input="Yes\r\n")
    assert result.returncode == 0 and europe.manager.hash.hex() in result.stdout


def test_a_named_level_is_asked_for_at_the_european_point_of_contact(network, tmp_path):
    result = network.run(
        V2XAUTH,
        "trust",
        "init",
        "--trust",
        tmp_path / "trust",
        "--level",
        "l2",
        "--timeout-ms",
        2000,
        check=False,
    )
    assert result.returncode == 2 and "https://cpoc.jrc.ec.europa.eu/L2/gettlmcertificate/" in result.stderr


def test_a_list_file_gives_the_anchor_and_the_address(europe, tmp_path):
    (tmp_path / "list.hex").write_text(europe.signed_list().hex())
    assert europe.command("init", "--list", tmp_path / "list.hex", input="y").returncode == 0
    europe.publish()
    assert europe.command("update").returncode == 0
    assert europe.outcomes(europe.providers[0].new_vehicle()) == ["verified"]


def test_every_elector_must_be_confirmed(rig, tmp_path):
    us = without_anchors(UnitedStates(rig, tmp_path))
    fingerprints = [f"--fingerprint={each.hash.hex()}" for each in us.electors]
    assert us.command("init", "--from", us.url, *fingerprints[1:]).returncode == 1
    assert us.command("init", "--from", us.url + "/v3/", *fingerprints).returncode == 0
    assert us.command("update").returncode == 0
    assert us.outcomes(us.providers[0].new_vehicle()) == ["verified"]


def test_the_settings_give_the_directory_and_the_address(rig, tmp_path):
    us = UnitedStates(rig, tmp_path)
    assert "give --from" in us.command("update").stderr
    (tmp_path / "unit.toml").write_text(f'[trust]\ndirectory = "trust"\nupdate_from = "{us.url}"\n')
    run(V2XAUTH, "trust", "update", "--config", tmp_path / "unit.toml", env=us.environment)
    assert us.roots() == ids(us.providers)


def test_the_status_shows_the_tree_and_what_needs_attention(rig, tmp_path):
    europe = Europe(rig, tmp_path, days=(-900, 20), name="LAB\x1b[2J_L2")
    late, bare = europe.providers
    late.centre.pages[f"/dc/getcrl/{capitals(late.root)}"] = etsi_revocations(late.root, day=-103.5)
    del bare.centre.pages[f"/dc/getcrl/{capitals(bare.root)}"]
    europe.update(status=1)

    status = europe.status()
    root = next(each for each in status["roots"] if each["id"] == late.root.id.hex())
    assert [each["id"] for each in root["authorities"]] == [late.authority.id.hex()]
    [crl] = root["revocation_lists"]
    assert crl["overdue"] and crl["age_seconds"] // 86400 == 103 and crl["url"].startswith(late.centre.url)
    assert status["roots_without_revocation_list"] == [bare.root.id.hex()]
    assert [each["kind"] for each in status["ending_soon"]] == ["revocation_list", "manager"]
    text = europe.command("status").stdout
    assert "\n    revocation list, 103 days old, OVERDUE by 3 days, from http" in text
    assert "NO revocation list" in text and "with 1 failure" in text and "\x1b" not in text


def test_verify_says_which_command_gets_a_missing_issuer(rig, tmp_path):
    europe = Europe(rig, tmp_path)
    packet = europe.message(europe.providers[0].new_vehicle()).hex()
    said = [
        run(V2XAUTH, "verify", "-", *flags, input=packet, check=False).stdout
        for flags in ([], ["--trust", europe.trust])
    ]
    assert "v2xauth trust init --trust DIR" in said[0]
    assert f"v2xauth trust update --trust {europe.trust}" in said[1] and "trust init" not in said[1]


@pytest.fixture
def lab(rig, tmp_path):
    lab = Region(rig, tmp_path)
    lab.url = lab.server.url
    lab.id = {}
    for command in (
        "root --out root",
        "authority --out aa --issuer root",
        "ticket --out car --issuer aa",
        "ticket --out bad --issuer aa",
    ):
        lab.id[command.split()[2]] = pki(tmp_path, command).split()[2].upper()

    def serve(path, command):
        pki(tmp_path, f"{command} --out file")
        lab.server.pages[path] = (tmp_path / "file").read_bytes()

    def outcomes():
        packets = "".join(pki(tmp_path, f"message --signer {name} --psid 32") for name in ("car", "bad"))
        return run(V2XAUTH, "verify", "-", "--trust", lab.trust, input=packets, check=False).stdout

    lab.serve, lab.verify = serve, outcomes
    return lab


def test_a_lab_can_run_a_european_pki(lab, tmp_path):
    old, second, third = (
        pki(tmp_path, f"manager --out {name}").split()[2].upper() for name in ("old", "second", "third")
    )
    shutil.copy(tmp_path / "old.oer", lab.trust)
    lab.serve(f"/getectl/{old}", f"list --signer old --url {lab.url} --successor second")
    lab.serve("/gettlmlinkcertificate/", "link --signer second --successor third")
    lab.server.pages[f"/gettlmcertificate/{third}"] = (tmp_path / "third.oer").read_bytes()
    lab.serve(f"/getectl/{third}", f"list --signer third --url {lab.url} --add root --centre {lab.url}/dc")
    lab.serve(f"/dc/getctl/{lab.id['root']}", "list --signer root --add aa")
    lab.serve(f"/dc/getcrl/{lab.id['root']}", "crl --signer root --revoke bad")
    lab.update()
    assert "1 verified, 1 revoked" in lab.verify()
    link = run(V2XAUTH, "inspect", next(lab.fetched.glob("link-*")), "--trust", lab.trust).stdout
    assert f"successor    {third.lower()}" in link and second.lower() in link


@pytest.mark.parametrize("bare", ["", "--bare"])
def test_a_lab_can_run_an_scms(lab, tmp_path, bare):
    for name in "abc":
        pki(tmp_path, f"elector --out {name}")
        shutil.copy(tmp_path / f"{name}.oer", lab.trust)
    pki(
        tmp_path,
        f"electors-list --out ctl --signer a --signer b --elector a b c --quorum 2 --add root {bare}",
    )
    pki(tmp_path, "crl --out crl --signer root --format ieee --revoke bad")
    lab.serve(UnitedStates.path("ccf-ctl"), f"chain-file --list ctl --add aa {bare}")
    lab.serve(UnitedStates.path("composite-crl-ctl"), f"composite-crl --list ctl --add crl {bare}")
    lab.update()
    assert "1 verified, 1 revoked" in lab.verify()

    pki(tmp_path, "status-file --out status --signer a --list ctl --add crl")
    assert (
        f"series 1 of CRACA {lab.id['root'].lower()}" in run(V2XAUTH, "inspect", tmp_path / "status").stdout
    )
    assert "next quorum  2" in run(V2XAUTH, "inspect", tmp_path / "ctl", "--trust", lab.trust).stdout
    assert "needs 2 good signatures" in run(V2XAUTH, "inspect", tmp_path / "ctl", check=False).stdout
