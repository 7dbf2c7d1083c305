"""The servers of trust lists and revocation lists on loopback, and the command that asks them."""

import json
import os
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from dot2_packets import bsm, denm, judge, sign, sign_etsi
from published_lists import (
    SERIES,
    Provider,
    chain_file,
    composite_crl,
    electors_list,
    etsi_revocations,
    european_list,
    ieee_revocations,
    manager_link,
    new_elector,
    new_manager,
    root_list,
    wrapped,
)
from rig import V2XAUTH, run

WITHOUT_PROXIES = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}


class Request(BaseHTTPRequestHandler):
    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.server.asked.append(self.path)
        page = self.server.instead or self.server.pages.get(self.path)
        with suppress(ConnectionError):
            page(self) if callable(page) else self.answer(404 if page is None else 200, page or b"")

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """A page is bytes, or a function that answers the request. `instead` stands in for all pages."""

    request_queue_size = 128

    def __init__(self, rig):
        super().__init__(("127.0.0.1", 0), Request)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages, self.asked, self.instead, self.ending = {}, [], None, threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        rig.callback(self.server_close)
        rig.callback(self.shutdown)
        rig.callback(self.ending.set)


def capitals(holder):
    return holder.id.hex().upper()


class Region:
    """A PKI with its servers, and one unit's trust directory."""

    def __init__(self, rig, directory):
        self.rig, self.directory, self.trust = rig, directory, directory / "trust"
        self.trust.mkdir()
        self.fetched = self.trust / "v2xauth-fetched"
        self.server = Server(rig)
        self.day, self.sequence = -1, 0
        self.environment = WITHOUT_PROXIES

    def command(self, *arguments, **options):
        command = (V2XAUTH, "trust", *arguments, "--trust", self.trust)
        return run(*command, check=False, **{"env": self.environment, "input": "", **options})

    def update(self, *arguments, status=0):
        """Returns all that it says."""
        result = self.command("update", "--from", self.url, *arguments)
        assert result.returncode == status, result.stderr
        return result.stdout + result.stderr

    def status(self):
        return json.loads(self.command("status", "--json").stdout)

    def roots(self):
        return {root["id"] for root in self.status()["roots"]}

    def lists_on_disk(self):
        return {path: path.read_bytes() for path in self.directory.rglob("*.oer")}

    def outcomes(self, *vehicles):
        return [
            record["outcome"] for record in judge(self.directory, [self.message(each) for each in vehicles])
        ]


class Europe(Region):
    """ETSI TS 102 941, annexes D and E."""

    def __init__(self, rig, directory, providers=2, **manager):
        super().__init__(rig, directory)
        self.url = self.server.url + "/L2"
        self.manager = new_manager(**manager)
        (self.trust / "manager.oer").write_bytes(self.manager.certificate)
        self.providers, self.announced = [], []
        for _ in range(providers):
            self.add_provider()
        self.publish()

    def add_provider(self):
        provider = Provider()
        provider.centre, provider.revoked, provider.authorities = Server(self.rig), [], [provider.authority]
        self.providers.append(provider)
        return provider

    def signed_list(self, manager=None, **changes):
        centres = [(each.root, each.centre.url + "/dc/") for each in self.providers]
        fields = {"centres": centres, "sequence": self.sequence, "day": self.day, "others": self.announced}
        return european_list(manager or self.manager, self.url, **{**fields, **changes})

    def publish(self, day=None):
        """Issues every list anew."""
        self.day, self.sequence = self.day + 0.001 if day is None else day, self.sequence + 1
        pages = self.server.pages
        pages[f"/L2/getectl/{capitals(self.manager)}"] = self.signed_list()
        pages["/L2/gettlmcertificate/"] = pages[f"/L2/gettlmcertificate/{capitals(self.manager)}"] = (
            self.manager.certificate
        )
        for each in self.providers:
            each.centre.pages = {
                f"/dc/getctl/{capitals(each.root)}": root_list(
                    each.root, each.authorities, self.sequence, self.day
                ),
                f"/dc/getcrl/{capitals(each.root)}": etsi_revocations(each.root, each.revoked, self.day),
            }

    def hand_over(self, successor, by_link):
        if by_link:
            link = manager_link(self.manager, successor, self.day)
            for name in ("", capitals(successor)):
                self.server.pages[f"/L2/gettlmlinkcertificate/{name}"] = link
        else:
            self.announced = [successor]
            self.publish()
        self.manager, self.announced = successor, []
        self.publish()

    @staticmethod
    def message(vehicle, age=0):
        return sign_etsi(vehicle, 37, denm(), age=age)


class UnitedStates(Region):
    """IEEE 1609.2.1, with five electors and a quorum of three."""

    def __init__(self, rig, directory, providers=2):
        super().__init__(rig, directory)
        self.url = self.server.url
        self.electors = [new_elector() for _ in range(5)]
        for number, elector in enumerate(self.electors):
            (self.trust / f"elector-{number}.oer").write_bytes(elector.certificate)
        self.providers, self.sequence = [], -1
        for _ in range(providers):
            self.add_provider()
        self.vote()

    def add_provider(self):
        provider = Provider()
        provider.revoked, provider.authorities = [], [provider.authority]
        self.providers.append(provider)
        return provider

    @staticmethod
    def path(file):
        return f"/v3/{file}?ctlSeriesId={SERIES.hex().upper()}"

    def vote(self, next_electors=None):
        """Issues the next list, and publishes it."""
        self.sequence += 1
        signers, self.electors = self.electors[:3], next_electors or self.electors
        roots = [each.root for each in self.providers]
        self.list = electors_list(signers, self.electors, roots, self.sequence, self.day, quorum=3)
        self.server.pages[f"{self.path('ctl')}&ctlSequenceNumber={self.sequence}"] = wrapped(self.list)
        self.publish()

    def publish(self, day=None):
        self.day = self.day + 0.001 if day is None else day
        self.lists = [ieee_revocations(each.root, 1, each.revoked, self.day) for each in self.providers]
        self.serve(self.list, self.lists)

    def serve(self, home_list, lists):
        authorities = [authority for each in self.providers for authority in each.authorities]
        self.server.pages[self.path("ccf-ctl")] = wrapped(chain_file(home_list, authorities))
        self.server.pages[self.path("composite-crl-ctl")] = wrapped(composite_crl(home_list, lists))

    @staticmethod
    def message(vehicle, age=0):
        return sign(vehicle, 32, bsm(), age=age)


def ids(providers):
    return {each.root.id.hex() for each in providers}
