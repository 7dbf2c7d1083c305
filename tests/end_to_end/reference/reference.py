"""A second verifier, written from the standards and the docs, which shares no code with the product.

It reads the forms that `v2xauth generate` and `v2xauth pki` write, and asserts that nothing else occurs.
"""

from functools import cache

from reference_crypto import has_signed
from reference_regions import locate
from reference_trust import Trust
from reference_wire import SECOND, Message, read_geonetworking, unwrap

UNIX_TO_ITS = (5 - 1_072_915_200) * SECOND
BSM, CAM, DENM, TIM = 32, 36, 37, 131
# How a payload of each service opens. What an SSP allows is compared with other decoders in test_ssp.py.
OPENINGS = {BSM: b"\x00\x14", TIM: b"\x00\x1f", CAM: b"\x02\x02", DENM: b"\x02\x01"}
ETSI_PSIDS = {CAM, DENM, *range(137, 142), *range(622, 625), *range(637, 640), 540801, 540802}
PSID_OF_PORT = {2001: CAM, 2002: 37, 2003: 138, 2004: 137}
FIELDS = (
    "scheme",
    "outcome",
    "signature",
    "signer",
    "missing_issuer",
    "psid",
    "btp_port",
    "payload",
    "region",
)
# A record need have its region only if the checks got that far.
BEFORE_REGION = {"unknown_issuer", "bad_certificate", "revoked", "outside_validity", "not_permitted"}


def essence(record):
    """The fields on which the two verifiers must agree."""
    skipped = "region" if record["outcome"] in BEFORE_REGION else None
    return {field: record[field] for field in FIELDS if record.get(field) is not None and field != skipped}


def freshness_fault(message, signer, now):
    oldest, ahead = (600 * SECOND, 220_000) if message.psid in ETSI_PSIDS else (30 * SECOND, 30 * SECOND)
    last = message.generated + (2 * SECOND if message.psid == CAM else oldest)
    if message.expiry is not None:
        expiry = min(message.expiry, signer.end)
        last = min(last, expiry) if message.psid == BSM else expiry
    return "stale" if now > last else "future" if message.generated > now + ahead else None


def breaks_its_service(message, payload):
    if message.psid == CAM and (message.expiry or message.location):
        return True
    if message.psid == DENM and (message.expiry or not message.location or not message.certificate):
        return True
    return not payload.startswith(OPENINGS.get(message.psid, b""))


def bsm_position(payload):
    """Its latitude starts 82 bits into the frame, if the frame's length takes one byte."""
    number = int.from_bytes(payload[:19], "big") >> 7
    latitude, longitude = (number >> 32) % 2**31 - 900_000_000, number % 2**32 - 1_799_999_999
    return (latitude / 1e7, longitude / 1e7) if latitude <= 900_000_000 else None


class Verifier:
    def __init__(self, trust_directory, countries=(), position=None):
        self.trust = Trust(trust_directory)
        self.countries, self.position = set(countries), position
        self.heard = dict(self.trust.known)
        self.seen = set()
        self.chain_fault = cache(lambda signer: self.trust.fault(self.trust.chain(self.heard[signer])))

    def judge(self, unix_microseconds, frame):
        """The essence of the record that `v2xauth verify` should print for an Ethernet frame."""
        return self.judge_packet(*unwrap(frame), now=unix_microseconds + UNIX_TO_ITS)

    def judge_packet(self, packet, wsmp_psid=None, now=None):
        """Without `now`, it is judged at its own generation time."""
        message = Message(packet)
        etsi = message.psid in ETSI_PSIDS
        source, port, payload = read_geonetworking(message.data) if etsi else (None, None, message.data)
        record = {
            "scheme": "etsi" if etsi else "ieee",
            "signer": message.signer.hex(),
            "psid": message.psid,
            "btp_port": port,
            "payload": payload.hex(),
        }
        if message.certificate:
            self.heard[message.signer] = message.certificate
        if (signer := self.heard.get(message.signer)) is None:
            return essence({**record, "outcome": "unknown_signer", "signature": "unchecked"})

        chain, key = self.trust.chain(signer), self.trust.key(signer)
        valid = has_signed(key, signer.encoding, message.signed, message.signature)
        position = (message.psid == BSM and bsm_position(payload)) or message.location or source
        region = locate(
            [certificate.region for certificate in chain], position, self.countries, self.position
        )
        framed_as = {wsmp_psid, PSID_OF_PORT.get(port)} - {None}
        outcome = (
            self.chain_fault(signer.id)
            or (not signer.start <= message.generated < signer.end and "outside_validity")
            or ((message.psid not in signer.permissions or framed_as - {message.psid}) and "not_permitted")
            or (breaks_its_service(message, payload) and "not_permitted")
            or (region in ("outside", "unchecked") and "outside_region")
            or freshness_fault(message, signer, message.generated if now is None else now)
            or ((signer.id, message.signed) in self.seen and "duplicate")
            or ("verified" if valid else "bad_signature")
        )
        if outcome == "verified":
            self.seen.add((signer.id, message.signed))
        if outcome == "unknown_issuer":
            record["missing_issuer"] = (chain[-1].issuer or chain[-1].id).hex()
        signature = "unchecked" if key is None else "valid" if valid else "invalid"
        return essence({**record, "outcome": outcome, "signature": signature, "region": region})


def disturb(frames, generator):
    """Loses and repeats frames, moves them in time, and damages the end of some attached certificates."""
    disturbed = []
    for time, frame in frames:
        packet, _ = unwrap(frame)
        message = Message(packet)
        certificate_end = len(frame) - len(packet) + message.signature_offset
        for _ in range(generator.choices([0, 1, 2], [2, 10, 1])[0]):
            damaged = bytearray(frame)
            if message.certificate and generator.random() < 0.25:
                damaged[certificate_end - generator.randint(1, 30)] ^= 1
            disturbed.append((time + generator.choices([0, 40, -40], [20, 1, 1])[0] * SECOND, bytes(damaged)))
    return disturbed
