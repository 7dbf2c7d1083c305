"""The security services that FlexStack's GeoNetworking router takes. FlexStack must be installed.

router = Router(mib, sign_service=SignService("tickets/"), verify_service=VerifyService("trust/"))
"""

from typing import Any

from flexstack.security.sn_sap import (
    ReportVerify,
    SNSIGNConfirm,
    SNSIGNRequest,
    SNVERIFYConfirm,
    SNVERIFYRequest,
)

from ._arguments import Path
from ._signer import Signer
from ._verifier import Trust, Verifier

# ETSI's report for each outcome. Any other is INCOMPATIBLE_PROTOCOL.
_REPORTS = {
    "verified": "SUCCESS",
    "bad_signature": "FALSE_SIGNATURE",
    "bad_certificate": "INVALID_CERTIFICATE",
    "outside_validity": "INVALID_CERTIFICATE",
    "not_permitted": "INVALID_CERTIFICATE",
    "revoked": "REVOKED_CERTIFICATE",
    "unknown_issuer": "INCONSISTENT_CHAIN",
    "stale": "INVALID_TIMESTAMP",
    "future": "INVALID_TIMESTAMP",
    "duplicate": "DUPLICATE_MESSAGE",
    "outside_region": "INVALID_MOBILITY_DATA",
    "unsigned": "UNSIGNED_MESSAGE",
    "unknown_signer": "SIGNER_CERTIFICATE_NOT_FOUND",
}
# The router has taken off the basic header, which tells the verifier that GeoNetworking's headers are inside.
_BASIC_HEADER = bytes.fromhex("12001a01")
_NO_ELEVATION = 0xF000


class SignService:
    """Takes the arguments of `Signer`. A message that cannot be signed raises `v2xauth.Error`."""

    def __init__(self, key: Path, certificate: Path | None = None) -> None:
        self.signer = Signer(key, certificate)

    def sign_request(self, request: SNSIGNRequest) -> SNSIGNConfirm:
        position = None
        if place := request.generation_location:
            elevation = place.get("elevation", _NO_ELEVATION)
            metres = 0 if elevation == _NO_ELEVATION else (elevation - 4095) / 10
            position = (place["latitude"] / 1e7, place["longitude"] / 1e7, metres)
        packet = self.signer.sign(
            request.tbs_message, psid=request.its_aid, position=position, has_headers=True
        )
        return SNSIGNConfirm(sec_message_length=len(packet), sec_message=packet)

    sign_cam = sign_denm = sign_request


class VerifyService:
    """Takes the arguments of `Verifier`."""

    def __init__(self, trust: Trust, **options: Any) -> None:
        self.verifier = Verifier(trust, **(options | {"signed_bytes": True}))

    def verify(self, request: SNVERIFYRequest) -> SNVERIFYConfirm:
        record = self.verifier.verify(_BASIC_HEADER + request.message, framing="geonetworking")
        signed = bytes.fromhex(record.signed_bytes or "")
        report = _REPORTS.get(record.outcome, "INCOMPATIBLE_PROTOCOL")
        # A list inside a packet is verified by its own signature, which does not cover the headers around it.
        if record and (record.scheme not in ("etsi", "ieee") or not request.message.startswith(signed)):
            report = "INCOMPATIBLE_PROTOCOL"
        psid = record.psid or 0
        its_aid = psid.to_bytes((psid.bit_length() + 7) // 8, "big")
        return SNVERIFYConfirm(
            report=ReportVerify[report],
            certificate_id=bytes.fromhex(record.signer or ""),
            its_aid_length=len(its_aid),
            its_aid=its_aid,
            permissions=bytes.fromhex(record.ssp or ""),
            plain_message=_unsecured_data(signed) if report == "SUCCESS" else b"",
        )


def _unsecured_data(signed: bytes) -> bytes:
    """In a verified packet, the length of what is signed always starts at the seventh octet."""
    if signed[6] < 0x80:
        return signed[7 : 7 + signed[6]]
    start = 7 + signed[6] - 0x80
    return signed[start : start + int.from_bytes(signed[7:start], "big")]
