"""A European PKI on loopback that keeps replacing its authority, for `tools/soak`."""

import http.server
import threading
from functools import partial
from pathlib import Path

from rig import V2XAUTH, Rig, pki, run


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


class ChangingPki:
    def __init__(self, rig: Rig, trust: Path) -> None:
        self.home, self.trust, self.updates = rig.directory / "lab", trust, 0
        self.home.mkdir()
        handler = partial(QuietHandler, directory=str(self.home / "site"))
        server = rig.enter_context(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.url = f"http://127.0.0.1:{server.server_port}"
        manager, self.root = (
            pki(self.home, f"{kind} --out {kind}").split()[2].upper() for kind in ("manager", "root")
        )
        (trust / "manager.oer").write_bytes((self.home / "manager.oer").read_bytes())
        roots = f"--signer manager --url {self.url} --add root.oer --centre {self.url}"
        pki(self.home, f"list --out site/getectl/{manager} {roots}")
        self.replace_authority()

    def replace_authority(self) -> None:
        """Lists a new authority, revokes all earlier ones, and has `trust update` fetch both lists."""
        earlier = [f"authority{number}.oer" for number in range(1, self.updates + 1)]
        listed, revoked = ("".join(f" {flag} {file}" for file in earlier) for flag in ("--add", "--revoke"))
        self.updates += 1
        authority = f"authority{self.updates}"
        for command in (
            f"authority --out {authority} --issuer root",
            f"ticket --out ticket{self.updates} --issuer {authority} --psid 32 --hours 100",
            f"list --out site/getctl/{self.root} --signer root --add {authority}.oer{listed}",
            f"crl --out site/getcrl/{self.root} --signer root{revoked}",
        ):
            pki(self.home, command)
        run(V2XAUTH, "trust", "update", "--trust", self.trust, "--from", self.url)

    def message(self, is_revoked: bool) -> bytes:
        """A new message under the latest authority, or under the one before it."""
        return bytes.fromhex(pki(self.home, f"message --signer ticket{self.updates - is_revoked} --psid 32"))
