"""Secure Neighbor Discovery from routers: what a certificate lets them say."""

from dataclasses import replace
from datetime import datetime

import pytest
from cryptography.hazmat.primitives.asymmetric import ec

import reference_send as send
import reference_x509 as pki
from conftest import verify
from reference_send import NA, NS, RA, REDIRECT, RS, EcKey, RsaKey, new_host
from reference_x509 import INHERIT
from router_tools import LINK, SITE, RouterSite, advertisement, authority
from send_cases import NOW, VERIFIED, at, fields, write_config


@pytest.fixture
def site(tmp_path):
    return RouterSite(tmp_path)


def test_records_describe_the_message(site):
    router, prefixes = site.router(ranges=[SITE]), [LINK, "2001:db8:0:100::/56"]
    draft = router.draft(RA, NOW, prefixes=prefixes)
    advertised = {
        "message": "router_advertisement",
        "signer": router.address,
        "prefixes": prefixes,
        "link_layer_address": send.link_address(router.address).hex(":"),
        "payload": draft.icmp().hex(),
    }
    redirected = {"message": "redirect", "target": send.NEIGHBOR, "destination": send.REMOTE}
    appended = router.sign(router.draft(RA, NOW, prefixes=[LINK])).plus(send.prefix_option("2001:db9::/64"))
    cases = [
        ("RA", router.sign(draft).frame(), VERIFIED | advertised),
        ("no prefix", router.frame(RA, NOW), VERIFIED | {"prefixes": None}),
        ("prefix after the signature", appended.frame(), VERIFIED | {"prefixes": [LINK]}),
        ("Redirect", router.frame(REDIRECT, NOW), VERIFIED | redirected | {"link_layer_address": None}),
    ]
    site.judge(cases)


@pytest.mark.parametrize("backend", ["cpu", "openssl"])
def test_a_certificate_can_stand_in_for_the_cga(site, backend):
    identified = fields("verified", cga="absent", signature="valid", proves="identity")
    forms = [(RsaKey(), 0), (RsaKey(2048), 1), (EcKey(), 0), (EcKey(), 9)]
    forms += [(EcKey(ec.SECP384R1), 10), (EcKey(ec.SECP521R1), 11)]
    cases = []
    for number, (key, signature_id) in enumerate(forms):
        # In a CGA, this address would have Sec 7.
        router = site.router(host=send.Host(key, f"fe80::e000:0:0:{number + 1}", None, signature_id))
        cases += [
            (f"forged {number}", router.forged_frame(RA, NOW), fields("bad_signature", signature="invalid")),
            (f"RA {number}", advertisement(router), identified | {"signer": router.address}),
            (f"Redirect {number}", router.frame(REDIRECT, NOW), identified),
            *((f"type {kind}", router.frame(kind, NOW), "unknown_signer") for kind in (RS, NS, NA)),
        ]
    stranger = replace(new_host(), parameters=None)
    orphan = site.router(authority(), replace(new_host(), parameters=None))
    small = site.router(host=replace(new_host(RsaKey(768)), parameters=None))
    cases += [
        ("no certificate", advertisement(stranger), fields("unknown_signer", signature="unchecked")),
        ("no path", advertisement(orphan), fields("unknown_issuer", signature="valid")),
        ("small key", advertisement(small), "unsupported"),
    ]
    site.judge(cases, "--backend", backend)


def test_a_certificate_excuses_nothing_else(site):
    router, impostor, asker = site.router(), new_host(), new_host()
    frame, nonce = advertisement(router), b"answer"
    borrowed = impostor.sign(impostor.draft(RA, NOW), key_hash=send.digest("sha256", router.key.public))
    cases = [
        ("wrong CGA", advertisement(replace(router, address=send.NEIGHBOR)), "bad_address"),
        ("forged", router.forged_frame(RA, NOW), "bad_signature"),
        ("old", advertisement(router, time=at(-301)), "stale"),
        ("early", advertisement(router, time=at(301)), "future"),
        ("good", frame, VERIFIED),
        ("again", frame, "duplicate"),
        ("behind", advertisement(router, time=at(-3)), "stale"),
        ("question", asker.frame(RS, NOW, nonce=nonce), VERIFIED),
        ("answer", router.frame(RA, NOW, nonce=nonce), fields("verified", nonce="matched")),
        ("unasked", router.frame(RA, NOW, nonce=b"nobody"), fields("verified", nonce="unmatched")),
        ("a router's key hash on another key", borrowed.frame(), {"signature": "invalid"}),
    ]
    assert site.judge(cases)[-1]["outcome"] in ("unknown_issuer", "bad_signature")


def test_a_redirect_leads_to_a_router_on_the_link_or_to_the_destination_itself(site):
    router = site.router()

    def redirect(target, destination):
        draft = router.draft(REDIRECT, NOW)
        header = draft.header[:8] + send.packed(target) + send.packed(destination)
        return router.sign(replace(draft, header=header)).frame()

    site.judge(
        [
            ("on the link", redirect("2001:db8:0:1::5", "2001:db8:0:1::5"), VERIFIED),
            ("not the router's to place", redirect("2001:db8:0:2::5", "2001:db8:0:2::5"), "not_permitted"),
            ("to a far router", redirect("2001:db8::99", send.REMOTE), "malformed"),
            ("about a group", redirect(send.NEIGHBOR, send.ALL_NODES), "malformed"),
        ]
    )


def test_a_router_without_a_cga_moves_only_its_own_clock(site):
    host = new_host()
    fast, slow = (site.router(host=send.Host(EcKey(), host.address, None, 9)) for _ in range(2))
    site.judge(
        [
            ("fast", advertisement(fast, time=at(200)), "verified"),
            ("slow", advertisement(slow), "verified"),
            ("the owner", host.frame(NA, NOW), VERIFIED),
            ("fast, falling behind", advertisement(fast, time=at(100)), "stale"),
        ]
    )


def test_prefixes(site):
    middle = site.authority()
    routers = {
        "one prefix": site.router(),
        "two prefixes": site.router(ranges=[LINK, "2001:db8:0:10::/61"]),
        "range": site.router(ranges=["2001:db8:0:1::-2001:db8:0:6:ffff:ffff:ffff:ffff"]),
        "inherited": site.router(middle, ranges=INHERIT),
        "inherited twice": site.router(site.authority(middle, ranges=INHERIT), ranges=INHERIT),
    }
    in_site = ["2001:db8:0:ffff::/64", SITE], ["2001:db8:1::/64", "2001:db8::/47"]
    held_and_not = {
        "one prefix": (
            ["2001:db8:0:1:8000::/65"],
            ["2001:db8::/63", "2001:db8::/64", "2001:db8:0:2::/64", "::/0"],
        ),
        "two prefixes": (["2001:db8:0:17::/64"], ["2001:db8:0:f::/64", "2001:db8:0:18::/64"]),
        "range": (["2001:db8:0:6::/64", "2001:db8:0:2::/63"], ["2001:db8::/64", "2001:db8:0:6::/63"]),
        "inherited": in_site,
        "inherited twice": in_site,
    }
    cases = []
    for name, lists in held_and_not.items():
        for prefixes, outcome in zip(lists, ("verified", "not_permitted"), strict=True):
            # After a prefix that all of them hold, so that looking at the first is not enough.
            cases += [
                (f"{name}: {each}", advertisement(routers[name], LINK, each), outcome) for each in prefixes
            ]
    cases.append(("also old", advertisement(routers["range"], "::/0", time=at(-400)), "not_permitted"))
    site.judge(cases)


def test_router_usage(site):
    lacking = {
        "no usage": site.advertisement(usages=()),
        "no key usage": site.advertisement(may_sign=None),
        "not for signing": site.advertisement(may_sign=False),
        "any usage": site.advertisement(usages=[pki.ANY_USAGE]),
        "owner": site.advertisement(usages=[pki.OWNER_USAGE]),
        "owner's Redirect": site.router(usages=[pki.OWNER_USAGE]).frame(REDIRECT, NOW),
        "no address extension": site.router(ranges=None).frame(RA, NOW),
    }
    either_way = [
        ("owner and router", site.advertisement(usages=[pki.OWNER_USAGE, pki.ROUTER_USAGE]), VERIFIED),
        ("prefix not held", advertisement(site.router(usages=()), SITE), "not_permitted"),
    ]
    site.judge([*either_way, *((name, frame, "not_permitted") for name, frame in lacking.items())])
    relaxed = [(name, frame, VERIFIED) for name, frame in lacking.items()]
    site.judge([*either_way, *relaxed], require_router_usage=False)


@pytest.mark.parametrize(
    ("settings", "outcome"),
    [
        ({"require_router_usage": False, "path_time": datetime(2015, 1, 1)}, "verified"),
        ({"require_router_usage": False, "path_time": datetime(2022, 1, 2)}, "outside_validity"),
        ({"require_router_usage": False}, "outside_validity"),
        ({"path_time": datetime(2015, 1, 1)}, "not_permitted"),
    ],
)
def test_the_router_of_2012(tmp_path, corpus, settings, outcome):
    case = corpus.parent / "send/real-router-ra-2012"
    config = write_config(tmp_path, **settings)
    _, records = verify(case / "input.pcap", "--trust", case / "certs", "--config", config)
    assert [record["outcome"] for record in records] == [outcome] * 2
