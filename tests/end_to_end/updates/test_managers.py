"""Europe: following a manager's lists and successors, and the roots' centres."""

import json
import shutil
import signal
import sys

import pytest

from daemon_tools import Station
from dot2_packets import bitmap, certify, octets, sign
from list_servers import WITHOUT_PROXIES, Europe, Server, capitals, ids
from published_lists import Provider, etsi_revocations, european_list, manager_link, new_manager, root_list
from rig import V2XAUTH, run, wait_until


@pytest.fixture
def europe(rig, tmp_path):
    return Europe(rig, tmp_path)


def later_manager(number=1):
    return new_manager(days=(-900 + number, 1600))


def test_one_certificate_leads_to_verified_messages_and_a_second_run_changes_nothing(europe):
    cars = [each.new_vehicle() for each in europe.providers]
    assert europe.outcomes(*cars) == ["unknown_issuer"] * 2
    said = europe.update()
    assert "5 new lists, 4 certificates added and 0 dropped; 2 roots in force; 0 failures" in said
    assert f'Added root {europe.providers[0].root.id.hex()} "root"' in said and "warning" not in said
    assert europe.outcomes(*cars) == ["verified"] * 2

    written = {path: path.stat().st_ino for path in europe.lists_on_disk()}
    again = europe.command("update")
    assert (again.returncode, again.stdout) == (0, "Nothing has changed; 2 roots in force; 0 failures\n")
    assert written == {path: path.stat().st_ino for path in europe.lists_on_disk()}


def test_a_dropped_roots_files_go_and_the_operators_stay(europe):
    own = Provider()
    dropped = europe.providers[1]
    theirs = {
        "own.oer": own.root.certificate,
        "old.crl": etsi_revocations(dropped.root, day=-9),
        "README": b"Ours.",
    }
    for name, content in theirs.items():
        (europe.trust / name).write_bytes(content)
    europe.update()
    europe.providers.remove(dropped)
    europe.publish()
    dropped.centre.asked.clear()
    assert f"Dropped root {dropped.root.id.hex()}" in europe.update()
    assert europe.roots() == ids([own, *europe.providers]) and dropped.centre.asked == []
    assert not list(europe.fetched.glob(f"*{dropped.root.id.hex()}*"))
    assert {name: (europe.trust / name).read_bytes() for name in theirs} == theirs


def test_nothing_is_cleared_away_while_an_anchor_is_damaged(europe, tmp_path):
    (tmp_path / "other").mkdir()
    other = Europe(europe.rig, tmp_path / "other")
    shutil.copy(other.trust / "manager.oer", europe.trust / "other.oer")
    europe.update("--from", other.url)
    before = set(europe.lists_on_disk())
    (europe.trust / "other.oer").write_bytes(other.manager.certificate[:50])
    europe.update()
    assert set(europe.lists_on_disk()) == before


@pytest.mark.parametrize(
    "ways", [[False], [True], [True, True, True], [False, False], [False, True, False], [True, False]]
)
def test_it_catches_up_on_changes_of_manager_by_list_or_link(europe, ways):
    europe.update()
    gone = europe.providers.pop()
    for number, by_link in enumerate(ways):
        europe.hand_over(later_manager(number), by_link)
    newcomer = europe.add_provider()
    europe.publish()
    assert "warning" not in europe.update()
    assert europe.roots() == ids(europe.providers)
    assert europe.outcomes(newcomer.new_vehicle(), gone.new_vehicle()) == ["verified", "unknown_issuer"]
    managers = europe.status()["managers"]
    assert [each["superseded"] for each in managers] == [True] * len(ways) + [False]
    assert managers[-1]["id"] == europe.manager.id.hex()


def test_a_unit_that_keeps_asking_follows_a_link_a_list_and_a_link(europe):
    for number, by_link in enumerate([True, False, True]):
        europe.hand_over(later_manager(number), by_link)
        europe.update()
    assert [each["superseded"] for each in europe.status()["managers"]] == [True, True, True, False]


@pytest.mark.parametrize("ways", [[True, False, True], [True, False]])
def test_a_link_that_cannot_be_asked_for_is_a_failure_that_names_the_latest_manager(europe, ways):
    """Nothing that the server gives out names the first successor, by whose id alone its link is found."""
    europe.update()
    for number, by_link in enumerate(ways):
        europe.hand_over(later_manager(number), by_link)
    if not ways[-1]:
        del europe.server.pages["/L2/gettlmlinkcertificate/"]
    said = europe.update(status=1)
    assert f"no link leads from a known manager to {europe.manager.id.hex()}" in said and "trust init" in said
    assert len(europe.status()["managers"]) == 1 and europe.roots() == ids(europe.providers)


def test_an_announced_successor_waits_for_its_first_list(europe):
    europe.announced = [later_manager()]
    europe.publish()
    europe.update()
    assert europe.roots() == ids(europe.providers)
    assert [each["list"] is None for each in europe.status()["managers"]] == [False, True]


def test_a_successor_that_lists_its_predecessor_does_not_bring_it_back(europe):
    old, old_list = europe.manager, europe.signed_list()
    gone = europe.providers.pop()
    new = later_manager()
    (europe.trust / "manager.oer").write_bytes(new.certificate)
    (europe.trust / "lists").write_bytes(old_list + europe.signed_list(new, others=[old]))
    assert europe.roots() == ids(europe.providers) != ids([gone])


def test_a_retired_manager_can_neither_list_nor_link(europe):
    retired, thief = europe.manager, later_manager(5)
    europe.hand_over(later_manager(), by_link=True)
    europe.update()
    before, pages = europe.lists_on_disk(), europe.server.pages
    genuine = pages[f"/L2/getectl/{capitals(europe.manager)}"]
    pages[f"/L2/getectl/{capitals(europe.manager)}"] = europe.signed_list(retired, others=[thief], day=0)
    assert "successor has taken over" in europe.update(status=1)
    pages[f"/L2/getectl/{capitals(europe.manager)}"] = genuine
    pages["/L2/gettlmlinkcertificate/"] = manager_link(retired, thief)
    pages[f"/L2/gettlmcertificate/{capitals(thief)}"] = thief.certificate
    assert "no longer the manager" in europe.update(status=1)
    assert europe.lists_on_disk() == before


@pytest.mark.parametrize("fault", ["forged", "other certificate", "not entitled"])
def test_a_bad_link_makes_no_anchor(rig, tmp_path, fault):
    europe = Europe(rig, tmp_path, **({"ssp": b"\x01\x48"} if fault == "not entitled" else {}))
    europe.hand_over(later_manager(), by_link=True)
    pages = europe.server.pages
    if fault == "forged":
        link = pages["/L2/gettlmlinkcertificate/"]
        pages["/L2/gettlmlinkcertificate/"] = link[:-1] + bytes([link[-1] ^ 1])
    if fault == "other certificate":
        pages[f"/L2/gettlmcertificate/{capitals(europe.manager)}"] = later_manager().certificate
    reasons = {
        "forged": "signature does not match",
        "other certificate": "not the certificate",
        "not entitled": "may name a",
    }
    assert reasons[fault] in europe.update(status=1)
    assert len(europe.status()["managers"]) == 1


@pytest.mark.parametrize("by_link", [False, True])
def test_the_daemon_follows_a_successor_whose_list_overwrites_the_old_one(europe, by_link):
    old, new, gone = europe.manager, later_manager(), europe.providers[1]
    cars = [each.new_vehicle() for each in europe.providers]
    (europe.trust / "authorities").write_bytes(
        b"".join(each.authority.certificate for each in europe.providers)
    )
    first = europe.signed_list(others=[] if by_link else [new])
    (europe.trust / "ectl.oer").write_bytes(first)
    if by_link:
        (europe.trust / "link.oer").write_bytes(manager_link(old, new))
    station = Station(europe.rig, europe.directory)
    assert station.judge_each(map(europe.message, cars)) == ["verified", "verified"]

    europe.providers.remove(gone)
    for content in (europe.signed_list(new, day=0), first):
        (europe.trust / "ectl.oer").write_bytes(content)
        assert station.reload().returncode == 0
        station = station.restart(signal.SIGTERM)
        assert station.judge_each(map(europe.message, cars)) == ["verified", "unknown_issuer"]


def test_managers_stand_side_by_side_and_mixed_levels_get_a_warning(europe, tmp_path):
    (tmp_path / "other").mkdir()
    other = Europe(europe.rig, tmp_path / "other", name="LAB-TLM_L0")
    shutil.copy(other.trust / "manager.oer", europe.trust / "other.oer")
    assert "LAB-TLM_L0 is of the test level" in europe.update("--from", other.url)
    assert europe.roots() == ids(europe.providers + other.providers)
    assert europe.command("update").returncode == 0


def test_a_manager_that_moves_is_followed(europe):
    europe.update()
    first_address, old_server = europe.url, europe.server
    moved = Server(europe.rig)
    europe.url = moved.url + "/L2"
    europe.publish()
    europe.server = moved
    europe.add_provider()
    europe.publish()
    assert europe.command("update", "--from", first_address).returncode == 0
    assert europe.roots() == ids(europe.providers)
    old_server.asked.clear()
    assert europe.command("update").returncode == 0 and old_server.asked == []


def test_a_centre_may_lack_lists_of_authorities_but_not_revocation_lists(europe):
    first, second = europe.providers
    del first.centre.pages[f"/dc/getctl/{capitals(first.root)}"]
    europe.update()
    second.centre.pages.clear()
    assert "2 failures" in europe.update(status=1)


def test_a_root_that_has_revoked_itself_stays_revoked(europe):
    provider = europe.providers[0]
    car = provider.new_vehicle()
    europe.update()
    provider.revoked = [provider.root]
    europe.publish()
    europe.update()
    provider.revoked = []
    europe.publish()
    europe.update()
    assert europe.outcomes(car) == ["revoked"]


def test_a_lone_root_is_updated_from_its_centre(europe):
    provider = europe.providers[0]
    (europe.trust / "manager.oer").write_bytes(provider.root.certificate)
    assert "trust init" in europe.command("update").stderr
    assert europe.command("update", "--from", provider.centre.url + "/dc").returncode == 0
    assert europe.outcomes(provider.new_vehicle()) == ["verified"]


def test_a_certificate_in_the_fetched_folder_is_no_anchor(europe):
    europe.update()
    planted, manager = Provider(), new_manager()
    (europe.fetched / "below").mkdir()
    for folder in (europe.fetched, europe.fetched / "below"):
        listed = european_list(manager, europe.url, [(planted.root, "")])
        (folder / "planted").write_bytes(
            planted.root.certificate + planted.authority.certificate + manager.certificate + listed
        )
    assert europe.outcomes(planted.new_vehicle()) == ["unknown_issuer"]


def test_a_certificate_that_a_root_issues_cannot_name_a_manager(tmp_path):
    root = Provider().root
    issued = certify(root, [bitmap(624, b"\x01\xc8")])
    (tmp_path / "trust").mkdir()
    (tmp_path / "trust/chain").write_bytes(root.certificate + issued.certificate)
    (tmp_path / "link").write_bytes(manager_link(issued, new_manager()))
    result = run(V2XAUTH, "inspect", tmp_path / "link", "--trust", tmp_path / "trust", check=False)
    assert "no manager that may name a successor" in result.stdout


def test_a_root_cannot_speak_for_another_or_name_a_manager(europe):
    first, second = europe.providers
    for kind, content in (("crl", etsi_revocations(second.root)), ("ctl", root_list(second.root, []))):
        first.centre.pages[f"/dc/get{kind}/{capitals(first.root)}"] = content
    assert europe.update(status=1).count("is not that root's") == 2
    thief = certify(None, [624])
    link = sign(first.root, 624, b"\x01\x8a" + octets(bytes(5) + b"\x80" + thief.hash), attached=[])
    (europe.trust / "link").write_bytes(link + european_list(thief, europe.url, [(Provider().root, "")]))
    assert europe.roots() == ids(europe.providers)


def test_the_real_lists_lead_from_the_old_manager_to_exactly_the_last_ones_roots(network, corpus, tmp_path):
    """The lists name real servers, which nothing in this network namespace can reach."""
    chain, later = corpus / "../pki/eu-l0-full-chain/trust", corpus / "../pki/eu-l0-lists"
    trust, site = tmp_path / "trust", tmp_path / "site/getectl"
    trust.mkdir()
    site.mkdir(parents=True)
    shutil.copy(next(chain.glob("1d261f9e*")), trust)
    output = network.new_file("server")
    network.start(
        sys.executable, "-u", "-m", "http.server", "-b", "127.0.0.1", "-d", site.parent, 8000, output=output
    )
    wait_until(output.read_text, "the server")

    def roots_in(directory):
        status = json.loads(run(V2XAUTH, "trust", "status", "--trust", directory, "--json").stdout)
        return {root["id"] for root in status["roots"]}

    seen = []
    for manager, file in (
        ("1D261F9E338ECB5B", later / "ectl-17.oer"),
        ("1D261F9E338ECB5B", chain / "ectl-18.oer"),
        ("8FFE810BDB0D71E6", later / "ectl-22.oer"),
    ):
        (site / manager).write_bytes(file.read_bytes())
        update = (
            V2XAUTH,
            "trust",
            "update",
            "--trust",
            trust,
            "--from",
            "http://127.0.0.1:8000",
            "--timeout-ms",
            20000,
        )
        assert "New trust list" in run(*network.prefix, *update, check=False, env=WITHOUT_PROXIES).stdout
        seen.append(roots_in(trust))

    listed = run(V2XAUTH, "inspect", later / "ectl-22.oer", "--trust", trust).stdout
    expected = {line.split()[2] for line in listed.splitlines() if line.split()[:2] == ["adds", "root"]}
    assert seen[2] == expected and len(expected) == 25 and len(seen[1] - expected) == 3
    assert listed.count("centre ") >= 21 and "https://cpoc.jrc.ec.europa.eu/L0" in listed
