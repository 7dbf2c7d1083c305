"""The reference verifier's trust directory: anchors, chains, permissions and both kinds of list."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from reference_crypto import has_signed, implicit_key, linkage_value, public_key
from reference_regions import may_contain
from reference_wire import Certificate, Message, Stream

IEEE_CRL, ETSI_CRL, TRUST_LIST = 256, 622, 624


def masked(value, mask):
    """None if the value lacks a byte in which the mask fixes a bit."""
    if any(mask[len(value) :]):
        return None
    return [v & m for v, m in zip([*value, *bytes(len(mask))], mask, strict=False)]


def allows_ssp(allowed, ssp):
    if isinstance(allowed, tuple):
        return isinstance(ssp, tuple) and masked(ssp, allowed[1]) == masked(*allowed)
    return allowed is None or (b"" if ssp is None else ssp) in allowed


def allows_range(allowed, inner):
    if isinstance(allowed, tuple) and isinstance(inner, tuple):
        fixes_as_much = masked(inner[1], allowed[1]) == list(allowed[1])
        return fixes_as_much and allows_ssp(allowed, tuple(inner[0]))
    return allowed is None or (isinstance(allowed, set) and isinstance(inner, set) and inner <= allowed)


def offers(issuer, psid):
    """(grant, range) for each way in which it grants a PSID. "All" is those that it does not list."""
    listed = [(g, allowed) for g in issuer.grants for number, allowed in g.ranges or [] if number == psid]
    return listed or [(grant, None) for grant in issuer.grants if grant.ranges is None]


def grants_permissions(issuer, subject, chain_length):
    return all(
        any(
            grant.for_messages
            and grant.shortest <= chain_length <= grant.longest
            and allows_ssp(allowed, ssp)
            for grant, allowed in offers(issuer, psid)
        )
        for psid, ssp in subject.permissions.items()
    )


def grants_ranges(issuer, subject):
    return all(
        any(allows_range(allowed, inner) for _, allowed in offers(issuer, psid))
        for grant in subject.grants
        # No certificate lists the PSID None, so only "all" covers it.
        for psid, inner in grant.ranges or [(None, None)]
    )


class TrustList:
    def __init__(self, message):
        self.message = message
        stream = Stream(message.data)
        stream.expect("01")
        self.of_roots = {5: True, 6: False}[stream.choice()]
        stream.expect("000101")
        stream.time32()
        self.full, self.number = bool(stream.number()), stream.number()
        self.commands = stream.items(lambda: self.read_command(stream))

    def read_command(self, stream):
        """The certificate to add, or the HashedId8 to delete."""
        if stream.choice() == 1:
            stream.expect("80")
            return stream.read(8)
        stream.expect("8000" if self.of_roots else "82")
        certificate = Certificate(stream)
        if not self.of_roots:
            stream.octets()
        return certificate


@dataclass
class LinkageEntry:
    seeds: tuple
    first_period: int
    last_period: int
    last_index: int | None  # None for a group, whose members state their own.

    def matches(self, certificate):
        if certificate.period is None or not self.first_period <= certificate.period <= self.last_period:
            return False
        later = certificate.period - self.first_period
        if self.last_index is None:
            index = certificate.group_index
            return index is not None and linkage_value(self.seeds, later, index) == certificate.group_linkage
        return certificate.linkage in (
            linkage_value(self.seeds, later, j) for j in range(self.last_index + 1)
        )


class IeeeCrl:
    def __init__(self, message):
        stream = Stream(message.data)
        stream.expect("01")
        self.series, self.craca = stream.number(2), stream.read(8)
        stream.read(8)
        stream.expect("00")
        self.hashes, self.entries = [], []
        if stream.choice() < 2:
            stream.expect("00")
            stream.read(4)
            self.hashes = [stream.read(14)[:10] for _ in self.sequences(stream)]
        else:
            self.entries = list(self.read_linkage(stream))
        assert not stream.read()

    @staticmethod
    def sequences(stream):
        """Stops at the first field of each item in a list of extensible SEQUENCEs."""
        for _ in range(stream.integer()):
            stream.expect("00")
            yield

    def read_linkage(self, stream):
        _, has_individuals, has_groups = stream.present(3)
        first_period, _ = stream.number(2), stream.number()
        for _ in self.sequences(stream) if has_individuals else ():
            last_index = stream.number()
            for _ in self.sequences(stream):
                authorities = stream.read(2), stream.read(2)
                for _ in self.sequences(stream):
                    last_period = stream.number(2)
                    for _ in self.sequences(stream):
                        seeds = tuple((authority, stream.read(16)) for authority in authorities)
                        yield LinkageEntry(seeds, first_period, last_period, last_index)
        for _ in self.sequences(stream) if has_groups else ():
            last_period = stream.number(2)
            seeds = tuple((stream.read(2), stream.read(16)) for _ in range(2))
            yield LinkageEntry(seeds, first_period, last_period, None)

    def revokes(self, certificate, above):
        named = (certificate.craca, certificate.series) == (self.craca[-3:], self.series)
        if not named or self.craca not in above:
            return False
        return certificate.hash[-10:] in self.hashes or any(e.matches(certificate) for e in self.entries)


class Trust:
    """Each file in the directory is one certificate or list, in binary."""

    def __init__(self, directory):
        files = [path.read_bytes() for path in directory.iterdir()]
        certificates = [Certificate(Stream(data)) for data in files if data[0] != 3]
        lists = [Message(data) for data in files if data[0] == 3]
        self.known = {certificate.id: certificate for certificate in certificates}
        self.keys = {}
        self.revoked_by = defaultdict(set)
        self.ieee_crls = []
        trust_lists = [TrustList(message) for message in lists if message.psid == TRUST_LIST]
        # Roots come first, since they sign the other lists.
        for of_roots in (True, False):
            for anchor in [certificate for certificate in self.known.values() if certificate.issuer is None]:
                self.apply(
                    [t for t in trust_lists if (t.message.signer, t.of_roots) == (anchor.id, of_roots)]
                )
        for message in lists:
            if message.psid != TRUST_LIST:
                self.add_crl(message)

    def check_list(self, message):
        """A list that cannot be applied is the test's mistake."""
        signer = message.certificate
        assert self.fault(self.chain(signer)) in (None, "revoked") and message.psid in signer.permissions
        assert has_signed(self.key(signer), signer.encoding, message.signed, message.signature)

    def apply(self, lists):
        """One signer's newest full list, and then its deltas."""
        lists = sorted(lists, key=lambda t: (t.message.generated, t.number))
        newest = max((n for n, trust_list in enumerate(lists) if trust_list.full), default=0)
        listed, number, unbroken = {}, None, False
        for trust_list in lists[newest:]:
            self.check_list(trust_list.message)
            unbroken = trust_list.full or (unbroken and trust_list.number == (number + 1) % 256)
            number = trust_list.number
            for command in trust_list.commands:
                if isinstance(command, bytes):
                    listed.pop(command, None)
                    if not trust_list.of_roots:
                        self.revoked_by[command].add(trust_list.message.signer)
                elif unbroken:
                    listed[command.id] = command
        self.known |= listed

    def add_crl(self, message):
        self.check_list(message)
        if message.psid == IEEE_CRL:
            self.ieee_crls.append(IeeeCrl(message))
            assert self.ieee_crls[-1].craca in (message.signer, message.certificate.issuer)
            return
        assert message.psid == ETSI_CRL
        stream = Stream(message.data)
        stream.expect("0184000101")
        stream.read(8)
        for entry in stream.items(lambda: stream.read(8)):
            self.revoked_by[entry].add(message.signer)

    def key(self, certificate):
        """None if it is no point, or is implicit under an issuer that is not known."""
        if not certificate.implicit:
            return public_key(certificate.curve, certificate.point)
        issuer = self.known.get(certificate.issuer)
        if issuer and certificate.id not in self.keys:
            key = implicit_key(certificate.point, certificate.signed, self.key(issuer), issuer.encoding)
            self.keys[certificate.id] = key
        return self.keys.get(certificate.id)

    def chain(self, certificate):
        """From this certificate upwards, as far as the directory goes."""
        issuer = self.known.get(certificate.issuer)
        return [certificate, *(self.chain(issuer) if issuer else [])]

    def fault(self, chain):
        root = chain[-1]
        if root.issuer is not None or root.id not in self.known:
            return "unknown_issuer"
        sound = (
            has_signed(self.key(root), b"", root.signed, root.signature)
            and all(self.is_sound_link(subject, issuer) for subject, issuer in pairwise(chain))
            and all(grants_permissions(issuer, chain[0], n) for n, issuer in enumerate(chain[1:], 1))
            and all(
                may_contain(above.region, c.region) for n, c in enumerate(chain) for above in chain[n + 1 :]
            )
        )
        if not sound:
            return "bad_certificate"
        return "revoked" if any(self.is_revoked(chain[n:]) for n in range(len(chain))) else None

    def is_sound_link(self, subject, issuer):
        return (
            self.key(subject) is not None
            and (
                subject.implicit
                or has_signed(self.key(issuer), issuer.encoding, subject.signed, subject.signature)
            )
            and issuer.start <= subject.start
            and subject.end <= issuer.end
            and issuer.grants
            and grants_ranges(issuer, subject)
        )

    def is_revoked(self, chain):
        ids = [certificate.id for certificate in chain]
        return self.revoked_by[ids[0]] & set(ids) or any(c.revokes(chain[0], ids[1:]) for c in self.ieee_crls)
