import os
import threading
from typing import Literal

from . import _native
from ._arguments import NOW, Buffer, Path, Psid, Time, to_bytes, to_count, to_psid, to_time


class Signer:
    """Signs as `v2xauth sign` does. The key decides the scheme. Threads may share one, and then take turns.

    key: a key file, or a directory of IEEE 1609.2 certificates with their keys, from which it takes a current
        one. A private key of Rapid Authentication starts one thread, which makes tokens.
    certificate: for IEEE 1609.2, the certificate of a key in PEM or DER.
    updates: a hash chain's updates, if they are not beside the key.
    """

    def __init__(self, key: Path, certificate: Path | None = None, *, updates: Path | None = None) -> None:
        self._signer = _native.new_signer(
            os.fsencode(key), os.fsencode(certificate or ""), os.fsencode(updates or "")
        )
        self._lock = threading.Lock()

    def sign(
        self,
        payload: Buffer,
        *,
        psid: Psid,
        time: Time | None = None,
        position: tuple[float, float] | tuple[float, float, float] | None = None,
        has_headers: bool = False,
        expiry: Time | None = None,
        radius: int = 1000,
        attach_certificate: bool = False,
        content: Literal["ssp", "type", "off"] = "ssp",
    ) -> bytes:
        """Returns a bare packet that was generated at `time`, or now.

        payload: under a key with a schema, the values joined by commas.
        position: for IEEE 1609.2, where the message was generated, as latitude and longitude in degrees,
            and the elevation in metres.
        has_headers: the payload of an ETSI service starts with its GeoNetworking common header already.
        expiry: for a service whose profile has an expiry time, such as a TIM.
        radius: in metres, of the circle to which a DENM without headers is broadcast.
        attach_certificate: even to a CAM or BSM in which it is not due.
        content: the most that is checked of the payload. What a verifier would refuse is not signed.
        """
        latitude, longitude, elevation = (*(position or (0, 0)), 0)[:3]
        with self._lock:
            return _native.sign(
                self._signer,
                to_bytes(payload, "the payload"),
                to_psid(psid),
                NOW if time is None else to_time(time),
                has_headers,
                position is not None,
                latitude,
                longitude,
                elevation,
                0 if expiry is None else max(1, to_time(expiry)),
                min(to_count(radius, "radius"), 2**32 - 1),
                attach_certificate,
                content,
            )
