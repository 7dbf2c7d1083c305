"""Routers' X.509 paths and CRLs, from the trust directory and overheard."""

import base64
from dataclasses import replace

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

import reference_send as send
import reference_x509 as pki
from conftest import refusal, verify
from pcap import write_pcap
from reference_send import NA, RA, REDIRECT, new_host
from rig import V2XAUTH, run
from router_tools import (
    CURRENT,
    DAY,
    EXPIRED,
    LINK,
    NOT_YET,
    SITE,
    RouterSite,
    advertisement,
    authority,
    certify,
    overheard,
)
from send_cases import NOW, VERIFIED, at, because, fields, judge


@pytest.fixture
def site(tmp_path):
    return RouterSite(tmp_path)


def test_an_overheard_key_on_a_made_up_curve_is_not_decoded(site):
    def sequence(*parts):
        return send.der(0x30, *parts)

    algorithm = sequence(send.der(6, bytes.fromhex("2a8648ce3d0201")), sequence(send.der_integer(1)))
    key = sequence(algorithm, send.der(3, bytes(34)))
    certificate = sequence(sequence(send.der_integer(1), *[sequence()] * 4, key))
    site.judge([("path", send.path_advertisement(certificate).frame(), "unsupported")])


@pytest.mark.parametrize("is_heard_again", [False, True])
def test_other_certificates_do_not_push_out_a_router_s(site, is_heard_again):
    lasting = (CURRENT[0], at(100 * 365 * DAY))
    root, router, other = site.install(authority(validity=lasting)), new_host(), new_host()
    own = overheard(certify(router, root, validity=lasting))
    crowd = [
        overheard(certify(other, root, validity=lasting if is_heard_again else EXPIRED)) for _ in range(260)
    ]
    again = [own] if is_heard_again else []
    site.judge([own, *crowd[:200], *again, *crowd[200:], ("router", advertisement(router), VERIFIED)])


def test_inspect_explains_certificates_and_frames(site, tmp_path):
    def inspect(content):
        path = tmp_path / "inspected"
        path.write_bytes(content)
        flags = ["--trust", site.trust, "--clock", "2023-11-14T22:13:20Z"]
        result = run(V2XAUTH, "inspect", path, *flags, check=False)
        return result.returncode, result.stdout

    host = new_host()
    for issuer, validity, status, words in (
        (site.root, CURRENT, 0, "the chain holds"),
        (site.root, EXPIRED, 1, "outside_validity"),
        (authority(), CURRENT, 1, "unknown_issuer"),
    ):
        found = inspect(certify(host, issuer, validity=validity).der)
        assert (found[0], words in found[1]) == (status, True)
    status, text = inspect(write_pcap(tmp_path / "ra.pcap", [(NOW, site.advertisement())]).read_bytes())
    assert (status, "router_advertisement" in text, LINK in text) == (0, True, True)


def test_paths(site):
    middle, host = site.authority(), new_host()
    rsa_root = site.install(authority(key=rsa.generate_private_key(65537, 2048)))
    no_path = fields("unknown_issuer", cga="valid", signature="valid")
    wide, beyond = ["2001:db8::/47"], site.authority(ranges=["2001:db8::/31"])
    cases = [
        ("under the anchor", site.advertisement(), VERIFIED),
        ("under a second anchor", site.advertisement(rsa_root), VERIFIED),
        ("three authorities down", site.advertisement(site.authority(site.authority(middle))), VERIFIED),
        ("a host's RA", advertisement(host), no_path),
        ("a host's Redirect", host.frame(REDIRECT, NOW), no_path),
        ("a host's NA", host.frame(NA, NOW), VERIFIED),
        ("no path and forged", host.forged_frame(RA, NOW), fields("unknown_issuer", signature="invalid")),
        ("missing link", site.advertisement(authority(site.root)), no_path),
        ("missing anchor", site.advertisement(site.authority(authority())), no_path),
        ("forged certificate", site.advertisement(forged=True), "bad_certificate"),
        ("forged authority", site.advertisement(site.authority(forged=True)), "bad_certificate"),
        ("issuer is no CA", site.advertisement(site.authority(is_ca=False)), "bad_certificate"),
        ("as wide as its issuer", site.advertisement(middle, ranges=[SITE]), VERIFIED),
        ("wider than its issuer", site.advertisement(middle, ranges=wide), "bad_certificate"),
        ("partly outside", site.advertisement(middle, ranges=[LINK, "2001:db9::/64"]), "bad_certificate"),
        ("authority wider than the anchor", site.advertisement(beyond), "bad_certificate"),
        ("forged and expired", site.advertisement(forged=True, validity=EXPIRED), "bad_certificate"),
    ]
    site.judge(cases)
    judge(site.directory, [("no trust directory", cases[0][1], no_path)])


def test_authorities_that_certify_each_other_are_no_anchors(site):
    first = authority()
    second = site.authority(first)
    site.authority(second, name=first.certificate.subject, key=first.private_key)
    site.judge(
        [("loop", site.advertisement(second), "unknown_issuer"), ("path", site.advertisement(), VERIFIED)]
    )


def test_validity(site):
    ending, starting = site.router(validity=(at(-DAY), at(-100))), site.router(validity=(at(100), at(DAY)))
    old_root = site.install(authority(validity=EXPIRED))
    cases = [
        ("expired", site.advertisement(validity=EXPIRED), "outside_validity"),
        ("not yet valid", site.advertisement(validity=NOT_YET), "outside_validity"),
        ("expired authority", site.advertisement(site.authority(validity=EXPIRED)), "outside_validity"),
        ("early authority", site.advertisement(site.authority(validity=NOT_YET)), "outside_validity"),
        ("expired anchor", site.advertisement(old_root), "outside_validity"),
        ("signed before the end", advertisement(ending, time=at(-101)), VERIFIED),
        ("signed after the end", advertisement(ending, time=at(-99)), "outside_validity"),
        ("signed before the start", advertisement(starting, time=at(99)), "outside_validity"),
        ("signed after the start", advertisement(starting, time=at(101)), VERIFIED),
        ("also not permitted", site.advertisement(validity=EXPIRED, usages=()), "outside_validity"),
    ]
    site.judge(cases)

    expired = site.router(old_root, validity=EXPIRED)
    cases = [
        ("valid then", advertisement(expired), VERIFIED),
        ("valid now", site.advertisement(), "outside_validity"),
        ("freshness keeps its own clock", advertisement(expired, time=at(-20 * DAY)), "stale"),
    ]
    site.judge(cases, path_time=pki.utc(at(-20 * DAY)))


@pytest.mark.parametrize("validities", [(EXPIRED, CURRENT), (CURRENT, EXPIRED)])
def test_a_renewed_certificate_works_beside_the_expired_one(site, validities):
    same = {"name": pki.new_name(), "key": pki.new_private_key()}
    issuers, router = [site.authority(validity=each, **same) for each in validities], new_host()
    for validity in validities:
        site.router(host=router, validity=validity)
    site.judge(
        [("issuer", site.advertisement(issuers[0]), VERIFIED), ("router", advertisement(router), VERIFIED)]
    )


@pytest.mark.parametrize("validity", [(at(-DAY), at(30000 * DAY)), EXPIRED], ids=["current", "overdue"])
def test_revocation(site, validity):
    middle, fallen, unlisted = site.authority(), site.authority(), authority(site.root)
    router, expired, distant = new_host(), new_host(), new_host()
    revoked = [certify(router, middle, serial=7), certify(expired, middle, validity=EXPIRED)]
    site.write(pki.crl(middle, map(site.install, revoked), validity))
    site.write(pki.crl(site.root, [fallen, unlisted], validity))
    cases = [
        ("router", advertisement(router), fields("revoked", signature="valid")),
        ("its Redirect", router.frame(REDIRECT, NOW), "revoked"),
        ("as a host", router.frame(NA, NOW), VERIFIED),
        ("also expired", advertisement(expired), "revoked"),
        ("authority", site.advertisement(fallen), "revoked"),
        ("sibling", site.advertisement(middle, serial=8), VERIFIED),
        ("same serial, other issuer", site.advertisement(serial=7), VERIFIED),
        overheard(unlisted, certify(distant, unlisted)),
        ("overheard authority", advertisement(distant), "revoked"),
    ]
    site.judge(cases)


def test_an_overheard_certificate_with_a_good_key_and_no_signature(site):
    unsigned = send.der(0x30, certify(new_host(), site.root).certificate.tbs_certificate_bytes)
    site.judge([("path", send.path_advertisement(unsigned).frame(), because("malformed", "not X.509"))])


def test_a_crl_has_no_say_over_another_authority_of_the_same_name(site):
    name, ours, theirs = pki.new_name(), new_host(), new_host()
    one, namesake = site.authority(name=name), site.authority(name=name)
    site.install(certify(theirs, namesake, serial=7))
    site.write(pki.crl(one, [site.install(certify(ours, one, serial=7))], CURRENT))
    site.judge([("ours", advertisement(ours), "revoked"), ("theirs", advertisement(theirs), VERIFIED)])


def test_a_path_has_at_most_8_certificates_and_none_signed_with_md5(site):
    chain, weak = [site.root], new_host()
    while len(chain) < 8:
        chain.append(site.authority(chain[-1]))
    old = site.authority(key=rsa.generate_private_key(65537, 2048))
    site.install(pki.signed_with_md5(certify(weak, old), old))
    cases = [
        ("8", site.advertisement(chain[6]), VERIFIED),
        ("9", site.advertisement(chain[7]), because("bad_certificate", "too long")),
        ("MD5", advertisement(weak), because("bad_certificate", "hash that is broken")),
    ]
    site.judge(cases)


@pytest.mark.parametrize(
    "fault",
    [
        "forged",
        "cut short",
        "cut short in PEM",
        "stray",
        "behind damage",
        "with a bad first line",
        "bad DER in PEM",
        "behind bad DER",
        "stray behind damage",
    ],
)
def test_a_crl_that_cannot_be_applied_stops_the_run(site, fault):
    capture = write_pcap(site.directory / "one.pcap", [(NOW, site.advertisement())])
    good = pki.crl(site.root, [], CURRENT)
    path = site.write(good)
    assert verify(capture, "--trust", site.trust)[0] == 0
    faulty = {
        "forged": pki.crl(site.root, [], CURRENT, forged=True),
        "cut short": good[:-10],
        "cut short in PEM": pki.pem(b"X509 CRL", good)[:-60],
        "behind damage": pki.pem(b"CERTIFICATE", site.root.der)[:-60] + b"\n" + pki.pem(b"X509 CRL", good),
        "with a bad first line": pki.pem(b"X509 CRL", good).replace(b"-----\n", b"\n", 1)
        + pki.pem(b"CERTIFICATE", site.root.der),
        "bad DER in PEM": pki.pem(b"X509 CRL", good[48:]),
        "behind bad DER": pki.pem(b"CERTIFICATE", site.root.der[48:]) + pki.pem(b"X509 CRL", good),
        "stray behind damage": pki.pem(b"CERTIFICATE", site.root.der).replace(b"\n", b"\n?", 2)
        + base64.encodebytes(good),
        "stray": pki.pem(b"CERTIFICATE", site.root.der) + base64.encodebytes(good),
    }
    path.write_bytes(faulty[fault])
    assert path.name in refusal(V2XAUTH, "verify", capture, "--trust", site.trust)


def test_a_crl_of_another_pki_only_warns(site):
    capture = write_pcap(site.directory / "one.pcap", [(NOW, site.advertisement())])
    path = site.write(pki.crl(authority(), [], CURRENT))
    assert path.name in run(V2XAUTH, "verify", capture, "--trust", site.trust).stderr


PROSE = (
    b"Certificate:\n    Data:\n        Version: 3 (0x2)\n        Serial Number:\n            30:82:01:0a\n"
)
ENCODINGS = {
    "DER": lambda items: [data for _, data in items],
    "PEM": lambda items: [pki.pem(*item) for item in items],
    "bundle": lambda items: [b"".join(pki.pem(*item) for item in items)],
    "other label": lambda items: [b"".join(pki.pem(*item) for item in items).replace(b"X509 ", b"")],
    "prose": lambda items: [b"".join(PROSE + pki.pem(*item) for item in items) + b"The end\n"],
    "after other text": lambda items: [b"".join(b"next: " + pki.pem(*item) for item in items)],
    "Windows": lambda items: [b"\xef\xbb\xbf" + pki.pem(*item).replace(b"\n", b"\r\n") for item in items],
    "hex": lambda items: [data.hex().encode() + b"\n" for _, data in items],
    "base64": lambda items: [base64.encodebytes(data) for _, data in items],
}


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_the_trust_directory_is_read_by_content(site, encoding):
    root, good, bad = authority(), new_host(), new_host()
    revoked = certify(bad, root)
    items = [(b"X509 CRL", pki.crl(root, [revoked], CURRENT))]
    items += [(b"CERTIFICATE", each.der) for each in (certify(good, root), revoked, root)]
    for data in ENCODINGS[encoding](items):
        site.write(data)
    site.judge([("good", advertisement(good), VERIFIED), ("revoked", advertisement(bad), "revoked")])


def test_overheard_certificates_serve_later_frames(site):
    def story(name, deliver, expected=VERIFIED, anchor=site.root, has_cga=True):
        router = new_host() if has_cga else replace(new_host(), parameters=None)
        middle = authority(anchor)
        frame = advertisement(router)
        before = f"before: {name}", frame, "unknown_issuer" if has_cga else "unknown_signer"
        return [before, *deliver(middle, certify(router, middle)), (name, frame, expected)]

    def framed(outcome, *headers, **options):
        return lambda *chain: [
            (
                "path",
                send.path_advertisement(*(each.der for each in chain)).frame(*headers, **options),
                outcome,
            )
        ]

    rogue = authority()
    cases = [
        *story("downwards", lambda middle, leaf: [overheard(middle), overheard(leaf)]),
        *story("upwards", lambda middle, leaf: [overheard(leaf), overheard(middle)]),
        *story("together", framed("unsigned")),
        *story("without a CGA", framed("unsigned"), fields("verified", proves="identity"), has_cga=False),
        *story("atomic fragment", framed("unsigned", send.fragment_header())),
        *story("real fragment", framed("unsupported", send.fragment_header(more=True)), "unknown_issuer"),
        *story("from off the link", framed("malformed", hop_limit=254), "unknown_issuer"),
        *story("half the path", lambda middle, leaf: [overheard(leaf)], "unknown_issuer"),
        *story("its own anchor", lambda *chain: [overheard(rogue, *chain)], "unknown_issuer", rogue),
    ]
    site.judge(cases)


@pytest.mark.parametrize("twins_first", [True, False])
def test_forged_twins_do_not_shadow_real_certificates(site, twins_first):
    router, impostor, middle = new_host(), new_host(), authority(site.root, serial=5)
    leaf, name = certify(router, middle, serial=6), middle.certificate.subject
    other_key = authority(site.root, name=name, serial=5, forged=True)
    false_root = authority(name=site.root.certificate.subject)
    twins = [
        overheard(other_key, certify(impostor, other_key)),
        overheard(false_root, certify(impostor, false_root)),
        overheard(authority(site.root, name=name, key=middle.private_key, serial=5, forged=True)),
        overheard(certify(router, middle, [SITE], name=leaf.certificate.subject, serial=6, forged=True)),
    ]
    real = [overheard(middle, leaf)]
    cases = [
        *(twins + real if twins_first else real + twins),
        ("router", advertisement(router), VERIFIED),
        ("what only the twin grants", advertisement(router, SITE), "not_permitted"),
        ("impostor", advertisement(impostor), {"signature": "valid"}),
    ]
    assert site.judge(cases)[-1]["outcome"] in ("unknown_issuer", "bad_certificate")
