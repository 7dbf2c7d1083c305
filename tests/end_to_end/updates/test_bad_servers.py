"""Whatever a server sends, the update ends, and the trust directory loses nothing and gains no anchor."""

import fcntl
import os
import threading

import pytest

from dot2_packets import etsi_crl, sign
from list_servers import WITHOUT_PROXIES, Europe, Server, UnitedStates, capitals, ids
from published_lists import Provider, etsi_revocations, european_list, new_manager


def endless(request):
    request.send_response(200)
    request.end_headers()
    while not request.server.ending.is_set():
        request.wfile.write(bytes(65536))


def dripping(request):
    request.send_response(200)
    request.end_headers()
    while not request.server.ending.wait(0.05):
        request.wfile.write(b"\x03")


def redirect_to(place):
    return lambda request: request.answer(302, Location=place)


BAD_ANSWERS = {
    "status 500": lambda request: request.answer(500, b"oops"),
    "is not an IEEE 1609.2": lambda request: request.answer(200, b"<html>Sign in \x1b[2J</html>"),
    "it is empty": lambda request: request.answer(200),
    "bytes remaining": lambda request: request.answer(200, b"\x03\x81", **{"Content-Length": 900}),
    "longer than": endless,
    "no whole reply in time": dripping,
    "raise --timeout-ms": lambda request: request.server.ending.wait(),
    "status 302": lambda request: redirect_to(request.path)(request),
    "file:///etc/passwd": redirect_to("file:///etc/passwd"),
}


@pytest.mark.parametrize("reason", BAD_ANSWERS)
@pytest.mark.parametrize("kind", [Europe, UnitedStates])
def test_a_bad_answer_is_named_and_changes_nothing(rig, tmp_path, kind, reason):
    region = kind(rig, tmp_path, providers=1)
    region.update()
    before = region.lists_on_disk()
    region.server.instead = BAD_ANSWERS[reason]
    is_slow = "time" in reason
    said = region.update("--timeout-ms", 300 if is_slow else 60000, status=1)
    assert reason in said and "\x1b" not in said
    assert region.lists_on_disk() == before
    assert reason in region.status()["last_update"]["failures"][0]


@pytest.fixture
def europe(rig, tmp_path):
    return Europe(rig, tmp_path)


def test_old_lists_are_refused(europe):
    servers = [europe.server, *(each.centre for each in europe.providers)]
    old = [dict(server.pages) for server in servers]
    europe.publish()
    europe.update()
    before = europe.lists_on_disk()
    for server, pages in zip(servers, old, strict=True):
        server.pages = pages
    assert europe.update(status=1).count("is older than the one in force") == 5
    assert europe.lists_on_disk() == before


def test_a_list_older_than_the_operators_own_is_refused(europe):
    provider = europe.providers[0]
    (europe.trust / "by-hand.crl").write_bytes(etsi_revocations(provider.root, day=0))
    assert "is older than the one in force" in europe.update(status=1)


def test_a_forged_list_or_a_strangers_makes_no_anchor(europe):
    path, planted = f"/L2/getectl/{capitals(europe.manager)}", Provider()
    genuine, stranger = europe.server.pages[path], new_manager()
    europe.server.pages["/L2/gettlmcertificate/"] = stranger.certificate
    for content in (
        genuine.replace(b"root", b"evil"),
        european_list(stranger, europe.url, [(planted.root, "")]),
        planted.root.certificate,
    ):
        europe.server.pages[path] = content
        europe.update(status=1)
        assert europe.roots() == set() and list(europe.lists_on_disk()) == [europe.trust / "manager.oer"]
    assert all(each.centre.asked == [] for each in europe.providers)


def test_what_comes_with_a_good_list_is_left_behind(europe):
    europe.server.pages[f"/L2/getectl/{capitals(europe.manager)}"] += Provider().root.certificate
    europe.update()
    assert europe.roots() == ids(europe.providers)
    assert len(europe.status()["warnings"]) == 0


def test_unsigned_parts_cannot_stop_the_daemons_start(europe):
    provider = europe.providers[0]
    body = etsi_crl()
    attached = [provider.root.certificate, Provider("-----BEGIN X509 CRL").root.certificate]
    provider.centre.pages[f"/dc/getcrl/{capitals(provider.root)}"] = (
        sign(provider.root, 622, body, attached=attached).hex().encode()
    )
    europe.update(status=1)
    assert europe.outcomes(provider.new_vehicle()) == ["verified"]


def test_a_redirect_is_followed_only_on_the_same_server(europe):
    path, elsewhere = f"/L2/getectl/{capitals(europe.manager)}", Server(europe.rig)
    europe.server.pages["/moved"] = elsewhere.pages["/moved"] = europe.server.pages[path]
    europe.server.pages[path] = redirect_to(elsewhere.url + "/moved")
    assert "redirects to another server" in europe.update(status=1) and elsewhere.asked == []
    europe.server.pages[path] = redirect_to("/moved")
    europe.update()


def test_a_list_can_name_only_web_addresses(europe, tmp_path):
    root = europe.providers[0].root
    (tmp_path / "getcrl").mkdir()
    (tmp_path / "getcrl" / capitals(root)).write_bytes(etsi_revocations(root))
    europe.server.pages[f"/L2/getectl/{capitals(europe.manager)}"] = europe.signed_list(
        centres=[(root, tmp_path.as_uri())]
    )
    assert "not supported" in europe.update(status=1)
    assert "HTTP or HTTPS" in europe.command("update", "--from", tmp_path.as_uri()).stderr


def test_a_dead_centre_holds_up_none_of_the_other_24(rig, tmp_path):
    """The dead one gives up only when all the others' lists are on the disk."""
    europe = Europe(rig, tmp_path, providers=25)
    had_all = threading.Event()

    def dead(request):
        for _ in range(3000):
            if len(list(europe.fetched.glob("c??-*.oer"))) == 48:
                return had_all.set()
            request.server.ending.wait(0.02)

    europe.providers[0].centre.instead = dead
    said = europe.update("--timeout-ms", 90000, "--progress", status=1)
    assert had_all.is_set() and "25 roots in force; 2 failures" in said and "downloads done" in said
    assert europe.status()["roots_without_revocation_list"] == [europe.providers[0].root.id.hex()]


def test_a_proxy_is_used_and_a_password_is_neither_shown_nor_kept(europe):
    proxy = Server(europe.rig)
    for server in (europe.server, *(each.centre for each in europe.providers)):
        proxy.pages.update({server.url + path: page for path, page in server.pages.items()})
    europe.environment = {**WITHOUT_PROXIES, "http_proxy": proxy.url}
    result = europe.command("update", "--from", europe.url.replace("//", "//unit:secret@"))
    assert result.returncode == 0 and europe.server.asked == [] and europe.roots() == ids(europe.providers)
    assert "secret" not in result.stdout + (europe.fetched / "last-update").read_text()


def test_it_writes_through_no_link_and_beside_no_other_update(europe, tmp_path):
    europe.fetched.mkdir()
    victim = tmp_path / "victim"
    victim.write_text("mine")
    for name in (f"ectl-{europe.manager.id.hex()}.oer", "last-update.new"):
        (europe.fetched / name).symlink_to(victim)
    europe.update()
    assert victim.read_text() == "mine"

    folder = os.open(europe.fetched, os.O_RDONLY)
    europe.rig.callback(os.close, folder)
    fcntl.flock(folder, fcntl.LOCK_EX)
    assert "another update is running" in europe.update(status=2)


def test_a_damaged_list_is_fetched_again_and_a_later_versions_record_is_left_alone(europe):
    europe.update()
    next(europe.fetched.glob("crl-*")).write_bytes(b"\x03\x81")
    assert europe.command("status").returncode == 1
    europe.update()
    assert europe.command("status").returncode == 0
    (europe.fetched / "last-update").write_text("v2xauth update record, version 2\n")
    assert "later version" in europe.update(status=2)
    assert europe.outcomes(europe.providers[0].new_vehicle()) == ["verified"]
