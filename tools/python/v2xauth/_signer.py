import os
import threading

from . import _native
from ._arguments import NOW, Buffer, Path, Psid, Time, to_bytes, to_psid, to_time


class Signer:
    """Signs as `v2xauth sign` does. The key decides the scheme. Threads may share one, and then take turns.

    key: a key file. A private key of Rapid Authentication starts one thread, which makes tokens.
    certificate: for IEEE 1609.2, the certificate of a key in PEM.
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
        position: tuple[float, float] | None = None,
        has_headers: bool = False,
    ) -> bytes:
        """Returns a bare packet that was generated at `time`, or now.

        payload: under a key with a schema, the values joined by commas.
        position: for IEEE 1609.2, where the message was generated, as latitude and longitude in degrees.
        has_headers: the payload of an ETSI service starts with its GeoNetworking common header already.
        """
        latitude, longitude = (0, 0) if position is None else position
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
            )
