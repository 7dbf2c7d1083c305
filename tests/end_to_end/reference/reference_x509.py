"""Router certificates (RFC 3779, 6494) and CRLs for the SEND tests. Times are Unix microseconds."""

import base64
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from ipaddress import IPv6Address, IPv6Network

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, padding

from reference_send import der, public_der

ADDRESS_BLOCKS = x509.ObjectIdentifier("1.3.6.1.5.5.7.1.7")
ROUTER_USAGE, OWNER_USAGE, ANY_USAGE = "1.3.6.1.5.5.7.3.23", "1.3.6.1.5.5.7.3.25", "2.5.29.37.0"
INHERIT = "inherit"


def utc(time):
    return datetime(1970, 1, 1) + timedelta(microseconds=time)


def leading_bits(address, count):
    size, unused = (count + 7) // 8, -count % 8
    return der(3, bytes([unused]), (int(address) >> (128 - count) << unused).to_bytes(size, "big"))


def address_item(text):
    """A prefix, or "first-last"."""
    if "/" in text:
        network = IPv6Network(text)
        return leading_bits(network.network_address, network.prefixlen)
    # The first address drops its trailing zeros, and the last its trailing ones.
    ends = zip(map(IPv6Address, text.split("-")), "01", strict=True)
    return der(0x30, *(leading_bits(end, len(f"{int(end):0128b}".rstrip(fill))) for end, fill in ends))


def address_blocks(ranges):
    choice = der(5) if ranges == INHERIT else der(0x30, *map(address_item, ranges))
    return x509.UnrecognizedExtension(ADDRESS_BLOCKS, der(0x30, der(0x30, der(4, b"\0\2"), choice)))


def new_name():
    common_name = f"test {x509.random_serial_number():x}"
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, common_name)])


def new_private_key():
    return ec.generate_private_key(ec.SECP256R1())


@dataclass(frozen=True)
class Credential:
    certificate: x509.Certificate
    private_key: object = None

    @property
    def der(self):
        return self.certificate.public_bytes(serialization.Encoding.DER)

    @property
    def identifier(self):
        return x509.AuthorityKeyIdentifier.from_issuer_public_key(self.certificate.public_key())


def issue(
    issuer, name, public_key, signing_key, *, validity, ranges, is_ca, usages=(), serial=None, may_sign=True
):
    """Self-signed if there is no issuer. None for ranges or may_sign leaves that extension out."""
    key_usage = x509.KeyUsage(
        bool(may_sign) and not is_ca, not may_sign, False, False, False, is_ca, is_ca, False, False
    )
    builder = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(issuer.certificate.subject if issuer else name)
        .public_key(public_key)
        .serial_number(serial or x509.random_serial_number())
        .not_valid_before(utc(validity[0]))
        .not_valid_after(utc(validity[1]))
        .add_extension(x509.BasicConstraints(is_ca, None), critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(public_key), critical=False)
    )
    if may_sign is not None:
        builder = builder.add_extension(key_usage, critical=True)
    if issuer:
        builder = builder.add_extension(issuer.identifier, critical=False)
    if ranges is not None:
        builder = builder.add_extension(address_blocks(ranges), critical=True)
    if usages:
        builder = builder.add_extension(x509.ExtendedKeyUsage(map(x509.ObjectIdentifier, usages)), False)
    return builder.sign(signing_key, hashes.SHA256())


def authority(issuer, *, name=None, key=None, forged=False, is_ca=True, **contents):
    key = key or new_private_key()
    signing_key = new_private_key() if forged else issuer.private_key if issuer else key
    certificate = issue(issuer, name or new_name(), key.public_key(), signing_key, is_ca=is_ca, **contents)
    return Credential(certificate, key)


def router_certificate(issuer, public, *, name=None, forged=False, usages=(ROUTER_USAGE,), **contents):
    signing_key = new_private_key() if forged else issuer.private_key
    key = serialization.load_der_public_key(public)
    name = name or new_name()
    return Credential(issue(issuer, name, key, signing_key, is_ca=False, usages=usages, **contents))


def signed_with_md5(credential, issuer):
    """By hand, since newer libraries refuse. The issuer has an RSA key."""
    old, new = (der(0x30, der(6, bytes.fromhex("2a864886f70d0101" + end)), der(5)) for end in ("0b", "04"))
    signed = credential.certificate.tbs_certificate_bytes.replace(old, new)
    signature = issuer.private_key.sign(signed, padding.PKCS1v15(), hashes.MD5())
    return Credential(x509.load_der_x509_certificate(der(0x30, signed, new, der(3, b"\0", signature))))


def crl(issuer, revoked, validity, forged=False):
    """In DER."""
    builder = (
        x509.CertificateRevocationListBuilder()
        .issuer_name(issuer.certificate.subject)
        .last_update(utc(validity[0]))
        .next_update(utc(validity[1]))
        .add_extension(issuer.identifier, critical=False)
        .add_extension(x509.CRLNumber(1), critical=False)
    )
    for credential in revoked:
        entry = x509.RevokedCertificateBuilder().serial_number(credential.certificate.serial_number)
        builder = builder.add_revoked_certificate(entry.revocation_date(utc(validity[0])).build())
    signing_key = new_private_key() if forged else issuer.private_key
    return builder.sign(signing_key, hashes.SHA256()).public_bytes(serialization.Encoding.DER)


def pem(label, data):
    lines = b"\n".join(re.findall(b".{1,64}", base64.b64encode(data)))
    return b"-----BEGIN %b-----\n%b\n-----END %b-----\n" % (label, lines, label)


def certified_keys(directory):
    """The DER keys of a directory's DER and PEM certificates, whether or not they chain."""
    keys = []
    for path in directory.iterdir():
        data = path.read_bytes()
        blocks = re.findall(b"-----BEGIN CERTIFICATE-----(.*?)-----END", data, re.DOTALL)
        for encoded in map(base64.b64decode, blocks) if blocks else [data]:
            try:
                keys.append(public_der(x509.load_der_x509_certificate(encoded).public_key()))
            except ValueError:
                continue
    return keys
