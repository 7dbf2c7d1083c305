"""SEND's keys and forms of signature."""

import copy

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature, encode_dss_signature

import reference_send as send
from conftest import refusal
from pcap import write_pcap
from reference_send import NS, EcKey, RsaKey, der, der_integer, new_host
from rig import V2XAUTH
from send_cases import (
    BAD_SIGNATURE,
    MTU_OPTION,
    NOW,
    P256_ORDER,
    RSA_KEY,
    VERIFIED,
    because,
    fields,
    flipped,
    judge,
    solicitation,
    with_public,
    with_signature,
    write_config,
)

UNCHECKED = fields("unsupported", signature="unchecked")


def relabelled(key, **changes):
    return with_signature(key, bytes, **changes)


@pytest.fixture(scope="module")
def every_form():
    """A good and a forged frame for each kind of key and signature."""
    shapes = [(1024, 3), (1024, 17), (1024, 2**32 - 1), (2048, 3)]
    shapes += [(bits, 65537) for bits in (1024, 1025, 1031, 1536, 2047, 2048, 3072, 4096)]
    forms = [(f"RSA {shape}", RsaKey(*shape), (0, 1)) for shape in shapes]
    for curve in (ec.SECP256R1, ec.SECP384R1, ec.SECP521R1, ec.BrainpoolP256R1, ec.BrainpoolP384R1):
        for shape in ("whole", "compressed"):
            key = EcKey(curve, compressed=shape == "compressed")
            forms.append((f"{curve.name} {shape}", key, {0, key.usual_signature_id}))
    cases = []
    for name, key, signature_ids in forms:
        for signature_id in signature_ids:
            host, label = new_host(key, signature_id), f"{name}, ID {signature_id}"
            cases.append((f"forged {label}", host.forged_frame(NS, NOW), BAD_SIGNATURE))
            cases.append((label, host.frame(NS, NOW), VERIFIED))
    return cases


def test_the_reference_checks_what_it_signs(every_form):
    for name, frame, expected in every_form:
        assert send.check(frame)[1:] == (expected["cga"], expected["signature"]), name


@pytest.mark.parametrize("flags", [("cpu", "--threads", 1), ("cpu", "--threads", 3), ("openssl",)], ids=str)
def test_every_form_of_signature(tmp_path, every_form, flags):
    judge(tmp_path, every_form, "--backend", *flags)


@pytest.mark.parametrize("backend", ["cpu", "openssl"])
def test_wrong_signatures(tmp_path, backend):
    def encoded(encode):
        return with_signature(curve_key, lambda signature: encode(*decode_dss_signature(signature)))

    def plus_modulus(signature):
        return (int.from_bytes(signature, "big") + roomy.modulus).to_bytes(roomy.size, "big")

    def long_form(r, s):
        return b"\x30\x81" + encode_dss_signature(r, s)[1:]

    curve_key, roomy, host = EcKey(), RsaKey(1025), new_host(RSA_KEY)
    draft = host.draft(NS, NOW)
    data = draft.to_be_signed()
    without_checksum = RSA_KEY.sign(data[:50] + bytes(2) + data[52:], "sha1")
    wrong = {
        "key hash": relabelled(RSA_KEY, key_hash=bytes(16)),
        "SHA-1 key hash under ID 9": relabelled(curve_key, key_hash=send.digest("sha1", curve_key.public)),
        "SHA-1 signature under ID 1": relabelled(RSA_KEY, signature_id=1),
        "checksum of zero": draft.plus(host.signature_option(without_checksum)).frame(),
        "RSA too short": with_signature(RSA_KEY, lambda signature: signature[:-8]),
        "RSA zero": with_signature(RSA_KEY, lambda signature: bytes(len(signature))),
        "RSA plus the modulus": with_signature(roomy, plus_modulus),
        "ECDSA too short": with_signature(curve_key, lambda signature: signature[:-9]),
        "ECDSA raw": encoded(lambda r, s: r.to_bytes(32, "big") + s.to_bytes(32, "big")),
        "ECDSA long length": encoded(long_form),
        "ECDSA padded r": encoded(lambda r, s: der(0x30, der(2, r.to_bytes(34, "big")), der_integer(s))),
        "ECDSA zeros": encoded(lambda r, s: encode_dss_signature(0, 0)),
        "ECDSA s plus the order": encoded(lambda r, s: encode_dss_signature(r, s + P256_ORDER)),
        "off the curve": solicitation(with_public(curve_key, flipped(curve_key.public, -1))),
    }
    right = {
        "RSA": relabelled(roomy),
        "RSA with padding that is not zero": relabelled(RSA_KEY, fill=b"\xee"),
        "ECDSA": encoded(encode_dss_signature),
        "ECDSA with the other s": encoded(lambda r, s: encode_dss_signature(r, P256_ORDER - s)),
        "bits above the ID": relabelled(curve_key, signature_id=0x20 | 9),
    }
    cases = [(name, frame, BAD_SIGNATURE) for name, frame in wrong.items()]
    judge(tmp_path, cases + [(name, frame, VERIFIED) for name, frame in right.items()], "--backend", backend)


def test_the_first_signature_that_fits_the_key_counts(tmp_path):
    def with_options(*names):
        host = new_host(RSA_KEY)
        draft = host.draft(NS, NOW)
        options = {
            "good": host.sign(draft).options[-1],
            "bad": host.signature_option(b"\1" * 128, signature_id=1),
            "ECDSA": host.signature_option(encode_dss_signature(1, 1), signature_id=9),
            "unknown": host.signature_option(bytes(64), signature_id=20),
            "MTU": MTU_OPTION,
        }
        return ", ".join(names), draft.plus(*(options[name] for name in names)).frame()

    cases = [
        (*with_options("good", "bad"), VERIFIED),
        (*with_options("ECDSA", "unknown", "good"), VERIFIED),
        (*with_options("bad", "good"), BAD_SIGNATURE),
        (*with_options("ECDSA", "unknown"), UNCHECKED),
        (*with_options("ECDSA", "MTU", "good"), UNCHECKED),
    ]
    judge(tmp_path, cases)


def test_unsupported_keys_and_algorithms(tmp_path):
    even, curve_key = copy.copy(RSA_KEY), EcKey()
    even.exponent = 65536
    edwards = send.public_der(ed25519.Ed25519PrivateKey.generate().public_key())
    other_kind = because("unsupported", "key is not RSA")
    # The last byte of the curve's identifier, which then names none.
    unknown_curve = curve_key.public[:22] + b"\x63" + curve_key.public[23:]
    cases = [
        ("even exponent", solicitation(with_public(RSA_KEY, even.public)), "unsupported"),
        ("exponent 1", solicitation(RsaKey(exponent=1)), "unsupported"),
        ("exponent of 33 bits", solicitation(RsaKey(exponent=2**32 + 1)), "unsupported"),
        ("Ed25519", solicitation(with_public(RSA_KEY, edwards)), UNCHECKED | other_kind),
        ("unknown curve", solicitation(with_public(curve_key, unknown_curve)), UNCHECKED),
        ("P-224", solicitation(EcKey(ec.SECP224R1)), "unsupported"),
        *((f"secp256k1, ID {each}", solicitation(EcKey(ec.SECP256K1), each), UNCHECKED) for each in (0, 9)),
        ("brainpool, ID 9", solicitation(EcKey(ec.BrainpoolP256R1), 9), UNCHECKED),
        *((f"RSA, ID {each}", relabelled(RSA_KEY, signature_id=each), UNCHECKED) for each in (2, 9, 31)),
        *((f"P-256, ID {each}", solicitation(curve_key, each), UNCHECKED) for each in (1, 10, 11)),
        ("P-256, ID 9", solicitation(curve_key, 9), VERIFIED),
    ]
    judge(tmp_path, cases)


def test_keys_and_signatures_of_impossible_shapes(tmp_path):
    def with_modulus(modulus):
        changed = copy.copy(RSA_KEY)
        changed.modulus = modulus
        return solicitation(with_public(RSA_KEY, changed.public))

    def with_numbers(change):
        return with_signature(
            key, lambda old: der(0x30, *map(der_integer, change(*decode_dss_signature(old))))
        )

    key, not_two_numbers = EcKey(), because("bad_signature", "not the DER of two numbers")
    hybrid = key.public[:-65] + bytes([6 + key.public[-1] % 2]) + key.public[-64:]
    cases = [
        ("even modulus", with_modulus(RSA_KEY.modulus + 1), because("malformed", "modulus is even")),
        ("modulus 0", with_modulus(0), "malformed"),
        ("hybrid point", solicitation(with_public(key, hybrid)), because("malformed", "no form that fits")),
        (
            "short",
            with_signature(RSA_KEY, lambda old: old[:-8]),
            because("bad_signature", "shorter than the key"),
        ),
        ("three numbers", with_numbers(lambda r, s: (r, s, 1)), not_two_numbers),
        ("r of 257 bits", with_numbers(lambda r, s: (r + 2**256, s)), not_two_numbers),
        ("two numbers", with_numbers(lambda r, s: (r, s)), VERIFIED),
    ]
    judge(tmp_path, cases)


def test_key_size_limits(tmp_path):
    sizes = {bits: solicitation(RsaKey(bits)) for bits in (1023, 1024, 2047, 2048, 4096, 4097, 8192)}
    curves = {each.key_size: solicitation(EcKey(each)) for each in (ec.SECP256R1, ec.SECP384R1, ec.SECP521R1)}
    defaults = {"min_rsa_bits": 1024, "max_rsa_bits": 4096, "min_ec_bits": 256, "max_ec_bits": 521}
    small = fields("unsupported", signature="valid")
    for settings in (
        {},
        {"min_rsa_bits": 2048, "max_rsa_bits": 8192, "min_ec_bits": 384, "max_ec_bits": 384},
    ):
        min_rsa, max_rsa, min_ec, max_ec = (defaults | settings).values()
        cases = [
            (f"RSA {bits}", frame, small if bits < min_rsa else UNCHECKED if bits > max_rsa else VERIFIED)
            for bits, frame in sizes.items()
        ]
        for bits, frame in curves.items():
            cases.append((f"P-{bits}", frame, VERIFIED if min_ec <= bits <= max_ec else "unsupported"))
        judge(tmp_path, cases, **settings)


@pytest.mark.parametrize(("name", "value"), [("max_rsa_bits", 8193), ("cga_hashes", ["md5"]), ("fuzz", 1)])
def test_impossible_settings_are_refused(tmp_path, name, value):
    capture = write_pcap(tmp_path / "one.pcap", [(NOW, solicitation())])
    assert name in refusal(V2XAUTH, "verify", capture, "--config", write_config(tmp_path, **{name: value}))
