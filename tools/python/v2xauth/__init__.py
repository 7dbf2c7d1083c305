"""Verifies and signs V2X and SEND messages, with the verifier of the daemon v2xauthd.

verifier = v2xauth.Verifier(trust="trust/")
for record in verifier.verify_file("traffic.pcap"):
    print(record.frame, record.outcome)
"""

from . import _native
from ._listener import Listener, listen
from ._native import Error
from ._record import Outcome, Record
from ._signer import Signer
from ._verifier import BrokenFileError, Framing, TrustWarning, Verifier

__all__ = [
    "BrokenFileError",
    "Error",
    "Framing",
    "Listener",
    "Outcome",
    "Record",
    "Signer",
    "TrustWarning",
    "Verifier",
    "listen",
]
__version__ = _native.version()
