"""Certifies SEND routers, and makes their advertisements."""

import reference_send as send
import reference_x509 as pki
from reference_send import RA, new_host
from send_cases import NOW, at, judge

DAY = 86400
CURRENT, EXPIRED, NOT_YET = ((at(start * DAY), at((start + 20) * DAY)) for start in (-10, -30, 10))
SITE, LINK = "2001:db8::/48", "2001:db8:0:1::/64"


def authority(issuer=None, ranges=(SITE,), validity=CURRENT, **contents):
    return pki.authority(issuer, ranges=ranges, validity=validity, **contents)


def certify(host, issuer, ranges=(LINK,), validity=CURRENT, **contents):
    return pki.router_certificate(issuer, host.key.public, ranges=ranges, validity=validity, **contents)


def advertisement(host, *prefixes, time=NOW):
    return host.frame(RA, time, prefixes=prefixes or [LINK])


def overheard(*credentials):
    return "path", send.path_advertisement(*(each.der for each in credentials)).frame(), "unsigned"


class RouterSite:
    """A trust directory that starts with one anchor."""

    def __init__(self, directory):
        self.directory, self.trust = directory, directory / "trust"
        self.trust.mkdir()
        self.root = self.install(authority(ranges=["2001:db8::/32"]))

    def write(self, data):
        path = self.trust / f"file-{len(list(self.trust.iterdir()))}"
        path.write_bytes(data)
        return path

    def install(self, credential):
        self.write(credential.der)
        return credential

    def authority(self, issuer=None, **contents):
        return self.install(authority(issuer or self.root, **contents))

    def router(self, issuer=None, host=None, **contents):
        """With a key of its own, so that no other case's certificate can speak for it."""
        host = host or new_host()
        self.install(certify(host, issuer or self.root, **contents))
        return host

    def advertisement(self, issuer=None, **contents):
        return advertisement(self.router(issuer, **contents))

    def judge(self, cases, *flags, **settings):
        return judge(self.directory, cases, "--trust", self.trust, *flags, **settings)
